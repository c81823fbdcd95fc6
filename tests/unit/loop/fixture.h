/* A loop, and actors that write their letter into a story whenever it calls them. */
#ifndef TESTS_UNIT_LOOP_FIXTURE_H
#define TESTS_UNIT_LOOP_FIXTURE_H

#include "loop/loop.h"
#include "support/test.h"

struct actor {
	struct task task;
	struct timer timer;
	struct watch watch;
	void (*then)(struct actor *actor); /* optional */
	uint64_t called_at;
	char letter;
};

enum { A, B, C, D, ACTORS };

extern struct loop loop;
extern struct actor actors[ACTORS];
extern char story[64];

int fixture_set_up(void **state);
int fixture_tear_down(void **state);

#define fixture_test(test) cmocka_unit_test_setup_teardown(test, fixture_set_up, fixture_tear_down)

void queue(int actor);
void arm(int actor, uint64_t delay);

/* Watches the actor's descriptor, and makes it readable until the actor is called for it. */
void make_ready(int actor);

/* One turn must call the actors in @expected, in that order, and count them. */
void assert_turn(uint64_t timeout, const char *expected);

#endif
