/* Messages for a client: in the ring if it has room and they fit, else kept here as well. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>

#include "server/umad/file.h"

/* Linux has only the first, so there a program that never reads can fill the memory. */
enum { MAX_UNREAD = 200001, MAX_UNREAD_WITH_TIMEOUTS = 2 * MAX_UNREAD };
#define MAX_UNREAD_BYTES MDL_DATA_MAX

/* Copying more at once would keep other clients waiting. */
enum { FETCH_MAX = 4 << 20, RING_ATTEMPTS = 4 };
/* In rounds of the loop's tasks. */
enum { LONGEST_WAIT = 12 };

struct message {
	struct list link;
	uint32_t number;
	size_t size;
	char *whole;  /* the MAD, if it is longer than a slot */
	char start[]; /* what goes into the slot */
};

void inbox_publish(struct umad_file *file)
{
	task_cancel(&file->inbox.publish);
	file->inbox.waits = 0;
	if (file->inbox.unpublished)
		file->page->mail += file->inbox.unpublished * MAIL_DELIVERY;
	file->inbox.unpublished = 0;
}

/* The reader writes that word too, so each change waits for its core. One serves many messages. */
static void publish_soon(struct task *task)
{
	struct umad_file *file = container_of(task, struct umad_file, inbox.publish);
	struct task_queue *tasks = &file->client.server->loop->tasks;

	if (list_is_empty(&tasks->tasks) || ++file->inbox.waits == LONGEST_WAIT)
		inbox_publish(file);
	else
		task_queue(tasks, task);
}

void inbox_init(struct inbox *inbox)
{
	*inbox = (struct inbox){ 0 };
	task_init(&inbox->publish, publish_soon);
	list_init(&inbox->queue);
	list_init(&inbox->long_ones);
}

static void discard(struct inbox *inbox, struct message *message)
{
	inbox->bytes -= message->size;
	list_remove(&message->link);
	free(message->whole);
	free(message);
}

void inbox_release(struct inbox *inbox)
{
	task_cancel(&inbox->publish);
	list_splice(&inbox->queue, &inbox->long_ones);
	list_for_each_safe(message, &inbox->queue, struct message, link)
		discard(inbox, message);
}

/* Learns how many the client has taken. A number that it cannot have reached is ignored. */
static void catch_up(struct umad_file *file)
{
	struct inbox *inbox = &file->inbox;
	uint32_t taken = mail_taken(file->page->mail), news = numbers_between(inbox->taken, taken);

	if (news > numbers_between(inbox->taken, inbox->filled))
		return;
	list_for_each_safe(message, &inbox->long_ones, struct message, link) {
		if (numbers_between(inbox->taken, message->number) >= news)
			break;
		discard(inbox, message);
	}
	inbox->taken = taken;
}

size_t inbox_unread(struct client *client)
{
	struct umad_file *file = (struct umad_file *)client;

	catch_up(file);
	return numbers_between(file->inbox.taken, file->inbox.delivered);
}

static bool ring_has_room(const struct inbox *inbox)
{
	return numbers_between(inbox->taken, inbox->filled) < RING_SLOTS;
}

static size_t in_slot(const struct umad_file *file, size_t size)
{
	return size < file->header_size + MDL_MAD_SIZE ? size : file->header_size + MDL_MAD_SIZE;
}

static void fill(struct umad_file *file, const void *header, const void *mad, size_t size)
{
	struct inbox *inbox = &file->inbox;
	struct slot *slot = &file->page->to_client[inbox->filled % RING_SLOTS];

	slot_claim(file->page->to_client, inbox->filled);
	slot->size = (uint32_t)size;
	memcpy(slot->bytes, header, file->header_size);
	memcpy(slot->bytes + file->header_size, mad, in_slot(file, size) - file->header_size);
	atomic_store_explicit(&slot->stamp, stamp_of(inbox->filled), memory_order_release);
	inbox->filled = number_after(inbox->filled);
}

bool inbox_top_up(struct umad_file *file)
{
	struct inbox *inbox = &file->inbox;
	uint32_t before = inbox->filled;

	if (list_is_empty(&inbox->queue) && list_is_empty(&inbox->long_ones))
		return false;
	catch_up(file);
	list_for_each_safe(message, &inbox->queue, struct message, link) {
		if (!ring_has_room(inbox))
			break;
		fill(file, message->start, message->start + file->header_size, message->size);
		if (!message->whole) {
			discard(inbox, message);
			continue;
		}
		list_remove(&message->link);
		list_append(&inbox->long_ones, &message->link);
	}
	return inbox->filled != before;
}

