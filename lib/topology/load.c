/* Chooses the reader or the generator for a source. */
#include <errno.h>

#include "topology/formats.h"
#include "topology/source.h"

#define DEFAULT_SOURCE "fattree:4,2"

static const struct {
	const char *prefix;
	int (*generate)(struct builder *builder, struct span arguments);
} generators[] = {
	{ "fattree:", fattree_generate },
};

static int read_file(struct builder *builder)
{
	struct source source;
	int error = source_read(&source, builder->source, builder->log);

	if (error)
		return error;
	error = records_read(builder, source.text);
	source_release(&source);
	return error;
}

static int feed(struct builder *builder)
{
	struct span arguments = span_of(builder->source);

	for (size_t i = 0; i < ARRAY_SIZE(generators); i++)
		if (scan_literal(&arguments, generators[i].prefix))
			return generators[i].generate(builder, arguments);
	return read_file(builder);
}

int topology_load(const char *source, struct log *log, struct topology **topology)
{
	struct builder builder;
	int error = builder_init(&builder, source ? source : DEFAULT_SOURCE, log);

	if (!error)
		error = feed(&builder);
	if (!error)
		error = builder_finish(&builder);
	if (!error) {
		*topology = builder.topology;
		return 0;
	}
	topology_free(builder.topology);
	if (error == -ENOMEM)
		log_failure(log, error, "%s: out of memory", builder.source);
	return error;
}
