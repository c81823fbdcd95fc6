/* A port's tables. One that still holds its defaults takes no memory. */
#ifndef NODE_TABLES_H
#define NODE_TABLES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct node_port;

enum table_kind {
	TABLE_PKEYS,
	TABLE_GUIDS,
	TABLE_SL_TO_VL, /* of the output port, by input port */
	TABLE_VL_ARBITRATION,
	TABLE_MULTICAST,
	TABLE_CONGESTION,
	TABLE_VENDOR,
	TABLE_EXTENDED_INFO,
	TABLE_SM_INFO,	/* of a subnet manager that only a snapshot knows */
	TABLE_PATH_SLS, /* by LID, as that one's SA gave them */
	TABLE_KINDS,
	TABLE_FORWARDING = TABLE_KINDS, /* in the node; only for a block at a time */
};

struct port_table {
	uint8_t *bytes;
	size_t size; /* what lies beyond has its default */
};

void port_table_read(const struct node_port *port, enum table_kind kind, size_t offset, void *bytes,
		     size_t size);

/* Returns 1 if that changed the table, 0 if not, or -ENOMEM. */
int port_table_write(struct node_port *port, enum table_kind kind, size_t offset, const void *bytes,
		     size_t size);

/* Makes the table at least @size bytes long, and returns them; NULL without memory. */
uint8_t *port_table_reserve(struct node_port *port, enum table_kind kind, size_t size);

/* A Get or a Set of @size bytes at @data. Returns a MAD status, and notes a change in @changed. */
uint16_t port_table_access(struct node_port *port, enum table_kind kind, size_t offset,
			   uint8_t *data, size_t size, bool is_set, bool *changed);

#endif
