/* The access column of the wire tables, as code. */
#ifndef NODE_WRITABLE_H
#define NODE_WRITABLE_H

#include <stdbool.h>

#include "madloom/wire.h"

#define IS_STORED_RO false
#define IS_STORED_ACT false
#define IS_STORED_RW true
#define IS_STORED_END store_end

#define STORE_FIELD(P, o, m, symbol, name, offset, width, format, access, bit, bits) \
	store_if(IS_STORED_##access, store_to, store_from, P##symbol);

static inline void store_if(bool wanted, void *to, const void *from, enum mdl_field field)
{
	if (wanted)
		mdl_field_set(to, field, mdl_field_get(from, field));
}

/* Copies those fields of @attribute that a Set simply stores. */
#define STORE_WRITABLE(attribute, to, from, is_end_port)                         \
	do {                                                                     \
		void *store_to = to;                                             \
		const void *store_from = from;                                   \
		bool store_end = is_end_port;                                    \
                                                                                 \
		(void)store_end;                                                 \
		MDL_##attribute##_FIELDS_(STORE_FIELD, MDL_##attribute##_, 0, 0) \
	} while (0)

#endif
