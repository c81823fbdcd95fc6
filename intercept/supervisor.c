/* Answers the calls that the filter stops, in one thread that waits for nothing but the server. */
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "intercept/handlers.h"
#include "shim/libc.h"
#include "shim/root.h"
#include "shim/transport.h"

/* From Linux 6.6: the caller and we take turns on one processor, which spares two wake-ups. */
#ifndef SECCOMP_IOCTL_NOTIF_SET_FLAGS
#define SECCOMP_IOCTL_NOTIF_SET_FLAGS SECCOMP_IOW(4, __u64)
#define SECCOMP_USER_NOTIF_FD_SYNC_WAKE_UP 1
#endif

enum { PARKED_PATIENCE_MS = 10 };
enum { WATCH_LISTENER, WATCH_CHILDREN, WATCH_RELAY, WATCH_DEFERRED, WATCH_DEVICES };

static struct parked {
	struct parked *next;
	struct call call;
	uint64_t since;
	bool has_seen_signal;
} * parked_calls, *deferred_calls;
static bool is_retrying;
static struct {
	int listener, relay; /* each is -1 once nobody has its other end */
	int signals;
	int deferral; /* an eventfd, as even the loop's poll() may ask the server before it sleeps
		       */
} own;
static pid_t own_program;
static bool has_call; /* as far as the last poll knows; taking one that is not there would wait */

static uint64_t milliseconds_now(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (uint64_t)now.tv_sec * 1000 + (uint64_t)now.tv_nsec / 1000000;
}

static long enqueue(struct parked **end, const struct call *call)
{
	struct parked *parked = calloc(1, sizeof(*parked));

	if (!parked)
		return -ENOMEM;
	parked->call = *call;
	parked->since = milliseconds_now();
	while (*end)
		end = &(*end)->next;
	*end = parked;
	return CALL_ANSWERED;
}

long call_park(const struct call *call)
{
	return is_retrying ? -EAGAIN : enqueue(&parked_calls, call);
}

/*
 * No signal ends a call that we have taken, so we do. One for the whole process goes to its first
 * thread if that can take it. If it goes to another that is free, it is gone by our next look.
 */
static long interruption_of(struct parked *parked)
{
	char path[PROC_PATH_MAX];
	const char *status = call_proc(&parked->call, path, "status");
	uint64_t allowed = ~call_number_in(status, "\nSigBlk:", 16);
	bool is_shared = call_number_in(status, "\nShdPnd:", 16) & allowed;
	bool is_left = is_shared && parked->has_seen_signal;

	parked->has_seen_signal = is_shared;
	if ((call_number_in(status, "\nSigPnd:", 16) & allowed) ||
	    (is_shared && call_number_in(status, "\nTgid:", 10) == parked->call.notice.pid))
		return call_is_poll(&parked->call) ? -RESTART_UNLESS_HANDLED : -RESTART_OR_FAIL;
	return is_left ? -EINTR : -EAGAIN;
}

static void retry_parked(void)
{
	static uint64_t next_look;
	bool looks_for_signals = milliseconds_now() >= next_look;

	if (looks_for_signals)
		next_look = milliseconds_now() + PARKED_PATIENCE_MS;
	is_retrying = true;
	for (struct parked **at = &parked_calls, *parked; (parked = *at);) {
		long result;

		parked->call.waited_ms = milliseconds_now() - parked->since;
		result = call_is_waiting(&parked->call) ? filter_handle(&parked->call) :
							  CALL_ANSWERED;
		if (result == -EAGAIN && looks_for_signals)
			result = interruption_of(parked);
		if (result == -EAGAIN) {
			at = &parked->next;
			continue;
		}
		call_answer(&parked->call, result);
		*at = parked->next;
		free(parked);
	}
	is_retrying = false;
}

static void take_call(long (*handle)(const struct call *))
{
	struct call call = { .listener = own.listener };

	has_call = false;
	if (!ioctl(own.listener, SECCOMP_IOCTL_NOTIF_RECV, &call.notice))
		call_answer(&call, handle(&call));
}

static void reap(void)
{
	struct signalfd_siginfo info;
	int status;
	pid_t pid;

	while (read(own.signals, &info, sizeof(info)) > 0)
		;
	while ((pid = waitpid(-1, &status, WNOHANG | __WALL)) > 0) {
		if (WIFSTOPPED(status))
			restart_resume(pid, status);
		else if (pid == own_program)
			relay_tell(own.relay, status);
	}
}

static long pass_or_defer(const struct call *call)
{
	char root[PATH_MAX] = "";
	bool is_ours;

	if (filter_only_watches(call))
		return filter_handle(call);
	if (root_get())
		stpcpy(root, root_get()->path);
	is_ours = filter_concerns_us(call);
	root_act_for(root);
	if (!is_ours)
		return CALL_GOES_ON;
	eventfd_write(own.deferral, 1);
	return enqueue(&deferred_calls, call);
}

