/* A pairing heap of embedded nodes, so that arming and stopping a timer never allocate. */
#ifndef BASE_HEAP_H
#define BASE_HEAP_H

#include <stdint.h>

struct heap_node {
	struct heap_node *child, *next;
	struct heap_node *previous; /* the sibling before it, or the parent of a first child */
	uint64_t key;
	uint64_t order; /* equal keys come out as they went in */
};

struct heap {
	struct heap_node *least;
	uint64_t insertions;
};

void heap_insert(struct heap *heap, struct heap_node *node, uint64_t key);
void heap_remove(struct heap *heap, struct heap_node *node);

#endif
