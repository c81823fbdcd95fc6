/* The linker sends the library's allocations through here, to be counted and failed. */
#ifndef TESTS_SIM_ALLOCATIONS_H
#define TESTS_SIM_ALLOCATIONS_H

#include <stdbool.h>

extern struct allocations {
	long count, live;
	long failing;  /* the allocation that brings @count to this fails */
	bool for_good; /* and so do all after it */

	/*
	 * An allocation fails the test, unless it is made to carry, receive or answer a packet:
	 * that may be lost, so it needs no guarantee.
	 */
	bool banned;
} allocations;

/* While there is a shortage, every allocation fails. */
void allocations_run_short(bool is_short);

/* Returns what was in force, for the caller to put back. */
bool allocations_ban(bool banned);

#endif
