/* Runs under Valgrind, and asks it how many errors it has seen. */
#include <stdbool.h>
#include <valgrind/valgrind.h>

#include "madloom/fabric.h"
#include "support/test.h"

/* Valgrind counts an error each time, even where it reports only the first. */
static bool is_reported(void *byte)
{
	unsigned before = VALGRIND_COUNT_ERRORS;

	*(volatile char *)byte = 1;
	return VALGRIND_COUNT_ERRORS > before;
}

static void write_to_an_idle_buffer_is_reported(void **state)
{
	struct mdl_context *context;
	struct mdl_fabric *fabric;
	struct mdl_agent *agent;
	struct mdl_port *port;
	struct mdl_pool *pool;
	struct mdl_mad *mad;
	void *data, *user;

	assert_true(RUNNING_ON_VALGRIND);
	assert_int_equal(mdl_context_new(NULL, &context), 0);
	assert_int_equal(mdl_fabric_open(context, NULL, &fabric), 0);
	assert_int_equal(mdl_port_open(context, NULL, &port), 0);
	assert_int_equal(mdl_pool_open(context, MDL_OPTS(mdl_pool_opts, .user_size = 1), &pool), 0);
	assert_int_equal(
		mdl_agent_open(port,
			       MDL_OPTS(mdl_agent_opts, .mgmt_class = MDL_CLASS_SMP, .pool = pool),
			       &agent),
		0);
	assert_int_equal(mdl_mad_get(agent, &mad), 0);
	data = mdl_mad_data(mad);
	user = mdl_mad_user(mad);
	assert_false(is_reported(data) || is_reported(user));

	assert_int_equal(mdl_mad_put(mad), 0);
	assert_true(is_reported(data));
	assert_true(is_reported(user));

	assert_int_equal(mdl_mad_get(agent, &mad), 0);
	assert_false(is_reported(data) || is_reported(user));

	mdl_mad_put(mad);
	mdl_close(agent, NULL, NULL);
	mdl_close(pool, NULL, NULL);
	mdl_close(port, NULL, NULL);
	mdl_close(fabric, NULL, NULL);
	assert_int_equal(mdl_context_free(context), 0);
	/* The library's own use of its buffers has added none. */
	assert_int_equal(VALGRIND_COUNT_ERRORS, 2);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(write_to_an_idle_buffer_is_reported),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
