#include "base/heap.h"

#include <stddef.h>

/* Joins two roots, of which either may be missing. */
static struct heap_node *meld(struct heap_node *a, struct heap_node *b)
{
	struct heap_node *top = a, *below = b;

	if (!a || !b)
		return a ? a : b;
	if (b->key < a->key || (b->key == a->key && b->order < a->order)) {
		top = b;
		below = a;
	}
	below->previous = top;
	below->next = top->child;
	if (top->child)
		top->child->previous = below;
	top->child = below;
	return top;
}

/* Pairs from the left, then joins from the right: that order keeps removal logarithmic. */
static struct heap_node *meld_siblings(struct heap_node *first)
{
	struct heap_node *pairs = NULL, *root = NULL;

	while (first) {
		struct heap_node *second = first->next, *rest = second ? second->next : NULL;
		struct heap_node *pair = meld(first, second);

		pair->next = pairs;
		pairs = pair;
		first = rest;
	}
	while (pairs) {
		struct heap_node *rest = pairs->next;

		root = meld(root, pairs);
		pairs = rest;
	}
	return root;
}

void heap_insert(struct heap *heap, struct heap_node *node, uint64_t key)
{
	*node = (struct heap_node){ .key = key, .order = heap->insertions++ };
	heap->least = meld(heap->least, node);
}

void heap_remove(struct heap *heap, struct heap_node *node)
{
	struct heap_node *children = meld_siblings(node->child);

	if (node == heap->least) {
		heap->least = children;
		return;
	}
	if (node->previous->child == node)
		node->previous->child = node->next;
	else
		node->previous->next = node->next;
	if (node->next)
		node->next->previous = node->previous;
	heap->least = meld(heap->least, children);
}
