/* umadK: one open file of Linux's ib_umad, with its agents and the messages that wait for it. */
#ifndef SERVER_UMAD_H
#define SERVER_UMAD_H

#include <rdma/ib_user_mad.h>

#include "core/agent.h"
#include "server/client.h"

/* Messages for the client. Those that its socket has no room for wait here, as copies. */
struct inbox {
	struct list queue;
	size_t queued, queued_bytes;
	uint64_t sent;
	size_t sent_bulk; /* bytes in memfds that the socket may still hold */
};

struct umad_agent {
	struct mdl_agent *agent; /* NULL while the id is free */
	struct umad_file *file;
	unsigned answering; /* responses under way that a write could duplicate */
};

struct umad_file {
	struct client client;
	struct mdl_pool *pool; /* the user's bytes of a buffer are the header that was written */
	struct file_page *page;
	int page_fd;
	uint32_t header_size;
	bool was_used; /* an agent has been registered, so the header's size is settled */
	struct inbox inbox;
	struct umad_agent agents[UMAD_MAX_AGENTS];
};

/* umad_agent.c: the ioctls. Their results are Linux's. */
int umad_ioctl(struct umad_file *file, uint64_t request, void *argument, size_t size);

/* umad.c: passes on a MAD that has arrived for the struct umad_agent @arg. */
void umad_receive(struct mdl_agent *agent, struct mdl_mad *mad, void *arg);

/* inbox.c */
void inbox_init(struct inbox *inbox);
void inbox_release(struct inbox *inbox);
/* Drops the message if too many wait. Timeout records are kept for longer than others. */
void inbox_put(struct umad_file *file, const struct ib_user_mad_hdr *header, const void *mad,
	       size_t size);
void inbox_flush(struct client *client);
size_t inbox_unread(struct client *client);

#endif