static bool keep(struct umad_file *file, const void *header, struct mdl_mad *mad, size_t size)
{
	size_t kept = in_slot(file, size);
	struct message *message = malloc(sizeof(*message) + kept);

	if (!message) {
		file->client.server->lost_mads++;
		shortage_note(file->client.server, -ENOMEM, "MADs for programs are lost");
		return false;
	}
	if (numbers_between(file->inbox.taken, file->inbox.delivered) >= FLOOD_MADS)
		shortage_note_flood(file->client.server);
	message->number = file->inbox.delivered;
	message->size = size;
	memcpy(message->start, header, file->header_size);
	memcpy(message->start + file->header_size, mad->wire, kept - file->header_size);
	message->whole = size > kept ? mad_give_up_message(mad) : NULL;
	list_append(&file->inbox.queue, &message->link);
	file->inbox.bytes += size;
	return true;
}

void inbox_put(struct umad_file *file, const struct ib_user_mad_hdr *header, struct mdl_mad *mad,
	       size_t mad_size)
{
	struct inbox *inbox = &file->inbox;
	size_t size = file->header_size + mad_size;

	if (!ring_has_room(inbox))
		catch_up(file);
	if (mad_size <= MDL_MAD_SIZE && list_is_empty(&inbox->queue) && ring_has_room(inbox)) {
		fill(file, header, mad->wire, size);
	} else {
		size_t unread = inbox_unread(&file->client);
		bool has_room = header->status ?
					unread < MAX_UNREAD_WITH_TIMEOUTS :
					unread < MAX_UNREAD && inbox->bytes < MAX_UNREAD_BYTES;

		if (!has_room || !keep(file, header, mad, size))
			return;
		inbox_top_up(file);
	}
	inbox->delivered = number_after(inbox->delivered);
	inbox->unpublished++;
	task_queue(&file->client.server->loop->tasks, &inbox->publish);
	if (!inbox->owes_bell)
		inbox->owed_since = file->client.server->loop->now;
	inbox->owes_bell = true;
	listen_to(file);
}

void inbox_put_header(struct umad_file *file, const struct ib_user_mad_hdr *header, const void *mad)
{
	struct mdl_mad stand_in = { .wire = &stand_in.small };

	memcpy(&stand_in.small, mad, MAD_HEADER_SIZE);
	inbox_put(file, header, &stand_in, MAD_HEADER_SIZE);
}

void inbox_ring(struct umad_file *file)
{
	uint64_t mail;

	inbox_publish(file);
	mail = file->page->mail;
	/* A word that keeps changing has a reader at work, so the next turn will do. */
	for (unsigned attempt = 0; file->inbox.owes_bell && attempt < RING_ATTEMPTS; attempt++) {
		if (mail_waiting(mail) && !(mail & MAIL_BELL)) {
			file->page->wants_bell = false;
			if (!atomic_compare_exchange_strong(&file->page->mail, &mail,
							    mail | MAIL_BELL))
				continue;
			/* The reader that clears the bit will wait for the record. */
			if (channel_send(file->client.watch.fd, RECORD_BELL, 0, NULL, 0, -1))
				shutdown(file->client.watch.fd, SHUT_RDWR);
		}
		file->inbox.owes_bell = false;
	}
}

bool inbox_is_being_read(struct umad_file *file)
{
	uint32_t before = file->inbox.seen_taken;

	file->inbox.seen_taken = mail_taken(file->page->mail);
	return file->inbox.seen_taken != before;
}

int inbox_fetch(struct umad_file *file, uint64_t place, struct iovec *part)
{
	size_t offset = (uint32_t)place;

	list_for_each(message, &file->inbox.long_ones, struct message, link) {
		size_t size = message->size - file->header_size;

		if (message->number == place >> 32 && offset < size) {
			size = size - offset < FETCH_MAX ? size - offset : FETCH_MAX;
			*part = (struct iovec){ message->whole + offset, size };
			return 0;
		}
	}
	return -ENOENT;
}
