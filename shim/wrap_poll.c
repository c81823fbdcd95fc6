/*
 * A socket can be full, and hangs up. A device is always writable, and is removed. poll() also
 * looks into the ring, and so need not wait for the bell; select() and epoll cannot.
 */
#include <poll.h>
#include <sched.h>
#include <sys/epoll.h>
#include <sys/select.h>
#include <time.h>

#include "protocol/spin.h"
#include "shim/libc.h"
#include "shim/ring.h"
#include "shim/table.h"
#include "shim/umad.h"

enum { READABLE = POLLIN | POLLRDNORM, WRITABLE = POLLOUT | POLLWRNORM, GONE = POLLHUP | POLLERR };

struct wait {
	struct pollfd *fds;
	nfds_t count;
	uint64_t timeout;
	const sigset_t *mask;
};

static uint64_t now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return (uint64_t)time.tv_sec * SECOND + (uint64_t)time.tv_nsec;
}

/* Holds the page of @fd, if that is an open umad device. */
static bool hold_umad(int fd, struct descriptor *descriptor, struct page_hold *hold)
{
	return table_lookup(fd, descriptor) && descriptor->device.kind == DEVICE_UMAD &&
	       !table_hold_page(descriptor, hold);
}

/* What the pages alone say. */
struct glance {
	int ready;
	bool is_enough; /* the kernel would have nothing to add */
};

static struct glance glance(const struct wait *wait, bool wants_bell)
{
	struct glance glance = { .is_enough = true };

	for (struct pollfd *entry = wait->fds; entry < wait->fds + wait->count; entry++) {
		struct descriptor descriptor;
		struct page_hold hold;

		entry->revents = 0;
		if (!hold_umad(entry->fd, &descriptor, &hold)) {
			glance.is_enough &= entry->fd < 0;
			continue;
		}
		if (wants_bell && (entry->events & READABLE))
			hold.page->wants_bell = true;
		entry->revents = entry->events & WRITABLE;
		if (!hold.page->is_observed && ring_has_mail(hold.page))
			entry->revents |= entry->events & READABLE;
		glance.ready += entry->revents != 0;
		/* Only the kernel knows whether a server that naps is alive. */
		glance.is_enough &=
			!hold.page->is_observed && !hold.page->nap && !hold.page->removed;
		table_release_page(&hold);
	}
	return glance;
}

static struct glance spin(const struct wait *wait)
{
	static struct spin history;
	uint64_t began = now(), time = began;
	struct glance seen = { .is_enough = true };

	/*
	 * A thread that only receives, as OpenSM has one, would keep the core from those that work.
	 */
	if (!umad_thread_has_written() || !spin_may_begin(&history, began))
		return seen;
	while (!seen.ready && time - began < SPIN_TIME && time - began < wait->timeout) {
		sched_yield();
		seen = glance(wait, false);
		time = now();
	}
	spin_end(&history, began, time, seen.ready);
	return seen;
}

static short device_events(const struct pollfd *entry, const struct descriptor *descriptor)
{
	int events = entry->events & WRITABLE;
	struct page_hold hold;

	if (entry->revents & GONE) {
		table_note_removal(descriptor);
		return POLLERR;
	}
	if (descriptor->device.kind != DEVICE_UMAD || table_hold_page(descriptor, &hold))
		return (short)(events | (entry->revents & READABLE));
	if (ring_has_mail(hold.page))
		events |= (hold.page->is_observed ? entry->revents : entry->events) & READABLE;
	else if (entry->revents & READABLE)
		ring_settle(descriptor, hold.page);
	table_release_page(&hold);
	return (short)events;
}

/* Returns the number of ready descriptors, and says whether the kernel had thought that any was. */
static int ask_kernel(const struct wait *wait, uint64_t timeout, bool *woke)
{
	struct timespec span = { (time_t)(timeout / SECOND), (long)(timeout % SECOND) };
	int ready =
		NEXT(ppoll)(wait->fds, wait->count, timeout == FOREVER ? NULL : &span, wait->mask);
	int saved = errno;

	*woke = ready > 0;
	for (struct pollfd *entry = wait->fds; ready >= 0 && entry < wait->fds + wait->count;
	     entry++) {
		struct descriptor descriptor;

		if (!table_lookup(entry->fd, &descriptor))
			continue;
		ready -= entry->revents != 0;
		entry->revents = device_events(entry, &descriptor);
		ready += entry->revents != 0;
	}
	errno = saved;
	return ready;
}

