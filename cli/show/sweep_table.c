/* Counters for people: the ports that have something to tell. */
#include <inttypes.h>
#include <string.h>

#include "base/utf8.h"
#include "cli/show/brief_names.h"
#include "cli/show/sweep.h"

enum { CELL_MAX = 4 * MDL_SIZEOF_NODE_DESCRIPTION + 16 };
/* Less is only management, such as this sweep's own. */
#define NOTABLE_BYTES_PER_SECOND 1e5

/* On a busy fabric nearly every port has waited, and they would drown those with errors. */
enum { WAITERS_SHOWN = 10 };

struct layout {
	struct brief_names names;
	const struct mdl_sample *waiters[WAITERS_SHOWN]; /* those that have waited most, or NULL */
	int widths[2];
	size_t shown, read, with_errors, unshown_waiters;
};

static double waiting_of(const struct shown_sweep *sweep, const struct mdl_sample *sample)
{
	if (!sample)
		return 0;
	return sweep->has_rates ? sample->per_second[MDL_COUNTER_XMIT_WAIT] :
				  (double)sample->counters[MDL_COUNTER_XMIT_WAIT];
}

static void find_waiters(const struct shown_sweep *sweep, const struct mdl_sample **waiters)
{
	for_each_sample(sample, sweep) {
		const struct mdl_sample **least = waiters;

		for (size_t i = 1; i < WAITERS_SHOWN; i++)
			if (waiting_of(sweep, waiters[i]) < waiting_of(sweep, *least))
				least = &waiters[i];
		if (waiting_of(sweep, sample) > waiting_of(sweep, *least))
			*least = sample;
	}
}

static bool is_shown(const struct shown_sweep *sweep, const struct layout *layout,
		     const struct mdl_sample *sample)
{
	for (size_t i = 0; i < WAITERS_SHOWN; i++)
		if (layout->waiters[i] == sample)
			return true;
	return sweep->shows_all || sample->has_errors ||
	       sample->per_second[MDL_COUNTER_XMIT_DATA] >= NOTABLE_BYTES_PER_SECOND ||
	       sample->per_second[MDL_COUNTER_RCV_DATA] >= NOTABLE_BYTES_PER_SECOND;
}

static int name_place(const struct layout *layout, char cell[CELL_MAX], uint64_t guid,
		      const char *description, unsigned port, const char *remark)
{
	char text[4 * MDL_SIZEOF_NODE_DESCRIPTION + 1], brief[DESCRIPTION_MAX + 1];

	if (!*description)
		return snprintf(cell, CELL_MAX, "0x%016" PRIx64 ":%u%s", guid, port, remark);
	description = brief_names_get(&layout->names, description, brief);
	return snprintf(cell, CELL_MAX, "%s:%u%s", escape(text, sizeof(text), description), port,
			remark);
}

static int name_peer(const struct layout *layout, char cell[CELL_MAX],
		     const struct mdl_sample *sample)
{
	if (sample_shows_peer(sample))
		return name_place(layout, cell, sample->peer_node_guid, sample->peer,
				  sample->peer_port, sample->up ? "" : " (down)");
	if (!sample->up)
		return snprintf(cell, CELL_MAX, "(down)");
	return snprintf(cell, CELL_MAX, sample->port ? "?" : "-");
}

static void lay_out(const struct shown_sweep *sweep, struct layout *layout)
{
	char cell[CELL_MAX];

	*layout = (struct layout){ .widths = { sizeof("PORT") - 1, sizeof("PEER") - 1 } };
	brief_names_find(&layout->names, sweep);
	find_waiters(sweep, layout->waiters);
	for_each_sample(sample, sweep) {
		int lengths[2];

		layout->with_errors += sample->has_errors;
		layout->read += sample->known != 0;
		if (!is_shown(sweep, layout, sample)) {
			layout->unshown_waiters += waiting_of(sweep, sample) > 0;
			continue;
		}
		layout->shown++;
		lengths[0] =
			name_place(layout, cell, sample->node_guid, sample->node, sample->port, "");
		lengths[1] = name_peer(layout, cell, sample);
		for (size_t i = 0; i < ARRAY_SIZE(lengths); i++)
			if (lengths[i] > layout->widths[i])
				layout->widths[i] = lengths[i];
	}
}

static void print_bytes(FILE *out, const struct shown_sweep *sweep, const struct mdl_sample *sample,
			unsigned i)
{
	double amount = sweep->has_rates ? sample->per_second[i] : (double)sample->counters[i];
	const char *unit = "kMGTPE";
	char cell[32];

	if (sample->saturated >> i & 1) {
		snprintf(cell, sizeof(cell), "saturated");
	} else if (!((sweep->has_rates ? sample->has_per_second : sample->known) >> i & 1)) {
		snprintf(cell, sizeof(cell), "%s", sample->reset >> i & 1 ? "reset" : "-");
	} else {
		for (amount /= 1000; amount >= 999.995 && unit[1]; unit++)
			amount /= 1000;
		snprintf(cell, sizeof(cell), "%.2f %cB%s", amount, *unit,
			 sweep->has_rates ? "/s" : "");
	}
	fprintf(out, "  %11s", cell);
}

static void print_errors(FILE *out, const struct mdl_sample *sample)
{
	if (!sample->known)
		fputs("  not read", out);
	for (unsigned i = 0; i < PORT_COUNTER_COUNT; i++) {
		if ((mdl_counter_nth(i)->kind != MDL_COUNTS_ERRORS && i != MDL_COUNTER_XMIT_WAIT) ||
		    !sample->counters[i])
			continue;
		fprintf(out, "  %s=%" PRIu64, mdl_counter_nth(i)->name, sample->counters[i]);
		if (sample->saturated >> i & 1)
			fputs(" (saturated)", out);
		else if (sample->per_second[i] > 0)
			fprintf(out, " (+%.3g/s)", sample->per_second[i]);
	}
	fputc('\n', out);
}

void sweep_table(const struct shown_sweep *sweep, FILE *out)
{
	char cells[2][CELL_MAX], time[32];
	struct layout layout;

	lay_out(sweep, &layout);
	if (sweep->has_rates &&
	    strftime(time, sizeof(time), "%F %T", localtime(&sweep->time.tv_sec)))
		fprintf(out, "%s%s\n", sweep->is_first ? "" : "\n", time);
	if (layout.shown)
		fprintf(out, "%-18s  %-*s  %-*s  %11s  %11s  ERRORS\n", "NODE GUID",
			layout.widths[0], "PORT", layout.widths[1], "PEER", "SENT", "RECEIVED");
	for_each_sample(sample, sweep) {
		if (!is_shown(sweep, &layout, sample))
			continue;
		name_place(&layout, cells[0], sample->node_guid, sample->node, sample->port, "");
		name_peer(&layout, cells[1], sample);
		fprintf(out, "0x%016" PRIx64 "  %-*s  %-*s", sample->node_guid, layout.widths[0],
			cells[0], layout.widths[1], cells[1]);
		print_bytes(out, sweep, sample, MDL_COUNTER_XMIT_DATA);
		print_bytes(out, sweep, sample, MDL_COUNTER_RCV_DATA);
		print_errors(out, sample);
	}
	fprintf(out, "%zu of %zu ports have errors", layout.with_errors, layout.read);
	if (layout.read < sweep->result->sample_count)
		fprintf(out, "; %zu more could not be read",
			sweep->result->sample_count - layout.read);
	if (layout.unshown_waiters)
		fprintf(out, "; --all shows %zu more with PortXmitWait", layout.unshown_waiters);
	fputc('\n', out);
	brief_names_release(&layout.names);
}
