/* Judges a fabric's state. Each check is a function of that alone, and prints nothing. */
#ifndef ANALYSIS_CHECK_H
#define ANALYSIS_CHECK_H

#include "analysis/ignore.h"
#include "analysis/routes.h"
#include "analysis/thresholds.h"

enum severity { SEVERITY_ERROR, SEVERITY_WARNING, SEVERITIES };

static inline const char *severity_name(enum severity severity)
{
	return severity == SEVERITY_ERROR ? "error" : "warning";
}

/* A node, or one of its ports with the cable that is in it. */
struct site {
	const struct topology *topology; /* a plan's, for what is missing */
	const struct state_node *node;
	int port;     /* -1 for the whole node */
	char *detail; /* what was seen there; may be empty */
	char *route;  /* the directed route, where a name would not do; or NULL */
};

/* All the sites of one cause. */
struct finding {
	enum finding_kind kind;
	enum severity severity;
	char *message;
	const char *advice;
	struct site *sites;
	size_t site_count, capacity;
};

/* Zero is the default, but for the thresholds. */
struct check_opts {
	struct thresholds thresholds;
	const struct topology *plan;	/* the cabling that is expected */
	const struct topology *earlier; /* a snapshot, since which counters and cables are judged */
	const struct ignores *ignores;
	uint32_t skipped;  /* a bit for each kind */
	bool judges_rates; /* the counters were read twice */
};

struct verdict {
	struct finding *findings; /* the worst first */
	size_t count, capacity;
	size_t counts[SEVERITIES];
	size_t ignored_sites;
	size_t unread_ports; /* linked ones, whose counters are not known */
	size_t barred_ports; /* those of them that our partitions did not let us ask */
};

/* @routes is NULL if they are not known. False without memory; verdict_release() follows anyway. */
bool check_fabric(struct verdict *verdict, const struct shape *shape, const struct routes *routes,
		  const struct check_opts *opts);
void verdict_release(struct verdict *verdict);

#endif
