/*
 * We hold each open device, and its user a pipe that stands for it. The pipe has a byte while a
 * message waits, so that poll() and epoll need not stop, and it tells us of its last close.
 */
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

#include "base/util.h"
#include "intercept/handlers.h"
#include "protocol/ring.h"
#include "shim/libc.h"
#include "shim/root.h"

/* More than the longest message. */
#define TRANSFER_MAX ((size_t)256 << 20)

static struct proxy {
	int device;
	int pipe; /* its end for writing; the user's is the only one that reads */
	dev_t file_system;
	ino_t inode;
	char *root;    /* of its host */
	bool has_mail; /* it is no issm */
	bool is_ready, is_gone;
	bool is_polled; /* by calls that stop, so its pipe need show nothing until they pause */
} * proxies;
static size_t proxy_count;
static struct device_numbers device_numbers;

/* Asking /proc takes a fifth of a call's time, and most calls are on the last one's device. */
static struct {
	uint32_t pid;
	int fd;
	struct proxy *proxy;
} last;

void devices_init(struct device_numbers numbers)
{
	device_numbers = numbers;
}

long handle_close(const struct call *call)
{
	(void)call;
	last.proxy = NULL;
	return CALL_GOES_ON;
}

static int reopen(int fd, int flags)
{
	char path[PROC_PATH_MAX];

	snprintf(path, sizeof(path), "/proc/self/fd/%d", fd);
	return NEXT(open)(path, flags | O_CLOEXEC);
}

static void set_ready(struct proxy *proxy, bool is_ready)
{
	char byte = 0;
	int fd;

	if (proxy->is_ready == is_ready)
		return;
	if (is_ready) {
		proxy->is_ready = write(proxy->pipe, &byte, 1) == 1;
		return;
	}
	fd = reopen(proxy->pipe, O_RDONLY | O_NONBLOCK);
	if (fd < 0)
		return;
	proxy->is_ready = read(fd, &byte, 1) < 0 && errno != EAGAIN;
	close(fd);
}

static void forget(struct proxy *proxy)
{
	root_act_for(proxy->root);
	close(proxy->device);
	close(proxy->pipe);
	free(proxy->root);
	*proxy = proxies[--proxy_count];
	last.proxy = NULL;
}

/* On Linux a device is released when its last close() returns, so before whatever follows that. */
static void forget_closed(void)
{
	for (size_t i = proxy_count; i--;)
		if (NEXT(poll)(&(struct pollfd){ .fd = proxies[i].pipe }, 1, 0))
			forget(&proxies[i]);
}

size_t devices_watch_count(void)
{
	return 2 * proxy_count;
}

bool devices_watch(struct pollfd *watched, bool is_awaited)
{
	bool has_left_out = false;

	for (const struct proxy *proxy = proxies; proxy < proxies + proxy_count; proxy++) {
		bool is_left_out = proxy->is_polled && !is_awaited;

		has_left_out |= is_left_out;
		*watched++ = (struct pollfd){ .fd = proxy->pipe };
		*watched++ =
			(struct pollfd){ .fd = proxy->is_ready || is_left_out ? -1 : proxy->device,
					 .events = proxy->has_mail ? POLLIN : 0 };
	}
	return has_left_out;
}

void devices_note_pause(void)
{
	last.proxy = NULL;
	for (struct proxy *proxy = proxies; proxy < proxies + proxy_count; proxy++)
		proxy->is_polled = false;
}

void devices_look(const struct pollfd *watched)
{
	for (size_t i = proxy_count; i--;) {
		if (watched[2 * i].revents)
			forget(&proxies[i]);
		else if (watched[2 * i + 1].revents)
			set_ready(&proxies[i], true);
	}
}

static bool is_in(struct number_range range, int fd)
{
	return fd >= range.first && fd < range.end;
}

static struct proxy *find(const struct call *call, int fd)
{
	char path[PROC_PATH_MAX];
	struct stat status;

	if (last.proxy && last.pid == call->notice.pid && last.fd == fd)
		return last.proxy;
	if (!proxy_count || !(is_in(device_numbers.usual, fd) || is_in(device_numbers.spare, fd)) ||
	    NEXT(stat)(call_proc(call, path, "fd/%d", fd), &status))
		return NULL;
	last.pid = call->notice.pid;
	last.fd = fd;
	for (last.proxy = proxies; last.proxy < proxies + proxy_count; last.proxy++)
		if (last.proxy->inode == status.st_ino && last.proxy->file_system == status.st_dev)
			return last.proxy;
	return last.proxy = NULL;
}

