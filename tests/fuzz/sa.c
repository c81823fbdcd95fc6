/*
 * Queries, members, services and subscriptions, against an SA that answers as it likes and packets
 * that are forged in its name. Two opens share an adapter's port; a third is a switch's, which has
 * to check its records.
 */
#include "madloom/sa.h"

#include <errno.h>

#include "harness/administrator.h"
#include "harness/compose.h"
#include "harness/forger.h"

enum { PORTS = 3, HANDLES = 6, QUERIES = 8, RECOVERY_SECONDS = 200 };

static const char *const devices[PORTS] = { "h2", "s1", "h2" };
static struct mdl_port *ports[PORTS];

static struct query {
	struct promise *promise;
	struct mdl_port **port;
	int64_t id;
	uint16_t attribute;
	bool is_cancelled;
} queries[QUERIES];

/* What a handle has been told last. */
enum news { NOTHING, SERVED, LOST, ENDED };

static struct handle {
	void *object;
	struct mdl_port **port;
	uint16_t attribute, trap;
	enum news news;
	bool was_served, closes_when_told;
} handles[HANDLES];

static void read_record(const void *record, const struct mdl_attribute *known)
{
	char text[MDL_TEXT_MAX];

	for (size_t i = 0; known && i < known->field_count; i++)
		require(strlen(mdl_field_format(record, &known->fields[i], text, sizeof(text))) <
			sizeof(text));
}

static void read_result(const struct mdl_sa_result *result, uint16_t attribute)
{
	const struct mdl_attribute *known = mdl_attribute_find(MDL_CLASS_SA, attribute);

	require(result->error <= 0);
	if (!result->count)
		return;
	require(!result->error && !result->status);
	require(result->stride >= (known ? known->size : 1U));
	/* A buffer may be larger than its message, and then a sanitizer sees nothing. */
	require(forger_has_sent() ||
		result->count * result->stride <= administrator_largest_answer());
	for (size_t i = 0; i < result->count; i++)
		touch(mdl_sa_record(result, i), result->stride);
	read_record(mdl_sa_record(result, result->count - 1), known);
}

static void answered(const struct mdl_sa_result *result, void *arg)
{
	struct query *query = arg;

	require(query->promise);
	promise_keep(query->promise);
	query->promise = NULL;
	require(!query->is_cancelled || result->error == -ECANCELED);
	read_result(result, query->attribute);
}

static struct mdl_port **take_port(void)
{
	unsigned number = take_below(PORTS);

	/* It stays NULL while its device is removed. */
	if (!ports[number])
		mdl_port_open(world.context,
			      MDL_OPTS(mdl_port_opts, .device = devices[number],
				       .number = *devices[number] == 'h'),
			      &ports[number]);
	return &ports[number];
}

static void start_query(struct query *query)
{
	struct mdl_query_opts opts = { sizeof(opts), .done = answered, .arg = query };
	uint8_t record[MDL_MAD_SIZE] = { 0 };

	*query = (struct query){ .port = take_port() };
	if (!*query->port)
		return;
	opts.attribute = query->attribute = (uint16_t)(take_number() ^ MDL_ATTR_NODE_RECORD);
	opts.method = (uint8_t)TAKE_AMONG(MDL_METHOD_GET_TABLE, MDL_METHOD_GET, MDL_METHOD_SET);
	opts.retries = (const int[]){ MDL_NONE, 0, 1 }[take_below(3)];
	opts.mask = take_fields(record, MDL_CLASS_SA, opts.attribute);
	opts.record = record;
	query->id = mdl_query(*query->port, &opts);
	if (query->id > 0)
		query->promise = promise_make();
}

static void query_or_cancel(void)
{
	struct query *query = &TAKE_ONE_OF(queries);

	if (!query->promise)
		start_query(query);
	else if (*query->port && !mdl_query_cancel(*query->port, query->id))
		query->is_cancelled = true;
}

static void closed(void *arg)
{
	promise_keep(arg);
}

static void close_handle(struct handle *handle)
{
	if (handle->object)
		require(!mdl_close(handle->object, closed, promise_make()));
	handle->object = NULL;
}

static void changed(const struct mdl_sa_result *result, void *arg)
{
	struct handle *handle = arg;

	require(handle->object && handle->news != ENDED);
	read_result(result, handle->attribute);
	if (!result->error && !result->status) {
		require(result->count == 1);
		handle->news = SERVED;
		handle->was_served = true;
	} else if (result->error == -ENETRESET) {
		require(handle->news == SERVED);
		handle->news = LOST;
	} else {
		require(handle->news == NOTHING || result->error == -ENODEV);
		handle->news = ENDED;
	}
	if (handle->closes_when_told)
		close_handle(handle);
}

static void noticed(const void *notice, void *arg)
{
	struct handle *handle = arg;
	uint16_t trap = (uint16_t)mdl_field_get(notice, MDL_NOTICE_TRAP_NUMBER);

	require(handle->object && handle->news != ENDED);
	require(mdl_field_get(notice, MDL_NOTICE_IS_GENERIC));
	require(!handle->trap || handle->trap == trap);
	read_record(notice, mdl_attribute_find(MDL_CLASS_SA, MDL_ATTR_NOTICE));
	read_record(notice, mdl_trap_find(trap));
	if (handle->closes_when_told)
		close_handle(handle);
}

