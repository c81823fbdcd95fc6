/* Fabrics made from a few numbers, such as "fattree:36,2" or "torus:4x4x4,2,4xEDR". */
#ifndef TOPOLOGY_GENERATE_GENERATE_H
#define TOPOLOGY_GENERATE_GENERATE_H

#include "topology/builder.h"

/* Whether @source starts with a generator's name and a colon. */
bool generator_exists(const char *source);

/* Feeds @builder what builder->source, which must name a generator, describes. */
int generator_run(struct builder *builder);

#endif
