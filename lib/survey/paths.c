#include "survey/paths.h"

#include <errno.h>
#include <stdlib.h>

#include "wire/header.h"

enum { PARTITION = PKEY_FULL - 1 };
/* The SA works on a table in silence. One request whose key is certain is not worth a long wait. */
enum { BRIEF_TIMEOUT_MS = 100, RECORD_TIMEOUT_MS = 1000, TABLE_TIMEOUT_MS = 5000 };

static struct path own_key(struct mdl_port *port, uint16_t pkey)
{
	int index = mdl_port_find_pkey(port, pkey);
	int entry = index < 0 ? index : mdl_port_get_pkey(port, (unsigned)index);

	return entry < 0 ? (struct path){ 0 } :
			   (struct path){ .pkey = (uint16_t)entry, .pkey_index = (uint16_t)index };
}

/* Every port is at least a limited member of the default partition, so a full one reaches all. */
static struct path likeliest_key(struct mdl_port *port)
{
	struct path path = own_key(port, MDL_PKEY_DEFAULT);
	int entry;

	if (path.pkey & PKEY_FULL)
		return path;
	for (uint16_t index = 0; (entry = mdl_port_get_pkey(port, index)) >= 0; index++)
		if ((entry & PKEY_FULL) && (entry & PARTITION))
			return (struct path){ .pkey = (uint16_t)entry, .pkey_index = index };
	return path;
}

static void end_load(struct paths *paths, int result)
{
	paths->query = 0;
	if (result == -ESHUTDOWN || result == -ENODEV)
		result = -ECANCELED;
	if (result == -ECANCELED || result == -ENOMEM)
		paths->error = result;
	else if (result != -EHOSTUNREACH && result != -ENETDOWN)
		paths->sa_failure = result;
	context_defer(context_of(&paths->port->object), paths->loaded);
}

static int keep_paths(struct paths *paths, const struct mdl_sa_result *result)
{
	struct path last = { 0 }; /* spares the port's table, which is slow to read */

	for (size_t i = 0; i < result->count; i++)
		paths->lid_count =
			most(paths->lid_count,
			     mdl_field_get(mdl_sa_record(result, i), MDL_PATH_RECORD_DLID) + 1);
	paths->by_lid = calloc(paths->lid_count + 1, sizeof(*paths->by_lid));
	for (size_t i = 0; i < result->count && paths->by_lid; i++) {
		const void *record = mdl_sa_record(result, i);
		uint16_t pkey = (uint16_t)mdl_field_get(record, MDL_PATH_RECORD_PKEY);

		if ((pkey ^ last.pkey) & PARTITION)
			last = own_key(paths->port, pkey);
		last.sl = (uint8_t)mdl_field_get(record, MDL_PATH_RECORD_SL);
		paths->by_lid[mdl_field_get(record, MDL_PATH_RECORD_DLID)] = last;
	}
	return paths->by_lid ? 0 : -ENOMEM;
}

static void got_paths(const struct mdl_sa_result *result, void *arg)
{
	int failure = result->error ? result->error : result->status;

	end_load(arg, failure ? failure : keep_paths(arg, result));
}

static void ask(struct paths *paths, struct mdl_query_opts *opts)
{
	opts->size = sizeof(*opts);
	opts->flags = MDL_QUERY_NEEDS_SA;
	if (paths->lid)
		opts->timeout_ms = paths->usual_may_fail ? RECORD_TIMEOUT_MS : BRIEF_TIMEOUT_MS;
	if (opts->timeout_ms < paths->timeout_ms)
		opts->timeout_ms = paths->timeout_ms;
	opts->retries = 1;
	opts->arg = paths;
	paths->query = mdl_query(paths->port, opts);
	if (paths->query < 0)
		end_load(paths, (int)paths->query);
}

static void select_by(struct mdl_query_opts *opts, uint8_t *record, enum mdl_field field,
		      uint64_t value)
{
	mdl_field_set(record, field, value);
	opts->mask |= mdl_field_mask(field);
}

