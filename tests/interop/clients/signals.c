/* read(), write() and poll() are safe in a signal handler, and signals interrupt them. */
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <sched.h>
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
