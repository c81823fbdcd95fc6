/* read(), write() and poll() are safe in a signal handler, and signals interrupt them. */
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <sched.h>
#include <setjmp.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/time.h>
#include <unistd.h>

#include "device.h"
#include "scenarios.h"

enum { SIGNALS = 2000 };

static int fd;
static atomic_int sent, taken, handled;

static void arm_timer(void)
{
	setitimer(ITIMER_REAL, &(struct itimerval){ .it_value.tv_usec = 30 + handled % 100 }, NULL);
}

static void use_device(int number)
{
	int saved = errno;

	(void)number;
	while (device_take(fd) >= 0)
		taken++;
	CHECK(poll(&(struct pollfd){ fd, POLLIN, 0 }, 1, 0) >= 0);
	if (handled % 4 == 0)
		device_ask(fd, sent++);
	if (++handled < SIGNALS)
		arm_timer();
	errno = saved;
}

void busy_handler(const char *variant)
{
	struct epoll_event event = { .events = EPOLLIN };

	fd = device_open(O_NONBLOCK);
	if (!strcmp(variant, "epoll"))
		CHECK(!epoll_ctl(epoll_create1(0), EPOLL_CTL_ADD, fd, &event));
	sigaction(SIGALRM, &(struct sigaction){ .sa_handler = use_device }, NULL);
	arm_timer();
	while (handled < SIGNALS || taken < sent) {
		if (taken == sent)
			device_ask(fd, sent++);
		poll(&(struct pollfd){ fd, POLLIN, 0 }, 1, 10);
		taken += device_take(fd) >= 0;
	}
	printf("handled=%d missing=%d\n", handled, sent - taken);
}

struct sleeper {
	pthread_t thread;
	_Atomic pid_t id;
	int result;
};

static void *read_once(void *argument)
{
	struct sleeper *sleeper = argument;

	sleeper->id = gettid();
	sleeper->result = device_take(fd);
	return NULL;
}

static void note_signal(int number)
{
	(void)number;
	handled++;
}

/* The shim has the first sleeper wait in one way, and the others in another. */
void interrupted_read(const char *variant)
{
	struct sigaction action = { .sa_handler = note_signal };
	struct sleeper sleepers[2] = { 0 };

	action.sa_flags = strcmp(variant, "restart") ? 0 : SA_RESTART;
	sigaction(SIGUSR1, &action, NULL);
	fd = device_open(0);
	device_exchange(fd, 0);
	for (int i = 0; i < 2; i++) {
		CHECK(!pthread_create(&sleepers[i].thread, NULL, read_once, &sleepers[i]));
		while (!sleepers[i].id)
			sched_yield();
		await_sleep(sleepers[i].id);
	}
	for (int i = 0; i < 2; i++)
		pthread_kill(sleepers[i].thread, SIGUSR1);
	while (handled < 2)
		sched_yield();
	device_ask(fd, 1);
	device_ask(fd, 2);
	for (int i = 0; i < 2; i++) {
		pthread_join(sleepers[i].thread, NULL);
		puts(sleepers[i].result < 0 ? strerrorname_np(-sleepers[i].result) : "answer");
	}
}

static sigjmp_buf escape;

static void jump_out(int number)
{
	(void)number;
	siglongjmp(escape, 1);
}

static void *block_until_jump(void *argument)
{
	struct sleeper *sleeper = argument;

	if (!sigsetjmp(escape, 1)) {
		sleeper->id = gettid();
		if (fd >= 0)
			device_take(fd);
		else
			open(ISSM_PATH, O_RDWR);
	}
	/* This runs whatever clean-up handlers the thread still has. */
	pthread_exit(sleeper);
}

/* The old way to give a call a time limit. */
void abandoned_call(const char *variant)
{
	int issm = open(ISSM_PATH, O_RDWR);
	struct sleeper sleeper = { 0 };
	void *result;

	CHECK(issm >= 0);
	sigaction(SIGUSR1, &(struct sigaction){ .sa_handler = jump_out }, NULL);
	fd = strcmp(variant, "read") ? -1 : device_open(0);
	if (fd >= 0)
		device_exchange(fd, 0);
	CHECK(!pthread_create(&sleeper.thread, NULL, block_until_jump, &sleeper));
	while (!sleeper.id)
		sched_yield();
	await_sleep(sleeper.id);
	pthread_kill(sleeper.thread, SIGUSR1);
	CHECK(!pthread_join(sleeper.thread, &result) && result == &sleeper);
	if (fd >= 0)
		device_exchange(fd, 1);
	close(issm);
	puts(open(ISSM_PATH, O_RDWR | O_NONBLOCK) < 0 ? strerrorname_np(errno) : "in order");
}
