/* What the targets for the readers of topologies share. None of them follows an include. */
#ifndef TESTS_FUZZ_TOPOLOGY_H
#define TESTS_FUZZ_TOPOLOGY_H

#include "formats/formats.h"
#include "fuzz.h"

/*
 * Both abort unless a refusal has a cause, and what loads keeps the promises of a topology and
 * survives each writer. The first goes through the choice of encoding and reader. The second does
 * not, so that a sanitizer sees a read just past the end of @data.
 */
void fuzz_load(const char *source, const char *name_map);
void fuzz_reader(int (*read)(struct builder *, struct span), const uint8_t *data, size_t size);

#endif
