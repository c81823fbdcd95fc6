/* Short names for the nodes of a sweep, which has samples but no topology. */
#ifndef CLI_SHOW_BRIEF_NAMES_H
#define CLI_SHOW_BRIEF_NAMES_H

#include "cli/show/sweep.h"
#include "state/state.h"

struct brief_names {
	const char **descriptions; /* each once, in the order of their short forms */
	size_t count;
};

/* @sweep must outlive @names. Without memory, no description gets shortened. */
void brief_names_find(struct brief_names *names, const struct shown_sweep *sweep);
void brief_names_release(struct brief_names *names);

/* Returns the short form in @buffer, or @description if it has none or shares it with another. */
const char *brief_names_get(const struct brief_names *names, const char *description,
			    char buffer[DESCRIPTION_MAX + 1]);

#endif
