/* Records on a SOCK_SEQPACKET socket. None of these calls waits for a record or for room. */
#ifndef PROTOCOL_CHANNEL_H
#define PROTOCOL_CHANNEL_H

#include <stdbool.h>
#include <stddef.h>
#include <sys/uio.h>

#include "protocol/protocol.h"

/* A longer payload travels whole in a sealed memfd, and its start in the record as well. */
enum { RECORD_INLINE_MAX = 2048 };

struct record_header {
	uint32_t magic;
	uint32_t type; /* enum record_type */
	int64_t value;
	uint64_t size; /* of the payload */
};

struct record {
	struct record_header header;
	uint8_t start[RECORD_INLINE_MAX];
	int bulk;     /* the memfd of a long payload, or -1 */
	int attached; /* the descriptor that came with it, or -1 */
};

/* These return a close-on-exec socket or a negative errno. @directory may be of any length. */
int channel_connect(const char *directory);
int channel_listen(const char *directory);

enum { CHANNEL_MAX_PARTS = 2 };

/*
 * Sends a record whose payload is @parts, with a copy of descriptor @attached unless that is -1.
 * Returns 0, -EAGAIN if the socket is full, -EPIPE if the peer is gone, or another negative errno.
 */
int channel_send(int socket, enum record_type type, int64_t value, const struct iovec *parts,
		 size_t part_count, int attached);

/*
 * Takes the next record, which the caller must then give to record_release(). Returns 0, -EAGAIN,
 * -EPIPE once the peer is gone and all it sent has been read, -EPROTO for garbage, or -EMFILE if
 * the record's descriptors were lost for want of room.
 */
int channel_receive(int socket, struct record *record);

/* Copies @size bytes of the payload, from @offset on. Returns 0 or a negative errno. */
int record_read(const struct record *record, size_t offset, void *buffer, size_t size);

/* Closes the record's descriptors. To keep one, set it to -1 first. */
void record_release(struct record *record);

#endif
