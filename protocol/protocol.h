/*
 * What passes between the server and its clients, the shim and the commands. It is private to one
 * build: every record carries PROTOCOL_MAGIC, which changes whenever a header here does.
 *
 * A fabric's directory holds:
 *
 *   socket                         SOCK_SEQPACKET; a connection's first record says what it is
 *   hosts/N/sys/                   what programs attached at host N find added to /sys
 *   hosts/N/dev/infiniband/        empty files that stand for its umadK, issmK, uverbsK and rdma_cm
 *   hosts/shared/                  one link to each file that many hosts have in common
 *
 * $MADLOOM_ROOT names a program's hosts/N, by an absolute path. $MADLOOM_HOST_NAME, if it is set,
 * takes the place of the machine's name. $MADLOOM_INTERCEPTED is set under a supervisor.
 */
#ifndef PROTOCOL_PROTOCOL_H
#define PROTOCOL_PROTOCOL_H

#include <stdint.h>

#define PROTOCOL_MAGIC UINT32_C(0x6d646c06)
#define PROTOCOL_SOCKET "socket"
#define PROTOCOL_HOSTS "hosts"
#define PROTOCOL_ROOT_VARIABLE "MADLOOM_ROOT"
#define PROTOCOL_NAME_VARIABLE "MADLOOM_HOST_NAME"
#define PROTOCOL_INTERCEPT_VARIABLE "MADLOOM_INTERCEPTED"
#define PROTOCOL_PCI_DOMAIN "001b"
#define PROTOCOL_PCI_DRIVER "mlx5_core"

enum {
	UMAD_MAJOR = 231,
	ISSM_FIRST_MINOR = 64,
	RDMA_CM_MINOR = 191,
	UVERBS_FIRST_MINOR = 192,
	UMAD_MAX_AGENTS = 32
};
enum { UMAD_HEADER_SIZE = 64, UMAD_OLD_HEADER_SIZE = 56 };

enum record_type {
	/* First records. Each gets a RECORD_REPLY on the connection itself. */
	RECORD_OPEN_UMAD = 1, /* struct open_request; the connection becomes the descriptor */
	RECORD_OPEN_ISSM, /* likewise; the reply waits for the port unless value is O_NONBLOCK */
	RECORD_REFRESH,	  /* value is a host: bring its cap_mask and counter files up to date */
	RECORD_REAP,	  /* the reply comes when every device that was closed is gone */
	RECORD_COMMAND,	  /* words, each ending in NUL; the reply holds the text to show */

	/* Calls on an open umad descriptor. The reply goes to the socket attached to the record. */
	RECORD_MAP,   /* the reply has the descriptor's struct file_page attached, as a memfd */
	RECORD_IOCTL, /* value is the request; the argument goes there and, on failure too, back */
	RECORD_WRITE, /* the bytes given to a write() that may fail */
	RECORD_FETCH, /* value is a long message's number << 32 | an offset; the reply has a part */
	RECORD_SYNC,  /* the reply comes when both rings and the bell are up to date */
	RECORD_KICK,  /* likewise, but there is no socket and no reply */

	/* From the server. */
	RECORD_REPLY, /* value is 0 or a negative errno */
	RECORD_BELL,  /* messages wait */

	/* A first record, as RECORD_OPEN_UMAD. The reply has the memfd of verbs.h attached. */
	RECORD_OPEN_UVERBS,
	RECORD_OPEN_RDMA_CM, /* likewise, with none. A RECORD_BELL waits while events do. */
	/*
	 * A call: the bytes of a write() to uverbsK or rdma_cm, and then those of an option that it
	 * points to. Value is a number for the caller's address space. If the command names a
	 * descriptor or memory, that waits in a record of its own in the attached socket. The reply
	 * is a struct command_reply, and then the response.
	 */
	RECORD_DEVICE_COMMAND,
};

struct open_request {
	uint32_t host;	 /* the N of hosts/N */
	uint32_t number; /* the K of the device's name */
};

/* If a descriptor is attached, its number is to be the response's first word. */
struct command_reply {
	uint64_t address; /* where the response goes */
	/*
	 * Even after a failure: the caller is to take the bell of its descriptor, or of the other.
	 */
	uint32_t takes_bell, takes_other_bell;
};

#endif
