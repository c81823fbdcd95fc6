#include "protocol/channel.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

enum { SEALS = F_SEAL_WRITE | F_SEAL_SHRINK | F_SEAL_GROW, MAX_DESCRIPTORS = 2 };

union control {
	struct cmsghdr header;
	char bytes[CMSG_SPACE(MAX_DESCRIPTORS * sizeof(int))];
};

static int connect_to(int fd, const struct sockaddr_un *address)
{
	while (connect(fd, (const struct sockaddr *)address, sizeof(*address)))
		if (errno != EINTR)
			return -errno;
	return 0;
}

static int listen_at(int fd, const struct sockaddr_un *address)
{
	if (bind(fd, (const struct sockaddr *)address, sizeof(*address)) || listen(fd, SOMAXCONN))
		return -errno;
	return fcntl(fd, F_SETFL, O_NONBLOCK) ? -errno : 0;
}

static int open_socket(const char *directory, int (*use)(int, const struct sockaddr_un *))
{
	struct sockaddr_un address = { .sun_family = AF_UNIX };
	int fd = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0), detour = -1, error = 0;
	char *path = address.sun_path;

	if (fd < 0)
		return -errno;
	if (snprintf(path, sizeof(address.sun_path), "%s/" PROTOCOL_SOCKET, directory) >=
	    (int)sizeof(address.sun_path)) {
		detour = open(directory, O_PATH | O_DIRECTORY | O_CLOEXEC);
		error = detour < 0 ? -errno : 0;
		snprintf(path, sizeof(address.sun_path), "/proc/self/fd/%d/" PROTOCOL_SOCKET,
			 detour);
	}
	if (!error)
		error = use(fd, &address);
	if (detour >= 0)
		close(detour);
	if (error)
		close(fd);
	return error ? error : fd;
}

int channel_connect(const char *directory)
{
	return open_socket(directory, connect_to);
}

int channel_listen(const char *directory)
{
	return open_socket(directory, listen_at);
}

static int write_all(int fd, const char *bytes, size_t size)
{
	while (size) {
		ssize_t written = write(fd, bytes, size);

		if (written < 0 && errno != EINTR)
			return -errno;
		if (written > 0) {
			bytes += written;
			size -= (size_t)written;
		}
	}
	return 0;
}

static int make_bulk(const struct iovec *parts, size_t part_count)
{
	int fd = memfd_create("madloom-bulk", MFD_CLOEXEC | MFD_ALLOW_SEALING), error = 0;

	if (fd < 0)
		return -errno;
	for (size_t i = 0; i < part_count && !error; i++)
		error = write_all(fd, parts[i].iov_base, parts[i].iov_len);
	if (!error && fcntl(fd, F_ADD_SEALS, SEALS))
		error = -errno;
	if (error)
		close(fd);
	return error ? error : fd;
}

static void attach(struct msghdr *message, union control *control, const int *fds, size_t count)
{
	memset(control, 0, sizeof(*control));
	message->msg_control = control;
	message->msg_controllen = CMSG_SPACE(count * sizeof(int));
	control->header.cmsg_level = SOL_SOCKET;
	control->header.cmsg_type = SCM_RIGHTS;
	control->header.cmsg_len = CMSG_LEN(count * sizeof(int));
	memcpy(CMSG_DATA(&control->header), fds, count * sizeof(int));
}

int channel_send(int socket, enum record_type type, int64_t value, const struct iovec *parts,
		 size_t part_count, int attached)
{
	struct record_header header = { PROTOCOL_MAGIC, type, value, 0 };
	struct iovec vector[1 + CHANNEL_MAX_PARTS] = { { &header, sizeof(header) } };
	struct msghdr message = { .msg_iov = vector, .msg_iovlen = 1 + part_count };
	size_t room = RECORD_INLINE_MAX, fd_count = 0;
	int fds[MAX_DESCRIPTORS], bulk = -1, error = 0;
	union control control;

	for (size_t i = 0; i < part_count; i++) {
		size_t size = parts[i].iov_len < room ? parts[i].iov_len : room;

		vector[1 + i] = (struct iovec){ parts[i].iov_base, size };
		room -= size;
		header.size += parts[i].iov_len;
	}
	if (header.size > RECORD_INLINE_MAX) {
		bulk = make_bulk(parts, part_count);
		if (bulk < 0)
			return bulk;
		fds[fd_count++] = bulk;
	}
	if (attached >= 0)
		fds[fd_count++] = attached;
	if (fd_count)
		attach(&message, &control, fds, fd_count);
	if (sendmsg(socket, &message, MSG_DONTWAIT | MSG_NOSIGNAL) < 0)
		error = errno == ECONNRESET ? -EPIPE : -errno;
	if (bulk >= 0)
		close(bulk);
	return error;
}