static void join(struct handle *handle, struct mdl_upkeep upkeep, uint8_t name)
{
	struct mdl_join_opts opts = {
		sizeof(opts), { 0xff, name % 2 }, .upkeep = upkeep, .arg = handle
	};
	uint8_t record[MDL_SIZEOF_MC_MEMBER_RECORD] = { 0 };
	struct mdl_member *member;

	handle->attribute = MDL_ATTR_MC_MEMBER_RECORD;
	opts.join_state = name / 16;
	opts.mask = take_fields(record, MDL_CLASS_SA, handle->attribute);
	opts.record = record;
	mdl_join(*handle->port, &opts, &member);
	handle->object = member;
}

static void offer_service(struct handle *handle, struct mdl_upkeep upkeep, uint8_t name)
{
	struct mdl_service *service;

	handle->attribute = MDL_ATTR_SERVICE_RECORD;
	mdl_register_service(*handle->port,
			     MDL_OPTS(mdl_service_opts, .id = name % 2, .lease_seconds = name / 16,
				      .upkeep = upkeep, .arg = handle),
			     &service);
	handle->object = service;
}

static void subscribe(struct handle *handle, struct mdl_upkeep upkeep, uint8_t name)
{
	struct mdl_subscription *subscription;

	handle->attribute = MDL_ATTR_INFORM_INFO;
	handle->trap = name;
	mdl_subscribe(*handle->port,
		      MDL_OPTS(mdl_subscribe_opts, .trap = name, .notice = noticed,
			       .upkeep = upkeep, .arg = handle),
		      &subscription);
	handle->object = subscription;
}

static void open_or_close(void)
{
	static void (*const kinds[])(struct handle *, struct mdl_upkeep,
				     uint8_t) = { join, offer_service, subscribe };
	struct handle *handle = &TAKE_ONE_OF(handles);
	struct mdl_upkeep upkeep = { .changed = changed };
	unsigned options, kind;

	if (handle->object) {
		close_handle(handle);
		return;
	}
	*handle = (struct handle){ .port = take_port() };
	options = take_byte();
	upkeep.timeout_ms = options & 1 ? 200 : 0;
	upkeep.retries = options & 2 ? MDL_NONE : 0;
	upkeep.close_timeout_ms = options & 4 ? MDL_NONE : 0;
	upkeep.check_ms = options & 8 ? MDL_NONE : (options & 0x10 ? 900 : 0);
	handle->closes_when_told = options & 0x80;
	kind = take_below(ARRAY_SIZE(kinds));
	if (*handle->port)
		kinds[kind](handle, upkeep, take_byte());
}

static void close_port(struct mdl_port **port)
{
	if (*port)
		require(!mdl_close(*port, closed, promise_make()));
	*port = NULL;
	for (struct handle *handle = handles; handle < handles + HANDLES; handle++)
		if (handle->port == port)
			handle->news = ENDED;
}

static void close_a_port(void)
{
	close_port(&TAKE_ONE_OF(ports));
}

static void report(void)
{
	administrator_take_report(take_below(2) ? port_lid(world_port("s1", 0)) :
						  port_lid(world_port("h2", 1)));
}

static void change_the_mood(void)
{
	administrator_set_willing(take_below(2));
}

static void ask_to_reregister(void)
{
	port_changed(world_port("h2", 1), CHANGED_REREGISTER);
}

static bool is_any_waiting(void)
{
	for (const struct handle *handle = handles; handle < handles + HANDLES; handle++)
		if (handle->object && handle->news != ENDED && !handle->was_served)
			return true;
	for (const struct query *query = queries; query < queries + QUERIES; query++)
		if (query->promise)
			return true;
	return false;
}

/* Whatever the SA has said, no handle may have given up in silence. */
static void check_all_come_back(void)
{
	world_end_trouble();
	world_pass(3 * SECOND);
	administrator_close();
	administrator_open();
	administrator_set_willing(true);
	for (struct handle *handle = handles; handle < handles + HANDLES; handle++)
		handle->was_served = handle->news == SERVED;
	for (unsigned seconds = 0; is_any_waiting(); seconds++) {
		require(seconds < RECOVERY_SECONDS);
		world_pass(SECOND);
	}
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static void (*const steps[])(void) = {
		query_or_cancel,    open_or_close,	 administrator_take_answer,
		world_take_time,    forger_take_step,	 report,
		change_the_mood,    ask_to_reregister,	 close_a_port,
		world_take_trouble, check_all_come_back,
	};
	const struct mad notice = plain_mad(MDL_CLASS_SA, MDL_METHOD_REPORT, MDL_ATTR_NOTICE);
	struct packet example;

	world_open(data, size, WORLD_SHALLOW_QUEUES | WORLD_TIMING);
	example = plain_packet(
		world.fabric->sm_port, &notice,
		&(struct mdl_address){ .lid = port_lid(world_port("h2", 1)), .qp = 1 });
	forger_start(&example);
	administrator_open();
	while (input_has_step())
		TAKE_ONE_OF(steps)();
	for (struct handle *handle = handles; handle < handles + HANDLES; handle++)
		close_handle(handle);
	for (struct mdl_port **port = ports; port < ports + PORTS; port++)
		close_port(port);
	administrator_close();
	world_close(NULL);
	return 0;
}
