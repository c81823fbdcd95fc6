#include "cli/service/background.h"

#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cli/message.h"
#include "cli/process.h"

#define STOP_TIMEOUT (30 * SECOND)

static _Noreturn void become_service(const struct background *background,
				     const struct service_opts *opts, int parent)
{
	sigset_t none;

	/* Ctrl-C is for the user's program, which may need the fabric while it winds up. */
	setsid();
	close(background->socket);
	close(background->signals);
	signal(SIGTERM, SIG_DFL);
	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
	exit(service_run(opts, parent));
}

static int spawn(struct background *background, const struct service_opts *opts)
{
	int ends[2], error;

	background->signals = signals_catch(&background->former_mask);
	if (background->signals < 0)
		return background->signals;
	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends))
		return -errno;
	background->socket = ends[0];
	background->pid = fork();
	if (background->pid == 0)
		become_service(background, opts, ends[1]);
	error = background->pid < 0 ? -errno : 0;
	close(ends[1]);
	return error;
}

/* Returns 0 once the service has spoken or hung up, else the signal that came first. */
static int await_word(const struct background *background)
{
	struct pollfd fds[] = {
		{ .fd = background->signals, .events = POLLIN },
		{ .fd = background->socket, .events = POLLIN },
	};
	struct signalfd_siginfo info;

	for (;;) {
		if (poll(fds, ARRAY_SIZE(fds), -1) <= 0)
			continue;
		if (!fds[0].revents)
			return 0;
		if (read(background->signals, &info, sizeof(info)) == sizeof(info) &&
		    info.ssi_signo != SIGCHLD)
			return (int)info.ssi_signo;
	}
}

static int reap(struct background *background)
{
	char end[80];
	int status;

	if (!process_await(background->pid, STOP_TIMEOUT))
		kill(background->pid, SIGKILL);
	status = process_reap(background->pid);
	close(background->socket);
	/* A service that was killed has left it behind. */
	directory_release(background->directory);
	if (WIFEXITED(status))
		return WEXITSTATUS(status);
	/* Our own SIGTERM kills a service that is still loading. */
	if (WTERMSIG(status) != SIGTERM)
		say("the fabric's server %s", process_describe_end(status, end, sizeof(end)));
	return EXIT_FAILURE;
}

int background_stop(struct background *background)
{
	kill(background->pid, SIGTERM);
	kill(background->pid, SIGCONT);
	return reap(background);
}

int background_start(struct background *background, const struct service_opts *opts)
{
	int error, number, status;

	*background = (struct background){ .directory = opts->directory };
	error = spawn(background, opts);
	if (error) {
		say("cannot start the server: %s", strerror(-error));
		directory_release(opts->directory);
		return EXIT_FAILURE;
	}
	directory_unlock(opts->directory);

	number = await_word(background);
	if (number) {
		background_stop(background);
		return EXIT_SIGNAL_BASE + number;
	}
	if (read(background->socket, &background->host, sizeof(background->host)) > 0)
		return 0;
	status = reap(background);
	return status ? status : EXIT_FAILURE;
}
