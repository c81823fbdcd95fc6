/*
 * madrate's work through libmadloom on an embedded fabric: directed-route SubnGet(NodeInfo) to the
 * first switch, 64 in flight, with every answer checked.
 *
 * usage: embedded_rate TOPOLOGY COUNT
 */
#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include <madloom/fabric.h>

enum { WINDOW = 64 };

struct load {
	struct mdl_context *context;
	struct mdl_agent *agent;
	unsigned long unsent, unanswered;
};

static void send_next(struct load *load);

static void answered(const struct mdl_completion *completion, void *arg)
{
	struct load *load = arg;

	if (completion->error || completion->status ||
	    mdl_field_get(mdl_mad_data(completion->mad), MDL_NODE_INFO_NODE_TYPE) !=
		    MDL_NODE_SWITCH)
		errx(1, "a request failed, or not a switch answered it");
	load->unanswered--;
	send_next(load);
}

static void send_next(struct load *load)
{
	static const struct mdl_address first_hop = { .hop_count = 1, .path = { 1 } };
	struct mdl_mad *mad;

	if (!load->unsent)
		return;
	load->unsent--;
	if (mdl_mad_get(load->agent, &mad) ||
	    mdl_send(load->agent, mad,
		     MDL_OPTS(mdl_send_opts, .to = first_hop, .attribute = MDL_ATTR_NODE_INFO,
			      .done = answered, .arg = load)) < 0)
		errx(1, "%s", mdl_last_error(load->context));
}

static double seconds_now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

int main(int argc, char **argv)
{
	unsigned long count = argc == 3 ? strtoul(argv[2], NULL, 10) : 0;
	struct load load = { .unsent = count, .unanswered = count };
	struct mdl_fabric *fabric;
	struct mdl_port *port;
	double start;

	if (!count)
		errx(2, "usage: embedded_rate TOPOLOGY COUNT");
	if (mdl_context_new(NULL, &load.context))
		errx(1, "cannot make a context");
	if (mdl_fabric_open(load.context, MDL_OPTS(mdl_fabric_opts, .topology = argv[1]),
			    &fabric) ||
	    mdl_port_open(load.context, NULL, &port) ||
	    mdl_agent_open(port,
			   MDL_OPTS(mdl_agent_opts, .mgmt_class = MDL_CLASS_SMP, .window = WINDOW),
			   &load.agent))
		errx(1, "%s", mdl_last_error(load.context));

	start = seconds_now();
	for (int i = 0; i < WINDOW; i++)
		send_next(&load);
	while (load.unanswered)
		mdl_dispatch(load.context, -1);
	printf("mads_per_s=%.0f\n", (double)count / (seconds_now() - start));

	mdl_close(load.agent, NULL, NULL);
	mdl_close(port, NULL, NULL);
	mdl_close(fabric, NULL, NULL);
	return mdl_context_free(load.context);
}
