#include "analysis/ignore.h"

#include <errno.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#include "topology/hosts.h"
#include "topology/index.h"
#include "topology/lines.h"
#include "topology/source.h"

#define SEPARATORS " \t,;"

struct ignores {
	struct ignores *next;
	uint32_t kinds; /* a bit for each */
	int port;	/* -1 for any */
	char pattern[];
};

struct reader {
	struct builder builder;
	struct ignores **ignores;
};

static bool is_among(char letter, const char *letters)
{
	return letter && strchr(letters, letter);
}

static struct span without_ends(struct span text, const char *letters)
{
	while (text.length && is_among(*text.start, letters))
		text = span_skip(text, 1);
	while (text.length && is_among(text.start[text.length - 1], letters))
		text.length--;
	return text;
}

/* A # within a word or between quotes is part of a name. */
static struct span without_comment(struct span line)
{
	bool is_quoted = false;

	for (size_t at = 0; at < line.length; at++) {
		is_quoted ^= line.start[at] == '"';
		if (line.start[at] == '#' && !is_quoted &&
		    (!at || is_among(line.start[at - 1], SEPARATORS)))
			line.length = at;
	}
	return line;
}

/* A finding names a cable as "leaf1:7 - host:1". Either end stands for it, so the first will do. */
static struct span near_end(struct span place)
{
	for (size_t at = 0; at < place.length; at++) {
		struct span rest = span_skip(place, at + 1);
		uint32_t port;

		if (place.start[at] == ':' && scan_decimal(&rest, &port) &&
		    rest.length >= strlen(" - ") && !memcmp(rest.start, " - ", strlen(" - ")))
			place.length -= rest.length;
	}
	return place;
}

/* Takes ":7" off the end of @name. */
static int take_port(struct span *name)
{
	const char *colon = memrchr(name->start, ':', name->length);
	struct span rest = colon ? span_skip(*name, (size_t)(colon + 1 - name->start)) : *name;
	uint32_t port;

	if (!colon || !scan_decimal(&rest, &port) || rest.length)
		return -1;
	name->length = (size_t)(colon - name->start);
	return (int)least(port, STATE_MAX_PORTS + 1);
}

/*
 * Takes *, or kinds with commas between them, off @line. Returns 0 if its first @word is neither.
 */
static uint32_t take_kinds(struct span *line, struct span *word)
{
	struct span rest = *line;
	uint32_t kinds = 0;

	do {
		rest = without_ends(rest, " \t");
		*word = (struct span){ rest.start, 0 };
		while (word->length < rest.length &&
		       !is_among(rest.start[word->length], SEPARATORS "\":"))
			word->length++;
		if (!kinds && span_is(*word, "*"))
			kinds = UINT32_MAX;
		else if (kind_named(*word) != FINDING_KINDS)
			kinds |= 1U << kind_named(*word);
		else
			break;
		*line = rest = span_skip(rest, word->length);
	} while (kinds != UINT32_MAX && scan_literal(&rest, ","));
	return kinds;
}

static int read_line(void *arg, struct span line)
{
	struct reader *reader = arg;
	struct span name = without_ends(without_comment(line), SEPARATORS "\""), kind;
	struct ignores *entry;
	uint32_t kinds;
	int port;

	if (!name.length)
		return 0;
	kinds = take_kinds(&name, &kind);
	if (!kinds)
		return builder_refuse(
			&reader->builder,
			"\"%.*s\" is no kind of finding; a line is a kind or *, and perhaps a NODE or NODE:PORT",
			(int)least(kind.length, DESCRIPTION_MAX), kind.start);
	name = near_end(without_ends(name, SEPARATORS "\":"));
	port = take_port(&name);
	if (port > STATE_MAX_PORTS)
		return builder_refuse(&reader->builder, "no node has a port above %d",
				      STATE_MAX_PORTS);
	name = name.length ? without_ends(name, " \t\"") : span_of("*");
	entry = calloc(1, sizeof(*entry) + name.length + 1);
	if (!entry)
		return log_failure(reader->builder.log, -ENOMEM, "out of memory");
	*entry = (struct ignores){ *reader->ignores, kinds, port };
	memcpy(entry->pattern, name.start, name.length);
	*reader->ignores = entry;
	return 0;
}

int ignores_read(struct ignores **ignores, const char *path, struct log *log)
{
	struct reader reader = { .ignores = ignores };
	struct source source;
	int error = builder_init(&reader.builder, source_name(path), log);

	if (error)
		return log_failure(log, error, "out of memory");
	error = source_read(&source, path, &reader.builder);
	if (!error) {
		error = lines_read(&reader.builder, source.text, read_line, &reader);
		source_release(&source);
	}
	reader.builder.at = reader.builder.doubts[DOUBT_SKIPPED_LINE].first;
	if (!error && reader.builder.doubts[DOUBT_SKIPPED_LINE].count)
		error = builder_refuse(
			&reader.builder,
			"NUL bytes; if it is UTF-16, save it with a byte order mark, or as UTF-8");
	topology_free(reader.builder.topology);
	return error;
}

void ignores_free(struct ignores *ignores)
{
	for (struct ignores *next; ignores; ignores = next) {
		next = ignores->next;
		free(ignores);
	}
}

static bool fits(const char *pattern, struct span name)
{
	char text[BUILDER_MAX_ID + sizeof(":")] = "";
	char *end = mempcpy(text, name.start, least(name.length, BUILDER_MAX_ID));

	if (!strcasecmp(pattern, text) || !fnmatch(pattern, text, FNM_CASEFOLD))
		return true;
	/* NODE:* is all of its ports. */
	*end = ':';
	return strstr(pattern, ":*") && !fnmatch(pattern, text, FNM_CASEFOLD);
}

static bool names_port(const struct ignores *entry, const struct topology *topology,
		       const struct state_node *node, int port)
{
	char brief[DESCRIPTION_MAX + 1], label[BRIEF_NAME_MAX];
	uint64_t guid;

	if (entry->port >= 0 && entry->port != port)
		return false;
	return fits(entry->pattern, visible_description(node)) ||
	       fits(entry->pattern, shorten_description(visible_description(node), brief)) ||
	       fits(entry->pattern, span_of(topology_brief_name(topology, node, label))) ||
	       fits(entry->pattern, host_name(node)) ||
	       (span_to_hex(span_of(entry->pattern), &guid) &&
		(guid == node->guid || (port >= 0 && guid == node->ports[port].guid)));
}

bool ignores_match(const struct ignores *ignores, enum finding_kind kind,
		   const struct topology *topology, const struct state_node *node, int port)
{
	const struct state_node *peer = port > 0 ? node->ports[port].peer : NULL;

	for (const struct ignores *entry = ignores; entry; entry = entry->next)
		if ((entry->kinds >> kind & 1) &&
		    (names_port(entry, topology, node, port) ||
		     (peer && names_port(entry, topology, peer, node->ports[port].peer_port))))
			return true;
	return false;
}
