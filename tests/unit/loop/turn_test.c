#include <errno.h>
#include <time.h>

#include "fixture.h"

static void virtual_clock_jumps_from_timer_to_timer(void **state)
{
	loop_go_virtual(&loop);
	arm(A, 3000 * SECOND);
	arm(D, 2000 * SECOND);
	arm(B, 2000 * SECOND);
	arm(C, 1);
	assert_turn(FOREVER, "c");
	assert_int_equal(actors[C].called_at, 1);
	assert_turn(FOREVER, "db");
	assert_int_equal(actors[B].called_at, 2000 * SECOND);
	assert_turn(FOREVER, "a");
	assert_int_equal(loop.now, 3000 * SECOND);
}

static void virtual_clock_stops_at_the_timeout(void **state)
{
	loop_go_virtual(&loop);
	arm(A, 10 * SECOND);
	assert_turn(0, "");
	assert_int_equal(loop.now, 0);
	assert_turn(4 * SECOND, "");
	assert_int_equal(loop.now, 4 * SECOND);
	assert_turn(6 * SECOND, "a");
}

static void virtual_clock_stands_while_there_is_other_work(void **state)
{
	loop_go_virtual(&loop);
	arm(A, SECOND);
	queue(B);
	assert_turn(FOREVER, "b");
	make_ready(C);
	assert_turn(FOREVER, "c");
	assert_int_equal(loop.now, 0);
}

static void timer_can_be_moved_and_stopped(void **state)
{
	loop_go_virtual(&loop);
	for (int actor = A; actor <= D; actor++)
		arm(actor, SECOND);
	arm(A, 2 * SECOND);
	arm(B, FOREVER);
	timer_stop(&loop, &actors[C].timer);
	timer_stop(&loop, &actors[C].timer);
	assert_turn(FOREVER, "d");
	assert_turn(FOREVER, "a");
	assert_turn(100 * SECOND, "");
}

static void huge_delay_does_not_wrap_round(void **state)
{
	arm(A, FOREVER - 1);
	assert_turn(0, "");
}

static void real_timer_and_timeout_are_never_early(void **state)
{
	uint64_t start = loop.now;

	arm(A, 2 * MILLISECOND);
	assert_turn(FOREVER, "a");
	assert_true(actors[A].called_at >= start + 2 * MILLISECOND);
	start = loop.now;
	assert_turn(2 * MILLISECOND, "");
	assert_true(loop.now >= start + 2 * MILLISECOND);
}

static void descriptors_come_before_timers_and_timers_before_tasks(void **state)
{
	queue(A);
	arm(B, 0);
	make_ready(C);
	assert_turn(0, "cba");
}

static void task_queued_twice_keeps_its_place_and_a_cancelled_one_never_runs(void **state)
{
	queue(A);
	queue(B);
	queue(C);
	queue(A);
	task_cancel(&actors[B].task);
	assert_turn(0, "ac");
}

static void queue_again(struct actor *actor)
{
	task_queue(&loop.tasks, &actor->task);
}

static void arm_again(struct actor *actor)
{
	timer_start(&loop, &actor->timer, 0);
}

static void endless_task_leaves_room_for_timers_and_descriptors(void **state)
{
	loop.budget = 3;
	actors[A].then = queue_again;
	queue(A);
	assert_turn(FOREVER, "aaa");
	arm(B, 0);
	make_ready(C);
	assert_turn(FOREVER, "cbaaa");
}

static void endless_timer_leaves_room_for_tasks(void **state)
{
	loop.budget = 3;
	actors[A].then = arm_again;
	loop_go_virtual(&loop);
	arm(A, 0);
	queue(B);
	assert_turn(FOREVER, "aaab");
}

static void stop_all_watches(struct actor *actor)
{
	for (int i = 0; i < ACTORS; i++)
		watch_stop(&loop, &actors[i].watch);
}

static void watch_stopped_during_a_batch_is_not_called(void **state)
{
	for (int actor = A; actor <= D; actor++) {
		actors[actor].then = stop_all_watches;
		make_ready(actor);
	}
	assert_int_equal(loop_turn(&loop, 0), 1);
	assert_int_equal(strlen(story), 1);
	assert_turn(0, "");
}

