/* The provider's descriptors, kept where a signal handler or another thread can silence them. */
#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "umad/umad.h"

static struct fd_slot *free_slot(struct umad_host *host)
{
	struct fd_slot *slot;

	for (slot = host->slots; slot; slot = slot->next)
		if (slot->fd < 0)
			return slot;
	slot = malloc(sizeof(*slot));
	if (!slot)
		return NULL;
	slot->next = host->slots;
	atomic_init(&slot->fd, -1);
	host->slots = slot;
	return slot;
}

int channel_open(struct channel *channel, struct umad_host *host, int index,
		 void (*ready)(struct watch *, uint32_t))
{
	struct fd_slot *slot = free_slot(host);
	char path[sizeof(UMAD_PATH) + 16];
	int fd, error;

	if (!slot)
		return -ENOMEM;
	snprintf(path, sizeof(path), UMAD_PATH, index);
	fd = open(path, O_RDWR | O_NONBLOCK | O_CLOEXEC);
	if (fd < 0)
		return errno == ENXIO ? -ENODEV : -errno;
	*channel = (struct channel){ { fd, ready }, host, slot };
	error = watch_start(channel_loop(channel), &channel->watch, EPOLLIN);
	slot->fd = fd;
	/* A shutdown either finds the slot filled, or is seen here. */
	if (host->context->silent)
		error = -ESHUTDOWN;
	if (error)
		channel_close(channel);
	return error;
}

void channel_close(struct channel *channel)
{
	if (!channel->slot)
		return;
	watch_stop(channel_loop(channel), &channel->watch);
	channel->slot->fd = -1;
	channel->slot = NULL;
	/* A shutdown in another thread may have read the number, which must not be reused yet. */
	while (channel->host->silencers)
		sched_yield();
	close(channel->watch.fd);
	channel->watch.fd = -1;
}

/*
 * Putting another file in a descriptor's place unregisters its agent, which ends the kernel's
 * retransmissions and ACKs, and leaves the number for its owner to close. The loop's epoll file
 * is at hand, and refuses to be read or written.
 */
void channels_silence(struct umad_host *host)
{
	int saved = errno;

	host->silencers++;
	for (struct fd_slot *slot = host->slots; slot; slot = slot->next) {
		int fd = slot->fd;

		if (fd < 0)
			continue;
		epoll_ctl(host->context->loop.epoll, EPOLL_CTL_DEL, fd, NULL);
		dup3(host->context->loop.epoll, fd, O_CLOEXEC);
	}
	host->silencers--;
	errno = saved;
}

void channels_release(struct umad_host *host)
{
	for (struct fd_slot *slot = host->slots, *next; slot; slot = next) {
		next = slot->next;
		free(slot);
	}
}
