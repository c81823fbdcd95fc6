#include "cli/show/brief_names.h"

#include <stdlib.h>
#include <string.h>

#include "topology/index.h"

static const char *shorten(const char *description, char buffer[DESCRIPTION_MAX + 1])
{
	struct span brief = shorten_description(span_trim(span_of(description)), buffer);

	return brief.start == buffer ? buffer : description;
}

static int by_brief(const void *first, const void *second)
{
	char a[DESCRIPTION_MAX + 1], b[DESCRIPTION_MAX + 1];

	return strcmp(shorten(*(const char *const *)first, a),
		      shorten(*(const char *const *)second, b));
}

static int by_brief_then_whole(const void *first, const void *second)
{
	int order = by_brief(first, second);

	return order ? order : strcmp(*(const char *const *)first, *(const char *const *)second);
}

void brief_names_find(struct brief_names *names, const struct shown_sweep *sweep)
{
	const char **all = calloc(2 * sweep->result->sample_count + 1, sizeof(*all));
	size_t count = 0;

	*names = (struct brief_names){ .descriptions = all };
	if (!all)
		return;
	for_each_sample(sample, sweep) {
		if (sample == sweep->samples || strcmp(sample->node, sample[-1].node) != 0)
			all[count++] = sample->node;
		if (sample_shows_peer(sample))
			all[count++] = sample->peer;
	}
	qsort(all, count, sizeof(*all), by_brief_then_whole);
	for (size_t i = 0; i < count; i++)
		if (!names->count || strcmp(all[names->count - 1], all[i]) != 0)
			all[names->count++] = all[i];
}

void brief_names_release(struct brief_names *names)
{
	free(names->descriptions);
}

const char *brief_names_get(const struct brief_names *names, const char *description,
			    char buffer[DESCRIPTION_MAX + 1])
{
	const char **all = names->descriptions;
	const char **at =
		all ? bsearch(&description, all, names->count, sizeof(*all), by_brief) : NULL;

	if (!at || (at > all && !by_brief(at - 1, at)) ||
	    (at + 1 < all + names->count && !by_brief(at, at + 1)))
		return description;
	return shorten(description, buffer);
}
