/*
 * Records that the SA is to keep. A claim is one such record of a port's; its holders are the
 * user's handles that want it. Each holder wants some bits: a member its join states, the others
 * just one.
 */
#ifndef SA_CLAIM_H
#define SA_CLAIM_H

#include "sa/exchange.h"

/* A check only reads. A renewal sets a record again that the SA is thought to have. */
enum claim_action { CLAIM_MAKE, CLAIM_CHECK, CLAIM_RENEW, CLAIM_UNDO };

static inline uint8_t claim_method(enum claim_action action)
{
	if (action == CLAIM_CHECK)
		return MDL_METHOD_GET;
	return action == CLAIM_UNDO ? MDL_METHOD_DELETE : MDL_METHOD_SET;
}

struct holder;

struct claim_kind {
	struct object_type type; /* of its holders */
	const char *what;	 /* for errors, as "a service" */
	enum mdl_field gid_field;
	enum mdl_field check_gid_field; /* if a check asks for another attribute */
	bool is_exclusive;
	/* Fills exchange->request with exchange_prepare(). */
	void (*prepare)(struct exchange *exchange, const struct holder *holder,
			enum claim_action action, uint8_t bits);
	/* Optional: whether one of the records that a check gave is @holder's. */
	bool (*is_listed)(const struct holder *holder, const struct mdl_sa_result *answer);
	/* Optional: whether a new @holder can make do with the @record that another has made. */
	bool (*can_share)(const struct holder *holder, const uint8_t *record);
};

enum holder_state { HOLDER_NEW, HOLDER_SERVED, HOLDER_LOST, HOLDER_FAILED, HOLDER_LEAVING };

struct holder {
	struct object object;
	struct claim *claim;
	struct list link;
	enum holder_state state;
	uint8_t bits;

	uint8_t key[GID_SIZE]; /* the same for the holders of one claim */
	uint8_t record[SA_DATA_SIZE];
	uint64_t mask;
	uint64_t renewal; /* how often it must be set again in any case, or 0 */
	struct mdl_upkeep upkeep;
	void *arg;

	bool shares_try;  /* it was there when the request under way began */
	bool is_accepted; /* the SA has said yes to its own record */
	bool knows_it_is_served;
	struct mdl_sa_result failure;
	struct task tell;
	struct task tell_removal;
	struct ref leaving, telling;
	struct timer patience;
	bool is_out_of_time;
};

/* holder.c. A holder is the start of a calloc()ed struct, filled from @bits to @arg. */
/* Makes it a handle beneath @port. On failure it is freed, and the cause is explained. */
int holder_open(struct holder *holder, const struct claim_kind *kind, struct mdl_port *port,
		const char *site);
void holder_close(struct object *object); /* the kind's close hook, or the end of it */
void holder_move(struct holder *holder, enum holder_state state);

/* claim.c */
int claim_add(struct sa_client *client, const struct claim_kind *kind, struct holder *holder);
/* Does what the holders now need. It may free the claim, but calls no user. */
void claim_advance(struct claim *claim);
const uint8_t *claim_record(const struct claim *claim);

#endif
