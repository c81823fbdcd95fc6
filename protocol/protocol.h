/*
 * What passes between the server and its clients, the shim and the commands. It is private to one
 * build: every record carries PROTOCOL_MAGIC, which changes whenever this file does.
 *
 * A fabric's directory holds:
 *
 *   socket                         SOCK_SEQPACKET; a connection's first record says what it is
 *   hosts/N/sys/class/infiniband*  what programs attached at host N see under /sys/class
 *   hosts/N/dev/infiniband/        empty files that stand for its umadK and issmK
 *
 * $MADLOOM_ROOT names a program's hosts/N, by an absolute path.
 */
#ifndef PROTOCOL_PROTOCOL_H
#define PROTOCOL_PROTOCOL_H

#include <pthread.h>
#include <stdatomic.h>
#include <stdint.h>

#define PROTOCOL_MAGIC UINT32_C(0x6d646c01)
#define PROTOCOL_SOCKET "socket"
#define PROTOCOL_HOSTS "hosts"
#define PROTOCOL_ROOT_VARIABLE "MADLOOM_ROOT"

enum { UMAD_MAJOR = 231, ISSM_FIRST_MINOR = 64, UMAD_MAX_AGENTS = 32 };
enum { UMAD_HEADER_SIZE = 64, UMAD_OLD_HEADER_SIZE = 56 };

enum record_type {
	/* First records. Each gets a RECORD_REPLY on the connection itself. */
	RECORD_OPEN_UMAD = 1, /* struct open_request; the connection becomes the descriptor */
	RECORD_OPEN_ISSM, /* likewise; the reply waits for the port unless value is O_NONBLOCK */
	RECORD_REFRESH,	  /* value is a host: bring its cap_mask and counter files up to date */
	RECORD_COMMAND,	  /* words, each ending in NUL; the reply holds the text to show */

	/* On an open umad descriptor. The reply goes to the socket attached to the record. */
	RECORD_MAP,   /* the reply has the descriptor's struct file_page attached, as a memfd */
	RECORD_IOCTL, /* value is the request; the argument goes there and, on failure too, back */
	RECORD_WRITE, /* the bytes given to write(); without a socket there is no reply */

	/* From the server. */
	RECORD_REPLY,	/* value is 0 or a negative errno */
	RECORD_MESSAGE, /* the bytes for one read(); value is the least count that may see them */
};

struct open_request {
	uint32_t host;	 /* the N of hosts/N */
	uint32_t number; /* the K of umadK or issmK */
};

enum file_agent_flag {
	FILE_AGENT_REGISTERED = 1,
	FILE_AGENT_RMPP = 2,	  /* it may only send classes that have RMPP */
	FILE_AGENT_ANSWERING = 4, /* one of its responses may still be in flight */
};

/*
 * Shared by the server and all who have one umad descriptor. It lets the shim prove that a write
 * cannot fail, and then skip the reply; the server alone knows how writes do fail. The server
 * trusts nothing in this page, so a client can harm only itself through it.
 */
struct file_page {
	/* The server's, changed before the reply to the ioctl that causes it. */
	_Atomic uint32_t header_size;
	_Atomic uint32_t removed;
	uint8_t is_switch, port;
	_Atomic uint8_t agent_flags[UMAD_MAX_AGENTS];

	/*
	 * The shim's. One more than the highest low TID half that each agent has written, so that
	 * a request at or above it duplicates none in flight. Registering zeroes it.
	 */
	_Atomic uint64_t fresh_tid[UMAD_MAX_AGENTS];
	/* The shim's. How many messages were read, which lets the server count those that wait. */
	_Atomic uint64_t reads;
	/* The shim's; robust and process-shared. It makes one step of a peek and a receive. */
	pthread_mutex_t read_lock;
};

#endif
