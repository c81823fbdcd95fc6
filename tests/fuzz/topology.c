#include "topology.h"

#include <string.h>

static void check_node(const struct topology *topology, const struct state_node *node)
{
	struct state_node *found;
	struct log log = { 0 };

	require(node->guid && node->system_guid && node->device_id);
	require(!topology_find_node(topology, node->id, &log, &found) && found == node);
	for (unsigned number = 1; number <= node->port_count; number++) {
		const struct state_port *port = &node->ports[number], *far;

		if (!port->peer)
			continue;
		far = &port->peer->ports[port->peer_port];
		require(far->peer == node && far->peer_port == number && far != port);
		require(rate_megabits(port->rate) &&
			!memcmp(&port->rate, &far->rate, sizeof(far->rate)));
	}
}

static char *written(const struct topology *topology, int (*write)(const struct topology *, FILE *))
{
	char *text;
	size_t size;
	FILE *file = open_memstream(&text, &size);

	require(file && !write(topology, file) && !fclose(file));
	return text;
}

static void check_round_trip(const struct topology *topology,
			     int (*write)(const struct topology *, FILE *))
{
	const struct topology_opts opts = { .no_includes = true, .read_json = topology_read_json };
	char *first = written(topology, write), *second;
	struct log log = { 0 };
	struct topology *again;

	if (topology_load_with(fuzz_file(first, strlen(first)), &opts, &log, &again)) {
		fprintf(stderr, "%s%s\n", first, log.error);
		abort();
	}
	second = written(again, write);
	/*
	 * Records lose the GUID of a port without a cable, which only the origin's line can show.
	 */
	if (write == topology_write_records)
		require(!strcmp(strstr(first, "\nvendid"), strstr(second, "\nvendid")));
	else
		require(!strcmp(first, second));
	topology_free(again);
	free(first);
	free(second);
}

static void check(int error, const struct log *log, const struct topology *topology)
{
	if (error) {
		require(error < 0 && *log->error);
		return;
	}
	for (uint32_t i = 0; i < topology->state.node_count; i++)
		check_node(topology, topology->state.nodes[i]);
	check_round_trip(topology, topology_write_json);
	check_round_trip(topology, topology_write_records);
	free(written(topology, topology_write_summary));
	free(written(topology, topology_write_dot));
}

static void take_note(const char *line, void *arg)
{
	(void)arg;
	require(*line);
}

void fuzz_load(const char *source, const char *name_map)
{
	const struct topology_opts opts = { .name_map = name_map,
					    .no_includes = true,
					    .read_json = topology_read_json };
	struct log log = { .write = take_note };
	struct topology *topology = NULL;
	int error = topology_load_with(source, &opts, &log, &topology);

	check(error, &log, topology);
	topology_free(topology);
}

void fuzz_reader(int (*read)(struct builder *, struct span), const uint8_t *data, size_t size)
{
	struct log log = { .write = take_note };
	struct builder builder;
	int error = builder_init(&builder, "input", &log);

	builder.opts.no_includes = true;
	if (!error)
		error = read(&builder, (struct span){ (const char *)data, size });
	if (!error)
		error = builder_finish(&builder);
	check(error, &log, builder.topology);
	topology_free(builder.topology);
}
