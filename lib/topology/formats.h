/* The readers. Each feeds @builder, and fails as that does. */
#ifndef TOPOLOGY_FORMATS_H
#define TOPOLOGY_FORMATS_H

#include "topology/builder.h"

/* The records that ibnetdiscover prints, and that people write by hand. */
int records_read(struct builder *builder, struct span text);

/* Whether the first line of @text that is plainly of either format is of `ibnetdiscover -p`. */
bool is_port_list(struct span text);
int port_list_read(struct builder *builder, struct span text);

#endif
