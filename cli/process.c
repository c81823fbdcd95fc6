#include "cli/process.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "base/util.h"

#define AWAIT_INTERVAL (2 * MILLISECOND)

/* Numbered as in proc(5). */
enum { STAT_STATE = 3, STAT_USER_TIME = 14, STAT_SYSTEM_TIME = 15 };
enum { STAT_MAX = 1024 };

pid_t process_fork_dependent(void)
{
	pid_t parent = getpid(), pid = fork();

	/* The parent may have ended before the request was made. */
	if (pid == 0 && (prctl(PR_SET_PDEATHSIG, SIGKILL) || getppid() != parent))
		raise(SIGKILL);
	return pid;
}

/* Returns where a field of /proc/PID/stat starts in @text, or NULL. */
static const char *stat_field(pid_t pid, int number, char text[STAT_MAX])
{
	const char *at;
	ssize_t length;
	char path[32];
	int fd;

	snprintf(path, sizeof(path), "/proc/%d/stat", pid);
	fd = open(path, O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		return NULL;
	length = read(fd, text, STAT_MAX - 1);
	close(fd);
	if (length <= 0)
		return NULL;
	text[length] = '\0';
	/* The second field is the name, which may itself hold spaces and brackets. */
	at = strrchr(text, ')');
	for (int field = 2; at && field < number; field++)
		at = strchr(at + 1, ' ');
	return at ? at + 1 : NULL;
}

static bool has_exited(pid_t pid)
{
	char text[STAT_MAX];
	const char *state = stat_field(pid, STAT_STATE, text);

	return !state || *state == 'Z' || *state == 'X';
}

/* It polls because old kernels and many containers have no pidfd_open(). */
bool process_await(pid_t pid, uint64_t timeout)
{
	const struct timespec interval = { .tv_nsec = AWAIT_INTERVAL };

	for (uint64_t waited = 0; !has_exited(pid); waited += AWAIT_INTERVAL) {
		if (waited >= timeout)
			return false;
		nanosleep(&interval, NULL);
	}
	return true;
}

int process_reap(pid_t pid)
{
	int status = 0;

	while (waitpid(pid, &status, 0) < 0 && errno == EINTR)
		continue;
	return status;
}

uint64_t process_cpu_time(pid_t pid)
{
	char text[STAT_MAX];
	uint64_t ticks = 0;

	for (int number = STAT_USER_TIME; number <= STAT_SYSTEM_TIME; number++) {
		const char *field = stat_field(pid, number, text);

		if (field)
			ticks += strtoull(field, NULL, 10);
	}
	return ticks;
}

char *process_describe_end(int wait_status, char *text, size_t size)
{
	if (WIFSIGNALED(wait_status))
		snprintf(text, size, "was ended by signal %d (%s)", WTERMSIG(wait_status),
			 strsignal(WTERMSIG(wait_status)));
	else
		snprintf(text, size, "exited with status %d", WEXITSTATUS(wait_status));
	return text;
}

int signals_catch(sigset_t *former)
{
	static const int endings[] = { SIGHUP, SIGINT, SIGQUIT, SIGTERM };
	struct sigaction action;
	sigset_t caught;
	int fd;

	/* While it is ignored, children leave no status. */
	signal(SIGCHLD, SIG_DFL);
	sigemptyset(&caught);
	sigaddset(&caught, SIGCHLD);
	/* A blocked signal is queued even if it is ignored, which would defeat nohup. */
	for (size_t i = 0; i < ARRAY_SIZE(endings); i++)
		if (!sigaction(endings[i], NULL, &action) && action.sa_handler != SIG_IGN)
			sigaddset(&caught, endings[i]);
	sigprocmask(SIG_BLOCK, &caught, former);
	fd = signalfd(-1, &caught, SFD_CLOEXEC);
	return fd < 0 ? -errno : fd;
}

int descriptor_redirect(int fd, const char *path, int flags)
{
	int opened = open(path, flags | O_CLOEXEC, 0600), error;

	if (opened < 0)
		return -errno;
	error = dup2(opened, fd) < 0 ? -errno : 0;
	close(opened);
	return error;
}

/* All of our own are close-on-exec, and none that came through an exec can be. */
void descriptors_close_inherited(void)
{
	DIR *stream = opendir("/proc/self/fd");
	const struct dirent *entry;

	if (!stream)
		return;
	while ((entry = readdir(stream))) {
		int fd = (int)strtol(entry->d_name, NULL, 10);

		if (fd > STDERR_FILENO && fcntl(fd, F_GETFD) == 0)
			close(fd);
	}
	closedir(stream);
}
