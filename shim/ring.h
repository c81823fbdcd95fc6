/* The client's side of the rings. Failures are as in transport.h. */
#ifndef SHIM_RING_H
#define SHIM_RING_H

#include <sys/types.h>

#include "protocol/ring.h"
#include "shim/descriptor.h"

/* These two wait for nothing but the server's next turn, and are no cancellation points. */
int ring_write(const struct descriptor *descriptor, struct file_page *page, const void *buffer,
	       size_t count);
/* Returns the size of the next message, or -EAGAIN, -EINVAL or -ENOSPC as ib_umad. */
ssize_t ring_read(const struct descriptor *descriptor, struct file_page *page, void *buffer,
		  size_t count);

static inline bool ring_has_mail(const struct file_page *page)
{
	return mail_waiting(page->mail);
}

/* The socket was readable but no message waits. Returns once that is no longer so. */
void ring_settle(const struct descriptor *descriptor, struct file_page *page);

/* From now on the socket's readiness is exact at every moment, whoever looks at it. */
void ring_observe(const struct descriptor *descriptor, struct file_page *page);

#endif
