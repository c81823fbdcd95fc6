/* Brings the text of a topology file into memory, whatever its format. */
#ifndef TOPOLOGY_SOURCE_H
#define TOPOLOGY_SOURCE_H

#include "base/log.h"
#include "topology/scan.h"

/* A fabric that fills the LID space takes about 30. */
enum { SOURCE_MAX_MEGABYTES = 256 };

struct source {
	struct span text; /* without a byte order mark */
	char *buffer;
};

/* @path may be a pipe. On failure there is nothing to release, and log->error says why. */
int source_read(struct source *source, const char *path, struct log *log);
void source_release(struct source *source);

#endif