int device_behind(const struct call *call, int fd)
{
	const struct proxy *proxy = find(call, fd);

	return proxy ? proxy->device : -1;
}

static bool is_taken(const struct call *call, int number)
{
	char path[PROC_PATH_MAX];
	struct stat status;

	return !NEXT(lstat)(call_proc(call, path, "fd/%d", number), &status);
}

/* From the top, as the number must stay free while the caller's other threads take the lowest. */
static long give_in(const struct call *call, struct number_range range, int lowest, int fd,
		    int flags)
{
	int number = range.end - 1;
	long result;

	while (number >= range.first && is_taken(call, number))
		number--;
	result = number >= range.first && number >= lowest ? call_give(call, fd, number, flags) :
							     -EMFILE;
	/* The caller has lowered its limit. */
	return result == -EBADF ? -EMFILE : result;
}

/* Gives the caller an open of the pipe, under one of the numbers whose calls stop. */
static long give(const struct call *call, const struct proxy *proxy, int lowest, int flags)
{
	int fd = reopen(proxy->pipe, O_RDWR | (flags & O_NONBLOCK));
	long result = -EMFILE;

	if (fd < 0)
		return -errno;
	if (is_taken(call, device_numbers.usual.first))
		result = give_in(call, device_numbers.spare, lowest, fd, flags);
	if (result == -EMFILE)
		result = give_in(call, device_numbers.usual, lowest, fd, flags);
	close(fd);
	return result;
}

long device_open(const struct call *call, const char *name, bool has_mail, int flags)
{
	struct proxy proxy = { .has_mail = has_mail }, *more;
	struct stat status;
	int ends[2];

	forget_closed();
	adopt_root(call);
	proxy.device = open(name, flags | O_NONBLOCK | O_CLOEXEC, 0);
	if (proxy.device < 0)
		return errno == EAGAIN && !(flags & O_NONBLOCK) ? call_park(call) : -errno;
	more = reallocarray(proxies, proxy_count + 1, sizeof(*more));
	last.proxy = NULL;
	proxies = more ? more : proxies;
	proxy.root = more ? strdup(root_get()->path) : NULL;
	if (!proxy.root || pipe2(ends, O_CLOEXEC | O_NONBLOCK)) {
		close(proxy.device);
		free(proxy.root);
		return -ENFILE;
	}
	close(ends[0]);
	fstat(ends[1], &status);
	proxy.pipe = ends[1];
	proxy.file_system = status.st_dev;
	proxy.inode = status.st_ino;
	proxies[proxy_count++] = proxy;
	return give(call, &proxy, 0, flags);
}

static int flags_of(const struct call *call)
{
	char path[PROC_PATH_MAX];

	return (int)call_number_in(call_proc(call, path, "fdinfo/%d", call_int(call, 0)),
				   "\nflags:", 8);
}

long handle_dup(const struct call *call)
{
	int command = call->notice.data.nr == SYS_fcntl ? call_int(call, 1) : F_DUPFD;
	const struct proxy *proxy = command == F_DUPFD || command == F_DUPFD_CLOEXEC ?
					    find(call, call_int(call, 0)) :
					    NULL;

	if (!proxy)
		return CALL_GOES_ON;
	return give(call, proxy, call->notice.data.nr == SYS_fcntl ? call_int(call, 2) : 0,
		    (flags_of(call) & O_NONBLOCK) | (command == F_DUPFD ? 0 : O_CLOEXEC));
}

/* A read that finds no room still gives the message's start, which says how much it needs. */
static long read_into(const struct call *call, struct proxy *proxy, uint64_t address, void *buffer,
		      size_t count)
{
	long result = proxy->is_gone ? -EIO : read(proxy->device, buffer, count);
	size_t filled = result > 0 ? (size_t)result : 0;

	if (result == -1)
		result = -errno;
	if (result == -ENOSPC)
		filled = least(count, UMAD_HEADER_SIZE + MDL_MAD_SIZE);
	proxy->is_gone = result == -EIO;
	if (proxy->has_mail && (proxy->is_ready || !proxy->is_polled))
		set_ready(proxy,
			  poll(&(struct pollfd){ .fd = proxy->device, .events = POLLIN }, 1, 0));
	return (filled ? call_write(call, address, buffer, filled) : 0) ?: result;
}

