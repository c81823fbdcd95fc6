#include "contract/peers.h"
#include "contract/suite.h"

enum { SMP_DATA = 64 };

static const struct mdl_address own_node = { 0 };
static const struct mdl_address next_switch = { .hop_count = 1, .path = { 1 } };

static struct mdl_agent *open_smp(struct fixture *fixture, int timeout_ms)
{
	struct mdl_agent *agent;

	fixture_need_qp0(fixture);
	assert_int_equal(mdl_agent_open(fixture->port,
					MDL_OPTS(mdl_agent_opts, .mgmt_class = MDL_CLASS_SMP,
						 .timeout_ms = timeout_ms),
					&agent),
			 0);
	return agent;
}

static uint64_t read_field(struct mdl_agent *agent, const struct mdl_address *to,
			   uint16_t attribute, enum mdl_field field)
{
	uint8_t data[SMP_DATA] = { 0 };

	assert_int_equal(mdl_get(agent, to, attribute, 0, data, sizeof(data)), 0);
	return mdl_field_get(data, field);
}

static uint64_t guid_at(struct mdl_agent *agent, const struct mdl_address *to)
{
	return read_field(agent, to, MDL_ATTR_NODE_INFO, MDL_NODE_INFO_GUID);
}

static uint16_t lid_at(struct mdl_agent *agent, const struct mdl_address *to)
{
	return read_field(agent, to, MDL_ATTR_PORT_INFO, MDL_PORT_INFO_LID);
}

static void local_smp_describes_the_own_node(void **state)
{
	struct fixture *fixture = *state;
	struct mdl_agent *agent = open_smp(fixture, LONG_MS);

	assert_int_equal(guid_at(agent, &own_node), fixture->info.node_guid);
	assert_int_equal(lid_at(agent, &own_node), fixture->info.lid);
	assert_int_equal(mdl_close_wait(agent), 0);
}

static void directed_and_lid_routed_smps_reach_the_same_switch(void **state)
{
	struct mdl_agent *agent = open_smp(*state, LONG_MS);
	const struct mdl_address by_lid = { .lid = lid_at(agent, &next_switch) };

	assert_int_equal(
		read_field(agent, &next_switch, MDL_ATTR_NODE_INFO, MDL_NODE_INFO_NODE_TYPE),
		MDL_NODE_SWITCH);
	assert_int_equal(guid_at(agent, &by_lid), guid_at(agent, &next_switch));
	assert_int_equal(mdl_close_wait(agent), 0);
}

static void mixed_route_reaches_the_same_node_as_the_directed_one(void **state)
{
	struct fixture *fixture = *state;
	struct mdl_agent *agent = open_smp(fixture, LONG_MS);
	uint8_t exit =
		1 + read_field(agent, &next_switch, MDL_ATTR_NODE_INFO, MDL_NODE_INFO_LOCAL_PORT);
	const struct mdl_address directed = { .hop_count = 2, .path = { 1, exit } };
	const struct mdl_address mixed = { .lid = lid_at(agent, &next_switch),
					   .hop_count = 1,
					   .path = { exit } };

	assert_int_not_equal(guid_at(agent, &directed), fixture->info.node_guid);
	assert_int_equal(guid_at(agent, &mixed), guid_at(agent, &directed));
	assert_int_equal(mdl_close_wait(agent), 0);
}

static void first_hop_through_another_port_is_invalid(void **state)
{
	const struct mdl_address elsewhere = { .hop_count = 1, .path = { 2 } };
	struct mdl_agent *agent = open_smp(*state, LONG_MS);

	assert_int_equal(mdl_get(agent, &elsewhere, MDL_ATTR_NODE_INFO, 0, &(char){ 0 }, 1),
			 -EINVAL);
	assert_int_equal(mdl_close_wait(agent), 0);
}

static void route_that_leads_nowhere_times_out(void **state)
{
	const struct mdl_address nowhere = { .hop_count = 2, .path = { 1, 250 } };
	struct mdl_agent *agent = open_smp(*state, SHORT_MS);

	assert_int_equal(mdl_get(agent, &nowhere, MDL_ATTR_NODE_INFO, 0, &(char){ 0 }, 1),
			 -ETIMEDOUT);
	assert_int_equal(mdl_close_wait(agent), 0);
}

static void local_smp_that_nobody_takes_times_out(void **state)
{
	struct mdl_agent *agent = open_smp(*state, SHORT_MS);

	assert_int_equal(mdl_get(agent, &own_node, MDL_ATTR_SM_INFO, 0, &(char){ 0 }, 1),
			 -ETIMEDOUT);
	assert_int_equal(mdl_close_wait(agent), 0);
}

static void answer_third_copy(struct mdl_agent *agent, struct mdl_mad *mad, void *copies)
{
	if (++*(unsigned *)copies == 3)
		assert_true(mdl_reply(agent, mad, MDL_STATUS_BUSY, NULL) > 0);
}

