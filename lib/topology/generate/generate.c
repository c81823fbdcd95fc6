#include "topology/generate/generate.h"

#include <ctype.h>
#include <string.h>

#include "topology/generate/parts.h"

static const struct generator generators[] = {
	{ "fattree:", "RADIX,LEVELS[,PODS]", "36,2", MDL_SPEED_HDR, fattree_generate },
	{ "rail:", "HOSTS,RAILS[,RADIX]", "64,8", MDL_SPEED_NDR, rail_generate },
	{ "dragonfly:", "GROUPS,SWITCHES[,HOSTS]", "9,4,2", MDL_SPEED_HDR, dragonfly_generate },
	{ "torus:", "XxY[xZ][,HOSTS]", "4x4x4,2", MDL_SPEED_HDR, torus_generate },
};

static const struct generator *find_generator(const char *source)
{
	for (size_t i = 0; i < ARRAY_SIZE(generators); i++)
		if (!strncmp(source, generators[i].prefix, strlen(generators[i].prefix)))
			return &generators[i];
	return NULL;
}

bool generator_exists(const char *source)
{
	return find_generator(source) != NULL;
}

/* The only letter in any other argument is the x between a torus's sizes. */
static bool is_meant_as_rate(const char *argument)
{
	for (; *argument; argument++)
		if (isalpha((unsigned char)*argument) && *argument != 'x')
			return true;
	return false;
}

static int read_rate(struct site *site, const char *text)
{
	site->rate = (struct rate){ 4, (uint8_t)speed_parse(text, strlen(text)) };
	if (site->rate.speed != MDL_SPEED_UNKNOWN || rate_parse(text, strlen(text), &site->rate))
		return 0;
	return builder_refuse(
		site->builder,
		"\"%s\" is no rate; expected 1x, 2x, 4x, 8x or 12x and then SDR, DDR, "
		"QDR, FDR10, FDR, EDR, HDR, NDR or XDR, such as %s%s,4xNDR",
		text, site->generator->prefix, site->generator->example);
}

int generator_run(struct builder *builder)
{
	const struct generator *generator = find_generator(builder->source);
	struct span arguments = span_of(builder->source + strlen(generator->prefix));
	const char *comma = strrchr(arguments.start, ',');
	struct site site = {
		.builder = builder,
		.generator = generator,
		.rate = { 4, (uint8_t)generator->default_speed },
	};

	if (comma && is_meant_as_rate(comma + 1)) {
		int error = read_rate(&site, comma + 1);

		if (error)
			return error;
		arguments.length = (size_t)(comma - arguments.start);
	}
	return generator->generate(&site, arguments);
}
