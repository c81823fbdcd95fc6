/* What the parts of the built-in SA share. */
#ifndef ADMINISTRATOR_SA_H
#define ADMINISTRATOR_SA_H

#include "core/agent.h"
#include "fabric/model.h"

enum { SA_KEY = 1, SA_RECORD_MAX = 200, SUBNET_LIFETIME = 18 };

/* The end ports that have a LID, are Active and can be reached from the SA's. */
struct known_ports {
	struct known_port {
		uint64_t guid;
		struct node_port *port;
	} * by_guid;
	size_t count;
	struct node_port **by_lid;
	size_t lid_count;
};

/* One life of the SA, from a start to a stop. It lies beneath a port of its own. */
struct sa {
	struct object object;
	struct sa **home; /* unless that is NULL, it is cleared when this closes */
	struct mdl_fabric *fabric;
	struct node_port *at;
	struct mdl_port *port;
	struct mdl_pool *pool;
	struct mdl_agent *agent;
	uint32_t activity; /* for SMInfo */

	struct known_ports known;
	struct task review; /* queued while a port may have come or gone */
	struct list groups, services, subscribers;
};

/* A request, which becomes its response. */
struct question {
	struct sa *sa;
	struct mdl_mad *mad;
	const struct mdl_attribute *attribute;
	uint8_t wanted[SA_RECORD_MAX];
	uint64_t mask;
	struct node_port *asker;
	bool is_trusted, is_table;

	size_t count; /* of the records in the answer */
	size_t paths_tried;
	bool is_out_of_resources;
};

static inline bool selects(const struct question *question, enum mdl_field field)
{
	return question->mask & mdl_field_mask(field);
}

static inline uint64_t wanted(const struct question *question, enum mdl_field field)
{
	return mdl_field_get(question->wanted, field);
}

/*
 * requests.c: turns @mad into its response, and returns the status; or -1 if there is to be none.
 */
int sa_answer(struct sa *sa, struct mdl_mad *mad);

/* match.c */
/* Whether @record has what the question wants, in the fields of @mask. */
bool record_matches(const struct question *question, const uint8_t *record, uint64_t mask);
/* Adds @record to the answer. Returns whether there is any use in adding more. */
bool answer_add(struct question *question, const uint8_t *record);

/* An MTU, a rate or a lifetime, which counts only along with its selector. */
struct choice {
	enum mdl_field selector, value;
	enum { CHOICE_MTU, CHOICE_RATE, CHOICE_LIFETIME } kind;
};

enum { SELECT_GREATER, SELECT_LESS, SELECT_EXACTLY, SELECT_BEST };
/* Orders rate codes by the data that they carry, as OpenSM does. 0 if @code is none. */
uint64_t rate_rank(uint64_t code);
/* False if the question selects by a code that stands for nothing. */
bool choice_is_valid(const struct question *question, struct choice choice);
/* Whether the code @offered is as the question selects. */
bool choice_accepts(const struct question *question, struct choice choice, uint64_t offered);
/*
 * The best code up to @best that it accepts, or -1. As OpenSM, it lowers no rate to match exactly.
 */
int choice_make(const struct question *question, struct choice choice, unsigned best);

/* ports.c */
/* Brings sa->known up to date, and acts on the ports that have come and gone. */
void ports_review(struct sa *sa);
void ports_release(struct sa *sa);
struct node_port *port_by_lid(const struct sa *sa, uint64_t lid);
struct node_port *port_by_gid(const struct sa *sa, const uint8_t *gid);
/* As either kind of member. */
bool port_is_in_partition(const struct node_port *port, uint64_t pkey);

/* The records. Each of these returns a status. */
uint16_t nodes_list(struct question *question); /* nodes.c */
uint16_t port_infos_list(struct question *question);
uint16_t links_list(struct question *question);
uint16_t paths_list(struct question *question); /* paths.c */
/* The code of the fastest rate that a port's link can carry. */
unsigned port_rate_code(const struct node_port *port);

/* groups.c */
struct group {
	struct list link;
	uint8_t record[MDL_SIZEOF_MC_MEMBER_RECORD]; /* with no port and no join state */
	bool is_standing;			     /* it outlasts its members */
	struct list members;
	size_t keepers; /* the members that could have created it */
};

struct group_member {
	struct list link;
	struct node_port *port;
	uint8_t join_state;
};

/* Writes the multicast tables for its members, as far as memory allows. */
void tree_build(struct sa *sa, const struct group *group);
/* Adds a standing group like IPoIB's broadcast group, but for its MGID. NULL without memory. */
struct group *groups_add_standing(struct sa *sa, const uint8_t *mgid);
struct group *groups_find(const struct sa *sa, const uint8_t *mgid);
struct group_member *groups_find_member(const struct group *group, const struct node_port *port);
uint16_t groups_list(struct question *question);
uint16_t groups_join(struct question *question);
uint16_t groups_leave(struct question *question);
void groups_drop_port(struct sa *sa, const struct node_port *port);
void groups_release(struct sa *sa);

/* services.c */
struct sa_service {
	struct list link;
	struct timer lease;
	struct sa *sa;
	uint8_t record[MDL_SIZEOF_SERVICE_RECORD];
};

uint16_t services_list(struct question *question);
uint16_t services_register(struct question *question);
uint16_t services_delete(struct question *question);
void services_release(struct sa *sa);

/* subscribers.c */
struct subscriber {
	struct list link;
	struct node_port *port;
	struct mdl_address address;
	uint8_t info[MDL_SIZEOF_INFORM_INFO];
};

uint16_t subscribers_list(struct question *question);
uint16_t subscribers_set(struct question *question);
/* Sends a Report to each subscriber of @notice. */
void subscribers_report(struct sa *sa, const uint8_t notice[MDL_SIZEOF_NOTICE]);
/* Likewise for one of the SA's own traps, 64 to 67, about @gid. */
void sa_report_gid(struct sa *sa, enum mdl_trap trap, const uint8_t *gid);
void subscribers_drop_port(struct sa *sa, const struct node_port *port); /* NULL for all */

#endif
