/* A set of unicast LIDs, for giving each to one port only. */
#ifndef WIRE_LIDS_H
#define WIRE_LIDS_H

#include <stdbool.h>

#include "madloom/wire.h"

enum { LMC_MAX = 7 };

struct lid_set {
	uint8_t bits[MDL_LID_UNICAST_MAX / 8 + 1];
};

/* Whether a port can have the LIDs that begin at @base. */
static inline bool lids_are_valid(unsigned base, unsigned lmc)
{
	return base && base <= MDL_LID_UNICAST_MAX && lmc <= LMC_MAX && !(base % (1U << lmc));
}

/* Adds all of those LIDs, which are valid; or returns false, if the set has one of them. */
static inline bool lids_claim(struct lid_set *set, unsigned base, unsigned lmc)
{
	for (unsigned lid = base; lid < base + (1U << lmc); lid++)
		if (set->bits[lid / 8] & 1U << lid % 8)
			return false;
	for (unsigned lid = base; lid < base + (1U << lmc); lid++)
		set->bits[lid / 8] |= (uint8_t)(1U << lid % 8);
	return true;
}

#endif
