/*
 * Waiting without sleeping, which saves the tens of microseconds that a wake-up takes. A spin
 * yields at every step, so on one core it hands over to its peer. It is given up for a while when
 * nothing comes in time, and for longer when others turn out to need the core.
 */
#ifndef PROTOCOL_SPIN_H
#define PROTOCOL_SPIN_H

#include <stdatomic.h>
#include <stdbool.h>

#include "base/util.h"

#define SPIN_TIME (50 * MICROSECOND)
#define SPIN_DISPLACED (700 * MICROSECOND) /* less than any scheduler's slice */

enum { SPIN_DOUBLINGS = 7, SPIN_DISPLACED_DOUBLINGS = 5 };

/* All zeros to begin with. Threads may share it: a lost update only mistunes it. */
struct spin {
	_Atomic uint64_t resume_at;
	_Atomic unsigned failures, displacements;
};

static inline bool spin_may_begin(struct spin *spin, uint64_t now)
{
	return now >= atomic_load_explicit(&spin->resume_at, memory_order_relaxed);
}

static inline void spin_end(struct spin *spin, uint64_t began, uint64_t now, bool succeeded)
{
	unsigned failures = spin->failures, displacements = spin->displacements;

	if (now - began >= SPIN_DISPLACED) {
		/* The slice that was given away is the cost to be made up for. */
		spin->resume_at = now + ((now - began) << displacements);
		spin->displacements = displacements + (displacements < SPIN_DISPLACED_DOUBLINGS);
	} else if (!succeeded) {
		spin->resume_at = now + (failures ? SPIN_TIME << failures : 0);
		spin->failures = failures + (failures < SPIN_DOUBLINGS);
	} else if (failures) {
		spin->failures = 0;
	} else if (displacements && now - spin->resume_at > 100 * SPIN_DISPLACED) {
		spin->displacements = 0;
	}
}

#endif
