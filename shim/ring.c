#include "shim/ring.h"

#include <sched.h>
#include <signal.h>
#include <string.h>

#include "shim/libc.h"
#include "shim/transport.h"

enum { YIELDS_BEFORE_A_CALL = 16 };

/* For when a ring is full, or lacks its next message: the server mends that as soon as it looks. */
static int await_server(const struct descriptor *descriptor, const struct file_page *page,
			unsigned *attempts)
{
	if (!page->nap && ++*attempts % YIELDS_BEFORE_A_CALL) {
		sched_yield();
		return 0;
	}
	return transport_sync(descriptor);
}

static int kick(const struct descriptor *descriptor, struct file_page *page)
{
	uint64_t nap = page->nap;
	int error;

	if (!nap || nap == page->kicked_nap)
		return 0;
	error = transport_kick(descriptor);
	if (!error)
		page->kicked_nap = nap;
	return error;
}

/* The lock is held. Returns whether the ring had room. */
static bool push(struct file_page *page, const void *buffer, size_t count)
{
	struct slot *slot = &page->to_server[page->written % RING_SLOTS];

	if (numbers_between(page->consumed_before, page->written) >= RING_SLOTS)
		page->consumed_before = page->consumed;
	if (numbers_between(page->consumed_before, page->written) >= RING_SLOTS)
		return false;
	slot_claim(page->to_server, page->written);
	slot->size = (uint32_t)count;
	memcpy(slot->bytes, buffer, count);
	slot->stamp = stamp_of(page->written);
	page->written = number_after(page->written);
	return true;
}

int ring_write(const struct descriptor *descriptor, struct file_page *page, const void *buffer,
	       size_t count)
{
	for (unsigned attempts = 0;;) {
		int error = pthread_mutex_lock(&page->write_lock);
		bool pushed;

		/* A signal handler has interrupted its own thread's write. */
		if (error == EDEADLK) {
			WITHOUT_CANCEL(error = transport_write(descriptor, buffer, count));
			return error;
		}
		if (error == EOWNERDEAD) {
			if (page->to_server[page->written % RING_SLOTS].stamp ==
			    stamp_of(page->written))
				page->written = number_after(page->written);
			pthread_mutex_consistent(&page->write_lock);
		}
		pushed = push(page, buffer, count);
		pthread_mutex_unlock(&page->write_lock);
		if (pushed)
			return kick(descriptor, page);
		error = await_server(descriptor, page, &attempts);
		if (error)
			return error;
	}
}

/*
 * The bell's lock is held, so the bit can only become set, and its record comes after that. Hence
 * the records are counted between two looks at the bit.
 */
static void drop_stale_bells(const struct descriptor *descriptor, const struct file_page *page)
{
	unsigned int records;
	uint64_t bell;

	do {
		bell = page->mail & MAIL_BELL;
		if (bell)
			transport_sync(descriptor);
		records = transport_count_bells(descriptor);
	} while (bell != (page->mail & MAIL_BELL));
	for (; records > (bell ? 1U : 0U); records--)
		transport_take_bell(descriptor);
}

/* A signal handler would find the socket readable in vain, and could not wait for that to end. */
static void lock_bell(const struct descriptor *descriptor, struct file_page *page, sigset_t *mask)
{
	sigset_t all;

	sigfillset(&all);
	pthread_sigmask(SIG_BLOCK, &all, mask);
	if (pthread_mutex_lock(&page->bell_lock) != EOWNERDEAD)
		return;
	/* Its holder may have cleared the bit, and left a record that is still on its way. */
	transport_sync(descriptor);
	drop_stale_bells(descriptor, page);
	pthread_mutex_consistent(&page->bell_lock);
}

static void unlock_bell(struct file_page *page, const sigset_t *mask)
{
	pthread_mutex_unlock(&page->bell_lock);
	pthread_sigmask(SIG_SETMASK, mask, NULL);
}

void ring_settle(const struct descriptor *descriptor, struct file_page *page)
{
	sigset_t mask;

	lock_bell(descriptor, page, &mask);
	if (!ring_has_mail(page))
		drop_stale_bells(descriptor, page);
	unlock_bell(page, &mask);
}

static bool is_last_of_a_bell(uint64_t mail)
{
	return (mail & MAIL_BELL) && mail_waiting(mail) == 1;
}

/* Returns false if another reader has taken message @number first. */
static bool take(const struct descriptor *descriptor, struct file_page *page, uint32_t number)
{
	uint64_t mail = page->mail, next;
	bool locked = false, taken = false;
	sigset_t mask;

	while (!taken && mail_taken(mail) == number) {
		next = (mail & ~(uint64_t)NUMBER_MASK) | number_after(number);
		if (is_last_of_a_bell(mail) && !locked) {
			lock_bell(descriptor, page, &mask);
			locked = true;
		}
		taken = atomic_compare_exchange_strong(
			&page->mail, &mail, is_last_of_a_bell(mail) ? next & ~MAIL_BELL : next);
	}
	if (taken && is_last_of_a_bell(mail))
		transport_take_bell(descriptor);
	if (locked)
		unlock_bell(page, &mask);
	return taken;
}

/* Returns the size, or 0 if the slot has changed under us. */
static ssize_t copy_out(const struct descriptor *descriptor, struct file_page *page,
			uint32_t number, uint8_t *buffer, size_t count)
{
	const struct slot *slot = &page->to_client[number % RING_SLOTS];
	size_t header = page->header_size, size = slot->size;
	size_t first = size < header + MDL_MAD_SIZE ? size : header + MDL_MAD_SIZE;
	uint8_t bytes[SLOT_BYTES];
	int error = 0;

	memcpy(bytes, slot->bytes, sizeof(bytes));
	atomic_thread_fence(memory_order_acquire);
	if (mail_taken(page->mail) != number)
		return 0;
	if (count < first || first > sizeof(bytes))
		return -EINVAL;
	memcpy(buffer, bytes, first);
	if (count < size)
		return -ENOSPC;
	if (size > first)
		error = transport_fetch(descriptor, number, buffer + header, size - header);
	if (error)
		return error == -ENOENT && mail_taken(page->mail) != number ? 0 : error;
	return (ssize_t)size;
}

ssize_t ring_read(const struct descriptor *descriptor, struct file_page *page, void *buffer,
		  size_t count)
{
	/* A server that was killed has not marked the page, and its messages are still there. */
	if (page->nap && transport_is_gone(descriptor))
		return -EPIPE;
	for (unsigned attempts = 0;;) {
		uint64_t mail = page->mail;
		uint32_t number = mail_taken(mail);
		ssize_t result;

		if (!mail_waiting(mail))
			return -EAGAIN;
		if (page->to_client[number % RING_SLOTS].stamp == stamp_of(number))
			result = copy_out(descriptor, page, number, buffer, count);
		else
			result = await_server(descriptor, page, &attempts);
		if (result < 0)
			return result;
		if (!result || !take(descriptor, page, number))
			continue;
		/* The server frees a long message when it sees it taken. */
		if (result > SLOT_BYTES)
			kick(descriptor, page);
		return result;
	}
}

void ring_observe(const struct descriptor *descriptor, struct file_page *page)
{
	if (!page->is_observed && !atomic_exchange(&page->is_observed, true))
		transport_sync(descriptor);
}
