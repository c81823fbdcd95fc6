/*
 * Lines of `madloom ctl`, ours and ibsim's, with requests under way. They go to an embedded fabric,
 * whose waits are virtual and which has no command that names a file.
 */
#include <errno.h>

#include "control/control.h"
#include "harness/checks.h"

/* Each "duplicate" multiplies the copies that the others make. */
enum { MAX_LINES = 32, LAST_LID = 11 };

static void obey(const char *line)
{
	struct snapshot before = snapshot_take();
	const char *output = NULL;
	int error;

	*fabric_log(world.fabric)->error = '\0';
	error = mdl_fabric_control(world.fabric, line, &output);
	touch(output, strlen(output));
	require(error <= 0);
	if (error)
		require(*mdl_last_error(world.context) && !*output);
	/* Life goes on during a wait that fails. */
	snapshot_compare(before, !error || error == -ETIMEDOUT);
	check_ports();
}

static void completed(const struct mdl_completion *completion, void *arg)
{
	require(!completion->error || completion->error == -ETIMEDOUT ||
		completion->error == -ECANCELED);
	promise_keep(arg);
}

static void ask(struct mdl_agent *agent, uint16_t attribute, struct mdl_address to)
{
	struct mdl_mad *mad;

	/* Its device may have been removed. */
	if (!mdl_mad_get(agent, &mad))
		require(mdl_send(agent, mad,
				 MDL_OPTS(mdl_send_opts, .to = to, .attribute = attribute,
					  .done = completed, .arg = promise_make())) > 0);
}

static void send_some(struct mdl_agent *smp, struct mdl_agent *pma, unsigned round)
{
	uint16_t lid = 1 + round % LAST_LID;

	ask(pma, MDL_ATTR_PORT_COUNTERS, (struct mdl_address){ .lid = lid });
	ask(smp, MDL_ATTR_PORT_INFO, (struct mdl_address){ .lid = lid });
	ask(smp, MDL_ATTR_NODE_DESCRIPTION,
	    (struct mdl_address){ .hop_count = round % 5, .path = { 1, 3, 17, 1 } });
}

static struct mdl_agent *open_agent(const char *node, uint8_t mgmt_class)
{
	struct mdl_agent *agent;

	require(!mdl_agent_open(world_open_port(world_port(node, 1)),
				MDL_OPTS(mdl_agent_opts, .mgmt_class = mgmt_class, .retries = 1),
				&agent));
	return agent;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	char line[CONTROL_LINE_MAX + 8];
	struct mdl_agent *smp, *pma;

	world_open(data, size, WORLD_UNMANAGED | WORLD_SHALLOW_QUEUES | WORLD_TIMING);
	smp = open_agent("h1", MDL_CLASS_SMP);
	pma = open_agent("h2", MDL_CLASS_PERFORMANCE);
	for (unsigned count = 0; count < MAX_LINES && input_has_step(); count++) {
		take_line(line, sizeof(line));
		obey(line);
		send_some(smp, pma, count);
		world_settle();
	}
	for (unsigned round = 0; round < LAST_LID; round++)
		send_some(smp, pma, round);
	world_pass(3 * SECOND);
	obey("fault list");
	obey("Dump");
	check_recovery();
	mdl_close(smp, NULL, NULL);
	mdl_close(pma, NULL, NULL);
	world_close(NULL);
	return 0;
}
