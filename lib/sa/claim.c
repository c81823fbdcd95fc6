/* Brings what the SA has into line with what the holders want, one request at a time. */
#include "sa/claim.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

enum { DEFAULT_RETRIES = 10, UNDO_TRIES = 4 };
#define DEFAULT_CHECK (5 * SECOND)

struct claim {
	struct list link;
	struct table_node by_key;
	const struct claim_kind *kind;
	struct list holders; /* never empty, so a request under way always delays someone's close */

	uint8_t held;	       /* bits that the SA has confirmed */
	uint8_t unsure;	       /* and those that it may have */
	bool may_be_overtaken; /* a request for them went unanswered, and may yet arrive */
	uint8_t record[SA_DATA_SIZE];

	struct exchange exchange;
	enum claim_action action;
	uint8_t bits;
	const struct holder *asker; /* only compared */
	struct timer pause, check;
	bool is_check_due, is_renewal_due;
};

static struct loop *loop_of(const struct claim *claim)
{
	return sa_loop(claim->exchange.client);
}

const uint8_t *claim_record(const struct claim *claim)
{
	return claim->record;
}

static const struct holder *first_holder(const struct claim *claim)
{
	return container_of(claim->holders.next, struct holder, link);
}

static bool wants(const struct holder *holder)
{
	return holder->state < HOLDER_FAILED;
}

/*
 * A holder that has failed keeps its bits until it closes, since only then is there time to leave.
 */
static uint8_t kept_bits(const struct claim *claim)
{
	uint8_t bits = 0;

	list_for_each(holder, &claim->holders, struct holder, link)
		if (holder->state != HOLDER_LEAVING)
			bits |= holder->bits;
	return bits;
}

static void start(struct claim *claim, const struct holder *holder, enum claim_action action,
		  uint8_t bits)
{
	struct exchange_plan plan = {
		.period = timeout_or(holder->upkeep.timeout_ms, SECOND),
		.needs_sa = action == CLAIM_CHECK || action == CLAIM_RENEW,
		.gid_field = claim->kind->gid_field,
		.site = holder->object.handle.site,
	};

	if (action == CLAIM_CHECK && claim->kind->check_gid_field) {
		plan.gid_field = claim->kind->check_gid_field;
	} else if (action == CLAIM_MAKE) {
		plan.retries = retries_or(holder->upkeep.retries, DEFAULT_RETRIES);
	} else if (action == CLAIM_UNDO) {
		plan.period = timeout_or(holder->upkeep.close_timeout_ms, SECOND) / UNDO_TRIES;
		plan.retries = UNDO_TRIES - 1;
		claim->held &= (uint8_t)~bits;
		claim->unsure |= bits;
	}
	list_for_each(other, &claim->holders, struct holder, link)
		other->shares_try = other->bits & bits;
	claim->action = action;
	claim->bits = bits;
	claim->asker = holder;
	claim->kind->prepare(&claim->exchange, holder, action, bits);
	exchange_start(&claim->exchange, &plan);
}

/* The SA refuses a leave that names a bit which it lacks, so doubtful ones go one by one. */
static uint8_t bits_to_undo(const struct claim *claim, uint8_t excess)
{
	return excess & claim->held ? excess & claim->held : excess & (uint8_t)-excess;
}

static void start_next(struct claim *claim, uint8_t kept)
{
	uint8_t excess = (claim->held | claim->unsure) & (uint8_t)~kept;

	list_for_each(holder, &claim->holders, struct holder, link) {
		if (!(holder->bits & excess))
			continue;
		if (!claim->pause.armed || claim->action != CLAIM_UNDO)
			start(claim, holder, CLAIM_UNDO,
			      bits_to_undo(claim, holder->bits & excess));
		return;
	}
	list_for_each(holder, &claim->holders, struct holder, link) {
		bool is_paused = claim->pause.armed && holder->state == HOLDER_LOST;

		if (wants(holder) && (holder->bits & ~claim->held) && !is_paused) {
			start(claim, holder, CLAIM_MAKE, holder->bits & (uint8_t)~claim->held);
			return;
		}
	}
	list_for_each(holder, &claim->holders, struct holder, link) {
		if ((claim->is_check_due || claim->is_renewal_due) &&
		    holder->state == HOLDER_SERVED) {
			start(claim, holder, claim->is_check_due ? CLAIM_CHECK : CLAIM_RENEW,
			      claim->held);
			claim->is_check_due = claim->is_renewal_due = false;
		}
	}
}

/* Lets a closing holder go, unless the SA may have, or be about to get, something of its alone. */
static void release_closing_holder(struct claim *claim, struct holder *holder, uint8_t kept)
{
	uint8_t own = holder->bits & (uint8_t)~kept;

	if (claim->exchange.running && (claim->bits & own)) {
		if (claim->action != CLAIM_UNDO || holder->is_out_of_time)
			exchange_cancel(&claim->exchange);
		return;
	}
	if (!holder->is_out_of_time && (own & (claim->held | claim->unsure)))
		return;
	claim->held &= (uint8_t)~own;
	claim->unsure &= (uint8_t)~own;
	timer_stop(loop_of(claim), &holder->patience);
	list_remove(&holder->link);
	holder->claim = NULL;
	ref_drop(&holder->leaving);
}

