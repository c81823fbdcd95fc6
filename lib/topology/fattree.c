/*
 * A fat tree of switches with RADIX ports. A leaf has hosts on the lower half of its ports and
 * the spines of its pod on the upper half.
 *
 * Two levels are one pod of PODS leaves. With three, each of PODS pods has RADIX/2 leaves, and
 * each of its spines leads up to RADIX/2 cores, which it shares with that spine of every other pod.
 */
#include <inttypes.h>
#include <stdio.h>

#include "topology/formats.h"

#define HOST_GUID_BASE UINT64_C(0x0002c90300000000)
#define SWITCH_GUID_BASE UINT64_C(0x0002c90200000000)

/* The nodes are in this order: all hosts, all cores, then each pod's spines and leaves. */
struct tree {
	struct builder *builder;
	uint32_t radix, half, levels;
	uint32_t pods, leaves_per_pod;
	uint32_t hosts, cores, switches;
};

static int read_arguments(struct tree *tree, struct span text)
{
	bool valid = scan_decimal(&text, &tree->radix) && scan_literal(&text, ",") &&
		     scan_decimal(&text, &tree->levels);

	tree->pods = tree->radix;
	if (valid && scan_literal(&text, ","))
		valid = scan_decimal(&text, &tree->pods);
	if (!valid || text.length)
		return builder_refuse(tree->builder,
				      "expected fattree:RADIX,LEVELS[,PODS], such as fattree:36,2");
	if (tree->radix % 2 || tree->radix < 2 || tree->radix > TOPOLOGY_MAX_PORTS)
		return builder_refuse(tree->builder, "RADIX must be even and from 2 to %d",
				      TOPOLOGY_MAX_PORTS);
	if (tree->levels != 2 && tree->levels != 3)
		return builder_refuse(tree->builder, "LEVELS must be 2 or 3");
	if (tree->pods < 1 || tree->pods > tree->radix)
		return builder_refuse(tree->builder, "PODS must be from 1 to RADIX, which is %u",
				      tree->radix);
	return 0;
}

static int measure(struct tree *tree)
{
	tree->half = tree->radix / 2;
	if (tree->levels == 2) {
		tree->leaves_per_pod = tree->pods;
		tree->pods = 1;
	} else {
		tree->leaves_per_pod = tree->half;
		tree->cores = tree->half * tree->half;
	}
	tree->hosts = tree->pods * tree->leaves_per_pod * tree->half;
	tree->switches = tree->cores + tree->pods * (tree->half + tree->leaves_per_pod);
	if (tree->hosts + tree->switches <= UNICAST_LID_MAX)
		return 0;
	return builder_refuse(
		tree->builder,
		"%u hosts + %u switches need %u LIDs, but a subnet has %d; lower RADIX or PODS",
		tree->hosts, tree->switches, tree->hosts + tree->switches, UNICAST_LID_MAX);
}

static int add_node(const struct tree *tree, enum mdl_node_type type, const char *description)
{
	uint32_t index = tree->builder->topology->node_count;
	bool is_switch = type == MDL_NODE_SWITCH;
	struct node_spec spec = {
		.type = type,
		.description = span_of(description),
		.port_count = is_switch ? tree->radix : 1,
		.guid = (is_switch ? SWITCH_GUID_BASE - tree->hosts : HOST_GUID_BASE) + index + 1,
		.enhanced_port0 = is_switch,
	};
	char id[sizeof("S-0123456789abcdef")];
	struct topology_node *node;
	int error;

	snprintf(id, sizeof(id), "%c-%016" PRIx64, is_switch ? 'S' : 'H', spec.guid);
	spec.id = span_of(id);
	error = builder_add_node(tree->builder, &spec, &node);
	if (!error)
		node->ports[topology_first_end_port(node)].guid = spec.guid;
	return error;
}

static int add_hosts(const struct tree *tree)
{
	/* Numbers of one width sort in order. */
	int digits = tree->hosts < 1000 ? 3 : tree->hosts < 10000 ? 4 : 5;
	char description[TOPOLOGY_DESCRIPTION_MAX];
	int error = 0;

	for (uint32_t i = 0; !error && i < tree->hosts; i++) {
		snprintf(description, sizeof(description), "host%0*u mlx5_0", digits, i + 1);
		error = add_node(tree, MDL_NODE_ADAPTER, description);
	}
	return error;
}

static int add_switches(const struct tree *tree, const char *prefix, const char *role,
			uint32_t count)
{
	char description[TOPOLOGY_DESCRIPTION_MAX];
	int error = 0;

	for (uint32_t i = 0; !error && i < count; i++) {
		snprintf(description, sizeof(description), "%s%s%u", prefix, role, i + 1);
		error = add_node(tree, MDL_NODE_SWITCH, description);
	}
	return error;
}

/* Nodes are given by index, and ports are counted from 0. */
static int cable(const struct tree *tree, uint32_t a, uint32_t a_port, uint32_t b, uint32_t b_port)
{
	struct topology_node **nodes = tree->builder->topology->nodes;

	return builder_connect(tree->builder, (struct cable_end){ nodes[a], a_port + 1 },
			       (struct cable_end){ nodes[b], b_port + 1 },
			       (struct rate){ 4, MDL_SPEED_HDR });
}

static int cable_pod(const struct tree *tree, uint32_t pod, uint32_t first_spine)
{
	uint32_t half = tree->half, host = pod * tree->leaves_per_pod * half;
	int error = 0;

	for (uint32_t i = 0; !error && i < tree->leaves_per_pod; i++) {
		uint32_t leaf = first_spine + half + i;

		for (uint32_t j = 0; !error && j < half; j++) {
			error = cable(tree, leaf, j, host++, 0);
			if (!error)
				error = cable(tree, leaf, half + j, first_spine + j, i);
		}
	}
	for (uint32_t core = 0; !error && core < tree->cores; core++)
		error = cable(tree, first_spine + core / half, half + core % half,
			      tree->hosts + core, pod);
	return error;
}

static int add_pod(const struct tree *tree, uint32_t pod)
{
	uint32_t first_spine = tree->builder->topology->node_count;
	char prefix[sizeof("pod4294967295-")] = "";
	int error;

	if (tree->levels == 3)
		snprintf(prefix, sizeof(prefix), "pod%u-", pod + 1);
	error = add_switches(tree, prefix, "spine", tree->half);
	if (!error)
		error = add_switches(tree, prefix, "leaf", tree->leaves_per_pod);
	return error ? error : cable_pod(tree, pod, first_spine);
}

int fattree_generate(struct builder *builder, struct span arguments)
{
	struct tree tree = { .builder = builder };
	int error = read_arguments(&tree, arguments);

	if (!error)
		error = measure(&tree);
	if (!error)
		error = add_hosts(&tree);
	if (!error)
		error = add_switches(&tree, "", "core", tree.cores);
	for (uint32_t pod = 0; !error && pod < tree.pods; pod++)
		error = add_pod(&tree, pod);
	return error;
}
