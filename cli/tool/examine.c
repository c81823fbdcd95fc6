#include "cli/tool/examine.h"

#include <errno.h>
#include <stdlib.h>
#include <time.h>

#include "cli/message.h"
#include "survey/run.h"

void examine_option(struct examination *examination, const struct command *command, int code)
{
	if (code == OPTION_NAME_MAP)
		examination->name_map = optarg;
	else
		tool_option(&examination->tool.options, command, code);
}

static int analyse(struct examination *examination)
{
	const struct topology *topology = examination->topology;

	examination->has_routes = state_has_routes(&topology->state);
	if (!shape_find(&examination->shape, topology) &&
	    (!examination->has_routes || routes_analyse(&examination->routes, &examination->shape)))
		return EXIT_SUCCESS;
	return say_no_memory();
}

static void forget_analysis(struct examination *examination)
{
	routes_release(&examination->routes);
	shape_release(&examination->shape);
	topology_free(examination->topology);
	examination->shape = (struct shape){ 0 };
	examination->topology = NULL;
}

static int inspect(struct examination *examination, unsigned topics, port_filter *wants_sls)
{
	struct mdl_survey *handle = examination->survey.handle;
	struct log log = { .write = examination->topology ? NULL : say_logged };
	int error, status = survey_await(&examination->survey,
					 survey_inspect(handle, topics, wants_sls, examination));

	if (status)
		return status;
	forget_analysis(examination);
	error = topology_from_state(survey_state(handle), examination->name_map, &log,
				    &examination->topology);
	if (error == -ENOMEM)
		return say_no_memory();
	if (error) {
		say("%s", log.error);
		return examination->name_map ? EXIT_USAGE : EXIT_FAILURE;
	}
	examination->topology->state.is_recorded = true;
	examination->topology->state.is_simulated = examination->tool.fabric;
	examination->topology->state.time = time(NULL);
	return analyse(examination);
}

static bool starts_loop(const struct state_node *node, unsigned port, void *arg)
{
	const struct credit_loop *loop = &((const struct examination *)arg)->routes.loop;

	for (const struct loop_step *step = loop->steps; step < loop->steps + loop->length; step++)
		if (step->example.from.node->index == node->index &&
		    step->example.from.port == port)
			return true;
	return false;
}

static bool is_any_port(const struct state_node *node, unsigned port, void *arg)
{
	(void)node;
	(void)port;
	(void)arg;
	return true;
}

/*
 * The paths between all ports are much to ask of an SA. Where the routing engine uses one SL, those
 * of the few ports that were seen to make the loop confirm it.
 */
static int settle_loop(struct examination *examination)
{
	static port_filter *const rounds[] = { starts_loop, is_any_port };
	const struct credit_loop *loop = &examination->routes.loop;
	int status = EXIT_SUCCESS;

	for (size_t round = 0; round < ARRAY_SIZE(rounds) && !status && loop->length &&
			       !loop->is_certain && !examination->lanes_failure;
	     round++) {
		status = inspect(examination, TOPIC_LANES | TOPIC_PATH_SLS, rounds[round]);
		examination->lanes_failure = examination->survey.handle->inquiry.sa_failure;
	}
	return status;
}

/* Counters are read by LID, so without a subnet manager there is only the rest to look at. */
static int read_fabric(struct examination *examination)
{
	struct tool *tool = &examination->tool;
	struct survey *survey = &examination->survey;
	int status;

	if (!examination->reads_counters || tool->info.state != MDL_PORT_ACTIVE || !tool->info.lid)
		return survey_run(survey, mdl_survey_discover);
	status = survey_run(survey, mdl_survey_sweep);
	if (status || !examination->interval)
		return status;
	progress_show("waiting to read the counters again");
	if (!tool_sleep_until(tool, mdl_now(tool->context) + examination->interval))
		return EXIT_FAILURE;
	return survey_run(survey, mdl_survey_sweep);
}

static int examine_live(struct examination *examination, const struct command *command)
{
	struct tool *tool = &examination->tool;
	unsigned topics = examination->topics | TOPIC_ROUTES;
	int status = tool_start(tool, command);

	examination->is_live = true;
	if (!status)
		status = tool_open_port(tool);
	if (!status)
		status = survey_open(&examination->survey, tool, 0);
	if (status)
		return status;
	survey_keep_records(examination->survey.handle);
	status = read_fabric(examination);
	if (!status)
		status = inspect(examination, topics, NULL);
	examination->groups_failure = examination->survey.handle->inquiry.sa_failure;
	if (!status && !examination->skips_lanes && !tool->fabric)
		status = settle_loop(examination);
	if (tool->signal)
		say("interrupted");
	return status;
}

/* A simulated fabric would bring them up, and so hide them. */
static bool has_faulty_links(const struct state *state)
{
	for (uint32_t i = 0; i < state->node_count; i++) {
		for (unsigned number = 1; number <= state->nodes[i]->port_count; number++) {
			const struct state_port *port = &state->nodes[i]->ports[number];

			if (port->silence || (port->peer && !port_is_active(port)))
				return true;
		}
	}
	return false;
}

int examine(struct examination *examination, const struct command *command)
{
	struct tool *tool = &examination->tool;
	const char *source = tool->options.topology;
	int status = source ? source_load_to_run(source, examination->name_map, &tool->topology) :
			      EXIT_SUCCESS;

	if (status)
		return status;
	if (source)
		examination->name_map = NULL;
	if (!source || !(tool->topology->state.is_recorded ||
			 (examination->reads_counters && has_faulty_links(&tool->topology->state))))
		return examine_live(examination, command);
	examination->topology = tool->topology;
	if (examination->interval)
		usage_error(command,
			    "--interval needs a running fabric; --since compares two snapshots");
	if (tool->topology->state.is_recorded &&
	    (tool->options.host || tool->options.device || tool->options.port_number))
		usage_error(command,
			    "a snapshot is read as it was seen, so it takes no --host, -C or -P");
	return analyse(examination);
}

void snapshot_say_simulated(const char *name)
{
	say("%s was made of cabling alone, so its routes and counters are the simulator's", name);
}

void examination_say_doubts(const struct examination *examination, const struct topology *other,
			    const char *path)
{
	if (other->state.is_anonymized && examination->topology->state.is_anonymized)
		say("both snapshots are anonymized, each in its own way, so nodes may be taken for others");
	else if (!examination->is_live &&
		 other->state.is_anonymized != examination->topology->state.is_anonymized)
		say("only one of the snapshots is anonymized, so their nodes do not match");
	if (other->state.is_simulated && !examination->topology->state.is_simulated)
		snapshot_say_simulated(path);
}

int snapshot_load(const char *path, const char *option, const char *name_map,
		  struct topology **topology)
{
	int status = source_load(path, name_map, topology);

	if (status || (*topology)->state.is_recorded)
		return status;
	say("%s is no snapshot; %s takes what \"madloom snapshot\" writes", path, option);
	return EXIT_USAGE;
}

int examination_end(struct examination *examination, int status)
{
	forget_analysis(examination);
	if (!examination->is_live)
		return status;
	survey_close(&examination->survey);
	return tool_end(&examination->tool, status);
}
