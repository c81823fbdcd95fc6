/* Circular doubly linked lists whose nodes are embedded in their members. */
#ifndef BASE_LIST_H
#define BASE_LIST_H

#include <stdbool.h>

#include "base/util.h"

struct list {
	struct list *next, *prev;
};

static inline void list_init(struct list *list)
{
	list->next = list->prev = list;
}

/* Of a member's node: whether it is on no list. */
static inline bool list_is_empty(const struct list *list)
{
	return list->next == list;
}

/* Puts @node last on @list, or, if @list is a member's node, before that member. */
static inline void list_append(struct list *list, struct list *node)
{
	node->next = list;
	node->prev = list->prev;
	list->prev->next = node;
	list->prev = node;
}

static inline void list_prepend(struct list *list, struct list *node)
{
	list_append(list->next, node);
}

/* Harmless if @node is on no list. */
static inline void list_remove(struct list *node)
{
	node->next->prev = node->prev;
	node->prev->next = node->next;
	list_init(node);
}

/* Moves all of @from to the end of @to. */
static inline void list_splice(struct list *to, struct list *from)
{
	if (list_is_empty(from))
		return;
	from->next->prev = to->prev;
	from->prev->next = to;
	to->prev->next = from->next;
	to->prev = from->prev;
	list_init(from);
}

static inline void *list_member(const struct list *list, struct list *node, size_t offset)
{
	return node == list ? NULL : (char *)node - offset;
}

/* Removes the first node of a list that has one. */
static inline struct list *list_take(struct list *list)
{
	struct list *node = list->next;

	list->next = node->next;
	list->next->prev = list;
	list_init(node);
	return node;
}

/* These give NULL at the end of the list. */
#define list_first(list, type, member) \
	((type *)list_member(list, (list)->next, offsetof(type, member)))
#define list_next(list, item, type, member) \
	((type *)list_member(list, (item)->member.next, offsetof(type, member)))
#define list_pop(list, type, member) \
	(list_is_empty(list) ? NULL : container_of(list_take(list), type, member))

/* NOLINTBEGIN(bugprone-macro-parentheses): @type and @item make a declaration */
#define list_for_each(item, list, type, member)                 \
	for (type *item = list_first(list, type, member); item; \
	     item = list_next(list, item, type, member))

/* The body may remove @item, but no other member. */
#define list_for_each_safe(item, list, type, member)                            \
	for (type *item = list_first(list, type, member), *item##_next;         \
	     item && (item##_next = list_next(list, item, type, member), true); \
	     item = item##_next)
/* NOLINTEND(bugprone-macro-parentheses) */

#endif
