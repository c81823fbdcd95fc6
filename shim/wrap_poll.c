/* A socket can be full, and hangs up. A device is always writable, and is removed. */
#include <poll.h>

#include "shim/libc.h"
#include "shim/table.h"

enum { READABLE = POLLIN | POLLRDNORM, WRITABLE = POLLOUT | POLLWRNORM, GONE = POLLHUP | POLLERR };

static bool is_device(int fd)
{
	struct descriptor descriptor;

	return table_lookup(fd, &descriptor);
}

static bool is_ready_at_once(const struct pollfd *fds, nfds_t count)
{
	for (nfds_t i = 0; i < count; i++)
		if ((fds[i].events & WRITABLE) && is_device(fds[i].fd))
			return true;
	return false;
}

/* Returns the new number of ready descriptors. */
static int correct_events(struct pollfd *fds, nfds_t count, int ready)
{
	for (nfds_t i = 0; ready >= 0 && i < count; i++) {
		struct pollfd *entry = &fds[i];
		int events = (entry->revents & READABLE) | (entry->events & WRITABLE);

		if (entry->revents & GONE)
			events = POLLERR;
		if (events != entry->revents && is_device(entry->fd)) {
			ready += !!events - !!entry->revents;
			entry->revents = (short)events;
		}
	}
	return ready;
}

static int poll_devices(struct pollfd *fds, nfds_t count, int timeout)
{
	if (is_ready_at_once(fds, count))
		timeout = 0;
	return correct_events(fds, count, NEXT(poll)(fds, count, timeout));
}

static int ppoll_devices(struct pollfd *fds, nfds_t count, const struct timespec *timeout,
			 const sigset_t *mask)
{
	static const struct timespec no_time;

	if (is_ready_at_once(fds, count))
		timeout = &no_time;
	return correct_events(fds, count, NEXT(ppoll)(fds, count, timeout, mask));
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
