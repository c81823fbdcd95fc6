/* The ring of writes, and when the server looks at it. */
#include <string.h>

#include "server/umad/file.h"

/* Then it is the next client's turn. */
enum { WRITES_AT_ONCE = 32 };
/* Longer than a busy program takes from one write or read to the next. */
#define PAUSE (4 * MICROSECOND)

static struct slot *next_write(const struct umad_file *file)
{
	struct slot *slot = &file->page->to_server[file->consumed % RING_SLOTS];

	return slot->stamp == stamp_of(file->consumed) ? slot : NULL;
}

unsigned listen_drain(struct umad_file *file, unsigned limit)
{
	const struct slot *slot;
	unsigned count = 0;

	for (; count < limit && (slot = next_write(file)); count++) {
		struct record record;

		/* Copied first, or the client could change it after the checks. */
		record.header.size = *(const volatile uint32_t *)&slot->size;
		memcpy(record.start, slot->bytes, SLOT_BYTES);
		file->consumed = number_after(file->consumed);
		if (record.header.size <= SLOT_BYTES)
			umad_write_behind(file, &record);
	}
	if (count)
		atomic_store_explicit(&file->page->consumed, file->consumed, memory_order_release);
	return count;
}

void listen_to(struct umad_file *file)
{
	if (object_is_open(&file->client.object) &&
	    listener_wake(file->client.server, &file->listener))
		file->page->nap = 0;
}

static bool nap(struct listener *listener)
{
	struct umad_file *file = container_of(listener, struct umad_file, listener);

	inbox_ring(file);
	file->page->nap = ++file->naps;
	/* A write that came just before the nap began has kicked nobody. */
	if (!file->inbox.owes_bell && !next_write(file))
		return true;
	file->page->nap = 0;
	return false;
}

static bool attend(struct listener *listener, uint64_t now)
{
	struct umad_file *file = container_of(listener, struct umad_file, listener);
	struct inbox *inbox = &file->inbox;
	bool was_active = inbox_top_up(file);
	/* Who may be asleep in epoll cannot say so, but one who writes is awake. */
	bool may_sleep = file->page->is_observed && now - listener->active_at >= PAUSE &&
			 now - inbox->owed_since >= PAUSE;

	if (inbox->owes_bell && file->page->wants_bell) {
		inbox_ring(file);
	} else if (inbox->owes_bell && (may_sleep || now - inbox->owed_since >= PATIENCE)) {
		inbox->owed_since = now;
		if (!inbox_is_being_read(file))
			inbox_ring(file);
	}
	return listen_drain(file, WRITES_AT_ONCE) > 0 || was_active;
}

void listen_init(struct umad_file *file)
{
	file->listener = (struct listener){ .attend = attend, .nap = nap };
	list_init(&file->listener.link);
}
