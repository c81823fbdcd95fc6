#include "cli/show/verdict.h"

#include <inttypes.h>
#include <string.h>

#include "base/util.h"
#include "cli/show/prometheus.h"

enum { SITES_SHOWN = 12, WIDEST_PLACE = 60, LINE_WIDTH = 80 };

static size_t count_links(const struct state *state)
{
	size_t count = 0;

	for_each_cable(state, node, number)
		count++;
	return count;
}

char *verdict_summary(const struct checkup *checkup, char text[SUMMARY_MAX])
{
	const struct verdict *verdict = &checkup->verdict;
	const struct state *state = &checkup->shape->topology->state;
	size_t errors = verdict->counts[SEVERITY_ERROR],
	       warnings = verdict->counts[SEVERITY_WARNING];
	size_t links = count_links(state);
	char *end = text;

	if (verdict->count)
		end += sprintf(end, "%zu %s and %zu %s", errors,
			       plural_of(errors, "error", "errors"), warnings,
			       plural_of(warnings, "warning", "warnings"));
	else
		end = stpcpy(end, checkup->gap_count ? "nothing found" : "healthy");
	end += sprintf(end, ": %u %s, %zu %s", state->node_count,
		       plural_of(state->node_count, "node", "nodes"), links,
		       plural_of(links, "link", "links"));
	if (checkup->routes)
		end += sprintf(end, ", %" PRIu64 " routes", checkup->routes->pairs);
	if (verdict->ignored_sites)
		sprintf(end, "; %zu %s ignored", verdict->ignored_sites,
			plural_of(verdict->ignored_sites, "place", "places"));
	return text;
}

static char *name_site(const struct site *site, char text[PLACE_NAME_MAX])
{
	if (site->port < 0)
		return name_node(site->topology, site->node, text);
	return name_cable(site->topology, (struct port_of){ site->node, (unsigned)site->port },
			  text);
}

static void print_advice(const char *advice, FILE *out)
{
	const size_t room = LINE_WIDTH - strlen("  -> ");

	for (const char *start = "  -> "; *advice; start = "     ") {
		const char *blank = strlen(advice) > room ? memrchr(advice, ' ', room + 1) : NULL;
		size_t length = blank ? (size_t)(blank - advice) : strlen(advice);

		fprintf(out, "%s%.*s\n", start, (int)length, advice);
		advice += length + (blank != NULL);
	}
}

static void print_finding(const struct finding *finding, bool shows_all, FILE *out)
{
	size_t shown = shows_all || finding->site_count <= SITES_SHOWN + 1 ? finding->site_count :
									     SITES_SHOWN;
	char place[PLACE_NAME_MAX];
	size_t width = 0;

	fprintf(out, "%s: ", severity_name(finding->severity));
	print_escaped(finding->message, out);
	fprintf(out, " [%s]\n", kind_name(finding->kind));
	for (size_t i = 0; i < shown; i++)
		width = least(most(width, strlen(name_site(&finding->sites[i], place))),
			      WIDEST_PLACE);
	for (const struct site *site = finding->sites; site < finding->sites + shown; site++) {
		fprintf(out, "  %-*s%s", *site->detail ? (int)width : 0, name_site(site, place),
			*site->detail ? "  " : "");
		print_escaped(site->detail, out);
		if (site->route)
			fprintf(out, " (directed route %s)", site->route);
		fputc('\n', out);
	}
	if (shown < finding->site_count)
		fprintf(out, "  and %zu more, which --all shows\n", finding->site_count - shown);
	print_advice(finding->advice, out);
	fputc('\n', out);
}

bool verdict_write_text(const struct checkup *checkup, FILE *out)
{
	char summary[SUMMARY_MAX];

	for (size_t i = 0; i < checkup->verdict.count; i++)
		print_finding(&checkup->verdict.findings[i], checkup->shows_all, out);
	for (unsigned i = 0; i < checkup->gap_count; i++)
		fprintf(out, "not checked: %s\n", checkup->gaps[i]);
	fprintf(out, "%s\n", verdict_summary(checkup, summary));
	return true;
}

static void add_finding(struct json_object *list, const struct finding *finding)
{
	struct json_object *json = json_append(list, json_object_new_object()), *places;

	json_add_text(json, "kind", kind_name(finding->kind));
	json_add_text(json, "severity", severity_name(finding->severity));
	json_add_text(json, "message", finding->message);
	json_add_text(json, "advice", finding->advice);
	places = json_add(json, "places", json_object_new_array());
	for (const struct site *site = finding->sites; site < finding->sites + finding->site_count;
	     site++) {
		struct json_object *place =
			json_append(places, json_new_cable(site->node, site->port));

		json_add_text(place, "detail", site->detail);
		json_add(place, "directed_route", site->route ? json_new_text(site->route) : NULL);
	}
}

struct json_object *verdict_to_json(const struct checkup *checkup)
{
	const struct verdict *verdict = &checkup->verdict;
	const struct state *state = &checkup->shape->topology->state;
	struct json_object *json = json_object_new_object(), *list;

	json_add_number(json, "timestamp_seconds", (uint64_t)state->time);
	json_add_number(json, "node_count", state->node_count);
	json_add_number(json, "link_count", count_links(state));
	json_add_number(json, "error_count", verdict->counts[SEVERITY_ERROR]);
	json_add_number(json, "warning_count", verdict->counts[SEVERITY_WARNING]);
	json_add_number(json, "ignored_places", verdict->ignored_sites);
	list = json_add(json, "not_checked", json_object_new_array());
	for (unsigned i = 0; i < checkup->gap_count; i++)
		json_append(list, json_new_text(checkup->gaps[i]));
	list = json_add(json, "findings", json_object_new_array());
	for (size_t i = 0; i < verdict->count; i++)
		add_finding(list, &verdict->findings[i]);
	return json;
}

bool verdict_write_json(const struct checkup *checkup, FILE *out)
{
	return json_print(verdict_to_json(checkup), JSON_STYLE, "\n", out);
}

/* Every series is there at 0 too, so that an alert can end. */
static void print_counts(const struct checkup *checkup, bool of_places, FILE *out)
{
	const char *name = of_places ? "check_places" : "check_findings";
	size_t counts[FINDING_KINDS][SEVERITIES] = { 0 };

	for (size_t i = 0; i < checkup->verdict.count; i++) {
		const struct finding *finding = &checkup->verdict.findings[i];

		counts[finding->kind][finding->severity] += of_places ? finding->site_count : 1;
	}
	prometheus_begin_gauge(out, name,
			       of_places ? "The places that the findings of a kind name." :
					   "The findings of a kind.");
	for (enum finding_kind kind = 0; kind < FINDING_KINDS; kind++)
		for (enum severity severity = 0; severity < SEVERITIES; severity++)
			if (!(checkup->skipped >> kind & 1))
				fprintf(out, "infiniband_%s{kind=\"%s\",severity=\"%s\"} %zu\n",
					name, kind_name(kind), severity_name(severity),
					counts[kind][severity]);
}

bool verdict_write_prometheus(const struct checkup *checkup, FILE *out)
{
	print_counts(checkup, false, out);
	print_counts(checkup, true, out);
	prometheus_print_count(out, "check_not_checked", "The things that could not be checked.",
			       checkup->gap_count);
	prometheus_print_count(out, "check_timestamp_seconds", "When the fabric was read.",
			       (size_t)checkup->shape->topology->state.time);
	return true;
}
