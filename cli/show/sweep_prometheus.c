/* Counters in Prometheus's text format, which works out rates and resets for itself. */
#include <inttypes.h>

#include "base/utf8.h"
#include "cli/show/prometheus.h"
#include "cli/show/sweep.h"
#include "wire/rate.h"

static void print_label(FILE *out, const char *name, const char *text)
{
	char safe[4 * MDL_SIZEOF_NODE_DESCRIPTION + 1];

	fprintf(out, ",%s=\"", name);
	for (const char *at = escape(safe, sizeof(safe), text); *at; at++) {
		if (*at == '"' || *at == '\\')
			putc_unlocked('\\', out);
		putc_unlocked(*at, out);
	}
	putc_unlocked('"', out);
}

/* Leaves the braces open. A label that changed would start a new series, so the names last. */
static void begin_line(FILE *out, const char *name, const char *suffix,
		       const struct mdl_sample *sample)
{
	fprintf(out, "infiniband_port_%s%s{guid=\"0x%016" PRIx64 "\"", name, suffix,
		sample->node_guid);
	print_label(out, "node", sample->node);
	fprintf(out, ",port=\"%u\"", sample->port);
	print_label(out, "peer", sample->peer);
}

static void print_counter(const struct shown_sweep *sweep, unsigned i, FILE *out)
{
	fprintf(out, "# HELP infiniband_port_%s_total The port's %s%s.\n", mdl_counter_nth(i)->key,
		mdl_counter_nth(i)->name,
		mdl_counter_nth(i)->kind == MDL_COUNTS_BYTES ? ", in bytes" : "");
	fprintf(out, "# TYPE infiniband_port_%s_total counter\n", mdl_counter_nth(i)->key);
	for_each_sample(sample, sweep) {
		if (sample->known >> i & 1) {
			begin_line(out, mdl_counter_nth(i)->key, "_total", sample);
			fprintf(out, "} %" PRIu64 "\n", sample->counters[i]);
		}
	}
}

static void print_port_gauges(const struct shown_sweep *sweep, FILE *out)
{
	prometheus_begin_gauge(out, "port_up", "Whether the port has a link.");
	for_each_sample(sample, sweep) {
		begin_line(out, "up", "", sample);
		fprintf(out, "} %d\n", sample->up);
	}
	prometheus_begin_gauge(out, "port_answered", "Whether the port's counters could be read.");
	for_each_sample(sample, sweep) {
		begin_line(out, "answered", "", sample);
		fprintf(out, "} %d\n", !sample->problem);
	}
	prometheus_begin_gauge(out, "port_peer_answered",
			       "Whether the node at the far end said what it is.");
	for_each_sample(sample, sweep) {
		if (sample->up && sample->port) {
			begin_line(out, "peer_answered", "", sample);
			fprintf(out, "} %d\n", sample->peer_answered);
		}
	}
	prometheus_begin_gauge(out, "port_rate_bytes_per_second",
			       "The nominal rate of the port's link.");
	for_each_sample(sample, sweep) {
		uint64_t megabits = rate_megabits((struct rate){ sample->lanes, sample->speed });

		if (megabits) {
			begin_line(out, "rate_bytes_per_second", "", sample);
			fprintf(out, "} %" PRIu64 "\n", megabits * 125000);
		}
	}
	prometheus_begin_gauge(out, "port_saturated",
			       "Present for a counter that has stopped at its largest value.");
	for_each_sample(sample, sweep) {
		for (unsigned i = 0; i < PORT_COUNTER_COUNT; i++) {
			if (sample->saturated >> i & 1) {
				begin_line(out, "saturated", "", sample);
				fprintf(out, ",counter=\"%s\"} 1\n", mdl_counter_nth(i)->key);
			}
		}
	}
}

static void print_seconds(FILE *out, const char *name, const char *help, double seconds)
{
	prometheus_begin_gauge(out, name, help);
	fprintf(out, "infiniband_%s %.3f\n", name, seconds);
}

void sweep_prometheus(const struct shown_sweep *sweep, FILE *out)
{
	for (unsigned i = 0; i < PORT_COUNTER_COUNT; i++)
		print_counter(sweep, i, out);
	print_port_gauges(sweep, out);
	prometheus_print_count(out, "sweep_nodes", "The nodes that were found.",
			       sweep->result->node_count);
	prometheus_print_count(out, "sweep_unanswered_nodes",
			       "The nodes that were found, but failed a later SMP.",
			       sweep->result->unanswered_nodes);
	prometheus_print_count(out, "sweep_unanswered_links",
			       "The links whose far end did not say what it is.",
			       sweep->result->unanswered_links);
	prometheus_print_count(out, "sweep_unanswered_ports",
			       "The ports whose counters could not be read.",
			       sweep->result->unanswered_ports);
	print_seconds(out, "sweep_duration_seconds", "How long the sweep took.", sweep->duration);
	print_seconds(out, "sweep_timestamp_seconds", "When the sweep ended.",
		      sweep_timestamp(sweep));
}