static long transfer(const struct call *call, struct proxy *proxy, uint64_t address, size_t count,
		     bool writes)
{
	void *buffer;
	long result;

	count = least(count, TRANSFER_MAX);
	buffer = calloc(1, count + 1);
	if (!buffer)
		return -ENOMEM;
	result = writes ? call_read(call, address, buffer, count) :
			  read_into(call, proxy, address, buffer, count);
	if (writes && !result) {
		result = write(proxy->device, buffer, count);
		result = result < 0 ? -errno : result;
	}
	free(buffer);
	return result == -EAGAIN && !writes && !(flags_of(call) & O_NONBLOCK) ? call_park(call) :
										result;
}

static long transfer_once(const struct call *call, bool writes)
{
	struct proxy *proxy = find(call, call_int(call, 0));

	return proxy ? transfer(call, proxy, call_argument(call, 1), call_argument(call, 2),
				writes) :
		       CALL_GOES_ON;
}

long handle_read(const struct call *call)
{
	return transfer_once(call, false);
}

long handle_write(const struct call *call)
{
	return transfer_once(call, true);
}

/* As Linux, a message for each element; but a read ends after the first. */
long handle_vector(const struct call *call)
{
	struct proxy *proxy = find(call, call_int(call, 0));
	bool writes = call->notice.data.nr == SYS_writev;
	long total = 0, done = 0;

	if (!proxy)
		return CALL_GOES_ON;
	if (call_argument(call, 2) > IOV_MAX)
		return -EINVAL;
	for (uint64_t i = 0; i < call_argument(call, 2) && done >= 0 && (writes || !total); i++) {
		struct iovec element;

		done = call_read(call, call_argument(call, 1) + i * sizeof(element), &element,
				 sizeof(element));
		if (!done && element.iov_len)
			done = transfer(call, proxy, (uintptr_t)element.iov_base, element.iov_len,
					writes);
		total += done > 0 ? done : 0;
	}
	return total ? total : done;
}

long handle_ioctl(const struct call *call)
{
	unsigned request = (unsigned)call_argument(call, 1);
	size_t size = _IOC_SIZE(request);
	uint64_t argument[(1 << _IOC_SIZEBITS) / sizeof(uint64_t)];
	int device, error;

	if (request == FIONBIO || request == FIOCLEX || request == FIONCLEX)
		return CALL_GOES_ON;
	forget_closed();
	device = device_behind(call, call_int(call, 0));
	if (device < 0)
		return CALL_GOES_ON;
	error = size ? call_read(call, call_argument(call, 2), argument, size) : 0;
	if (error)
		return error;
	error = ioctl(device, request, argument) ? -errno : 0;
	if (_IOC_DIR(request) & _IOC_READ)
		call_write(call, call_argument(call, 2), argument, size);
	return error;
}

long handle_fstat(const struct call *call)
{
	int device = device_behind(call, call_int(call, 0));
	struct stat status;

	if (device < 0 || fstat(device, &status))
		return CALL_GOES_ON;
	return call_write(call, call_argument(call, 1), &status, sizeof(status));
}

/* In milliseconds; -1 for none. False if the call is one that only the kernel can make. */
static bool read_timeout(const struct call *call, int64_t *timeout)
{
	struct timespec span;

	*timeout = call->notice.data.nr == SYS_ppoll ? -1 : call_int(call, 2);
	if (call->notice.data.nr != SYS_ppoll || !call_argument(call, 2))
		return call->notice.data.nr != SYS_ppoll || !call_argument(call, 3);
	if (call_argument(call, 3) ||
	    call_read(call, call_argument(call, 2), &span, sizeof(span)) || span.tv_sec < 0 ||
	    span.tv_sec > INT_MAX || span.tv_nsec < 0 || span.tv_nsec >= (long)SECOND)
		return false;
	*timeout = span.tv_sec * 1000 + (span.tv_nsec + (long)MILLISECOND - 1) / (long)MILLISECOND;
	return true;
}

/* A pipe cannot show POLLERR for a device that is removed. This does, for a poll as libibumad's. */
long handle_poll(const struct call *call)
{
	struct pollfd theirs, ours;
	struct proxy *proxy;
	int64_t timeout;

	if (!proxy_count || call_read(call, call_argument(call, 0), &theirs, sizeof(theirs)))
		return CALL_GOES_ON;
	proxy = find(call, theirs.fd);
	if (!proxy || !read_timeout(call, &timeout))
		return CALL_GOES_ON;
	proxy->is_polled = true;
	ours = (struct pollfd){ .fd = proxy->device, .events = theirs.events };
	if (poll(&ours, 1, 0) <= 0 && timeout &&
	    (timeout < 0 || call->waited_ms <= (uint64_t)timeout))
		return call_park(call);
	theirs.revents = ours.revents;
	return call_write(call, call_argument(call, 0), &theirs, sizeof(theirs)) ?: !!ours.revents;
}
