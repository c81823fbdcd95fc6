#include "fixture.h"

struct machine machine;

static void note_context_events(struct mdl_context *context, unsigned events, void *arg)
{
	machine.context_events |= events;
}

static void note_port_events(struct mdl_port *port, unsigned events, void *arg)
{
	machine.port_events |= events;
}

int machine_setup(void **state)
{
	allocations = (struct allocations){ 0 };
	machine = (struct machine){ 0 };
	linux_boot();
	linux_add_adapter("mlx5_0", 0);
	assert_int_equal(mdl_context_new(MDL_OPTS(mdl_context_opts, .event = note_context_events),
					 &machine.context),
			 0);
	loop_go_virtual(&machine.context->loop);
	return 0;
}

int machine_teardown(void **state)
{
	mdl_close(machine.agent, NULL, NULL);
	mdl_close(machine.port, NULL, NULL);
	assert_int_equal(mdl_context_free(machine.context), 0);
	for (size_t i = 0; i < kernel.umad_count; i++)
		assert_false(linux_is_open(&kernel.umads[i]));
	linux_halt();
	assert_int_equal(allocations.live, 0);
	return 0;
}

int open_port(const char *device)
{
	return mdl_port_open(machine.context,
			     MDL_OPTS(mdl_port_opts, .device = device, .event = note_port_events),
			     &machine.port);
}

void assert_no_port(const char *device, int error, const char *explanation)
{
	assert_int_equal(open_port(device), error);
	assert_contains(mdl_last_error(machine.context), explanation);
}

void run(int ms)
{
	uint64_t end = mdl_now(machine.context) + (uint64_t)ms * MILLISECOND;

	while (mdl_dispatch(machine.context,
			    (int)((end - mdl_now(machine.context)) / MILLISECOND)) > 0)
		continue;
}
