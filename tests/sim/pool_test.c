/* Pools, and the MADs that they lend. */
#include "harness/sim.h"

__attribute__((weak, visibility("default"))) int __asan_address_is_poisoned(const volatile void *);

static struct handle *vendor_agent(struct handle *pool)
{
	return sim_agent(sim_port(CLIENT_LID), VENDOR_CLASS, pool, 0);
}

static void agents_share_a_pool_up_to_its_limit(void **state)
{
	struct handle *pool = sim_pool(2), *first = vendor_agent(pool);
	struct handle *second = sim_agent(first->parent, MDL_CLASS_SMP, pool, 0);
	struct mdl_mad *mad;

	sim_borrow(first);
	sim_borrow(second);
	assert_contains(sim_report(), "MAD for agent 0x30 to send");
	assert_contains(sim_report(), "MAD for agent 0x01 to send");
	assert_int_equal(mdl_mad_get(first->agent, &mad), -ENOBUFS);
	assert_null(mad);
	sim_put(0);
	sim_borrow(second);
	assert_int_equal(sim.loan_count, 2);
	assert_int_equal(pool->constructed, 2);
}

static void response_needs_no_second_buffer(void **state)
{
	struct call *call;

	sim_server(sim_port(SERVER_LID), ANSWERS, sim_pool(1));
	call = sim_ask(vendor_agent(sim_pool(1)), .lid = SERVER_LID, .reply_size = 5000);
	sim_run(0);
	assert_ended(call, 0);
}

static void requests_are_lost_while_the_pool_is_empty(void **state)
{
	struct handle *server = sim_server(sim_port(SERVER_LID), ANSWERS, sim_pool(1));
	struct call *call = sim_ask(vendor_agent(NULL), .lid = SERVER_LID);

	sim_borrow(server);
	sim_run(500);
	assert_int_equal(server->received, 0);
	sim_put(0);
	sim_run(500);
	assert_ended(call, 0);
}

static void buffer_comes_back_zeroed_but_keeps_the_users_bytes(void **state)
{
	static const uint8_t zeros[MDL_MAD_SIZE];
	struct handle *agent = vendor_agent(sim_pool(1));
	struct mdl_mad *mad;

	assert_int_equal(mdl_mad_get(agent->agent, &mad), 0);
	assert_memory_equal(mdl_mad_user(mad), zeros, USER_SIZE);
	memcpy(mdl_mad_user(mad), "mine", 5);
	assert_int_equal(mdl_mad_resize(mad, 1000), 0);
	memset(mdl_mad_data(mad), 0xff, 1000);
	assert_int_equal(mdl_mad_put(mad), 0);

	assert_int_equal(mdl_mad_get(agent->agent, &mad), 0);
	assert_string_equal(mdl_mad_user(mad), "mine");
	assert_int_equal(mdl_mad_size(mad), MDL_MAD_SIZE - class_data_offset(VENDOR_CLASS));
	assert_memory_equal(mdl_mad_data(mad), zeros, mdl_mad_size(mad));
	assert_int_equal(mdl_field_get(mdl_mad_header(mad), MDL_MAD_CLASS), VENDOR_CLASS);
	assert_int_equal(mdl_field_get(mdl_mad_header(mad), MDL_VENDOR_OUI), VENDOR_OUI);
	assert_int_equal(mdl_mad_put(mad), 0);
}

static int refuse(void *user, void *arg)
{
	return -EMFILE;
}

static void must_not_destruct(void *user, void *arg)
{
	fail();
}

static void failing_constructor_fails_the_loan_and_is_not_undone(void **state)
{
	struct handle *pool = handle_new(POOL, sim.root), *agent;
	struct mdl_mad *mad;

	assert_int_equal(mdl_pool_open(sim.context,
				       MDL_OPTS(mdl_pool_opts, .limit = 1, .construct = refuse,
						.destruct = must_not_destruct),
				       &pool->pool),
			 0);
	agent = vendor_agent(pool);
	assert_int_equal(mdl_mad_get(agent->agent, &mad), -EMFILE);
	assert_int_equal(mdl_mad_get(agent->agent, &mad), -EMFILE);
}

