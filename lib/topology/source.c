#include "topology/source.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define FIRST_CAPACITY ((size_t)64 << 10)
#define MAX_CAPACITY ((size_t)SOURCE_MAX_MEGABYTES << 20)
#define UTF8_BYTE_ORDER_MARK "\xef\xbb\xbf"

static int grow(struct source *source, size_t *capacity)
{
	size_t larger = *capacity ? *capacity * 2 : FIRST_CAPACITY;
	char *buffer;

	if (larger > MAX_CAPACITY)
		return -EFBIG;
	buffer = realloc(source->buffer, larger);
	if (!buffer)
		return -ENOMEM;
	source->buffer = buffer;
	*capacity = larger;
	return 0;
}

static int read_all(struct source *source, int fd)
{
	size_t capacity = 0, length = 0;
	ssize_t count;

	do {
		int error = length == capacity ? grow(source, &capacity) : 0;

		if (error)
			return error;
		count = read(fd, source->buffer + length, capacity - length);
		if (count > 0)
			length += (size_t)count;
		else if (count < 0 && errno != EINTR)
			return -errno;
	} while (count);
	source->text = (struct span){ source->buffer, length };
	return 0;
}

static int refuse(struct log *log, const char *path, int error)
{
	if (error == -EFBIG)
		return log_failure(log, error, "%s: too large; the limit is %d MB", path,
				   SOURCE_MAX_MEGABYTES);
	return log_failure(log, error, "%s: %s", path, strerror(-error));
}

int source_read(struct source *source, const char *path, struct log *log)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY);
	int error;

	if (fd < 0)
		return refuse(log, path, -errno);
	*source = (struct source){ 0 };
	error = read_all(source, fd);
	close(fd);
	if (error) {
		source_release(source);
		return refuse(log, path, error);
	}
	scan_literal(&source->text, UTF8_BYTE_ORDER_MARK);
	return 0;
}

void source_release(struct source *source)
{
	free(source->buffer);
}
