/* The ledger of what is asked of the SA. */
#include "sim.h"

static void on_result(const struct mdl_sa_result *result, void *arg)
{
	struct call *call = arg;

	callback_begin(call->owner, result->count);
	assert_true(!result->count || (!result->error && !result->status));
	call_end(call, result->error, result->status);
	call->records = result->count;
	for (size_t i = 0; i < result->count; i++)
		sim_trace(((const uint8_t *)mdl_sa_record(result, i))[result->stride - 1]);
	callback_end();
}

struct call *sim_query(struct handle *port, uint16_t attribute)
{
	struct call *call = call_new(port);

	if (port->any)
		call->id = mdl_query(port->port, MDL_OPTS(mdl_query_opts, .attribute = attribute,
							  .done = on_result, .arg = call));
	assert_true(call->id <= 0 || sim_is_open(port));
	return call;
}

static void on_changed(const struct mdl_sa_result *result, void *arg)
{
	struct handle *handle = arg;
	bool is_kept = !result->error && !result->status;

	callback_begin(handle, (uint64_t)result->status << 16 ^ (uint16_t)result->error);
	assert_true(sim_is_open(handle));
	/* A first failure is the last word, and so is removal. */
	if (handle->changes) {
		assert_true(handle->established);
		assert_int_not_equal(handle->error, -ENODEV);
	}
	if (result->error == -ENODEV) {
		assert_true(handle->parent->events & MDL_EVENT_DEVICE_REMOVED);
	} else if (handle->changes) {
		/* After a success, losses and recoveries take turns. */
		assert_int_equal(result->error, handle->error ? 0 : -ENETRESET);
		assert_int_equal(result->status, 0);
	}
	handle->changes++;
	handle->established |= is_kept;
	handle->error = result->error;
	handle->status = result->status;
	assert_int_equal(result->count, is_kept);
	if (is_kept)
		memcpy(handle->record, result->records,
		       result->stride < SA_RECORD_SIZE ? result->stride : SA_RECORD_SIZE);
	callback_end();
}

static struct handle *opened(struct handle *handle, int error)
{
	handle->error = error;
	assert_int_equal(!error, handle->any != NULL);
	assert_true(error || sim_is_open(handle));
	return handle;
}

struct handle *sim_join(struct handle *port, unsigned group, unsigned join_state,
			const struct mdl_upkeep *upkeep)
{
	struct handle *member = handle_new(MEMBER, port);
	struct mdl_join_opts opts = {
		.size = sizeof(opts),
		.join_state = (uint8_t)join_state,
		.upkeep = upkeep ? *upkeep : (struct mdl_upkeep){ 0 },
		.arg = member,
	};

	member->key = group;
	member->join_state = join_state;
	opts.upkeep.changed = on_changed;
	sa_mgid(group, opts.mgid);
	return opened(member,
		      port->any ? mdl_join(port->port, &opts, &member->member) : -ESHUTDOWN);
}

struct handle *sim_register(struct handle *port, unsigned id, uint32_t lease_seconds)
{
	struct handle *service = handle_new(SERVICE, port);
	const struct mdl_service_opts opts = {
		.size = sizeof(opts),
		.id = id,
		.name = "oracle",
		.lease_seconds = lease_seconds,
		.data = { 42, [63] = 43 },
		.upkeep.changed = on_changed,
		.arg = service,
	};

	service->key = id;
	return opened(service, port->any ?
				       mdl_register_service(port->port, &opts, &service->service) :
				       -ESHUTDOWN);
}

static void on_notice(const void *notice, void *arg)
{
	struct handle *subscription = arg;
	uint64_t trap = mdl_field_get(notice, MDL_NOTICE_TRAP_NUMBER);

	callback_begin(subscription, trap);
	assert_true(sim_is_open(subscription));
	if (subscription->key)
		assert_int_equal(trap, subscription->key);
	subscription->received++;
	callback_end();
}

struct handle *sim_subscribe(struct handle *port, uint16_t trap)
{
	struct handle *handle = handle_new(SUBSCRIPTION, port);
	const struct mdl_subscribe_opts opts = {
		.size = sizeof(opts),
		.trap = trap,
		.notice = on_notice,
		.upkeep.changed = on_changed,
		.arg = handle,
	};

	handle->key = trap;
	return opened(handle, port->any ? mdl_subscribe(port->port, &opts, &handle->subscription) :
					  -ESHUTDOWN);
}
