#include <arpa/inet.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "sa/claim.h"

enum { JOIN_STATES = 0xf };

static void prepare(struct exchange *exchange, const struct holder *holder,
		    enum claim_action action, uint8_t bits)
{
	static const uint8_t methods[] = {
		[CLAIM_MAKE] = MDL_METHOD_SET,
		[CLAIM_CHECK] = MDL_METHOD_GET,
		[CLAIM_UNDO] = MDL_METHOD_DELETE,
	};
	uint64_t mask = mdl_field_mask(MDL_MC_MEMBER_RECORD_MGID) |
			mdl_field_mask(MDL_MC_MEMBER_RECORD_PORT_GID);
	uint8_t *record;

	if (action != CLAIM_CHECK)
		mask |= mdl_field_mask(MDL_MC_MEMBER_RECORD_JOIN_STATE);
	if (action == CLAIM_MAKE)
		mask |= holder->mask;
	record = exchange_prepare(exchange, methods[action], MDL_ATTR_MC_MEMBER_RECORD, mask,
				  holder->upkeep.sm_key);
	if (action == CLAIM_MAKE)
		memcpy(record, holder->record, MDL_SIZEOF_MC_MEMBER_RECORD);
	mdl_field_set_bytes(record, MDL_MC_MEMBER_RECORD_MGID, holder->key, GID_SIZE);
	mdl_field_set(record, MDL_MC_MEMBER_RECORD_JOIN_STATE, bits);
}

static const struct claim_kind member_kind = {
	.type = { .name = "member of", .close = holder_close, .free = object_free },
	.what = "a membership",
	.gid_field = MDL_MC_MEMBER_RECORD_PORT_GID,
	.prepare = prepare,
};

int mdl_join_at(struct mdl_port *port, const struct mdl_join_opts *theirs,
		struct mdl_member **member, const char *site)
{
	struct mdl_join_opts opts;
	struct holder *holder;
	int error = open_begin(&port->object, member_kind.what, &opts, sizeof(opts), theirs);

	*member = NULL;
	if (error)
		return error;
	if (opts.mgid[0] != 0xff || (opts.join_state & ~JOIN_STATES) || (opts.mask && !opts.record))
		return log_failure(
			&port->object.tree->log, -EINVAL,
			"cannot open a membership: it needs an MGID that begins with ff, known join states, and a record for its mask");
	holder = calloc(1, sizeof(*holder));
	if (!holder)
		return open_failed(&port->object, member_kind.what, -ENOMEM);
	holder->bits = opts.join_state ? opts.join_state : MDL_JOIN_FULL;
	memcpy(holder->key, opts.mgid, GID_SIZE);
	if (opts.record)
		memcpy(holder->record, opts.record, MDL_SIZEOF_MC_MEMBER_RECORD);
	holder->mask = opts.mask;
	holder->upkeep = opts.upkeep;
	holder->arg = opts.arg;
	error = holder_open(holder, &member_kind, port, site);
	if (error)
		return error;
	inet_ntop(AF_INET6, opts.mgid, holder->object.name, OBJECT_NAME_MAX);
	*member = (struct mdl_member *)holder;
	return 0;
}
