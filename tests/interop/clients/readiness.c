/* A descriptor is readable exactly when a message waits, however it is watched and shared. */
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/select.h>
#include <sys/wait.h>
#include <unistd.h>

#include "device.h"
#include "scenarios.h"

/* select() and epoll come last, because either changes how the shim serves the descriptor. */
enum way { POLL, PPOLL, POLL_WITH_PIPE, SELECT, EPOLL, EPOLL_EDGE, WAYS };

/* The longest burst is more than a ring holds. */
enum { REQUESTS = 6000, LONGEST_BURST = 300, READERS = 6, KILLS = 150 };

struct watcher {
	enum way way;
	int fd, epoll, idle_pipe[2];
};

static enum way way_named(const char *name)
{
	static const char *const names[] = {
		"poll", "ppoll", "poll-with-pipe", "select", "epoll", "epoll-edge", "all",
	};
	enum way way = POLL;

	while (strcmp(names[way], name))
		CHECK(way++ < WAYS);
	return way;
}

static struct watcher watcher_new(int fd, enum way way)
{
	struct epoll_event event = { .events = EPOLLIN | (way == EPOLL_EDGE ? EPOLLET : 0) };
	struct watcher watcher = { .way = way, .fd = fd, .epoll = epoll_create1(0) };

	CHECK(!pipe(watcher.idle_pipe));
	CHECK(way < EPOLL || !epoll_ctl(watcher.epoll, EPOLL_CTL_ADD, fd, &event));
	return watcher;
}

static bool is_readable(const struct watcher *watcher, int seconds)
{
	struct pollfd fds[] = { { watcher->fd, POLLIN, 0 }, { watcher->idle_pipe[0], POLLIN, 0 } };
	struct epoll_event event;
	fd_set set;
	int ready;

	if (watcher->way >= EPOLL) {
		ready = epoll_wait(watcher->epoll, &event, 1, seconds * 1000);
		CHECK(!ready || (ready == 1 && event.events == EPOLLIN));
		return ready;
	}
	if (watcher->way == SELECT) {
		FD_ZERO(&set);
		FD_SET(watcher->fd, &set);
		ready = select(watcher->fd + 1, &set, NULL, NULL, &(struct timeval){ seconds, 0 });
		CHECK(!ready || ready == 1);
		return ready;
	}
	if (watcher->way == PPOLL)
		ready = ppoll(fds, 1, &(struct timespec){ seconds, 0 }, NULL);
	else
		ready = poll(fds, watcher->way == POLL ? 1 : 2, seconds * 1000);
	CHECK(ready == !!fds[0].revents && !(fds[0].revents & ~POLLIN) && !fds[1].revents);
	return ready;
}

static void await_readable(const struct watcher *watcher)
{
	CHECK(is_readable(watcher, PATIENT_MS / 1000));
}

/*
 * Whether @other sees what @first has seen. The kernel wakes a socket's watchers one by one, and an
 * epoll set knows nothing until its turn; the other ways ask the descriptor itself.
 */
static bool agrees(const struct watcher *other, const struct watcher *first)
{
	return is_readable(other, other != first && other->way == EPOLL ? PATIENT_MS / 1000 : 0);
}

/* Mostly short, so that the queue runs empty often. */
static int next_burst(int sent)
{
	int size = 1 + (int)random_below(random_below(50) ? 4 : LONGEST_BURST);

	return size < REQUESTS - sent ? size : REQUESTS - sent;
}

void lone_reader(const char *variant)
{
	int fd = device_open(O_NONBLOCK), sent = 0, taken = 0, wrong = 0, tid;
	enum way way = way_named(variant);
	unsigned count = way == WAYS ? WAYS : 1;
	struct watcher watchers[WAYS];

	for (unsigned i = 0; i < count; i++)
		watchers[i] = watcher_new(fd, way == WAYS ? i : way);
	while (sent < REQUESTS) {
		for (int left = next_burst(sent); left; left--)
			device_ask(fd, sent++);
		while (taken < sent) {
			const struct watcher *watcher = &watchers[random_below(count)];

			await_readable(watcher);
			for (unsigned i = 0; i < count && i < EPOLL_EDGE && way != EPOLL_EDGE; i++)
				wrong += !agrees(&watchers[i], watcher);
			tid = device_take(fd);
			wrong += tid < 0;
			for (; tid >= 0; tid = watcher->way == EPOLL_EDGE ? device_take(fd) : -1)
				CHECK(tid == taken++);
		}
		for (unsigned i = 0; i < count; i++)
			wrong += is_readable(&watchers[i], 0);
	}
	printf("taken=%d wrong=%d\n", taken, wrong);
}

