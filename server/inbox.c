#include <errno.h>
#include <linux/sockios.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>

#include "server/umad.h"

/* The first is Linux's. It has no others, so there a program that never reads can fill the memory.
 */
enum { MAX_UNREAD = 200001, MAX_UNREAD_WITH_TIMEOUTS = 2 * MAX_UNREAD };
#define MAX_UNREAD_BYTES MDL_DATA_MAX

struct message {
	struct list link;
	size_t size;
	char bytes[];
};

void inbox_init(struct inbox *inbox)
{
	list_init(&inbox->queue);
}

void inbox_release(struct inbox *inbox)
{
	list_for_each_safe(message, &inbox->queue, struct message, link)
		free(message);
	*inbox = (struct inbox){ 0 };
	inbox_init(inbox);
}

size_t inbox_unread(struct client *client)
{
	const struct umad_file *file = (struct umad_file *)client;
	uint64_t reads = file->page->reads;

	return file->inbox.queued + (reads < file->inbox.sent ? file->inbox.sent - reads : 0);
}

static bool has_room(struct umad_file *file, bool is_timeout)
{
	struct inbox *inbox = &file->inbox;
	int in_socket = 1;

	if (is_timeout)
		return inbox->queued < MAX_UNREAD_WITH_TIMEOUTS;
	if (inbox->sent_bulk && !ioctl(file->client.watch.fd, SIOCOUTQ, &in_socket) && !in_socket)
		inbox->sent_bulk = 0;
	return inbox_unread(&file->client) < MAX_UNREAD &&
	       inbox->queued_bytes + inbox->sent_bulk < MAX_UNREAD_BYTES;
}

/* Returns false if it is worth trying again when the socket has room. */
static bool send_message(struct umad_file *file, const struct iovec *parts, size_t count,
			 size_t size)
{
	size_t first_segment = file->header_size + MDL_MAD_SIZE;
	int error = channel_send(file->client.watch.fd, RECORD_MESSAGE,
				 (int64_t)(size < first_segment ? size : first_segment), parts,
				 count, -1);

	if (!error) {
		file->inbox.sent++;
		file->inbox.sent_bulk += size > RECORD_INLINE_MAX ? size : 0;
	} else if (error != -EAGAIN && error != -EPIPE) {
		log_line(server_log(file->client.server), "a MAD for %s[%d] is lost: %s",
			 file->client.command, (int)file->client.pid, strerror(-error));
	}
	return error != -EAGAIN;
}

void inbox_put(struct umad_file *file, const struct ib_user_mad_hdr *header, const void *mad,
	       size_t size)
{
	const struct iovec parts[] = { { (void *)header, file->header_size },
				       { (void *)mad, size } };
	struct inbox *inbox = &file->inbox;
	size_t total = file->header_size + size;
	struct message *message;

	if (!has_room(file, header->status) ||
	    (!inbox->queued && send_message(file, parts, 2, total)))
		return;
	message = malloc(sizeof(*message) + total);
	if (!message)
		return;
	message->size = total;
	memcpy(message->bytes, header, file->header_size);
	memcpy(message->bytes + file->header_size, mad, size);
	list_append(&inbox->queue, &message->link);
	inbox->queued_bytes += total;
	if (!inbox->queued++)
		watch_change(file->client.server->loop, &file->client.watch, EPOLLIN | EPOLLOUT);
}

void inbox_flush(struct client *client)
{
	struct umad_file *file = (struct umad_file *)client;
	struct inbox *inbox = &file->inbox;

	list_for_each_safe(message, &inbox->queue, struct message, link) {
		if (!send_message(file, &(struct iovec){ message->bytes, message->size }, 1,
				  message->size))
			return;
		inbox->queued--;
		inbox->queued_bytes -= message->size;
		list_remove(&message->link);
		free(message);
	}
	watch_change(client->server->loop, &client->watch, EPOLLIN);
}