static void closing_pool_destructs_idle_buffers_now_and_loans_on_their_return(void **state)
{
	struct handle *pool = sim_pool(0), *agent = vendor_agent(pool);
	struct call *call = sim_ask(agent, .lid = NOBODY_LID);

	sim_borrow(agent);
	sim_borrow(agent);
	sim_put(0);
	sim_close(pool);
	assert_int_equal(sim_ask(agent, .lid = SERVER_LID)->id, -ESHUTDOWN);
	sim_run(0);
	assert_true(pool->done);
	assert_int_equal(pool->destructed, 1);
	sim_put(0);
	assert_int_equal(pool->destructed, 2);
	sim_run(3000);
	assert_ended(call, -ETIMEDOUT);
	assert_int_equal(pool->destructed, 3);
}

static void idle_buffers_are_poisoned(void **state)
{
	struct handle *agent = vendor_agent(sim_pool(1));
	const void *data, *user;

	if (!__asan_address_is_poisoned) {
		skip();
		return;
	}
	sim_borrow(agent);
	data = mdl_mad_data(sim.loans[0]);
	user = mdl_mad_user(sim.loans[0]);
	sim_put(0);
	assert_true(__asan_address_is_poisoned(data) && __asan_address_is_poisoned(user));
	sim_borrow(agent);
	assert_false(__asan_address_is_poisoned(data) || __asan_address_is_poisoned(user));
}

static void giving_up_a_mad_twice_names_both_places(void **state)
{
	struct handle *agent = vendor_agent(NULL);
	const struct mdl_send_opts *opts = MDL_OPTS(mdl_send_opts, .to.lid = NOBODY_LID);
	struct mdl_mad *mad;

	assert_int_equal(mdl_mad_get(agent->agent, &mad), 0);
	assert_int_equal(mdl_mad_put_at(mad, "a.c:1"), 0);
	assert_int_equal(mdl_mad_put_at(mad, "b.c:2"), -EALREADY);
	assert_int_equal(mdl_send_at(agent->agent, mad, opts, "c.c:3"), -EALREADY);
	assert_int_equal(mdl_mad_get(agent->agent, &mad), 0);
	assert_true(mdl_send_at(agent->agent, mad, opts, "d.c:4") > 0);
	assert_int_equal(mdl_mad_put_at(mad, "e.c:5"), -EALREADY);
	assert_string_equal(sim_take_log(), "MAD given up twice: at a.c:1, then at b.c:2\n"
					    "MAD given up twice: at a.c:1, then at c.c:3\n"
					    "MAD given up twice: at d.c:4, then at e.c:5\n");
}

static void resizing_keeps_what_fits_and_zeroes_the_rest(void **state)
{
	struct handle *agent = vendor_agent(NULL);
	struct mdl_mad *mad;
	uint8_t *data;

	sim_borrow(agent);
	mad = sim.loans[0];
	assert_int_equal(mdl_mad_resize(mad, 600), 0);
	memset(mdl_mad_data(mad), 0xff, 600);
	assert_int_equal(mdl_mad_resize(mad, 10), 0);
	assert_int_equal(mdl_mad_resize(mad, 600), 0);
	data = mdl_mad_data(mad);
	for (unsigned at = 0; at < 600; at++)
		assert_int_equal(data[at], at < 10 ? 0xff : 0);

	assert_int_equal(mdl_mad_resize(mad, MDL_DATA_MAX + 1), -EMSGSIZE);
	allocations.failing = allocations.count + 1;
	assert_int_equal(mdl_mad_resize(mad, 700), -ENOMEM);
	assert_int_equal(mdl_mad_size(mad), 600);
	sim_borrow(sim_agent(agent->parent, MDL_CLASS_SMP, NULL, 0));
	assert_int_equal(mdl_mad_resize(sim.loans[1], 10), -EINVAL);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		sim_test(agents_share_a_pool_up_to_its_limit),
		sim_test(response_needs_no_second_buffer),
		sim_test(requests_are_lost_while_the_pool_is_empty),
		sim_test(buffer_comes_back_zeroed_but_keeps_the_users_bytes),
		sim_test(failing_constructor_fails_the_loan_and_is_not_undone),
		sim_test(closing_pool_destructs_idle_buffers_now_and_loans_on_their_return),
		sim_test(idle_buffers_are_poisoned),
		sim_test(giving_up_a_mad_twice_names_both_places),
		sim_test(resizing_keeps_what_fits_and_zeroes_the_rest),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