static void sa_has_answered(const struct mdl_sa_result *result, void *arg)
{
	uint8_t record[MDL_SIZEOF_PATH_RECORD] = { 0 };
	struct paths *paths = arg;
	struct mdl_query_opts opts = {
		.attribute = MDL_ATTR_PATH_RECORD,
		.mask = mdl_field_mask(MDL_PATH_RECORD_SGID),
		.record = record,
		.timeout_ms = TABLE_TIMEOUT_MS,
		.done = got_paths,
	};
	struct mdl_port_info own;
	int error = result->error ? result->error : mdl_port_query(paths->port, &own, sizeof(own));

	if (error) {
		end_load(paths, error);
		return;
	}
	mdl_field_set_bytes(record, MDL_PATH_RECORD_SGID, own.gid, sizeof(own.gid));
	select_by(&opts, record, MDL_PATH_RECORD_NUM_PATHS, 1);
	select_by(&opts, record, MDL_PATH_RECORD_REVERSIBLE, 1);
	if (paths->pkey || !paths->usual_may_fail)
		select_by(&opts, record, MDL_PATH_RECORD_PKEY, paths->usual.pkey);
	if (paths->lid)
		select_by(&opts, record, MDL_PATH_RECORD_DLID, paths->lid);
	ask(paths, &opts);
}

void paths_load(struct paths *paths)
{
	paths_release(paths);
	paths->error = paths->sa_failure = 0;
	paths->usual = paths->pkey ? own_key(paths->port, paths->pkey) : likeliest_key(paths->port);
	paths->usual_may_fail = paths->usual.pkey != MDL_PKEY_DEFAULT;
	if (paths->pkey && !paths->usual.pkey) {
		paths->error = -ENOKEY;
		end_load(paths, 0);
		return;
	}
	/*
	 * The host of an SM that is gone refuses a Get at once, but leaves a GetTable unanswered.
	 */
	ask(paths, &(struct mdl_query_opts){ .attribute = MDL_ATTR_CLASS_PORT_INFO,
					     .method = MDL_METHOD_GET,
					     .timeout_ms = RECORD_TIMEOUT_MS,
					     .done = sa_has_answered });
}

void paths_cancel(struct paths *paths)
{
	if (paths->query)
		mdl_query_cancel(paths->port, paths->query);
}

void paths_release(struct paths *paths)
{
	free(paths->by_lid);
	paths->by_lid = NULL;
	paths->lid_count = 0;
}

const struct path *paths_find(const struct paths *paths, uint16_t lid)
{
	if (paths->by_lid && lid < paths->lid_count && paths->by_lid[lid].pkey)
		return &paths->by_lid[lid];
	return paths->by_lid && paths->usual_may_fail ? NULL : &paths->usual;
}

void paths_address(const struct paths *paths, struct mdl_address *to)
{
	const struct path *path = paths_find(paths, to->lid);

	to->pkey_index = path->pkey_index;
	to->sl = path->sl;
}

const char *paths_explain(const struct paths *paths, int result)
{
	bool is_limited = paths->usual.pkey && !(paths->usual.pkey & PKEY_FULL);

	if (result == -ENOKEY && paths->pkey)
		return "the SA has no path to it in the partition that was asked for";
	if (result == -ENOKEY && is_limited)
		return "the SA has no path to it, as our port is only a limited member; use the subnet manager's host, or another full member";
	if (result == -ENOKEY)
		return "the SA has no path to it in any of our partitions; use the subnet manager's host";
	if (result == -ETIMEDOUT && !paths->by_lid && is_limited)
		return "no answer; our port is only a limited member, which other limited members do not answer";
	if (result == -ETIMEDOUT && !paths->by_lid && paths->usual_may_fail)
		return "no answer; it may lack our P_Key";
	return result == -ETIMEDOUT ? "no answer" : mdl_result_text(result);
}
