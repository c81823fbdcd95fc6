/*
 * Unit tests of management code on an embedded fabric. They need no adapter and no server, their
 * timeouts take no real time, and a seed gives the same faults every time.
 *
 * usage: unit_test [SEED]
 */
#include <err.h>
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include <madloom/fabric.h>

#define CHECK(condition) ((condition) ? (void)0 : errx(1, "%s: %s", MDL_HERE, #condition))
#define MILLISECOND UINT64_C(1000000)

enum { TIMEOUT_MS = 1000, RETRIES = 20 };

/* The code under test: how many ports has the switch at the other end of our cable? */
static int count_switch_ports(struct mdl_agent *agent)
{
	const struct mdl_address neighbour = { .hop_count = 1, .path = { 1 } };
	uint8_t info[64] = { 0 };
	int result = mdl_get(agent, &neighbour, MDL_ATTR_NODE_INFO, 0, info, sizeof(info));

	if (result)
		return result < 0 ? result : -EREMOTEIO;
	return (int)mdl_field_get(info, MDL_NODE_INFO_NUM_PORTS);
}

struct fixture {
	struct mdl_context *context;
	struct mdl_fabric *fabric;
	struct mdl_port *port;
	struct mdl_agent *agent;
};

static void print_line(const char *line, void *arg)
{
	fprintf(arg, "%s\n", line);
}

static void set_up(struct fixture *f, uint64_t seed, const char *fault)
{
	CHECK(!mdl_context_new(MDL_OPTS(mdl_context_opts, .log = print_line, .arg = stderr),
			       &f->context));
	if (mdl_fabric_open(f->context,
			    MDL_OPTS(mdl_fabric_opts, .topology = "fattree:8,2", .seed = seed),
			    &f->fabric) ||
	    mdl_fabric_control(f->fabric, fault, NULL) ||
	    mdl_port_open(f->context, NULL, &f->port) ||
	    mdl_agent_open(f->port,
			   MDL_OPTS(mdl_agent_opts, .mgmt_class = MDL_CLASS_SMP,
				    .timeout_ms = TIMEOUT_MS, .retries = RETRIES),
			   &f->agent))
		errx(1, "%s", mdl_last_error(f->context));
}

/* Returns the virtual time that the test took. A leak fails it, and is logged with its line. */
static uint64_t tear_down(struct fixture *f)
{
	uint64_t elapsed_ms = mdl_now(f->context) / MILLISECOND;

	mdl_close(f->agent, NULL, NULL);
	mdl_close(f->port, NULL, NULL);
	mdl_close(f->fabric, NULL, NULL);
	CHECK(mdl_context_free(f->context) == 0);
	return elapsed_ms;
}

static uint64_t lost_packets_are_sent_again(uint64_t seed)
{
	struct fixture f;

	set_up(&f, seed, "fault drop --percent 20");
	for (int i = 0; i < 1000; i++)
		CHECK(count_switch_ports(f.agent) == 8);
	return tear_down(&f);
}

static uint64_t silent_switch_times_out(uint64_t seed)
{
	struct fixture f;

	set_up(&f, seed, "fault drop");
	CHECK(count_switch_ports(f.agent) == -ETIMEDOUT);
	return tear_down(&f);
}

static uint64_t refusal_is_an_error(uint64_t seed)
{
	struct fixture f;

	set_up(&f, seed, "fault status 0x1c --attr NodeInfo");
	CHECK(count_switch_ports(f.agent) == -EREMOTEIO);
	return tear_down(&f);
}

#define RUN(test, seed) printf("ok %s, %" PRIu64 " virtual ms\n", #test, test(seed))

int main(int argc, char **argv)
{
	uint64_t seed = argc > 1 ? strtoull(argv[1], NULL, 0) : 1;

	RUN(lost_packets_are_sent_again, seed);
	RUN(silent_switch_times_out, seed);
	RUN(refusal_is_an_error, seed);
	return 0;
}