static void destroy(struct claim *claim)
{
	timer_stop(loop_of(claim), &claim->pause);
	timer_stop(loop_of(claim), &claim->check);
	table_remove(&claim->exchange.client->claims_by_key, &claim->by_key);
	list_remove(&claim->link);
	exchange_release(&claim->exchange);
	free(claim);
}

/* The SA never sees the record of a holder whose bits are already held, so it is judged here. */
static void refuse_misfits(struct claim *claim)
{
	list_for_each(holder, &claim->holders, struct holder, link) {
		if (holder->state != HOLDER_NEW || holder->is_accepted ||
		    (holder->bits & ~claim->held) || claim->kind->can_share(holder, claim->record))
			continue;
		holder->failure.error = -EINVAL;
		holder_move(holder, HOLDER_FAILED);
		/* It must not delay a leave, unless nobody else is there to send it. */
		list_for_each(other, &claim->holders, struct holder, link)
			if (other != holder)
				holder->bits &= (uint8_t)~other->bits;
	}
}

void claim_advance(struct claim *claim)
{
	bool is_leaving = false;
	uint8_t kept;

	if (claim->kind->can_share)
		refuse_misfits(claim);
	kept = kept_bits(claim);
	list_for_each_safe(holder, &claim->holders, struct holder, link) {
		if (holder->state == HOLDER_LEAVING)
			release_closing_holder(claim, holder, kept);
		else if (wants(holder) && holder->state != HOLDER_SERVED &&
			 !(holder->bits & ~claim->held))
			holder_move(holder, HOLDER_SERVED);
		is_leaving |= holder->claim && holder->state == HOLDER_LEAVING;
	}
	if (list_is_empty(&claim->holders))
		destroy(claim);
	else if (!claim->exchange.running)
		start_next(claim, kept);
	else if (is_leaving && claim->action != CLAIM_UNDO)
		exchange_cancel(&claim->exchange); /* a leave has little time, so it goes first */
}

static void lose(struct claim *claim)
{
	claim->unsure |= claim->held;
	claim->held = 0;
	claim->exchange.stale = true;
	claim->is_check_due = claim->is_renewal_due = false;
	list_for_each(holder, &claim->holders, struct holder, link)
		if (holder->state == HOLDER_SERVED)
			holder_move(holder, HOLDER_LOST);
}

void claims_lose(struct sa_client *client)
{
	list_for_each_safe(claim, &client->claims, struct claim, link) {
		lose(claim);
		claim_advance(claim);
	}
}

static uint64_t check_period(const struct claim *claim)
{
	uint64_t soonest = FOREVER;

	list_for_each(holder, &claim->holders, struct holder, link) {
		uint64_t check = timeout_or(holder->upkeep.check_ms, DEFAULT_CHECK);

		if (check && check < soonest)
			soonest = check;
	}
	return claim->exchange.client->port->reports_reregister ? FOREVER : soonest;
}

static uint64_t renewal_period(const struct claim *claim)
{
	uint64_t soonest = FOREVER;

	list_for_each(holder, &claim->holders, struct holder, link)
		if (holder->renewal && holder->renewal < soonest)
			soonest = holder->renewal;
	return soonest;
}

static void plan_check(struct claim *claim)
{
	uint64_t check = check_period(claim), renewal = renewal_period(claim);

	timer_start(loop_of(claim), &claim->check, check < renewal ? check : renewal);
}

static void made(struct claim *claim, const struct exchange *exchange)
{
	bool succeeded = !exchange->error && !exchange->status;

	if (succeeded || exchange->unanswered)
		claim->unsure |= claim->bits;
	/* A cancel can hide an answer that had come. */
	if (exchange->cancelled && exchange->mad && exchange->mad->received &&
	    !mad_status(exchange->mad->wire))
		claim->unsure |= claim->bits;
	claim->may_be_overtaken = !succeeded && exchange->unanswered;
	if (succeeded && !exchange->stale) {
		claim->held |= claim->bits;
		claim->unsure &= (uint8_t)~claim->bits;
		memcpy(claim->record, mdl_mad_data(exchange->mad), SA_DATA_SIZE);
		plan_check(claim);
		list_for_each(holder, &claim->holders, struct holder, link)
			holder->is_accepted |= holder == claim->asker && holder->shares_try;
	}
	if (succeeded || exchange->cancelled)
		return;
	/* An error status fails only the requester; a timeout fails every handle that shares it. */
	list_for_each(holder, &claim->holders, struct holder, link) {
		if (holder->state == HOLDER_NEW && holder->shares_try &&
		    (exchange->error || holder == claim->asker)) {
			holder->failure.error = exchange->error;
			holder->failure.status = exchange->status;
			holder_move(holder, HOLDER_FAILED);
		}
	}
	if (exchange->error != -ETIMEDOUT && exchange->error != -EHOSTUNREACH &&
	    exchange->error != -ENETDOWN)
		timer_start(loop_of(claim), &claim->pause, exchange->plan.period);
}

