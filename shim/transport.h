/*
 * How bytes reach and leave the server. Nothing else in the shim knows about records.
 *
 * Failures are negative errnos, and errno itself is not kept. -EPIPE means that the server has hung
 * up. A thread can be cancelled wherever it waits, and leaks nothing then.
 */
#ifndef SHIM_TRANSPORT_H
#define SHIM_TRANSPORT_H

#include <sys/types.h>

#include "protocol/protocol.h"
#include "shim/descriptor.h"

/* Returns a blocking, close-on-exec connection to @device; -ENODEV if there is no server. */
int transport_open(const struct device *device, bool nonblocking);

/* Has the server update the host's live sysfs files. Without one they stay as they are. */
void transport_refresh(void);

int transport_map(const struct descriptor *descriptor, struct file_page **page);
void transport_unmap(struct file_page *page);

/* Like ioctl(), it is no cancellation point. */
int transport_ioctl(const struct descriptor *descriptor, unsigned int request, void *argument);

/* Waits for room, and if @confirm for the server's verdict too. Signals do not interrupt it. */
int transport_write(const struct descriptor *descriptor, const void *buffer, size_t count,
		    bool confirm);

/* Returns the size of the next message, or -EAGAIN, -EINVAL or -ENOSPC as ib_umad. Never waits. */
ssize_t transport_read(const struct descriptor *descriptor, struct file_page *page, void *buffer,
		       size_t count);

/* Returns 0 when a read is worth trying again. Gives -EAGAIN and -EINTR just when read() would. */
int transport_wait(const struct descriptor *descriptor);

#endif
