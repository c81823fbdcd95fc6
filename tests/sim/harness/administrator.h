/*
 * A small subnet administrator, which keeps records as OpenSM does. It stands for another process,
 * so it closes after its clients and never runs short of buffers.
 */
#ifndef TESTS_SIM_ADMINISTRATOR_H
#define TESTS_SIM_ADMINISTRATOR_H

#include <stdbool.h>

#include "madloom/sa.h"

enum {
	SA_RECORDS_MAX = 128,
	SA_RECORD_SIZE = 176,
	SA_HEARD_MAX = 64,
	SA_STANDING_GROUPS = 4, /* the others exist only while they have members */
	SA_FIRST_MLID = 0xc000,
	SA_KEY = 1,
};

extern struct administrator {
	struct mdl_pool *pool;
	struct mdl_port *port;
	struct mdl_agent *agent, *manager;
	uint16_t lid;

	unsigned busy;		  /* how many more requests it turns away */
	bool hides_subscriptions; /* it does not support InformInfoRecord */
	uint16_t refusal;	  /* unless 0, the status of every Set */
	bool mute;		  /* it obeys, but does not answer */

	struct sa_record {
		uint16_t attribute, owner_lid;
		uint64_t expires;
		uint8_t bytes[SA_RECORD_SIZE];
	} records[SA_RECORDS_MAX];
	size_t record_count;

	uint64_t heard_at[SA_HEARD_MAX];
	unsigned heard, sets, deletes, reports_acknowledged;
} sa;

/* Starts with no records, on the host of @lid. */
void sa_start(uint16_t lid);

/* Dies, and forgets everything. */
void sa_stop(void);

/* Starts afresh, and tells every host where it is and to register again. */
void sa_restart(uint16_t lid);

/* Sends a Report for each subscription that fits @trap. */
void sa_report(uint16_t trap);

/* A record of zeros, for the caller to fill. */
uint8_t *sa_add(uint16_t attribute, uint16_t owner_lid);
size_t sa_count(uint16_t attribute);

void sa_mgid(unsigned group, uint8_t mgid[16]);
unsigned sa_join_state(uint16_t lid, unsigned group);

/* records.c: each changes the records as @wanted asks, leaves its answer there, and gives a status.
 */
uint16_t sa_set(uint16_t attribute, uint64_t mask, uint8_t *wanted, uint16_t from);
uint16_t sa_delete(uint16_t attribute, uint64_t mask, uint8_t *wanted);
/* The first record after @after, which may be NULL, that equals @wanted in the fields of @mask. */
struct sa_record *sa_find(uint16_t attribute, uint64_t mask, const uint8_t *wanted,
			  struct sa_record *after);

#endif
