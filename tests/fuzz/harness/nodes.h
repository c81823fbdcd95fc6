/* What the targets for the nodes' own agents share. */
#ifndef TESTS_FUZZ_HARNESS_NODES_H
#define TESTS_FUZZ_HARNESS_NODES_H

#include "harness/world.h"

/*
 * Runs one input, which sends requests of the classes that @take_class gives: through an engine,
 * forged on the wire, or straight to an agent. Only the last lets its effect be judged, since
 * crossing a cable changes the counters.
 */
void fuzz_nodes(const uint8_t *data, size_t size, uint8_t (*take_class)(void));

#endif