static void take_descriptors(const struct msghdr *message, struct record *record, bool has_bulk)
{
	const struct cmsghdr *control = CMSG_FIRSTHDR(message);
	int fds[MAX_DESCRIPTORS] = { -1, -1 };

	if (control && control->cmsg_level == SOL_SOCKET && control->cmsg_type == SCM_RIGHTS)
		memcpy(fds, CMSG_DATA(control), control->cmsg_len - CMSG_LEN(0));
	record->bulk = has_bulk ? fds[0] : -1;
	record->attached = fds[has_bulk];
	if (!has_bulk && fds[1] >= 0)
		close(fds[1]);
}

static bool is_well_formed(const struct record_header *header, size_t length)
{
	return length >= sizeof(*header) && header->magic == PROTOCOL_MAGIC &&
	       length - sizeof(*header) ==
		       (header->size < RECORD_INLINE_MAX ? header->size : RECORD_INLINE_MAX);
}

/* Only a sealed memfd is sure to be read without waiting. */
static bool is_sealed(int fd)
{
	int seals = fcntl(fd, F_GET_SEALS);

	return seals >= 0 && (seals & SEALS) == SEALS;
}

static ssize_t receive(int socket, struct record *record, struct msghdr *message)
{
	struct iovec whole = { record, offsetof(struct record, bulk) };
	ssize_t length;

	record->bulk = record->attached = -1;
	message->msg_iov = &whole;
	message->msg_iovlen = 1;
	/* A peer that left with records unread causes one ECONNRESET, ahead of its last words. */
	do
		length = recvmsg(socket, message, MSG_CMSG_CLOEXEC | MSG_DONTWAIT | MSG_TRUNC);
	while (length < 0 && errno == ECONNRESET);
	message->msg_iov = NULL;
	if (length < 0)
		return -errno;
	return length ? length : -EPIPE;
}

int channel_receive(int socket, struct record *record)
{
	union control control;
	struct msghdr message = { .msg_control = &control, .msg_controllen = sizeof(control) };
	ssize_t length = receive(socket, record, &message);
	bool good, has_bulk;

	if (length < 0 && length != -EPIPE)
		return (int)length;
	good = length > 0 && is_well_formed(&record->header, (size_t)length);
	has_bulk = good && record->header.size > RECORD_INLINE_MAX;
	/* An empty record looks like the end, and can bring descriptors all the same. */
	take_descriptors(&message, record, has_bulk);
	if (good && !(message.msg_flags & MSG_CTRUNC) && (!has_bulk || is_sealed(record->bulk)))
		return 0;
	record_release(record);
	if (length < 0)
		return -EPIPE;
	return good && (message.msg_flags & MSG_CTRUNC) ? -EMFILE : -EPROTO;
}

int record_read(const struct record *record, size_t offset, void *buffer, size_t size)
{
	if (offset > record->header.size || size > record->header.size - offset)
		return -EINVAL;
	if (offset + size <= RECORD_INLINE_MAX) {
		memcpy(buffer, record->start + offset, size);
		return 0;
	}
	for (size_t done = 0; done < size;) {
		ssize_t got = pread(record->bulk, (char *)buffer + done, size - done,
				    (off_t)(offset + done));

		if (got <= 0)
			return got ? -errno : -EPROTO;
		done += (size_t)got;
	}
	return 0;
}

void record_release(struct record *record)
{
	if (record->bulk >= 0)
		close(record->bulk);
	if (record->attached >= 0)
		close(record->attached);
	record->bulk = record->attached = -1;
}
