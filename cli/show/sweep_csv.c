/* Counters as RFC 4180 has it, a row for each port. A value that is not known is empty. */
#include <inttypes.h>

#include "base/utf8.h"
#include "cli/show/sweep.h"

/* A spreadsheet would run a cell that begins like a formula, quoted or not. */
static void print_text(FILE *out, const char *text)
{
	char safe[4 * MDL_SIZEOF_NODE_DESCRIPTION + 1];
	const char *start = escape(safe, sizeof(safe), text) + strspn(safe, " ");

	fputs(*start && strchr("=+-@", *start) ? ",\"'" : ",\"", out);
	for (const char *at = safe; *at; at++)
		fprintf(out, *at == '"' ? "\"%c" : "%c", *at);
	fputc('"', out);
}

static void print_names(FILE *out, uint64_t mask)
{
	const char *blank = "";

	fputc(',', out);
	for (unsigned i = 0; i < PORT_COUNTER_COUNT; i++) {
		if (mask >> i & 1) {
			fprintf(out, "%s%s", blank, mdl_counter_nth(i)->key);
			blank = " ";
		}
	}
}

static void print_header(const struct shown_sweep *sweep, FILE *out)
{
	fputs("timestamp_seconds,node_guid,node,port,lid,peer_node_guid,peer,peer_port", out);
	for (unsigned i = 0; i < PORT_COUNTER_COUNT; i++)
		fprintf(out, ",%s", mdl_counter_nth(i)->key);
	fputs(",saturated", out);
	for (unsigned i = 0; i < PORT_COUNTER_COUNT && sweep->has_rates; i++)
		fprintf(out, ",%s_per_second", mdl_counter_nth(i)->key);
	fputs(sweep->has_rates ? ",reset,up\n" : ",up\n", out);
}

static void print_row(const struct shown_sweep *sweep, const struct mdl_sample *sample, FILE *out)
{
	fprintf(out, "%.3f,0x%016" PRIx64, sweep_timestamp(sweep), sample->node_guid);
	print_text(out, sample->node);
	fprintf(out, ",%u,%u", sample->port, sample->lid);
	if (sample_shows_peer(sample)) {
		fprintf(out, ",0x%016" PRIx64, sample->peer_node_guid);
		print_text(out, sample->peer);
		fprintf(out, ",%u", sample->peer_port);
	} else {
		fputs(",,,", out);
	}
	for (unsigned i = 0; i < PORT_COUNTER_COUNT; i++) {
		fputc(',', out);
		if (sample->known >> i & 1)
			fprintf(out, "%" PRIu64, sample->counters[i]);
	}
	print_names(out, sample->saturated);
	for (unsigned i = 0; i < PORT_COUNTER_COUNT && sweep->has_rates; i++) {
		fputc(',', out);
		if (sample->has_per_second >> i & 1)
			fprintf(out, "%.3f", sample->per_second[i]);
	}
	if (sweep->has_rates)
		print_names(out, sample->reset);
	fprintf(out, ",%d\n", sample->up);
}

void sweep_csv(const struct shown_sweep *sweep, FILE *out)
{
	if (sweep->is_first)
		print_header(sweep, out);
	for_each_sample(sample, sweep)
		print_row(sweep, sample, out);
}
