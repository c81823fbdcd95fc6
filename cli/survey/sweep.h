/* Reads the counters of every linked port of a graph, in parallel. It only ever sends Gets. */
#ifndef CLI_SURVEY_SWEEP_H
#define CLI_SURVEY_SWEEP_H

#include "cli/survey/graph.h"
#include "cli/survey/pacer.h"

enum metric_kind { METRIC_ERROR, METRIC_BYTES, METRIC_OTHER };

struct metric {
	const char *key;  /* in JSON, CSV and Prometheus */
	const char *name; /* as perfquery prints it */
	enum metric_kind kind;
	enum mdl_field wide, narrow; /* in PortCountersExtended, and in PortCounters or 0 */
};

enum {
	METRIC_COUNT = 22,
	METRIC_TRANSMIT_BYTES = 0,
	METRIC_RECEIVE_BYTES,
	METRIC_LINK_DOWNED = 10
};
extern const struct metric metrics[METRIC_COUNT];

/* The masks have a bit for each metric. */
struct sample {
	struct table_node by_port;
	struct found_node *node; /* until the graph changes */
	uint64_t guid;		 /* of the node */
	uint8_t port;
	/* The descriptions of both ends; of an end that now gives none, the last that it gave. */
	char lasting_node[MDL_SIZEOF_NODE_DESCRIPTION + 1];
	char lasting_peer[MDL_SIZEOF_NODE_DESCRIPTION + 1];
	uint32_t known, saturated;
	uint32_t narrow; /* read from PortCounters */
	uint64_t values[METRIC_COUNT];
	uint64_t times[2]; /* of the wide and of the narrow reading */

	/* Against the sweep before. A counter that is saturated or was reset has no rate. */
	uint32_t has_rate, was_reset;
	double rates[METRIC_COUNT];
};

/* Whether it has its data and its error counters. */
bool sample_is_whole(const struct sample *sample);

struct samples {
	struct sample *all;
	size_t count;
	struct table by_port;
};

struct sweep {
	struct pacer pacer;
	struct graph *graph;
	struct agent_state *agents; /* by node */
	struct samples now, before;
	size_t done;
	uint16_t pkey_index;
};

/* These say what failed, and return an exit status. sweep_close() must follow the open. */
int sweep_open(struct sweep *sweep, struct tool *tool, struct graph *graph);
/* Fills sweep->now, and compares it with sweep->before. Fails if it was stopped. */
int sweep_run(struct sweep *sweep);
void sweep_close(struct sweep *sweep);

/* Makes this sweep the one before. */
void sweep_advance(struct sweep *sweep);
/* The graph has been replaced. */
void sweep_forget_nodes(struct sweep *sweep);

/* Whether a link has gone down, or a port has fallen silent, since the sweep before. */
bool sweep_suggests_change(struct sweep *sweep);

/* Says which nodes have a sample that is not whole. Returns how many samples those are. */
size_t sweep_say_gaps(const struct sweep *sweep);

#endif
