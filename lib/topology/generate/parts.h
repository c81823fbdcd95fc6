/* What the generators share. Calls fail as the builder's do. */
#ifndef TOPOLOGY_GENERATE_PARTS_H
#define TOPOLOGY_GENERATE_PARTS_H

#include "topology/builder.h"

/* A fabric under construction. All adapters are added before the first switch. */
struct site {
	struct builder *builder;
	const struct generator *generator;
	struct rate rate; /* of every cable */
	uint32_t adapters;
};

struct generator {
	const char *prefix;
	const char *syntax, *example; /* of what follows the prefix, without the rate */
	enum mdl_speed default_speed;
	int (*generate)(struct site *site, struct span arguments);
};

int fattree_generate(struct site *site, struct span arguments);
int rail_generate(struct site *site, struct span arguments);
int dragonfly_generate(struct site *site, struct span arguments);
int torus_generate(struct site *site, struct span arguments);

/* Reads two or three numbers with @separator between them. Without a third, @third is kept. */
bool scan_numbers(struct span *text, const char *separator, uint32_t *first, uint32_t *second,
		  uint32_t *third);

/* Both refuse with the generator's syntax and an example. */
int site_refuse_syntax(struct site *site);
int site_refuse(struct site *site, const char *format, ...) PRINTF_LIKE(2, 3);

int site_check_range(struct site *site, const char *name, uint32_t value, uint32_t min,
		     uint32_t max);
int site_check_radix(struct site *site, uint32_t radix);

/* @lower names the arguments that would make it fit. */
int site_check_lids(struct site *site, uint64_t hosts, uint32_t adapters_each, uint64_t switches,
		    const char *lower);

/* Adds "@stem001 mlx5_0" and so on, with the adapters of one host next to each other. */
int site_add_hosts(struct site *site, const char *stem, uint32_t count, uint32_t adapters_each);
int site_add_switch(struct site *site, uint32_t port_count, const char *format, ...)
	PRINTF_LIKE(3, 4);

/* Nodes are given by index, and ports are counted from 0. */
int site_cable(struct site *site, uint32_t a, uint32_t a_port, uint32_t b, uint32_t b_port);

/* Deals all adapters out in order to the first @each ports of the switches. */
int site_cable_hosts(struct site *site, uint32_t each);

#endif
