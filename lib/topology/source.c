#include "topology/source.h"

#include <errno.h>
#include <fcntl.h>
#include <iconv.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/utf8.h"

#define PIPE_CAPACITY ((size_t)64 << 10)

const char *source_name(const char *path)
{
	return strcmp(path, "-") ? path : "standard input";
}

static int resize(struct source *source, size_t capacity)
{
	char *buffer = realloc(source->buffer, capacity);

	if (!buffer)
		return -ENOMEM;
	source->buffer = buffer;
	prefer_huge_pages(buffer, capacity);
	return 0;
}

static int note_file(struct topology *topology, const struct stat *status)
{
	struct topology_file *file = malloc(sizeof(*file));

	if (!file)
		return -ENOMEM;
	*file = (struct topology_file){ topology->files, status->st_dev, status->st_ino };
	topology->files = file;
	return 0;
}

static int read_all(struct source *source, int fd, struct topology *topology)
{
	size_t capacity, length = 0;
	struct stat status;
	ssize_t count = 1;
	int error;

	if (fstat(fd, &status))
		return -errno;
	if (status.st_size > (off_t)SOURCE_MAX_BYTES)
		return -EFBIG;
	/* One byte more lets a read find the end. */
	capacity = status.st_size > 0 ? (size_t)status.st_size + 1 : PIPE_CAPACITY;
	error = note_file(topology, &status);
	if (!error)
		error = resize(source, capacity);
	while (!error && count) {
		count = read(fd, source->buffer + length, capacity - length);
		if (count < 0 && errno != EINTR)
			return -errno;
		length += count > 0 ? (size_t)count : 0;
		if (length > SOURCE_MAX_BYTES)
			return -EFBIG;
		if (length == capacity) {
			capacity =
				length < SOURCE_MAX_BYTES / 2 ? length * 2 : SOURCE_MAX_BYTES + 1;
			error = resize(source, capacity);
		}
	}
	source->text = (struct span){ source->buffer, length };
	return error;
}

static int convert_utf16(struct source *source)
{
	size_t left = source->text.length, room = left / 2 * 3;
	char *from = source->buffer, *buffer = malloc(room), *end = buffer;
	iconv_t converter = iconv_open("UTF-8", "UTF-16");
	int error = buffer ? 0 : -ENOMEM;

	/* NOLINTNEXTLINE(performance-no-int-to-ptr): that is how it fails */
	if (converter == (iconv_t)-1) {
		free(buffer);
		return -errno;
	}
	if (!error && iconv(converter, &from, &left, &end, &room) == (size_t)-1)
		error = -EILSEQ;
	iconv_close(converter);
	free(source->buffer);
	source->buffer = buffer;
	source->text = (struct span){ buffer, (size_t)(end - buffer) };
	return error;
}

static const char *decompressor(struct span text)
{
	static const struct {
		const char *magic, *program;
	} kinds[] = { { "\x1f\x8b", "zcat" },
		      { "\xfd\x37zXZ", "xzcat" },
		      { "BZh91AY", "bzcat" },
		      { "\x28\xb5\x2f\xfd", "zstdcat" },
		      { "PK\3\4", "unzip -p" } };

	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++)
		if (scan_literal(&text, kinds[i].magic))
			return kinds[i].program;
	return NULL;
}

/* Excel's and LibreOffice's are ZIP archives, with these among their members. */
static bool is_workbook(struct span text)
{
	static const char *const marks[] = { "xl/workbook.", "opendocument.spreadsheet" };

	for (size_t i = 0; i < ARRAY_SIZE(marks); i++)
		if (memmem(text.start, text.length, marks[i], strlen(marks[i])))
			return true;
	return false;
}

static int decode(struct source *source)
{
	struct span start = source->text;
	bool is_utf16 = start.length >= 2 && (!memcmp(start.start, "\xff\xfe", 2) ||
					      !memcmp(start.start, "\xfe\xff", 2));
	int error = is_utf16 ? convert_utf16(source) : 0;

	if (error)
		return error;
	/* Some editors end lines with CR alone. */
	if (!memchr(source->buffer, '\n', source->text.length))
		for (size_t at = 0; at < source->text.length; at++)
			if (source->buffer[at] == '\r')
				source->buffer[at] = '\n';
	scan_literal(&source->text, UTF8_MARK);
	return 0;
}

static int refuse(struct log *log, const char *name, int error)
{
	if (error == -EFBIG)
		return log_failure(log, error, "%s: too large; the limit is %d MB", name,
				   SOURCE_MAX_MEGABYTES);
	if (error == -EILSEQ)
		return log_failure(log, -EINVAL,
				   "%s: it begins as UTF-16, but is damaged or cut off", name);
	return log_failure(log, error, "%s: %s", name, strerror(-error));
}

int source_read(struct source *source, const char *path, struct builder *builder)
{
	struct log *log = builder->log;
	bool is_input = !strcmp(path, "-");
	int fd = is_input ? STDIN_FILENO : open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY);
	const char *program;
	int error;

	if (fd < 0)
		return refuse(log, path, -errno);
	*source = (struct source){ 0 };
	error = read_all(source, fd, builder->topology);
	if (!is_input)
		close(fd);
	if (!error)
		error = decode(source);
	if (error) {
		source_release(source);
		return refuse(log, source_name(path), error);
	}
	program = decompressor(source->text);
	if (!program)
		return 0;
	if (is_workbook(source->text))
		error = log_failure(log, -EINVAL, "%s: a spreadsheet's workbook; save it as CSV",
				    source_name(path));
	else
		error = log_failure(log, -EINVAL,
				    "%s: compressed; pipe it through %s, and name it \"-\"",
				    source_name(path), program);
	source_release(source);
	return error;
}

void source_release(struct source *source)
{
	free(source->buffer);
}
