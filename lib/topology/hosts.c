#include "topology/hosts.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "topology/index.h"

enum { HCA_NUMBER_MAX = 999 };

/* What an adapter's description says, if it ends in a device. */
struct label {
	struct span host, device;
	uint32_t hca_number; /* n for "HCA-n"; 0 if the device is a name from sysfs */
};

static bool is_name_character(char c)
{
	return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') ||
	       c == '_';
}

static bool is_device_name(struct span word)
{
	/* Drivers' names, then those that udev derives from a PCI address, slot or board index. */
	static const char *const stems[] = { "mlx4_", "mlx5_", "mlx5_ib", "mlx5_bond_",
					     "mthca", "qib",   "ipath",	  "hfi1_",
					     "ibp",   "ibP",   "ibs",	  "ibo" };

	if (word.length > DEVICE_NAME_MAX)
		return false;
	for (size_t at = 0; at < word.length; at++)
		if (!is_name_character(word.start[at]))
			return false;
	for (size_t i = 0; i < ARRAY_SIZE(stems); i++) {
		struct span rest = word;
		uint32_t number;

		if (scan_literal(&rest, stems[i]) && scan_decimal(&rest, &number))
			return true;
	}
	return false;
}

static uint32_t hca_number(struct span word)
{
	uint32_t number;

	if (scan_literal(&word, "HCA-") && scan_decimal(&word, &number) && !word.length &&
	    number <= HCA_NUMBER_MAX)
		return number;
	return 0;
}

HOT static struct label read_label(const struct state_node *node)
{
	struct span rest = span_of(node->description), none = span_of(""), last = none;
	struct label label;

	while (scan_word(&rest, &last))
		;
	label.hca_number = hca_number(last);
	if (node->type != MDL_NODE_ADAPTER || !(label.hca_number || is_device_name(last)))
		return (struct label){ none, none, 0 };
	label.device = last;
	label.host = span_trim(
		(struct span){ node->description, (size_t)(last.start - node->description) });
	return label;
}

struct span host_name(const struct state_node *node)
{
	return read_label(node).host;
}

struct span host_device(const struct state_node *node)
{
	return read_label(node).device;
}

bool has_factory_description(const struct state_node *node)
{
	static const char *const makers[] = { "Mellanox Technologies", "NVIDIA Technologies",
					      "QLogic Infiniband HCA", "Intel Infiniband HCA",
					      "HP Lion Cub" };

	for (size_t i = 0; i < ARRAY_SIZE(makers); i++)
		if (strcasestr(node->description, makers[i]))
			return true;
	return node->has_description && !visible_description(node).length;
}

static const char *device_stem(const struct state_node *node)
{
	uint16_t id = node->device_id;

	if (node->type == MDL_NODE_SWITCH)
		return "switch";
	if (node->type == MDL_NODE_ROUTER)
		return "router";
	/* Ids began again at 0x1000 with ConnectX-3. Connect-IB, 0x1011, is the first of mlx5. */
	return id < 0x1011 || (id >= 0x5000 && id < 0x8000) ? "mlx4_" : "mlx5_";
}

static void name_by_number(struct node_entry *entry, unsigned number)
{
	snprintf(entry->device_name, sizeof(entry->device_name), "%s%u", device_stem(&entry->node),
		 number);
}

static void name_by_label(struct node_entry *entry, struct label label)
{
	if (label.hca_number)
		name_by_number(entry, label.hca_number - 1);
	else if (label.device.length)
		memcpy(entry->device_name, label.device.start, label.device.length);
	else
		name_by_number(entry, 0);
}

static bool has_device(const struct host_entry *host, struct span device)
{
	for (const struct node_entry *entry = host->first; entry; entry = entry->next_in_host)
		if (span_equal(read_label(&entry->node).device, device))
			return true;
	return false;
}

static void join_host(struct host_entry *host, struct node_entry *entry, struct label label)
{
	/* Machines that nobody has named all say "localhost HCA-1". */
	if (host->count >= HOST_MAX_DEVICES || has_device(host, label.device))
		host->ambiguous = true;
	if (host->last)
		host->last->next_in_host = entry;
	else
		host->first = entry;
	host->last = entry;
	host->count++;
}

static bool name_clashes(const struct host_entry *host, const struct node_entry *entry)
{
	for (const struct node_entry *other = host->first; other; other = other->next_in_host)
		if (other != entry && !strcmp(other->device_name, entry->device_name))
			return true;
	return false;
}

/* "HCA-1" gives way to a neighbour that says "mlx5_0", as its own name was only a guess. */
static void separate_names(const struct host_entry *host)
{
	for (struct node_entry *entry = host->first; entry; entry = entry->next_in_host)
		if (read_label(&entry->node).hca_number)
			for (unsigned number = 0; name_clashes(host, entry); number++)
				name_by_number(entry, number);
}

static int add_device(struct topology *topology, struct node_entry *entry)
{
	struct label label = read_label(&entry->node);
	struct host_entry *host = label.host.length ? index_get_host(topology, label.host) : NULL;

	name_by_label(entry, label);
	if (host)
		join_host(host, entry, label);
	return host || !label.host.length ? 0 : -ENOMEM;
}

int hosts_form(struct topology *topology)
{
	for (uint32_t i = 0; i < topology->state.node_count; i++)
		if (add_device(topology, node_entry(topology->state.nodes[i])))
			return -ENOMEM;
	for (struct host_entry *host = topology->index->hosts; host; host = host->hh.next)
		if (!host->ambiguous)
			separate_names(host);
	return 0;
}

/* The others keep their names, which programs may be using. */
int hosts_add(struct topology *topology, struct state_node *node)
{
	int error = add_device(topology, node_entry(node));
	const struct host_entry *host = index_find_host(topology, host_name(node));

	for (unsigned number = 0; host && !host->ambiguous && name_clashes(host, node_entry(node));)
		name_by_number(node_entry(node), number++);
	return error;
}

void topology_device_name(const struct topology *topology, const struct state_node *node,
			  char name[DEVICE_NAME_MAX + 1])
{
	memcpy(name, node_entry(topology->state.nodes[node->index])->device_name,
	       DEVICE_NAME_MAX + 1);
}