static bool is_refusal(uint16_t status)
{
	return status && !(status & MDL_STATUS_BUSY);
}

/* An SA that has lost one record has probably restarted, so the others are not left to wait. */
static void check_the_others(const struct claim *lost)
{
	struct sa_client *client = lost->exchange.client;

	if (lost->exchange.try_began <= client->doubted_at)
		return;
	client->doubted_at = loop_of(lost)->now;
	list_for_each_safe(claim, &client->claims, struct claim, link) {
		if (!claim->held || check_period(claim) == FOREVER)
			continue;
		claim->is_check_due = true;
		/* One that is under way may be waiting for the SA that is gone. */
		if (claim->action == CLAIM_CHECK)
			exchange_cancel(&claim->exchange);
		claim_advance(claim);
	}
}

static void checked(struct claim *claim, const struct exchange *exchange)
{
	struct mdl_sa_result answer = exchange_result(exchange);
	bool has_answered = !answer.error && !answer.status;
	/* Not every SA lists subscriptions. They can still be kept alive, though blindly. */
	bool cannot_say = !answer.error && (answer.status == MDL_STATUS_UNSUPPORTED ||
					    answer.status == MDL_STATUS_BAD_METHOD);

	if ((is_refusal(answer.status) && !cannot_say) ||
	    (has_answered && claim->kind->is_listed &&
	     !claim->kind->is_listed(first_holder(claim), &answer))) {
		lose(claim);
		check_the_others(claim);
	} else if (cannot_say || (has_answered && renewal_period(claim) != FOREVER)) {
		claim->is_renewal_due = claim->held;
	} else {
		plan_check(claim);
	}
}

static void renewed(struct claim *claim, const struct exchange *exchange)
{
	if (is_refusal(exchange->status))
		lose(claim);
	else
		plan_check(claim);
}

static void undone(struct claim *claim, const struct exchange *exchange)
{
	bool is_refused = !exchange->error && exchange->status;

	/* It may have restarted between two joins, and have only some: they stay in doubt. */
	if (is_refused && (claim->bits & (claim->bits - 1)))
		return;
	/* An SA with several threads may have handled the leave ahead of the join. */
	if (is_refused && claim->may_be_overtaken)
		timer_start(loop_of(claim), &claim->pause, exchange->plan.period);
	else if (!exchange->cancelled)
		claim->unsure &=
			(uint8_t) ~(claim->bits & (exchange->error ? ~kept_bits(claim) : ~0));
	claim->may_be_overtaken = false;
}

static void exchange_done(struct exchange *exchange)
{
	struct claim *claim = container_of(exchange, struct claim, exchange);

	if (claim->action == CLAIM_MAKE)
		made(claim, exchange);
	else if (claim->action == CLAIM_CHECK)
		checked(claim, exchange);
	else if (claim->action == CLAIM_RENEW)
		renewed(claim, exchange);
	else
		undone(claim, exchange);
	claim_advance(claim);
}

static void pause_ended(struct timer *timer)
{
	claim_advance(container_of(timer, struct claim, pause));
}

static void check_is_due(struct timer *timer)
{
	struct claim *claim = container_of(timer, struct claim, check);

	/* A Set would hide that the record was gone, so a check comes before any renewal. */
	claim->is_check_due = check_period(claim) != FOREVER;
	claim->is_renewal_due = !claim->is_check_due && renewal_period(claim) != FOREVER;
	claim_advance(claim);
}

static uint64_t hash_of(const struct holder *holder)
{
	uint64_t halves[2];

	memcpy(halves, holder->key, sizeof(halves));
	return be64toh(halves[0]) * 31 + be64toh(halves[1]);
}

static struct claim *find(struct sa_client *client, const struct claim_kind *kind,
			  const struct holder *holder)
{
	table_for_each_match(node, &client->claims_by_key, hash_of(holder)) {
		struct claim *claim = container_of(node, struct claim, by_key);

		if (claim->kind == kind &&
		    !memcmp(first_holder(claim)->key, holder->key, sizeof(holder->key)))
			return claim;
	}
	return NULL;
}

int claim_add(struct sa_client *client, const struct claim_kind *kind, struct holder *holder)
{
	struct claim *claim = find(client, kind, holder);

	if (claim && kind->is_exclusive) {
		if (kept_bits(claim))
			return -EEXIST;
		/* What the SA has is the record of a holder that is closing. */
		lose(claim);
	} else if (!claim) {
		claim = calloc(1, sizeof(*claim));
		if (!claim ||
		    exchange_init(&claim->exchange, client, client->for_claims, exchange_done)) {
			free(claim);
			return -ENOMEM;
		}
		claim->kind = kind;
		list_init(&claim->holders);
		timer_init(&claim->pause, pause_ended);
		timer_init(&claim->check, check_is_due);
		list_append(&client->claims, &claim->link);
		table_add(&client->claims_by_key, &claim->by_key, hash_of(holder));
	}
	holder->claim = claim;
	list_append(&claim->holders, &holder->link);
	return 0;
}