static void watch_hears_only_the_events_that_it_asks_for(void **state)
{
	make_ready(A);
	assert_int_equal(watch_start(&loop, &actors[A].watch, EPOLLIN), -EEXIST);
	watch_change(&loop, &actors[A].watch, 0);
	assert_turn(0, "");
	watch_change(&loop, &actors[A].watch, EPOLLIN);
	assert_turn(0, "a");
}

static void halt(struct actor *actor)
{
	loop.halted = true;
}

static void halting_ends_the_turn_and_keeps_the_rest_for_later(void **state)
{
	for (int actor = A; actor <= D; actor++)
		actors[actor].then = halt;
	make_ready(A);
	arm(B, 0);
	queue(C);
	queue(D);
	for (const char *letter = "abcd"; *letter; letter++) {
		loop.halted = false;
		assert_turn(FOREVER, (char[]){ *letter, 0 });
		assert_turn(0, "");
	}
}

static void halting_and_waking_ends_an_endless_wait(void **state)
{
	loop.halted = true;
	loop_wake(&loop);
	assert_turn(FOREVER, "");
}

static void halted_loop_neither_waits_nor_moves_the_virtual_clock(void **state)
{
	loop_go_virtual(&loop);
	arm(A, SECOND);
	loop.halted = true;
	assert_turn(FOREVER, "");
	assert_int_equal(loop.now, 0);
}

static uint64_t dawdled_until;

/* Takes until well after the turn's start, and then arms D. */
static void dawdle(struct actor *actor)
{
	struct timespec time;

	do {
		clock_gettime(CLOCK_MONOTONIC, &time);
		dawdled_until = (uint64_t)time.tv_sec * SECOND + (uint64_t)time.tv_nsec;
	} while (dawdled_until < actor->called_at + 20 * MILLISECOND);
	arm(D, 10 * MILLISECOND);
}

static void timer_of_a_slow_callback_counts_from_when_it_is_armed(void **state)
{
	actors[A].then = dawdle;
	queue(A);
	assert_turn(FOREVER, "a");
	assert_turn(FOREVER, "d");
	assert_true(actors[D].called_at >= dawdled_until + 10 * MILLISECOND);
}

static void dawdle_while_a_response_comes(struct actor *actor)
{
	arm(C, MILLISECOND);
	make_ready(B);
	dawdle(actor);
	timer_stop(&loop, &actors[D].timer);
}

static void timer_that_a_slow_callback_makes_due_still_follows_the_descriptors(void **state)
{
	actors[A].then = dawdle_while_a_response_comes;
	make_ready(A);
	assert_turn(FOREVER, "a");
	assert_turn(FOREVER, "bc");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		fixture_test(virtual_clock_jumps_from_timer_to_timer),
		fixture_test(virtual_clock_stops_at_the_timeout),
		fixture_test(virtual_clock_stands_while_there_is_other_work),
		fixture_test(timer_can_be_moved_and_stopped),
		fixture_test(huge_delay_does_not_wrap_round),
		fixture_test(real_timer_and_timeout_are_never_early),
		fixture_test(descriptors_come_before_timers_and_timers_before_tasks),
		fixture_test(timer_of_a_slow_callback_counts_from_when_it_is_armed),
		fixture_test(timer_that_a_slow_callback_makes_due_still_follows_the_descriptors),
		fixture_test(task_queued_twice_keeps_its_place_and_a_cancelled_one_never_runs),
		fixture_test(endless_task_leaves_room_for_timers_and_descriptors),
		fixture_test(endless_timer_leaves_room_for_tasks),
		fixture_test(watch_stopped_during_a_batch_is_not_called),
		fixture_test(watch_hears_only_the_events_that_it_asks_for),
		fixture_test(halting_ends_the_turn_and_keeps_the_rest_for_later),
		fixture_test(halting_and_waking_ends_an_endless_wait),
		fixture_test(halted_loop_neither_waits_nor_moves_the_virtual_clock),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
