/*
 * A rail-optimised GPU cluster. Each of HOSTS hosts has RAILS adapters. A unit is RADIX/2 hosts
 * and a leaf for each rail, so that like-numbered adapters of a unit are one hop apart. Every leaf
 * spreads its upper RADIX/2 ports evenly over all spines.
 */
#include "topology/generate/parts.h"

enum { DEFAULT_RADIX = 64 };

/* The nodes are in this order: all adapters, all spines, then each unit's leaves. */
struct cluster {
	struct site *site;
	uint32_t hosts, rails, radix, half;
	uint32_t leaves, spines;
};

static int read_arguments(struct cluster *cluster, struct span text)
{
	struct site *site = cluster->site;
	int error;

	if (!scan_numbers(&text, ",", &cluster->hosts, &cluster->rails, &cluster->radix) ||
	    text.length)
		return site_refuse_syntax(site);
	error = site_check_range(site, "HOSTS", cluster->hosts, 1, MDL_LID_UNICAST_MAX);
	if (!error)
		error = site_check_range(site, "RAILS", cluster->rails, 1, HOST_MAX_DEVICES);
	return error ? error : site_check_radix(site, cluster->radix);
}

/*
 * The fewest that have ports enough and share a leaf's uplinks evenly; two, so that one may fail.
 */
static uint32_t count_spines(const struct cluster *cluster)
{
	for (uint32_t spines = 2; spines < cluster->half; spines++)
		if (cluster->half % spines == 0 &&
		    cluster->leaves * (cluster->half / spines) <= cluster->radix)
			return spines;
	return cluster->half;
}

static int measure(struct cluster *cluster)
{
	uint32_t units;
	int error;

	cluster->half = cluster->radix / 2;
	units = (cluster->hosts + cluster->half - 1) / cluster->half;
	cluster->leaves = units * cluster->rails;
	cluster->spines = count_spines(cluster);
	error = site_check_lids(cluster->site, cluster->hosts, cluster->rails,
				cluster->leaves + cluster->spines, "HOSTS or RAILS");
	if (error || cluster->leaves <= cluster->radix)
		return error;
	return site_refuse(cluster->site,
			   "%u hosts at %u a leaf x %u rails need %u leaves, but a spine has %u "
			   "ports, so raise RADIX",
			   cluster->hosts, cluster->half, cluster->rails, cluster->leaves,
			   cluster->radix);
}

static int add_leaf(const struct cluster *cluster, uint32_t number)
{
	struct site *site = cluster->site;
	uint32_t unit = number / cluster->rails, rail = number % cluster->rails;
	uint32_t half = cluster->half, parallel = half / cluster->spines;
	uint32_t leaf = site->adapters + cluster->spines + number;
	/* A rail has the number of its adapters' devices, which start at 0. */
	int error = site_add_switch(site, cluster->radix, "unit%u-rail%u", unit + 1, rail);

	for (uint32_t i = 0; !error && i < half; i++) {
		uint32_t host = unit * half + i;

		error = site_cable(site, leaf, half + i, site->adapters + i / parallel,
				   number * parallel + i % parallel);
		if (!error && host < cluster->hosts)
			error = site_cable(site, leaf, i, host * cluster->rails + rail, 0);
	}
	return error;
}

int rail_generate(struct site *site, struct span arguments)
{
	struct cluster cluster = { .site = site, .radix = DEFAULT_RADIX };
	int error = read_arguments(&cluster, arguments);

	if (!error)
		error = measure(&cluster);
	if (!error)
		error = site_add_hosts(site, "gpu", cluster.hosts, cluster.rails);
	for (uint32_t i = 0; !error && i < cluster.spines; i++)
		error = site_add_switch(site, cluster.radix, "spine%u", i + 1);
	for (uint32_t i = 0; !error && i < cluster.leaves; i++)
		error = add_leaf(&cluster, i);
	return error;
}
