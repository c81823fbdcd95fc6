/* Writes the format that lib/topology/snapshot reads. */
#include <errno.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include "base/util.h"
#include "formats/formats.h"
#include "topology/guids.h"
#include "topology/snapshot/format.h"

struct snapshot_writer {
	FILE *file;
	uint64_t checksum;
	char *buffer;			     /* with room for any part */
	const struct blob *last[PART_KINDS]; /* of each kind */
	uint32_t last_parts;		     /* a bit for each that the last port had */
};

static void emit(struct snapshot_writer *writer, const char *end)
{
	const struct span text = { writer->buffer, (size_t)(end - writer->buffer) };

	writer->checksum = checksum_add(writer->checksum, text);
	fwrite(text.start, 1, text.length, writer->file);
}

static PRINTF_LIKE(2, 3) void put(struct snapshot_writer *writer, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	emit(writer, writer->buffer + vsprintf(writer->buffer, format, arguments));
	va_end(arguments);
}

/* The file is plain ASCII, so that no editor or mailer can change a description. */
static void put_quoted(struct snapshot_writer *writer, const char *key, const char *text)
{
	char *end = writer->buffer + sprintf(writer->buffer, " %s=\"", key);

	for (const uint8_t *at = (const uint8_t *)text; *at; at++) {
		if (*at < ' ' || *at > '~' || *at == '"' || *at == '\\')
			end += sprintf(end, "\\x%02x", *at);
		else
			*end++ = (char)*at;
	}
	emit(writer, stpcpy(end, "\""));
}

static void put_failure(struct snapshot_writer *writer, const char *key, int result)
{
	char name[FAILURE_NAME_MAX];

	if (result)
		put(writer, " %s=%s", key, failure_name(result, name));
}

static bool is_repeat(const struct blob *blob, const struct blob *last)
{
	return last && last->size == blob->size && !memcmp(last->bytes, blob->bytes, blob->size);
}

static void put_part(struct snapshot_writer *writer, enum part part, const struct blob *blob)
{
	char *at = stpcpy(writer->buffer, part < NODE_PARTS ? "\n  " : " ");

	at = stpcpy(stpcpy(at, part_formats[part].key), "=");
	if (is_repeat(blob, writer->last[part]))
		at = stpcpy(at, "same");
	else
		at = bytes_encode(at, blob->bytes, blob->size, part_formats[part].unit);
	emit(writer, at);
	writer->last[part] = blob;
}

/* Most of a switch's ports are set up alike. */
static void put_port_parts(struct snapshot_writer *writer, const struct state_node *node,
			   unsigned port)
{
	uint32_t parts = 0;
	bool is_alike;

	for (enum part part = NODE_PARTS; part < PART_KINDS; part++)
		parts |= (uint32_t)(record_part(node, port, part) != NULL) << part;
	is_alike = parts && parts == writer->last_parts;
	writer->last_parts = parts;
	for (enum part part = NODE_PARTS; part < PART_KINDS; part++)
		if ((parts >> part & 1) &&
		    !(is_alike && is_repeat(record_part(node, port, part), writer->last[part])))
			put_part(writer, part, record_part(node, port, part));
	if (is_alike)
		put(writer, " rest=same");
}

_Static_assert(PORT_COUNTER_COUNT == 22, "version 1 has these; a new counter needs a new key");

static void put_readings(struct snapshot_writer *writer, const struct readings *readings)
{
	char *end = stpcpy(writer->buffer, " counters=");

	for (unsigned i = 0; i < PORT_COUNTER_COUNT; i++) {
		if (i)
			*end++ = ',';
		if (readings->known >> i & 1)
			end += sprintf(end, "%" PRIu64 "%s", readings->values[i],
				       readings->saturated >> i & 1 ? "+" : "");
	}
	emit(writer, end);
	put_failure(writer, "counters-failure", readings->failure);
}

static void put_link(struct snapshot_writer *writer, const struct state_node *node, unsigned number)
{
	const struct state_port *port = &node->ports[number];
	const struct namesake *namesake = node->records ? node->records[number].namesake : NULL;
	char rate[RATE_NAME_MAX];

	if (port->peer)
		put(writer, " peer=0x%016" PRIx64 ":%u", port->peer->guid, port->peer_port);
	else
		put_failure(writer, "silence", port->silence);
	if (state_is_linked(port) && rate_megabits(port->rate))
		put(writer, " %s=%s", port->rate_assumed ? "assumed-rate" : "rate",
		    rate_name(port->rate, rate));
	if (namesake && !port->peer) {
		put(writer, " duplicate=0x%016" PRIx64 ":%u", namesake->guid, namesake->port);
		put_quoted(writer, "duplicate-description", namesake->description);
	}
}

