/* Counters for people: the ports that have something to tell. */
#include <inttypes.h>
#include <string.h>

#include "base/utf8.h"
#include "cli/show/report.h"

enum { CELL_MAX = 4 * MDL_SIZEOF_NODE_DESCRIPTION + 16 };
/* Less is only management, such as this sweep's own. */
#define NOTABLE_BYTES_PER_SECOND 1e5

static bool has_errors(const struct sample *sample)
{
	for (unsigned i = 0; i < METRIC_COUNT; i++)
		if (metrics[i].kind == METRIC_ERROR && sample->values[i])
			return true;
	return false;
}

static bool is_shown(const struct report *report, const struct sample *sample)
{
	return report->shows_all || has_errors(sample) ||
	       sample->rates[METRIC_TRANSMIT_BYTES] >= NOTABLE_BYTES_PER_SECOND ||
	       sample->rates[METRIC_RECEIVE_BYTES] >= NOTABLE_BYTES_PER_SECOND;
}

static int name_port(char cell[CELL_MAX], const struct found_node *node, unsigned port)
{
	char text[CELL_MAX - 8];

	if (!node)
		return snprintf(cell, CELL_MAX, "?");
	if (!*node->description)
		return snprintf(cell, CELL_MAX, "0x%016" PRIx64 ":%u", node->by_guid.key, port);
	return snprintf(cell, CELL_MAX, "%s:%u", escape(text, sizeof(text), node->description),
			port);
}

static void print_bytes(FILE *out, const struct report *report, const struct sample *sample,
			unsigned i)
{
	double amount = report->has_rates ? sample->rates[i] : (double)sample->values[i];
	const char *unit = "kMGTPE";
	char cell[32];

	if (sample->saturated >> i & 1) {
		snprintf(cell, sizeof(cell), "saturated");
	} else if (!((report->has_rates ? sample->has_rate : sample->known) >> i & 1)) {
		snprintf(cell, sizeof(cell), "%s", sample->was_reset >> i & 1 ? "reset" : "-");
	} else {
		for (amount /= 1000; amount >= 999.995 && unit[1]; unit++)
			amount /= 1000;
		snprintf(cell, sizeof(cell), "%.2f %cB%s", amount, *unit,
			 report->has_rates ? "/s" : "");
	}
	fprintf(out, "  %11s", cell);
}

static void print_errors(FILE *out, const struct sample *sample)
{
	if (!sample->known)
		fputs("  no answer", out);
	for (unsigned i = 0; i < METRIC_COUNT; i++) {
		if (metrics[i].kind != METRIC_ERROR || !sample->values[i])
			continue;
		fprintf(out, "  %s=%" PRIu64, metrics[i].name, sample->values[i]);
		if (sample->saturated >> i & 1)
			fputs(" (saturated)", out);
		else if (sample->rates[i] > 0)
			fprintf(out, " (+%.3g/s)", sample->rates[i]);
	}
	fputc('\n', out);
}

void report_table(const struct report *report, FILE *out)
{
	int widths[] = { sizeof("PORT") - 1, sizeof("PEER") - 1 };
	char cells[2][CELL_MAX], time[32];
	size_t shown = 0, with_errors = 0, read = 0;

	for_each_sample(sample, report) {
		const struct found_port *port = sample_port(sample);
		int lengths[2];

		with_errors += has_errors(sample);
		read += sample->known != 0;
		if (!is_shown(report, sample))
			continue;
		shown++;
		lengths[0] = name_port(cells[0], sample->node, sample->port);
		lengths[1] = name_port(cells[1], port->peer, port->peer_port);
		for (size_t i = 0; i < ARRAY_SIZE(widths); i++)
			widths[i] = lengths[i] > widths[i] ? lengths[i] : widths[i];
	}
	if (report->has_rates &&
	    strftime(time, sizeof(time), "%F %T", localtime(&report->time.tv_sec)))
		fprintf(out, "%s%s\n", report->is_first ? "" : "\n", time);
	if (shown)
		fprintf(out, "%-18s  %-*s  %-*s  %11s  %11s  ERRORS\n", "NODE GUID", widths[0],
			"PORT", widths[1], "PEER", "SENT", "RECEIVED");
	for_each_sample(sample, report) {
		if (!is_shown(report, sample))
			continue;
		name_port(cells[0], sample->node, sample->port);
		name_port(cells[1], sample_port(sample)->peer, sample_port(sample)->peer_port);
		fprintf(out, "0x%016" PRIx64 "  %-*s  %-*s", sample->guid, widths[0], cells[0],
			widths[1], cells[1]);
		print_bytes(out, report, sample, METRIC_TRANSMIT_BYTES);
		print_bytes(out, report, sample, METRIC_RECEIVE_BYTES);
		print_errors(out, sample);
	}
	fprintf(out, "%zu of %zu ports have errors", with_errors, read);
	if (read < report->samples->count)
		fprintf(out, "; %zu more could not be read", report->samples->count - read);
	fputc('\n', out);
}