static void local_smp_is_retried_until_a_local_manager_answers(void **state)
{
	struct fixture *fixture = *state;
	struct mdl_agent *agent = open_smp(fixture, 500), *manager;
	unsigned copies = 0;

	assert_int_equal(
		mdl_agent_open(fixture->port,
			       MDL_OPTS(mdl_agent_opts, .mgmt_class = MDL_CLASS_SMP_DIRECTED,
					.methods = { MDL_METHOD_GET }, .receive = answer_third_copy,
					.arg = &copies),
			       &manager),
		0);
	assert_int_equal(mdl_get(agent, &own_node, MDL_ATTR_SM_INFO, 0, &(char){ 0 }, 1),
			 MDL_STATUS_BUSY);
	assert_int_equal(copies, 3);
	assert_int_equal(mdl_close_wait(manager), 0);
	assert_int_equal(mdl_close_wait(agent), 0);
}

static void answer_busy(struct mdl_agent *agent, struct mdl_mad *mad, void *arg)
{
	assert_true(mdl_reply(agent, mad, MDL_STATUS_BUSY, NULL) > 0);
}

static void manager_receives_its_own_local_request(void **state)
{
	struct fixture *fixture = *state;
	struct mdl_agent *manager;

	fixture_need_qp0(fixture);
	assert_int_equal(
		mdl_agent_open(fixture->port,
			       MDL_OPTS(mdl_agent_opts, .mgmt_class = MDL_CLASS_SMP_DIRECTED,
					.methods = { MDL_METHOD_GET }, .receive = answer_busy,
					.timeout_ms = LONG_MS),
			       &manager),
		0);
	assert_int_equal(mdl_get(manager, &own_node, MDL_ATTR_SM_INFO, 0, &(char){ 0 }, 1),
			 MDL_STATUS_BUSY);
	assert_int_equal(mdl_close_wait(manager), 0);
}

static void closing_cancels_local_smps(void **state)
{
	enum { COUNT = 10 };
	struct mdl_agent *agent = open_smp(*state, LONG_MS);
	struct outcome outcome = { 0 };

	for (int i = 0; i < COUNT; i++) {
		struct mdl_mad *mad;

		assert_int_equal(mdl_mad_get(agent, &mad), 0);
		assert_true(mdl_send(agent, mad,
				     MDL_OPTS(mdl_send_opts, .attribute = MDL_ATTR_NODE_INFO,
					      .done = outcome_note, .arg = &outcome)) > 0);
	}
	assert_int_equal(mdl_close_wait(agent), 0);
	assert_int_equal(outcome.calls, COUNT);
	assert_int_equal(outcome.errors, COUNT);
}

struct stream {
	struct mdl_agent *agent;
	unsigned unsent, ended;
};

static void ask_again(const struct mdl_completion *completion, void *arg)
{
	struct stream *stream = arg;
	struct mdl_mad *mad;

	if (completion) {
		assert_int_equal(completion->error, 0);
		stream->ended++;
	}
	if (!stream->unsent)
		return;
	stream->unsent--;
	assert_int_equal(mdl_mad_get(stream->agent, &mad), 0);
	assert_true(mdl_send(stream->agent, mad,
			     MDL_OPTS(mdl_send_opts, .attribute = MDL_ATTR_NODE_INFO,
				      .done = ask_again, .arg = stream)) > 0);
}

static void busy_agent_on_a_device_has_one_window_in_a_turn(void **state)
{
	enum { WINDOW = 8, COUNT = 1000 };
	struct fixture *fixture = *state;
	struct stream stream = { .unsent = COUNT };

	if (fixture->fabric)
		skip();
	stream.agent = open_smp(fixture, LONG_MS);
	for (int i = 0; i < WINDOW; i++)
		ask_again(NULL, &stream);
	for (uint64_t since = mdl_now(fixture->context); stream.ended < COUNT;) {
		unsigned before = stream.ended;

		fixture_dispatch(fixture, since, "all have ended");
		assert_in_range(stream.ended - before, 0, WINDOW);
	}
	assert_int_equal(mdl_close_wait(stream.agent), 0);
}

int run_smp_tests(void)
{
	const struct CMUnitTest smps[] = {
		contract_test(local_smp_describes_the_own_node),
		contract_test(directed_and_lid_routed_smps_reach_the_same_switch),
		contract_test(mixed_route_reaches_the_same_node_as_the_directed_one),
		contract_test(first_hop_through_another_port_is_invalid),
		contract_test(route_that_leads_nowhere_times_out),
		contract_test(local_smp_that_nobody_takes_times_out),
		contract_test(local_smp_is_retried_until_a_local_manager_answers),
		contract_test(manager_receives_its_own_local_request),
		contract_test(closing_cancels_local_smps),
		contract_test(busy_agent_on_a_device_has_one_window_in_a_turn),
	};

	return cmocka_run_group_tests(smps, NULL, NULL);
}
