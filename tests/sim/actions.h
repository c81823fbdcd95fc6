/* The random steps of a life. */
#ifndef TESTS_SIM_ACTIONS_H
#define TESTS_SIM_ACTIONS_H

#include "harness/sim.h"

extern struct life {
	uint64_t random;
	bool is_rough; /* packets, links and devices fail too */
} life;

unsigned draw(unsigned limit);

/* Opens enough for most actions to find something to act on. */
void act_first(void);
void act(void);
/* As act(), but it never blocks. */
void act_in_callback(void);

#endif
