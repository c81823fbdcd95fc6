#include "cli/output.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/message.h"

static bool cannot_be_replaced(const char *path)
{
	struct stat status;

	return !stat(path, &status) && !S_ISREG(status.st_mode) && !S_ISDIR(status.st_mode);
}

/* The draft's name does not end as the file's does, so that no collector picks it up. */
static FILE *open_draft(struct output *output)
{
	mode_t mask = umask(0);
	struct stat former;
	bool exists = !stat(output->path, &former);
	int fd;

	umask(mask);
	errno = exists && S_ISDIR(former.st_mode) ? EISDIR : ENAMETOOLONG;
	if (errno == EISDIR ||
	    snprintf(output->draft, PATH_MAX, "%s.XXXXXX", output->path) >= PATH_MAX)
		return NULL;
	fd = mkostemp(output->draft, O_CLOEXEC);
	if (fd < 0)
		return NULL;
	fchmod(fd, exists ? former.st_mode & ACCESSPERMS : DEFFILEMODE & ~mask);
	return fdopen(fd, "w");
}

int output_begin(struct output *output, const char *path)
{
	*output = (struct output){ .file = stdout };
	if (!path || !strcmp(path, "-"))
		return EXIT_SUCCESS;
	/* A link stays a link. */
	if (cannot_be_replaced(path) || !realpath(path, output->path))
		snprintf(output->path, PATH_MAX, "%s", path);
	output->file = cannot_be_replaced(path) ? fopen(path, "we") : open_draft(output);
	if (output->file)
		return EXIT_SUCCESS;
	say_errno("cannot write %s", path);
	return EXIT_FAILURE;
}

int output_end(struct output *output, bool keep)
{
	bool failed = fflush(output->file) || ferror(output->file);

	/* main() explains a failure of standard output. */
	if (output->file == stdout)
		return failed ? EXIT_FAILURE : EXIT_SUCCESS;
	failed |= fclose(output->file) != 0;
	if (!failed && keep && *output->draft)
		failed = rename(output->draft, output->path);
	if (failed)
		say_errno("cannot write %s", output->path);
	if ((failed || !keep) && *output->draft)
		unlink(output->draft);
	return failed ? EXIT_FAILURE : EXIT_SUCCESS;
}

int output_check(const char *path)
{
	struct output output;
	int status;

	if (!path || cannot_be_replaced(path))
		return EXIT_SUCCESS;
	status = output_begin(&output, path);
	return status ? status : output_end(&output, false);
}
