#include "cli/output.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/command.h"
#include "cli/message.h"

enum { MOST_LINKS = 40, STALL_SECONDS = 1 };

/* /dev/stdout may lead to a log that is being appended to. */
static bool is_standard_output(const char *path)
{
	return !path || !strcmp(path, "-") || !strcmp(path, "/dev/stdout") ||
	       !strcmp(path, "/dev/fd/1");
}

static bool cannot_be_replaced(const char *path)
{
	struct stat status;

	return !stat(path, &status) && !S_ISREG(status.st_mode) && !S_ISDIR(status.st_mode);
}

static void let_signals_through(int number)
{
	sigset_t none;

	(void)number;
	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
	alarm(STALL_SECONDS);
}

/* A tool blocks Ctrl-C and SIGTERM to read them, which it cannot while its reader stalls. */
static void watch_for_stall(void)
{
	const struct sigaction action = { .sa_handler = let_signals_through,
					  .sa_flags = SA_RESTART };

	sigaction(SIGALRM, &action, NULL);
	alarm(STALL_SECONDS);
}

/* A link stays a link, even one that leads to no file yet. Sets errno if it fails. */
static bool follow_links(const char *path, char end[PATH_MAX])
{
	char target[PATH_MAX];
	size_t kept = 0;

	for (unsigned count = 0; count < MOST_LINKS; count++) {
		const char *slash;
		ssize_t size;

		errno = *path ? ENAMETOOLONG : ENOENT;
		if (!*path || kept + strlen(path) >= PATH_MAX)
			return false;
		memcpy(end + kept, path, strlen(path) + 1);
		size = readlink(end, target, sizeof(target) - 1);
		if (size < 0)
			return true;
		target[size] = '\0';
		path = target;
		slash = strrchr(end, '/');
		kept = slash && *target != '/' ? (size_t)(slash + 1 - end) : 0;
	}
	errno = ELOOP;
	return false;
}

/* There is one at a time. Its name is whole before this is set. */
static const char *volatile open_draft_path;

static void remove_draft_and_end(int number)
{
	if (open_draft_path)
		unlink(open_draft_path);
	raise(number);
}

static int create_draft(char *path)
{
	static const int endings[] = { SIGHUP,	SIGINT,	 SIGQUIT, SIGTERM, SIGPIPE,
				       SIGXCPU, SIGALRM, SIGUSR1, SIGUSR2 };
	const struct sigaction action = { .sa_handler = remove_draft_and_end,
					  .sa_flags = (int)SA_RESETHAND };
	struct sigaction present;
	sigset_t all, former;
	int fd;

	for (size_t i = 0; i < ARRAY_SIZE(endings); i++)
		if (!sigaction(endings[i], NULL, &present) && present.sa_handler == SIG_DFL)
			sigaction(endings[i], &action, NULL);
	sigfillset(&all);
	sigprocmask(SIG_SETMASK, &all, &former);
	fd = mkostemp(path, O_CLOEXEC);
	open_draft_path = fd < 0 ? NULL : path;
	sigprocmask(SIG_SETMASK, &former, NULL);
	return fd;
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
	fd = create_draft(output->draft);
	if (fd < 0)
		return NULL;
	fchmod(fd, exists ? former.st_mode & ACCESSPERMS : DEFFILEMODE & ~mask);
	return fdopen(fd, "w");
}

int output_begin(struct output *output, const char *path)
{
	*output = (struct output){ .file = stdout };
	if (is_standard_output(path)) {
		watch_for_stall();
	} else if (cannot_be_replaced(path)) {
		watch_for_stall();
		snprintf(output->path, PATH_MAX, "%s", path);
		output->file = fopen(path, "we");
	} else {
		output->file = follow_links(path, output->path) ? open_draft(output) : NULL;
	}
	if (output->file)
		return EXIT_SUCCESS;
	say_errno("cannot write %s", path);
	alarm(0);
	return EXIT_FAILURE;
}

int output_end(struct output *output, bool keep)
{
	bool failed = fflush(output->file) || ferror(output->file);

	alarm(0);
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
	open_draft_path = NULL;
	return failed ? EXIT_FAILURE : EXIT_SUCCESS;
}

static bool is_same_inode(const char *path, const char *other)
{
	struct stat first, second;

	return !stat(path, &first) && !stat(other, &second) && first.st_dev == second.st_dev &&
	       first.st_ino == second.st_ino;
}

/* Two results may be meant for a file that is not there yet. */
static bool is_same_file(const char *path, const char *other)
{
	char first[PATH_MAX], second[PATH_MAX];

	if (is_same_inode(path, other))
		return true;
	if (!follow_links(path, first) || !follow_links(other, second))
		return false;
	return !strcmp(basename(first), basename(second)) &&
	       is_same_inode(dirname(first), dirname(second));
}

int output_check(const char *path, const char *const *inputs, size_t count)
{
	struct output output;
	int status;

	if (is_standard_output(path) || cannot_be_replaced(path))
		return EXIT_SUCCESS;
	for (size_t i = 0; i < count; i++) {
		if (inputs[i] && is_same_file(path, inputs[i])) {
			say("the result would replace %s, which this command uses too", inputs[i]);
			return EXIT_USAGE;
		}
	}
	status = output_begin(&output, path);
	return status ? status : output_end(&output, false);
}
