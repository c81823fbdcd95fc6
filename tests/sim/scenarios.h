/* Short scripts of ordinary use, which must run to their end whatever is closed under them. */
#ifndef TESTS_SIM_SCENARIOS_H
#define TESTS_SIM_SCENARIOS_H

#include "harness/sim.h"

struct scenario {
	const char *name;
	void (*run)(void);
};

extern const struct scenario scenarios[];
extern const size_t scenario_count;

/* Set for the run in which nothing interferes: then each scenario checks its own outcome. */
extern bool undisturbed;

#endif
