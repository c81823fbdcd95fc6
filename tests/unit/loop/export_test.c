#include <poll.h>

#include "fixture.h"

/* Only a failing test waits this long. */
enum { PATIENCE_MS = 30000 };

static bool is_readable(int fd, int timeout_ms)
{
	return poll(&(struct pollfd){ .fd = fd, .events = POLLIN }, 1, timeout_ms) == 1;
}

static void assert_work(int fd, const char *expected)
{
	assert_true(is_readable(fd, PATIENCE_MS));
	assert_turn(0, expected);
}

static void assert_last_work(int fd, const char *expected)
{
	assert_work(fd, expected);
	assert_false(is_readable(fd, 0));
}

static void descriptor_is_readable_from_the_arrival_of_work_until_it_is_done(void **state)
{
	int fd = loop_export(&loop);

	assert_false(is_readable(fd, 0));
	queue(A);
	assert_last_work(fd, "a");
	make_ready(B);
	assert_last_work(fd, "b");
	arm(C, MILLISECOND);
	assert_last_work(fd, "c");
}

static void work_from_before_the_export_shows(void **state)
{
	queue(A);
	assert_last_work(loop_export(&loop), "a");
}

static void timer_shows_only_once_it_is_due(void **state)
{
	int fd = loop_export(&loop);

	arm(A, 3600 * SECOND);
	assert_false(is_readable(fd, 0));
	arm(B, MILLISECOND);
	assert_last_work(fd, "b");
}

static void work_beyond_the_budget_keeps_the_descriptor_readable(void **state)
{
	int fd = loop_export(&loop);

	loop.budget = 1;
	queue(A);
	queue(B);
	assert_work(fd, "a");
	assert_last_work(fd, "b");
	arm(C, 0);
	arm(D, 0);
	assert_work(fd, "c");
	assert_last_work(fd, "d");
}

static void arm_b(struct actor *actor)
{
	arm(B, MILLISECOND);
}

static void timer_started_by_a_callback_shows(void **state)
{
	int fd = loop_export(&loop);

	actors[A].then = arm_b;
	queue(A);
	assert_work(fd, "a");
	assert_last_work(fd, "b");
}

static void withdrawn_work_costs_one_empty_turn(void **state)
{
	int fd = loop_export(&loop);

	queue(A);
	task_cancel(&actors[A].task);
	assert_last_work(fd, "");
	arm(B, MILLISECOND);
	arm(B, 3600 * SECOND);
	assert_last_work(fd, "");
}

static void turns_that_do_not_wait_still_reach_virtual_timers(void **state)
{
	int fd = loop_export(&loop);

	loop_go_virtual(&loop);
	arm(A, 3600 * SECOND);
	arm(B, 7200 * SECOND);
	make_ready(C);
	assert_work(fd, "c");
	assert_int_equal(loop.now, 0);
	assert_work(fd, "a");
	assert_int_equal(loop.now, 3600 * SECOND);
	assert_last_work(fd, "b");
}

static void virtual_timer_that_is_never_due_is_no_work(void **state)
{
	int fd = loop_export(&loop);

	loop_go_virtual(&loop);
	assert_turn(SECOND, "");
	arm(A, FOREVER - 1);
	assert_false(is_readable(fd, 0));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		fixture_test(descriptor_is_readable_from_the_arrival_of_work_until_it_is_done),
		fixture_test(work_from_before_the_export_shows),
		fixture_test(timer_shows_only_once_it_is_due),
		fixture_test(work_beyond_the_budget_keeps_the_descriptor_readable),
		fixture_test(timer_started_by_a_callback_shows),
		fixture_test(withdrawn_work_costs_one_empty_turn),
		fixture_test(turns_that_do_not_wait_still_reach_virtual_timers),
		fixture_test(virtual_timer_that_is_never_due_is_no_work),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
