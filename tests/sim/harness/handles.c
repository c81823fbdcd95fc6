/* The ledger of handles and holds. */
#include "sim.h"

struct handle *handle_new(enum kind kind, struct handle *parent)
{
	struct handle *handle = &sim.handles[sim.handle_count++];

	assert_true(sim.handle_count <= HANDLES_MAX);
	*handle =
		(struct handle){ .kind = kind, .parent = parent, .lid = parent ? parent->lid : 0 };
	return handle;
}

bool sim_is_open(const struct handle *handle)
{
	for (; handle; handle = handle->parent)
		if (!handle->any)
			return false;
	return true;
}

bool handle_is_under(const struct handle *handle, const struct handle *ancestor)
{
	while (handle && handle != ancestor)
		handle = handle->parent;
	return handle;
}

static void on_port_event(struct mdl_port *port, unsigned events, void *arg)
{
	struct handle *handle = arg;

	callback_begin(handle, events);
	assert_true(sim_is_open(handle));
	assert_ptr_equal(port, handle->port);
	assert_false(handle->events & MDL_EVENT_DEVICE_REMOVED);
	handle->events |= events;
	callback_end();
}

struct handle *sim_port(uint16_t lid)
{
	struct handle *port = handle_new(PORT, sim.fabric);

	port->lid = lid;
	if (!sim.context)
		return port;
	port->error = mdl_port_open(sim.context,
				    MDL_OPTS(mdl_port_opts, .device = name_of_host(lid),
					     .event = on_port_event, .arg = port),
				    &port->port);
	assert_int_equal(!port->error, port->any != NULL);
	assert_true(port->error || sim_is_open(port));
	return port;
}

struct handle *sim_switch_port(void)
{
	struct handle *port = handle_new(PORT, sim.fabric);

	assert_int_equal(
		mdl_port_open(sim.context, MDL_OPTS(mdl_port_opts, .device = "leaf1"), &port->port),
		0);
	return port;
}

static int construct(void *user, void *arg)
{
	((struct handle *)arg)->constructed++;
	return 0;
}

static void destruct(void *user, void *arg)
{
	memset(user, 0, USER_SIZE);
	((struct handle *)arg)->destructed++;
}

struct handle *sim_pool(size_t limit)
{
	struct handle *pool = handle_new(POOL, sim.root);

	if (!sim.context)
		return pool;
	pool->error = mdl_pool_open(sim.context,
				    MDL_OPTS(mdl_pool_opts, .name = "replies", .limit = limit,
					     .user_size = USER_SIZE, .construct = construct,
					     .destruct = destruct, .arg = pool),
				    &pool->pool);
	assert_int_equal(!pool->error, pool->any != NULL);
	return pool;
}

static void on_closed(void *arg)
{
	struct handle *handle = arg;

	callback_begin(handle, 0);
	assert_false(handle->done);
	handle->done = true;
	handle->done_at = sim_now();
	for (size_t i = 0; i < sim.call_count; i++)
		if (sim.calls[i].id > 0 && handle_is_under(sim.calls[i].owner, handle))
			assert_true(sim.calls[i].ended);
	callback_end();
}

void sim_close(struct handle *handle)
{
	void *any = handle->any;
	bool was_banned;

	if (!any)
		return;
	handle->any = NULL;
	handle->given_up = true;
	handle->awaits_done = sim.context;
	was_banned = allocations_ban(true);
	assert_int_equal(mdl_close(any, on_closed, handle), sim.context ? 0 : -ESHUTDOWN);
	allocations_ban(was_banned);
}

void sim_hold(struct handle *handle)
{
	if (handle->any && sim.hold_count < LOANS_MAX &&
	    !mdl_hold(handle->any, "ledger", &sim.holds[sim.hold_count]))
		sim.hold_count++;
}

void sim_release(size_t index)
{
	bool was_banned = allocations_ban(true);

	assert_int_equal(mdl_release(sim.holds[index]), 0);
	sim.holds[index] = sim.holds[--sim.hold_count];
	allocations_ban(was_banned);
}