static void put_port(struct snapshot_writer *writer, const struct state_node *node, unsigned number)
{
	const struct state_port *port = &node->ports[number];

	put(writer, "\n port number=%u", number);
	if (port->guid)
		put(writer, " %s=0x%016" PRIx64, port->guid_assumed ? "assumed-guid" : "guid",
		    port->guid);
	if (port->lid || port->lmc)
		put(writer, " lid=%u lmc=%u", port->lid, port->lmc);
	if (port->has_info)
		put(writer, " state=%u", port->state);
	put_link(writer, node, number);
	if (record_readings(node, number))
		put_readings(writer, record_readings(node, number));
	put_port_parts(writer, node, number);
}

static void put_node(struct snapshot_writer *writer, const struct state_node *node)
{
	char version[FIRMWARE_NAME_MAX];

	put(writer, "\nnode type=%s %s=0x%016" PRIx64 " port-count=%u", node_type_name(node->type),
	    node->guid_assumed ? "assumed-guid" : "guid", node->guid, node->port_count);
	if (node->has_description || *node->description)
		put_quoted(writer, "description", node->description);
	if (*node->id && guid_in_id(span_of(node->id)) != node->guid)
		put_quoted(writer, "id", node->id);
	put(writer, " system-guid=0x%016" PRIx64 " vendor-id=0x%x device-id=0x%x%s",
	    node->system_guid, node->vendor_id, node->device_id,
	    node->enhanced_port0 ? " enhanced-port0=1" : "");
	if (firmware_version(&node->firmware)) {
		put(writer, " firmware=%s", firmware_name(&node->firmware, version));
		put_quoted(writer, "board-id", node->firmware.board_id);
	}
	put_failure(writer, "failure", node->failure);
	if (node->failure)
		put(writer, " failed-attribute=0x%x", node->failed_attribute);
	for (enum part part = 0; part < NODE_PARTS; part++)
		if (record_part(node, 0, part))
			put_part(writer, part, record_part(node, 0, part));
	for (unsigned number = state_first_end_port(node); number <= node->port_count; number++)
		put_port(writer, node, number);
}

static void put_fabric(struct snapshot_writer *writer, const struct topology *topology)
{
	const struct state *state = &topology->state;

	put(writer, SNAPSHOT_MARK " %d\nfabric", SNAPSHOT_VERSION);
	if (state->time)
		put(writer, " time=%" PRId64, state->time);
	if (state->origin)
		put(writer, " origin=0x%016" PRIx64 ":%u", state->origin->guid, state->origin_port);
	put(writer, "%s%s%s", state->is_simulated ? " simulated=1" : "",
	    state->is_anonymized ? " anonymized=1" : "",
	    topology->has_inferred_nodes ? " inferred-nodes=1" : "");
}

static size_t size_of_parts(const struct state_node *node)
{
	size_t size = 0;

	for (unsigned port = 0; node->records && port <= node->port_count; port++)
		for (enum part part = 0; part < PART_KINDS; part++)
			if (node->records[port].parts[part])
				size += node->records[port].parts[part]->size;
	return size;
}

int topology_write_snapshot(const struct topology *topology, FILE *file)
{
	const struct state *state = &topology->state;
	struct snapshot_writer writer = { .file = file, .checksum = CHECKSUM_START };
	size_t size = 0;

	for (uint32_t i = 0; i < state->node_count; i++)
		size += size_of_parts(state->nodes[i]);
	if (size > SNAPSHOT_MOST_BYTES)
		return -EFBIG;
	writer.buffer = malloc(3 * (size_t)part_formats[PART_MULTICAST].most);
	if (!writer.buffer)
		return -ENOMEM;
	put_fabric(&writer, topology);
	for (uint32_t i = 0; i < state->node_count; i++)
		put_node(&writer, state->nodes[i]);
	fprintf(file, "\nend checksum=%016" PRIx64 "\n", writer.checksum);
	free(writer.buffer);
	return writer_finish(file);
}
