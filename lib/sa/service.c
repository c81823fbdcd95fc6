#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "sa/claim.h"

enum { NAME_MAX_BYTES = 64, RENEWALS_IN_A_LEASE = 3 };

static void prepare(struct exchange *exchange, const struct holder *holder,
		    enum claim_action action, uint8_t bits)
{
	uint64_t mask = mdl_field_mask(MDL_SERVICE_RECORD_ID) |
			mdl_field_mask(MDL_SERVICE_RECORD_GID) |
			mdl_field_mask(MDL_SERVICE_RECORD_PKEY);

	(void)bits;
	if (claim_method(action) == MDL_METHOD_SET)
		mask |= holder->mask;
	memcpy(exchange_prepare(exchange, claim_method(action), MDL_ATTR_SERVICE_RECORD, mask,
				holder->upkeep.sm_key),
	       holder->record, SA_DATA_SIZE);
}

static const struct claim_kind service_kind = {
	.type = { .name = "service", .close = holder_close, .free = object_free },
	.what = "a service",
	.gid_field = MDL_SERVICE_RECORD_GID,
	.is_exclusive = true,
	.prepare = prepare,
};

static void describe(struct holder *holder, const struct mdl_service_opts *opts)
{
	static const enum mdl_field given[] = {
		MDL_SERVICE_RECORD_LEASE,  MDL_SERVICE_RECORD_KEY,    MDL_SERVICE_RECORD_NAME,
		MDL_SERVICE_RECORD_DATA8,  MDL_SERVICE_RECORD_DATA16, MDL_SERVICE_RECORD_DATA32,
		MDL_SERVICE_RECORD_DATA64,
	};
	uint16_t pkey = opts->pkey ? opts->pkey : MDL_PKEY_DEFAULT;
	uint8_t *record = holder->record;

	mdl_field_set(record, MDL_SERVICE_RECORD_ID, opts->id);
	mdl_field_set(record, MDL_SERVICE_RECORD_PKEY, pkey);
	mdl_field_set(record, MDL_SERVICE_RECORD_LEASE,
		      opts->lease_seconds ? opts->lease_seconds : UINT32_MAX);
	mdl_field_set_bytes(record, MDL_SERVICE_RECORD_KEY, opts->key, sizeof(opts->key));
	mdl_field_set_bytes(record, MDL_SERVICE_RECORD_NAME, opts->name, strlen(opts->name));
	memcpy(record + mdl_field_offset(MDL_SERVICE_RECORD_DATA8) / 8, opts->data,
	       sizeof(opts->data));
	for (size_t i = 0; i < ARRAY_SIZE(given); i++)
		holder->mask |= mdl_field_mask(given[i]);
	memcpy(holder->key, &opts->id, sizeof(opts->id));
	memcpy(holder->key + sizeof(opts->id), &pkey, sizeof(pkey));
	holder->bits = 1;
	holder->renewal = opts->lease_seconds * SECOND / RENEWALS_IN_A_LEASE;
	holder->upkeep = opts->upkeep;
	holder->arg = opts->arg;
}

int mdl_register_service_at(struct mdl_port *port, const struct mdl_service_opts *theirs,
			    struct mdl_service **service, const char *site)
{
	struct mdl_service_opts opts;
	struct holder *holder;
	int error = open_begin(&port->object, service_kind.what, &opts, sizeof(opts), theirs);

	*service = NULL;
	if (error)
		return error;
	if (!opts.name)
		opts.name = "";
	if (strlen(opts.name) > NAME_MAX_BYTES)
		return log_failure(&port->object.tree->log, -EINVAL,
				   "cannot open a service: its name is longer than %d bytes",
				   NAME_MAX_BYTES);
	holder = calloc(1, sizeof(*holder));
	if (!holder)
		return open_failed(&port->object, service_kind.what, -ENOMEM);
	describe(holder, &opts);
	error = holder_open(holder, &service_kind, port, site);
	if (error)
		return error;
	snprintf(holder->object.name, OBJECT_NAME_MAX, "0x%" PRIx64, opts.id);
	*service = (struct mdl_service *)holder;
	return 0;
}
