#include "cli/show/graphviz.h"

#include <errno.h>
#include <spawn.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "cli/message.h"
#include "cli/process.h"
#include "formats/formats.h"

/* Returns 0 or a positive errno. */
static int start_dot(int input, int output, pid_t *pid)
{
	static char name[] = "dot", format[] = "-Tsvg";
	char *const arguments[] = { name, format, NULL };
	posix_spawn_file_actions_t actions;
	posix_spawnattr_t attributes;
	sigset_t none;
	int error;

	/* A tool blocks Ctrl-C to read it, and dot would inherit that. */
	sigemptyset(&none);
	posix_spawnattr_init(&attributes);
	posix_spawnattr_setsigmask(&attributes, &none);
	posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
	posix_spawn_file_actions_init(&actions);
	error = posix_spawn_file_actions_adddup2(&actions, input, STDIN_FILENO);
	if (!error)
		error = posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
	if (!error)
		error = posix_spawnp(pid, name, &actions, &attributes, arguments, environ);
	posix_spawn_file_actions_destroy(&actions);
	posix_spawnattr_destroy(&attributes);
	return error;
}

static int run_dot(int input, int output)
{
	char end[64];
	pid_t pid;
	int status, error = start_dot(input, output, &pid);

	if (error) {
		say("cannot run dot: %s; install the package graphviz, or use --format dot",
		    strerror(error));
		return -ECHILD;
	}
	progress_show("laying out the picture");
	status = process_reap(pid);
	progress_clear();
	if (status)
		say("dot %s", process_describe_end(status, end, sizeof(end)));
	return status ? -ECHILD : 0;
}

int graphviz_write_svg(const struct topology *topology, FILE *file)
{
	int error, fd = memfd_create("picture", MFD_CLOEXEC);
	FILE *dot = fd < 0 ? NULL : fdopen(fd, "w");

	if (!dot) {
		error = -errno;
		if (fd >= 0)
			close(fd);
		return error;
	}
	error = topology_write_dot(topology, dot);
	if (!error)
		error = lseek(fd, 0, SEEK_SET) ? -errno : run_dot(fd, fileno(file));
	fclose(dot);
	return error;
}
