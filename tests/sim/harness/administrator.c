/* The administrator's traffic: it answers requests, sends Reports and announces itself. */
#include "sim.h"

enum { BUFFERS = 24, WORD = 8, ANY_TRAP = 0xffff };

struct administrator sa;

static uint16_t get(uint16_t attribute, uint64_t mask, uint8_t *wanted)
{
	struct sa_record *found = sa_find(attribute, mask, wanted, NULL);

	if (!found)
		return MDL_STATUS_SA_NO_RECORDS;
	if (sa_find(attribute, mask, wanted, found))
		return MDL_STATUS_SA_TOO_MANY_RECORDS;
	memcpy(wanted, found->bytes, SA_RECORD_SIZE);
	return 0;
}

static uint16_t get_table(struct mdl_mad *mad, uint16_t attribute, uint64_t mask, size_t stride)
{
	uint8_t wanted[SA_RECORD_SIZE];
	size_t size = 0;

	memcpy(wanted, mdl_mad_data(mad), sizeof(wanted));
	assert_int_equal(mdl_mad_resize(mad, 0), 0);
	for (struct sa_record *record = sa_find(attribute, mask, wanted, NULL); record;
	     record = sa_find(attribute, mask, wanted, record), size += stride) {
		if (mdl_mad_resize(mad, size + stride))
			return MDL_STATUS_SA_NO_RESOURCES;
		memcpy((char *)mdl_mad_data(mad) + size, record->bytes, stride);
	}
	return 0;
}

/* As OpenSM, it selects them by the subscriber's GID alone. That must be the asker's. */
static uint16_t list_subscriptions(struct mdl_mad *mad, size_t stride)
{
	const size_t info_at = mdl_field_offset(MDL_INFORM_INFO_RECORD_GID) / 8;
	size_t size = 0;

	assert_int_equal(*mdl_field_bytes(mdl_mad_data(mad), MDL_INFORM_INFO_RECORD_SUBSCRIBER_GID),
			 0xfe);
	assert_int_equal(mdl_mad_resize(mad, 0), 0);
	if (sa.hides_subscriptions)
		return MDL_STATUS_UNSUPPORTED;
	for (struct sa_record *record = sa.records; record < sa.records + sa.record_count;
	     record++) {
		if (record->attribute != MDL_ATTR_INFORM_INFO ||
		    record->owner_lid != mdl_mad_peer(mad)->lid)
			continue;
		assert_int_equal(mdl_mad_resize(mad, size + stride), 0);
		memcpy((char *)mdl_mad_data(mad) + size + info_at, record->bytes,
		       MDL_SIZEOF_INFORM_INFO);
		size += stride;
	}
	return 0;
}

static uint16_t obey(struct mdl_mad *mad)
{
	void *header = mdl_mad_header(mad);
	uint16_t attribute = (uint16_t)mdl_field_get(header, MDL_MAD_ATTRIBUTE);
	uint64_t mask = mdl_field_get(header, MDL_SA_COMPONENT_MASK);
	const struct mdl_attribute *layout = mdl_attribute_find(MDL_CLASS_SA, attribute);
	size_t words = layout ? (layout->size + WORD - 1U) / WORD : 0;

	if (!layout)
		return MDL_STATUS_UNSUPPORTED;
	switch (mdl_field_get(header, MDL_MAD_METHOD)) {
	case MDL_METHOD_GET:
		return get(attribute, mask, mdl_mad_data(mad));
	case MDL_METHOD_SET:
		if (sa.refusal)
			return sa.refusal;
		return sa_set(attribute, mask, mdl_mad_data(mad), mdl_mad_peer(mad)->lid);
	case MDL_METHOD_DELETE:
		return sa_delete(attribute, mask, mdl_mad_data(mad));
	default:
		mdl_field_set(header, MDL_SA_ATTRIBUTE_OFFSET, words);
		if (attribute == MDL_ATTR_INFORM_INFO_RECORD)
			return list_subscriptions(mad, words * WORD);
		return get_table(mad, attribute, mask, words * WORD);
	}
}

static void serve(struct mdl_agent *agent, struct mdl_mad *mad, void *arg)
{
	uint64_t key = mdl_field_get(mdl_mad_header(mad), MDL_SA_SM_KEY);
	bool was_banned = allocations_ban(false);
	uint16_t status = MDL_STATUS_BUSY;

	sim_trace(mdl_field_get(mdl_mad_header(mad), MDL_MAD_TID));
	sa.heard_at[sa.heard++ % SA_HEARD_MAX] = sim_now();
	if (!key || key == SA_KEY) {
		if (sa.busy)
			sa.busy--;
		else
			status = obey(mad);
		if (!sa.mute)
			mdl_reply(agent, mad, status, NULL);
	}
	allocations_ban(was_banned);
}

