/* The readers and the generators. Each feeds @builder, and fails as that does. */
#ifndef TOPOLOGY_FORMATS_H
#define TOPOLOGY_FORMATS_H

#include "topology/builder.h"

/* The records that ibnetdiscover prints, and that people write by hand. */
int records_read(struct builder *builder, struct span text);

/* @arguments is "RADIX,LEVELS[,PODS]". */
int fattree_generate(struct builder *builder, struct span arguments);

#endif
