#include "shim/descriptor.h"

#include <ctype.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <sys/socket.h>
#include <sys/un.h>

#include "shim/libc.h"

/* The name is abstract. In full it is madloom/DEVICE/ACCESS/ID. */
#define NAME_PREFIX "madloom/"

enum { KIND_LENGTH = 4 };

static const char kinds[][KIND_LENGTH + 1] = { [DEVICE_UMAD] = "umad", [DEVICE_ISSM] = "issm" };

const char *device_parse(const char *text, struct device *device)
{
	char *end;

	device->kind = strncmp(text, kinds[DEVICE_ISSM], KIND_LENGTH) ? DEVICE_UMAD : DEVICE_ISSM;
	if (strncmp(text, kinds[device->kind], KIND_LENGTH) != 0 ||
	    !isdigit((unsigned char)text[KIND_LENGTH]))
		return NULL;
	device->number = (uint32_t)strtoul(text + KIND_LENGTH, &end, 10);
	return end;
}

int descriptor_create(int fd, const struct device *device, int flags)
{
	struct sockaddr_un address = { .sun_family = AF_UNIX };
	size_t size = offsetof(struct sockaddr_un, sun_path) + 1;
	ssize_t drawn;
	uint64_t id;

	/* All users share the abstract names, so one that could be guessed could be taken. */
	WITHOUT_CANCEL(drawn = getrandom(&id, sizeof(id), 0));
	if (drawn < 0)
		return -errno;
	size += (size_t)snprintf(address.sun_path + 1, sizeof(address.sun_path) - 1,
				 NAME_PREFIX "%s%" PRIu32 "/%d/%" PRIx64, kinds[device->kind],
				 device->number, flags & O_ACCMODE, id);
	if (bind(fd, (struct sockaddr *)&address, (socklen_t)size) ||
	    NEXT(fcntl)(fd, F_SETFL, flags & O_NONBLOCK) ||
	    NEXT(fcntl)(fd, F_SETFD, flags & O_CLOEXEC ? FD_CLOEXEC : 0))
		return -errno;
	return 0;
}

static bool parse_name(const char *name, struct descriptor *descriptor)
{
	if (strncmp(name, NAME_PREFIX, strlen(NAME_PREFIX)) != 0)
		return false;
	name = device_parse(name + strlen(NAME_PREFIX), &descriptor->device);
	if (!name || name[0] != '/' || !isdigit((unsigned char)name[1]) || name[2] != '/')
		return false;
	descriptor->access = name[1] - '0';
	descriptor->id = strtoull(name + 3, NULL, 16);
	return true;
}

bool descriptor_identify(int fd, struct descriptor *descriptor)
{
	struct sockaddr_un address = { 0 };
	socklen_t size = sizeof(address) - 1; /* an abstract name brings no terminator */
	int saved = errno;
	bool found = !getsockname(fd, (struct sockaddr *)&address, &size) &&
		     address.sun_family == AF_UNIX && !address.sun_path[0] &&
		     parse_name(address.sun_path + 1, descriptor);

	descriptor->fd = fd;
	errno = saved;
	return found;
}

bool descriptor_is_open(const struct descriptor *descriptor)
{
	struct descriptor now;

	return descriptor_identify(descriptor->fd, &now) && now.id == descriptor->id;
}
