/*
 * One request to the SA, with its tries. Its buffer is its own throughout, so it never allocates.
 */
#ifndef SA_EXCHANGE_H
#define SA_EXCHANGE_H

#include "sa/client.h"

struct exchange_plan {
	uint64_t period;
	unsigned retries;
	bool needs_sa;		  /* it ends at once where there is none */
	enum mdl_field gid_field; /* of the record: gets the port's GID at each try; 0 for none */
	const char *site;
};

struct exchange {
	struct sa_client *client;
	struct mdl_agent *agent;
	/* From a task or a timer. Without an error, @mad holds the response. */
	void (*done)(struct exchange *exchange);
	struct mdl_mad *mad;
	struct mad request;
	struct exchange_plan plan;

	bool running, cancelled;
	bool unanswered; /* a try may have reached the SA without our knowing */
	bool stale;	 /* the SA may have restarted since this try began */
	int error;
	uint16_t status;

	int64_t id; /* while a try is in flight */
	struct timer timer;
	uint64_t try_began;
	unsigned busy_replies;
};

int exchange_init(struct exchange *exchange, struct sa_client *client, struct mdl_agent *agent,
		  void (*done)(struct exchange *));
void exchange_release(struct exchange *exchange);

/* Writes the request's headers, and returns the place of its record, zeroed. */
uint8_t *exchange_prepare(struct exchange *exchange, uint8_t method, uint16_t attribute,
			  uint64_t mask, uint64_t sm_key);

/* Leads to exactly one call of exchange->done. */
void exchange_start(struct exchange *exchange, const struct exchange_plan *plan);
void exchange_cancel(struct exchange *exchange);

/* How it has ended. The records lie in exchange->mad. */
struct mdl_sa_result exchange_result(const struct exchange *exchange);

#endif
