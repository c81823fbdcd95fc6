/*
 * A small fabric on the virtual clock, made anew for each input.
 *
 *   h1 -- s1 ---- s2 -- r        s1 has an enhanced port 0, s2 more ports than a multicast mask,
 *         | \    / |             and h2 two LIDs on its first port. h1 is the subnet manager's.
 *         |  -h2-  |
 *         +-- s3 --+             The LIDs: h1 1, h3 2 and 3, h4 4, r 5, s1 to s3 6 to 8,
 *             |                  h2 10 and 9.
 *             h3 -- h4
 */
#ifndef TESTS_FUZZ_HARNESS_WORLD_H
#define TESTS_FUZZ_HARNESS_WORLD_H

#include "core/agent.h"
#include "fabric/packet.h"
#include "harness/input.h"

extern struct world {
	struct mdl_context *context;
	struct mdl_fabric *fabric;
} world;

/* Bits of the input's first byte, so that a text may begin with a digit. */
enum world_option { WORLD_UNMANAGED = 1, WORLD_SHALLOW_QUEUES = 2, WORLD_TIMING = 4 };

/* Begins the input, and lets it choose among the @allowed options. */
void world_open(const uint8_t *data, size_t size, unsigned allowed);

/*
 * Frees the context, and then calls @last unless it is NULL. Closing must end in good time, keep
 * every promise, and leave no hold and no descriptor. Nor may the library ever have logged a word.
 */
void world_close(void (*last)(void));

/* Turns the loop once. Returns whether there was anything to do. */
bool world_turn(void);
/* Does all that is due now, which must be a finite amount. */
void world_settle(void);
/* Lets @span pass, or less if that takes very many turns. */
void world_pass(uint64_t span);
/* Lets as much pass as the input says. */
void world_take_time(void);
/* Lets time pass until nothing is left to happen, which must come about. */
void world_run_out(void);

/* Obeys a command, which must succeed. */
void world_control(const char *format, ...) PRINTF_LIKE(1, 2);
/* Obeys one of some commands that make life hard, or easy again. */
void world_take_trouble(void);
void world_end_trouble(void);

struct node_port *world_port(const char *node, unsigned number);
struct node_port *world_take_port(void);
/* A port, or NULL if its device is removed. It has no handle: object_close() closes it. */
struct mdl_port *world_open_port(struct node_port *end);
/* Puts @packet on the wire as packet_send() does, past any engine, and settles. */
void world_inject(struct node_port *end, const struct packet *packet, int exit);

/* Something that is to happen exactly once before the world has closed. */
struct promise;
struct promise *promise_make(void);
void promise_keep(struct promise *promise);
bool promise_is_kept(const struct promise *promise);

/* Reads each byte, for a sanitizer to see. */
void touch(const void *bytes, size_t size);

#endif
