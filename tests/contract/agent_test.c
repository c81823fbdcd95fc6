#include "contract/peers.h"
#include "contract/suite.h"

static void answer_busy(struct mdl_agent *agent, struct mdl_mad *mad, void *arg)
{
	assert_true(mdl_reply(agent, mad, MDL_STATUS_BUSY, NULL) > 0);
}

static int open_busy_server(struct peers *peers, uint32_t oui, uint8_t method,
			    struct mdl_agent **agent)
{
	return vendor_open(
		peers->fixture->port,
		MDL_OPTS(mdl_agent_opts, .oui = oui, .methods = { method }, .receive = answer_busy),
		agent);
}

static int get_from_oui(struct peers *peers, uint32_t oui)
{
	struct mdl_agent *client;
	int result;

	assert_int_equal(
		vendor_open(peers->fixture->port, MDL_OPTS(mdl_agent_opts, .oui = oui), &client),
		0);
	result = mdl_get(client, &peers->fixture->self, ORDER_ECHO, 0, &(char){ 0 }, 1);
	assert_int_equal(mdl_close_wait(client), 0);
	return result;
}

static void taken_method_is_refused(void **state)
{
	struct peers *peers = *state;
	struct mdl_agent *rival;

	assert_int_equal(open_busy_server(peers, VENDOR_OUI, MDL_METHOD_SET, &rival), -EADDRINUSE);
	assert_contains(mdl_last_error(peers->fixture->context), "another agent");
	assert_int_equal(open_busy_server(peers, VENDOR_OUI, MDL_METHOD_DELETE, &rival), 0);
	assert_int_equal(mdl_close_wait(rival), 0);
}

static void closing_a_server_frees_its_methods(void **state)
{
	struct peers *peers = *state;

	assert_int_equal(mdl_close_wait(peers->server), 0);
	assert_int_equal(open_busy_server(peers, VENDOR_OUI, MDL_METHOD_GET, &peers->server), 0);
	assert_int_equal(get_from_oui(peers, VENDOR_OUI), MDL_STATUS_BUSY);
}

static void requests_are_routed_by_oui(void **state)
{
	struct peers *peers = *state;
	struct mdl_agent *other;

	assert_int_equal(open_busy_server(peers, VENDOR_OUI + 1, MDL_METHOD_GET, &other), 0);
	assert_int_equal(get_from_oui(peers, VENDOR_OUI), 0);
	assert_int_equal(get_from_oui(peers, VENDOR_OUI + 1), MDL_STATUS_BUSY);
	assert_int_equal(get_from_oui(peers, VENDOR_OUI + 2), MDL_STATUS_UNSUPPORTED);
	assert_int_equal(seen(peers, ORDER_ECHO), 1);
	assert_int_equal(mdl_close_wait(other), 0);
}

static void impossible_class_or_version_is_invalid(void **state)
{
	const struct mdl_agent_opts *impossible[] = {
		MDL_OPTS(mdl_agent_opts, .mgmt_class = 0x50),
		MDL_OPTS(mdl_agent_opts, .mgmt_class = 0x50, .methods = { MDL_METHOD_GET },
			 .receive = answer_busy),
		MDL_OPTS(mdl_agent_opts, .mgmt_class = 0x0f, .class_version = 0xff),
		MDL_OPTS(mdl_agent_opts, .mgmt_class = VENDOR_CLASS),
		NULL,
	};
	struct fixture *fixture = *state;
	struct mdl_agent *agent;

	for (size_t i = 0; impossible[i]; i++)
		assert_int_equal(mdl_agent_open(fixture->port, impossible[i], &agent), -EINVAL);
}

static void smp_agent_opens_only_on_infiniband(void **state)
{
	struct fixture *fixture = *state;
	struct mdl_agent *agent;
	int error = mdl_agent_open(fixture->port,
				   MDL_OPTS(mdl_agent_opts, .mgmt_class = MDL_CLASS_SMP), &agent);

	assert_int_equal(error,
			 fixture->info.link_layer == MDL_LINK_ETHERNET ? -EPROTONOSUPPORT : 0);
	if (!error)
		assert_int_equal(mdl_close_wait(agent), 0);
}

static void port_takes_more_agents_than_a_umad_descriptor(void **state)
{
	enum { COUNT = 40 };
	struct peers *peers = *state;
	struct mdl_agent *agents[COUNT];

	for (int i = 0; i < COUNT; i++)
		assert_int_equal(vendor_open(peers->fixture->port, NULL, &agents[i]), 0);
	for (int i = 0; i < COUNT; i++) {
		assert_int_equal(
			mdl_get(agents[i], &peers->fixture->self, ORDER_ECHO, 0, &(char){ 0 }, 1),
			0);
		assert_int_equal(mdl_close_wait(agents[i]), 0);
	}
}

static void kept_request_names_its_sender_and_can_be_answered_later(void **state)
{
	struct peers *peers = *state;
	const struct mdl_address *self = &peers->fixture->self, *sender;
	struct outcome outcome = { 0 };

	peers_send(peers, ORDER(ORDER_KEEP, .modifier = 7), &outcome);
	peers_flush(peers);
	assert_int_equal(peers->kept_count, 1);
	assert_int_equal(outcome.calls, 0);
	sender = mdl_mad_peer(peers->kept[0]);
	assert_int_equal(sender->qp, 1);
	assert_int_equal(sender->has_grh, self->has_grh);
	if (self->has_grh)
		assert_memory_equal(sender->gid, self->gid, sizeof(self->gid));
	else
		assert_int_equal(sender->lid, self->lid);

	peers_answer_kept(peers);
	dispatch_until(peers->fixture, outcome.calls && peers->replies_done == 2);
	assert_int_equal(outcome.error, 0);
	assert_int_equal(outcome.modifier, 7);
}

static void response_to_a_closed_agent_does_not_reach_the_next(void **state)
{
	struct peers *peers = *state;
	struct outcome old = { 0 }, new = { 0 };

	peers_send(peers, ORDER(ORDER_KEEP, .modifier = 1), &old);
	dispatch_until(peers->fixture, peers->kept_count);
	peers_answer_kept(peers);
	assert_int_equal(mdl_close(peers->client, NULL, NULL), 0);
	assert_int_equal(vendor_open(peers->fixture->port, NULL, &peers->client), 0);
	peers_send(peers, ORDER(ORDER_ECHO, .modifier = 2), &new);
	dispatch_until(peers->fixture, old.calls && new.calls);
	assert_int_equal(old.error, -ECANCELED);
	assert_int_equal(new.error, 0);
	assert_int_equal(new.modifier, 2);
}

int run_agent_tests(void)
{
	const struct CMUnitTest agents[] = {
		peers_test(taken_method_is_refused),
		peers_test(closing_a_server_frees_its_methods),
		peers_test(requests_are_routed_by_oui),
		contract_test(impossible_class_or_version_is_invalid),
		contract_test(smp_agent_opens_only_on_infiniband),
		peers_test(port_takes_more_agents_than_a_umad_descriptor),
		peers_test(kept_request_names_its_sender_and_can_be_answered_later),
		peers_test(response_to_a_closed_agent_does_not_reach_the_next),
	};

	return cmocka_run_group_tests(agents, NULL, NULL);
}