/* Another reader of the descriptor may take the message that has woken us. */
static int sleep_until_ready(const struct wait *wait)
{
	uint64_t began = now(), left = wait->timeout;

	for (;;) {
		bool seems_ready = glance(wait, left).ready, woke;
		int ready = ask_kernel(wait, seems_ready ? 0 : left, &woke);
		uint64_t passed;

		if (ready || !(woke || seems_ready) || !left)
			return ready;
		passed = now() - began;
		if (wait->timeout != FOREVER)
			left = passed < wait->timeout ? wait->timeout - passed : 0;
	}
}

static int wait_for_devices(const struct wait *wait)
{
	int saved = errno;
	struct glance seen;

	pthread_testcancel();
	seen = glance(wait, false);
	if (!seen.ready && seen.is_enough && wait->timeout)
		seen = spin(wait);
	errno = saved;
	return seen.ready && seen.is_enough ? seen.ready : sleep_until_ready(wait);
}

static bool has_devices(const struct pollfd *fds, nfds_t count)
{
	for (nfds_t i = 0; i < count; i++)
		if (table_is_marked(fds[i].fd))
			return true;
	return false;
}

static int poll_devices(struct pollfd *fds, nfds_t count, int timeout)
{
	if (!has_devices(fds, count))
		return NEXT(poll)(fds, count, timeout);
	return wait_for_devices(&(struct wait){
		fds, count, timeout < 0 ? FOREVER : (uint64_t)timeout * MILLISECOND, NULL });
}

static int ppoll_devices(struct pollfd *fds, nfds_t count, const struct timespec *timeout,
			 const sigset_t *mask)
{
	struct wait wait = { fds, count, FOREVER, mask };

	if (!has_devices(fds, count) ||
	    (timeout && (timeout->tv_sec < 0 || (uint64_t)timeout->tv_nsec >= SECOND)))
		return NEXT(ppoll)(fds, count, timeout, mask);
	if (timeout && timeout->tv_sec < INT32_MAX)
		wait.timeout = (uint64_t)timeout->tv_sec * SECOND + (uint64_t)timeout->tv_nsec;
	return wait_for_devices(&wait);
}

/* Aliases, because glibc declares @fds write-only and gcc then objects to a body that reads it. */
__attribute__((visibility("default"), alias("poll_devices"))) __typeof__(poll) poll;
__attribute__((visibility("default"), alias("ppoll_devices"))) __typeof__(ppoll) ppoll;

EXPORT(int, __poll_chk, (struct pollfd * fds, nfds_t count, int timeout, size_t room))
{
	if (count > room / sizeof(*fds))
		return NEXT(__poll_chk)(fds, count, timeout, room);
	return poll_devices(fds, count, timeout);
}

EXPORT(int, __ppoll_chk,
       (struct pollfd * fds, nfds_t count, const struct timespec *timeout, const sigset_t *mask,
	size_t room))
{
	if (count > room / sizeof(*fds))
		return NEXT(__ppoll_chk)(fds, count, timeout, mask, room);
	return ppoll_devices(fds, count, timeout, mask);
}

static void observe(int fd)
{
	struct descriptor descriptor;
	struct page_hold hold;
	int saved = errno;

	if (hold_umad(fd, &descriptor, &hold)) {
		ring_observe(&descriptor, hold.page);
		table_release_page(&hold);
	}
	errno = saved;
}

/* Not by FD_ISSET(), since a set may be longer than an fd_set. */
static void observe_set(int count, const fd_set *set)
{
	const unsigned long *words = (const void *)set;
	const int bits = 8 * sizeof(*words);

	for (int fd = 0; set && fd < count && fd < table_limit(); fd++)
		if (table_is_marked(fd) && (words[fd / bits] >> fd % bits & 1))
			observe(fd);
}

EXPORT(int, select,
       (int count, fd_set *reading, fd_set *writing, fd_set *failing, struct timeval *timeout))
{
	observe_set(count, reading);
	return NEXT(select)(count, reading, writing, failing, timeout);
}

EXPORT(int, pselect,
       (int count, fd_set *reading, fd_set *writing, fd_set *failing,
	const struct timespec *timeout, const sigset_t *mask))
{
	observe_set(count, reading);
	return NEXT(pselect)(count, reading, writing, failing, timeout, mask);
}

EXPORT(int, epoll_ctl, (int epoll, int operation, int fd, struct epoll_event *event))
{
	if (operation != EPOLL_CTL_DEL)
		observe(fd);
	return NEXT(epoll_ctl)(epoll, operation, fd, event);
}