static void stock_pool(void)
{
	struct mdl_mad *mads[BUFFERS];

	for (unsigned i = 0; i < BUFFERS; i++)
		assert_int_equal(mdl_mad_get(sa.agent, &mads[i]), 0);
	assert_true(agent_reserve(sa.manager, BUFFERS));
	for (unsigned i = 0; i < BUFFERS; i++)
		mdl_mad_put(mads[i]);
}

static void open_agents(void)
{
	static const uint8_t methods[] = { MDL_METHOD_GET, MDL_METHOD_SET, MDL_METHOD_GET_TABLE,
					   MDL_METHOD_DELETE };
	struct mdl_agent_opts opts = { .size = sizeof(opts), .pool = sa.pool };

	opts.mgmt_class = MDL_CLASS_SMP;
	opts.window = HOSTS;
	assert_int_equal(mdl_agent_open(sa.port, &opts, &sa.manager), 0);
	opts.mgmt_class = MDL_CLASS_SA;
	memcpy(opts.methods, methods, sizeof(methods));
	opts.receive = serve;
	assert_int_equal(mdl_agent_open(sa.port, &opts, &sa.agent), 0);
}

void sa_start(uint16_t lid)
{
	struct allocations theirs = allocations;

	if (!sim_is_open(sim.fabric) || sim.silent)
		return;
	allocations = (struct allocations){ .live = theirs.live };
	assert_int_equal(
		mdl_pool_open(sim.context, MDL_OPTS(mdl_pool_opts, .name = "SA"), &sa.pool), 0);
	assert_int_equal(mdl_port_open(sim.context,
				       MDL_OPTS(mdl_port_opts, .device = name_of_host(lid)),
				       &sa.port),
			 0);
	sa.lid = lid;
	sa.pool->object.closes_last = sa.port->device->object.closes_last = true;
	open_agents();
	stock_pool();
	theirs.live = allocations.live;
	allocations = theirs;
}

void sa_stop(void)
{
	void *handles[] = { sa.agent, sa.manager, sa.port, sa.pool };

	for (size_t i = 0; i < ARRAY_SIZE(handles) && sa.port; i++)
		assert_int_equal(mdl_close(handles[i], NULL, NULL), 0);
	sa.agent = sa.manager = NULL;
	sa.port = NULL;
	sa.pool = NULL;
	sa.record_count = 0;
}

static void tell_port(const struct mdl_completion *got, void *arg)
{
	void *info = mdl_mad_data(got->mad);

	if (got->error || got->status)
		return;
	mdl_field_set(info, MDL_PORT_INFO_STATE, 0);
	mdl_field_set(info, MDL_PORT_INFO_PHYSICAL_STATE, 0);
	mdl_field_set(info, MDL_PORT_INFO_SM_LID, sa.lid);
	mdl_field_set(info, MDL_PORT_INFO_CLIENT_REREGISTER, 1);
	mdl_send(got->agent, got->mad,
		 MDL_OPTS(mdl_send_opts, .to.lid = mdl_mad_peer(got->mad)->lid,
			  .method = MDL_METHOD_SET, .attribute = MDL_ATTR_PORT_INFO));
}

void sa_restart(uint16_t lid)
{
	struct mdl_mad *mad;

	sa_stop();
	sa_start(lid);
	for (unsigned host = 1; host <= HOSTS && sa.port && !mdl_mad_get(sa.manager, &mad); host++)
		mdl_send(sa.manager, mad,
			 MDL_OPTS(mdl_send_opts, .to.lid = (uint16_t)host,
				  .attribute = MDL_ATTR_PORT_INFO, .done = tell_port));
}

static void report_done(const struct mdl_completion *completion, void *arg)
{
	sa.reports_acknowledged += !completion->error && !completion->status;
}

void sa_report(uint16_t trap)
{
	for (const struct sa_record *record = sa.records; record < sa.records + sa.record_count;
	     record++) {
		uint64_t wanted = mdl_field_get(record->bytes, MDL_INFORM_INFO_TRAP_NUMBER);
		struct mdl_mad *mad;

		if (record->attribute != MDL_ATTR_INFORM_INFO ||
		    (wanted != trap && wanted != ANY_TRAP) || mdl_mad_get(sa.agent, &mad))
			continue;
		mdl_field_set(mdl_mad_data(mad), MDL_NOTICE_IS_GENERIC, 1);
		mdl_field_set(mdl_mad_data(mad), MDL_NOTICE_TRAP_NUMBER, trap);
		mdl_field_set(mdl_mad_data(mad), MDL_NOTICE_ISSUER_LID, sa.lid);
		mdl_send(sa.agent, mad,
			 MDL_OPTS(mdl_send_opts, .to.lid = record->owner_lid,
				  .method = MDL_METHOD_REPORT, .attribute = MDL_ATTR_NOTICE,
				  .done = report_done));
	}
}