struct crowd {
	int fd;
	enum way ways;
	atomic_uint readers;
	sem_t taken;
	atomic_uchar times_taken[REQUESTS];
};

static void *read_for_ever(void *argument)
{
	struct crowd *crowd = argument;
	struct watcher watcher = watcher_new(crowd->fd, crowd->readers++ % crowd->ways);

	for (;;) {
		int tid;

		await_readable(&watcher);
		while ((tid = device_take(crowd->fd)) >= 0) {
			crowd->times_taken[tid]++;
			sem_post(&crowd->taken);
			if (watcher.way != EPOLL_EDGE)
				break;
		}
	}
	return NULL;
}

/* Half of the readers are threads, and half are processes. */
void many_readers(const char *variant)
{
	struct crowd *crowd = shared_memory(sizeof(*crowd));
	pid_t children[READERS / 2];
	int sent = 0, once = 0, wrong = 0;
	struct watcher watcher;
	pthread_t thread;

	crowd->fd = device_open(O_NONBLOCK);
	crowd->ways = way_named(variant) == WAYS ? WAYS : SELECT;
	watcher = watcher_new(crowd->fd, crowd->ways == WAYS ? EPOLL : POLL);
	sem_init(&crowd->taken, true, 0);
	for (int i = 0; i < READERS / 2; i++)
		if (!(children[i] = fork()))
			read_for_ever(crowd);
	for (int i = 0; i < READERS / 2; i++)
		CHECK(!pthread_create(&thread, NULL, read_for_ever, crowd));
	while (sent < REQUESTS) {
		int burst = next_burst(sent);

		for (int i = 0; i < burst; i++)
			device_ask(crowd->fd, sent++);
		for (int i = 0; i < burst; i++)
			sem_wait(&crowd->taken);
		wrong += is_readable(&watcher, 0);
	}
	for (int i = 0; i < READERS / 2; i++)
		kill_child(children[i]);
	for (int tid = 0; tid < REQUESTS; tid++)
		once += crowd->times_taken[tid] == 1;
	printf("taken=%d wrong=%d\n", once, wrong);
}

/* Each reader wants one message, so none makes up for another that was not woken. */
void blocked_readers(const char *variant)
{
	int fd = device_open(0), tid = 0, served = 0, status;

	(void)variant;
	for (int round = 0; round < 10; round++) {
		for (int i = 0; i < READERS; i++) {
			pid_t child = fork();

			if (!child) {
				alarm(PATIENT_MS / 1000);
				_exit(device_take(fd) < 0);
			}
			await_sleep(child);
		}
		for (int i = 0; i < READERS; i++)
			device_ask(fd, tid++);
		for (; wait(&status) > 0; served++)
			CHECK(!status);
	}
	printf("served=%d\n", served);
}

static _Noreturn void exchange_for_ever(const struct watcher *watcher, atomic_int *next_tid)
{
	for (;;) {
		device_ask(watcher->fd, (*next_tid)++);
		await_readable(watcher);
		while (device_take(watcher->fd) >= 0)
			continue;
	}
}

void killed_siblings(const char *variant)
{
	struct watcher watcher = watcher_new(device_open(O_NONBLOCK), way_named(variant));
	atomic_int *next_tid = shared_memory(sizeof(*next_tid));
	int kills = 0, wrong = 0;

	for (; kills < KILLS; kills++) {
		int before = *next_tid, last;
		pid_t child = fork();

		if (!child)
			exchange_for_ever(&watcher, next_tid);
		do
			usleep(random_below(500));
		while (*next_tid == before);
		kill_child(child);

		/* Answers come in order, so this one is behind all that the child has left. */
		last = (*next_tid)++;
		device_ask(watcher.fd, last);
		do
			await_readable(&watcher);
		while (device_take(watcher.fd) != last);
		wrong += is_readable(&watcher, 0) || device_take(watcher.fd) != -EAGAIN;
	}
	printf("kills=%d wrong=%d\n", kills, wrong);
}