/* The server may have been started under our filter, and then needs its own calls to go on. */
static void await_server(int fd)
{
	struct pollfd watched[] = { { fd, POLLIN, 0 },
				    { own.listener, POLLIN, 0 },
				    { own.signals, POLLIN, 0 } };

	while (NEXT(poll)(watched, 3, -1) > 0 && !watched[0].revents) {
		if (watched[1].revents & POLLIN)
			take_call(pass_or_defer);
		else if (watched[1].revents)
			watched[1].fd = -1;
		if (watched[2].revents)
			reap();
	}
}

static void handle_deferred(void)
{
	eventfd_read(own.deferral, &(eventfd_t){ 0 });
	for (struct parked *first; (first = deferred_calls); free(first)) {
		deferred_calls = first->next;
		if (call_is_waiting(&first->call))
			call_answer(&first->call, filter_handle(&first->call));
	}
}

/* Nobody who waits for the program's output, or signals its group, must have to do with us. */
static int withdraw(int listener, int relay)
{
	struct rlimit files;
	sigset_t signals;
	int null = open("/dev/null", O_RDWR);

	setsid();
	for (int fd = 0; fd <= STDERR_FILENO; fd++)
		dup2(null, fd);
	for (int fd = STDERR_FILENO + 1; fd < listener || fd < relay; fd++)
		if (fd != listener && fd != relay)
			close(fd);
	closefrom((listener > relay ? listener : relay) + 1);
	if (chdir("/"))
		_exit(EXIT_FAILURE);
	getrlimit(RLIMIT_NOFILE, &files);
	setrlimit(RLIMIT_NOFILE, &(struct rlimit){ files.rlim_max, files.rlim_max });
	signal(SIGPIPE, SIG_IGN);
	signal(SIGCHLD, SIG_DFL);
	sigemptyset(&signals);
	sigaddset(&signals, SIGCHLD);
	sigprocmask(SIG_SETMASK, &signals, NULL);
	return signalfd(-1, &signals, SFD_NONBLOCK);
}

/* Whoever has killed the relay meant the program, if that is still our child. */
static void end_with_relay(pid_t program)
{
	if (!waitid(P_PID, (id_t)program, &(siginfo_t){ 0 }, WEXITED | WNOHANG | WNOWAIT))
		kill(program, SIGKILL);
}

static void wait_for_news(struct pollfd *watched, size_t count)
{
	static uint64_t looked_at;
	int timeout = parked_calls ? PARKED_PATIENCE_MS : -1;

	if (milliseconds_now() != looked_at)
		devices_note_pause();
	looked_at = milliseconds_now();
	if (devices_watch(watched + WATCH_DEVICES, parked_calls))
		timeout = 1;
	poll(watched, count, timeout);
	if (timeout < 0)
		devices_note_pause();
}

void supervise(int listener, struct device_numbers numbers, pid_t program, int relay)
{
	struct pollfd *watched = NULL;

	own.signals = withdraw(listener, relay);
	own_program = program;
	own.relay = relay;
	ioctl(listener, SECCOMP_IOCTL_NOTIF_SET_FLAGS, SECCOMP_USER_NOTIF_FD_SYNC_WAKE_UP);
	own.listener = listener;
	own.deferral = eventfd(0, EFD_NONBLOCK);
	transport_meanwhile = await_server;
	devices_init(numbers);
	/* The program may have ended already. */
	reap();
	while (own.listener >= 0 || own.relay >= 0) {
		size_t count = WATCH_DEVICES + devices_watch_count();

		watched = reallocarray(watched, count, sizeof(*watched));
		if (!watched)
			_exit(EXIT_FAILURE);
		watched[WATCH_LISTENER] = (struct pollfd){ .fd = own.listener, .events = POLLIN };
		watched[WATCH_CHILDREN] = (struct pollfd){ .fd = own.signals, .events = POLLIN };
		watched[WATCH_RELAY] = (struct pollfd){ .fd = own.relay };
		watched[WATCH_DEFERRED] = (struct pollfd){ .fd = own.deferral, .events = POLLIN };
		wait_for_news(watched, count);
		has_call = watched[WATCH_LISTENER].revents & POLLIN;
		devices_look(watched + WATCH_DEVICES);
		if (watched[WATCH_CHILDREN].revents)
			reap();
		if (watched[WATCH_RELAY].revents) {
			end_with_relay(program);
			own.relay = -1;
		}
		if (has_call)
			take_call(filter_handle);
		else if (watched[WATCH_LISTENER].revents & POLLHUP)
			own.listener = -1;
		if (parked_calls)
			retry_parked();
		if (watched[WATCH_DEFERRED].revents)
			handle_deferred();
	}
	_exit(EXIT_SUCCESS);
}
