/* Counters in Prometheus's text format, which works out rates and resets for itself. */
#include <inttypes.h>

#include "base/utf8.h"
#include "cli/show/report.h"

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

/* Leaves the braces open. */
static void begin_line(FILE *out, const char *name, const char *suffix, const struct sample *sample)
{
	const struct found_port *port = sample_port(sample);

	fprintf(out, "infiniband_port_%s%s{guid=\"0x%016" PRIx64 "\"", name, suffix, sample->guid);
	print_label(out, "node", sample->node->description);
	fprintf(out, ",port=\"%u\"", sample->port);
	print_label(out, "peer", port->peer ? port->peer->description : "");
}

static void begin_gauge(FILE *out, const char *name, const char *help)
{
	fprintf(out, "# HELP infiniband_%s %s\n# TYPE infiniband_%s gauge\n", name, help, name);
}

static void print_counter(const struct report *report, unsigned i, FILE *out)
{
	fprintf(out, "# HELP infiniband_port_%s_total The port's %s%s.\n", metrics[i].key,
		metrics[i].name, metrics[i].kind == METRIC_BYTES ? ", in bytes" : "");
	fprintf(out, "# TYPE infiniband_port_%s_total counter\n", metrics[i].key);
	for_each_sample(sample, report) {
		if (sample->known >> i & 1) {
			begin_line(out, metrics[i].key, "_total", sample);
			fprintf(out, "} %" PRIu64 "\n", sample->values[i]);
		}
	}
}

static void print_port_gauges(const struct report *report, FILE *out)
{
	begin_gauge(out, "port_answered", "Whether the port's counters could be read.");
	for_each_sample(sample, report) {
		begin_line(out, "answered", "", sample);
		fprintf(out, "} %d\n", sample->known != 0);
	}
	begin_gauge(out, "port_rate_bytes_per_second", "The nominal rate of the port's link.");
	for_each_sample(sample, report) {
		uint64_t megabits = rate_megabits(found_rate(sample_port(sample)));

		if (megabits) {
			begin_line(out, "rate_bytes_per_second", "", sample);
			fprintf(out, "} %" PRIu64 "\n", megabits * 125000);
		}
	}
	begin_gauge(out, "port_saturated",
		    "Present for a counter that has stopped at its largest value.");
	for_each_sample(sample, report) {
		for (unsigned i = 0; i < METRIC_COUNT; i++) {
			if (sample->saturated >> i & 1) {
				begin_line(out, "saturated", "", sample);
				fprintf(out, ",counter=\"%s\"} 1\n", metrics[i].key);
			}
		}
	}
}

void report_prometheus(const struct report *report, FILE *out)
{
	for (unsigned i = 0; i < METRIC_COUNT; i++)
		print_counter(report, i, out);
	print_port_gauges(report, out);
	begin_gauge(out, "sweep_nodes", "The nodes that were found.");
	fprintf(out, "infiniband_sweep_nodes %zu\n", report->graph->count);
	begin_gauge(out, "sweep_unanswered", "The nodes and ports that did not answer.");
	fprintf(out, "infiniband_sweep_unanswered %zu\n", report->gaps);
	begin_gauge(out, "sweep_duration_seconds", "How long the sweep took.");
	fprintf(out, "infiniband_sweep_duration_seconds %.3f\n", report->seconds);
	begin_gauge(out, "sweep_timestamp_seconds", "When the sweep ended.");
	fprintf(out, "infiniband_sweep_timestamp_seconds %lld\n", (long long)report->time);
}
