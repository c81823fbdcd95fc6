#include "fabric/fault_index.h"

#include <stdlib.h>

#include "fabric/fault.h"
#include "fabric/walk.h"

struct fault_group {
	struct table_node in_index;
	struct list faults;
};

/* One class stands for both of the subnet's own. */
static uint64_t class_trait(int mgmt_class)
{
	return (uint64_t)(mgmt_class == MDL_CLASS_SMP_DIRECTED ? MDL_CLASS_SMP : mgmt_class);
}

/* Groups of different shapes never share a key. */
static uint64_t key_of(unsigned shape, const uint64_t traits[TRAITS])
{
	uint64_t key = 0;

	for (unsigned left = shape; left; left &= left - 1)
		key = (key ^ key >> 32 ^ traits[__builtin_ctz(left)]) *
		      UINT64_C(0x9e3779b97f4a7c15);
	return key - key % FAULT_SHAPES + shape;
}

static struct fault_group *find_group(struct fault_index *index, uint64_t key)
{
	struct table_node *node = table_find(&index->groups, key, NULL);

	return node ? container_of(node, struct fault_group, in_index) : NULL;
}

static unsigned shape_of(const struct fault *fault)
{
	return (unsigned)((fault->node != NULL) << TRAIT_NODE | (fault->port > 0) << TRAIT_PORT |
			  (fault->mgmt_class != FAULT_ANY) << TRAIT_CLASS |
			  (fault->attribute != FAULT_ANY) << TRAIT_ATTRIBUTE |
			  (fault->method != FAULT_ANY) << TRAIT_METHOD);
}

bool fault_index_add(struct fault_index *index, struct fault *fault)
{
	const uint64_t traits[TRAITS] = {
		(uintptr_t)fault->node,	    (uint64_t)fault->port,   class_trait(fault->mgmt_class),
		(uint64_t)fault->attribute, (uint64_t)fault->method,
	};
	unsigned shape = shape_of(fault);
	uint64_t key = key_of(shape, traits);
	struct fault_group *group = find_group(index, key);

	if (!group) {
		group = malloc(sizeof(*group));
		if (!group)
			return false;
		list_init(&group->faults);
		table_add(&index->groups, &group->in_index, key);
		index->group_counts[shape]++;
		index->shapes |= 1U << shape;
	}
	fault->group = group;
	list_append(&group->faults, &fault->in_group);
	return true;
}

void fault_index_remove(struct fault_index *index, struct fault *fault)
{
	struct fault_group *group = fault->group;
	unsigned shape = group->in_index.key % FAULT_SHAPES;

	list_remove(&fault->in_group);
	if (!list_is_empty(&group->faults))
		return;
	if (!--index->group_counts[shape])
		index->shapes &= ~(1U << shape);
	table_remove(&index->groups, &group->in_index);
	free(group);
	if (!index->groups.count)
		table_release(&index->groups);
}

void fault_search_begin(struct fault_search *search, const struct walk *walk)
{
	struct fault_index *index = &walk->fabric->fault_index;
	const struct mad *mad = &walk->packet->mad;
	uint64_t traits[TRAITS] = { (uintptr_t)walk->port->node, walk->port->number, FAULT_DATA };

	if (!walk->packet->is_data) {
		traits[TRAIT_CLASS] = class_trait(mad->mgmt_class);
		traits[TRAIT_ATTRIBUTE] = be16toh(mad->attribute);
		traits[TRAIT_METHOD] = mad->method;
	}
	search->count = 0;
	for (uint32_t left = index->shapes; left; left &= left - 1) {
		struct fault_group *group =
			find_group(index, key_of((unsigned)__builtin_ctz(left), traits));

		if (group) {
			search->heads[search->count] = &group->faults;
			search->next[search->count++] = group->faults.next;
		}
	}
}

struct fault *fault_search_next(struct fault_search *search)
{
	struct fault *first = NULL;
	unsigned chosen = 0;

	for (unsigned i = 0; i < search->count; i++) {
		struct fault *fault = list_member(search->heads[i], search->next[i],
						  offsetof(struct fault, in_group));

		if (fault && (!first || fault->number < first->number)) {
			first = fault;
			chosen = i;
		}
	}
	if (first)
		search->next[chosen] = first->in_group.next;
	return first;
}
