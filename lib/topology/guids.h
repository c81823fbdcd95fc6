/* Gives every node and every end port a GUID that no other has. */
#ifndef TOPOLOGY_GUIDS_H
#define TOPOLOGY_GUIDS_H

#include "topology/builder.h"

/* Indexes the GUIDs that the source gave, refusing duplicates, and invents the rest. */
int guids_settle(struct builder *builder);

#endif
