/*
 * The memory that the server shares with all who have one umad descriptor. MADs cross in its two
 * rings. The server trusts nothing here, so a client can harm only itself through it.
 *
 * The descriptor's socket is the doorbell. It holds one RECORD_BELL while messages wait and none
 * otherwise, which is what makes it readable. Ringing costs two system calls, so the server puts it
 * off for a moment while a reader is likely to take the message first.
 */
#ifndef PROTOCOL_RING_H
#define PROTOCOL_RING_H

#include <pthread.h>
#include <stdalign.h>
#include <stdatomic.h>

#include "protocol/protocol.h"
#include "wire/header.h"

enum { RING_SLOTS = 128, SLOT_BYTES = UMAD_HEADER_SIZE + MDL_MAD_SIZE, CACHE_LINE = 64 };

/* Messages are numbered from 0, and wrap at 2^31. */
#define NUMBER_MASK UINT32_C(0x7fffffff)

struct slot {
	/* Stored last, so that a killed writer leaves none. */
	alignas(CACHE_LINE) _Atomic uint32_t stamp;
	uint32_t size; /* of the whole message; RECORD_FETCH gives what is beyond @bytes */
	uint8_t bytes[SLOT_BYTES];
};

/*
 * The other core has read a slot last, and a store to it holds up all later ones until that core
 * has let go. So a writer asks for it ahead of time. For x86, compilers ask only to read it.
 */
enum { SLOTS_AHEAD = 2 };

static inline void slot_claim(const struct slot *ring, uint32_t number)
{
	const char *slot = (const char *)&ring[(number + SLOTS_AHEAD) % RING_SLOTS];

	for (const char *line = slot; line < slot + sizeof(*ring); line += CACHE_LINE)
#ifdef __x86_64__
		__asm__("prefetchw %0" : : "m"(*line));
#else
		__builtin_prefetch(line, 1);
#endif
}

static inline uint32_t stamp_of(uint32_t number)
{
	return number | ~NUMBER_MASK;
}

static inline uint32_t number_after(uint32_t number)
{
	return (number + 1) & NUMBER_MASK;
}

static inline uint32_t numbers_between(uint32_t from, uint32_t to)
{
	return (to - from) & NUMBER_MASK;
}

/*
 * file_page.mail is one word, so that the last message and the bell go in one step: the number of
 * messages delivered in its upper half; and in its lower one the bell, and the number taken.
 */
#define MAIL_DELIVERY (UINT64_C(1) << 32)
#define MAIL_BELL (UINT64_C(1) << 31)

static inline uint32_t mail_taken(uint64_t mail)
{
	return (uint32_t)mail & NUMBER_MASK;
}

static inline uint32_t mail_waiting(uint64_t mail)
{
	return numbers_between(mail_taken(mail), (uint32_t)(mail >> 32));
}

enum file_agent_flag {
	FILE_AGENT_REGISTERED = 1,
	FILE_AGENT_RMPP = 2,	  /* it may only send classes that have RMPP */
	FILE_AGENT_ANSWERING = 4, /* one of its responses may still be in flight */
};

/* NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): each side writes its own lines */
struct file_page {
	/*
	 * The server's, changed before the reply to the call that causes it. They let the shim
	 * prove that a write cannot fail, and skip the verdict; the server alone knows how writes
	 * do fail. The shim sets @removed for a server that was killed.
	 */
	_Atomic uint32_t header_size;
	_Atomic bool removed, crowded;
	uint8_t is_switch, port;
	bool refuses_more; /* than a standard adapter does */
	_Atomic uint8_t agent_flags[UMAD_MAX_AGENTS];
	/* 0 while the server looks at the ring. Else it needs one RECORD_KICK for each value. */
	_Atomic uint64_t nap;

	/* The shim's flags. They are no bools, since the server may find any value in them. */
	alignas(CACHE_LINE) _Atomic uint8_t wants_bell; /* someone is asleep until it rings */
	_Atomic uint8_t is_observed; /* the socket may be watched where the shim cannot see */
	_Atomic uint8_t has_sleeper; /* a read() is in transport_wait() with @is_first */

	/* The shim's. The locks are robust and process-shared, and the server never takes them. */
	alignas(CACHE_LINE) pthread_mutex_t write_lock;
	uint32_t written;
	uint32_t consumed_before; /* spares most writes a look at @consumed */
	_Atomic uint64_t kicked_nap;
	/*
	 * One more than the highest low TID half that each agent has written, so that a request at
	 * or above it duplicates none in flight. Registering zeroes it.
	 */
	_Atomic uint64_t fresh_tid[UMAD_MAX_AGENTS];
	pthread_mutex_t bell_lock; /* makes one step of clearing MAIL_BELL and taking the record */

	alignas(CACHE_LINE) _Atomic uint32_t consumed; /* the server's count of @to_server */
	alignas(CACHE_LINE) _Atomic uint64_t mail;

	struct slot to_server[RING_SLOTS];
	/* More may be delivered than fit. RECORD_SYNC has the server fill it up. */
	struct slot to_client[RING_SLOTS];
};

#endif
