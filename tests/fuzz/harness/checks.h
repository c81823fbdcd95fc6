/* What must hold of the world's fabric, whatever was done to it. */
#ifndef TESTS_FUZZ_HARNESS_CHECKS_H
#define TESTS_FUZZ_HARNESS_CHECKS_H

#include "harness/world.h"

/* The ends of each cable agree, and each port shows what a real one could. */
void check_ports(void);

/*
 * Ends the faults and the muting, and runs the static manager. Then all that switches connect to
 * h1 must answer it, by LID and by directed route. No key may be set.
 */
void check_recovery(void);

/* All that the nodes and the faults keep. */
struct snapshot {
	char *bytes;
	size_t size;
};

struct snapshot snapshot_take(void);
/* Frees @before, which must still be true unless @may_differ. */
void snapshot_compare(struct snapshot before, bool may_differ);

#endif
