/* Descriptors, threads and processes come and go. */
#include <dirent.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "device.h"
#include "scenarios.h"

enum { THREADS = 4, DESCRIPTORS = 3, EXCHANGES = 300, ROUNDS = 100 };

static atomic_int count;

/* All use the same TIDs, so an answer that went astray would be missed. */
static void *use_own_descriptors(void *unused)
{
	int fds[DESCRIPTORS];

	for (int i = 0; i < DESCRIPTORS; i++)
		fds[i] = device_open(i % 2 ? O_NONBLOCK : 0);
	for (int i = 0; i < EXCHANGES; i++, count++)
		device_exchange(fds[i % DESCRIPTORS], i / DESCRIPTORS);
	for (int i = 0; i < DESCRIPTORS; i++)
		CHECK(!close(fds[i]));
	return unused;
}

void own_descriptors(const char *variant)
{
	pthread_t threads[THREADS];

	(void)variant;
	for (int i = 0; i < THREADS; i++)
		CHECK(!pthread_create(&threads[i], NULL, use_own_descriptors, NULL));
	for (int i = 0; i < THREADS; i++)
		pthread_join(threads[i], NULL);
	printf("answered=%d\n", count);
}

void killed_strangers(const char *variant)
{
	int fd = device_open(O_NONBLOCK), kills = 0;

	(void)variant;
	for (; kills < ROUNDS; kills++) {
		pid_t child = fork();

		if (!child)
			for (;;)
				use_own_descriptors(NULL);
		usleep(random_below(4000));
		device_exchange(fd, 2 * kills);
		kill_child(child);
		device_exchange(fd, 2 * kills + 1);
	}
	printf("kills=%d\n", kills);
}

/* Makes @fd a copy of @other. The shim sees nothing of that but the way in which @fd is ended. */
static void replace(int fd, int other, const char *way)
{
	if (!strcmp(way, "dup2")) {
		CHECK(dup2(other, fd) == fd);
		return;
	}
	if (!strcmp(way, "freopen")) {
		char path[32];

		snprintf(path, sizeof(path), "/proc/self/fd/%d", other);
		CHECK(freopen(path, "w", fdopen(fd, "r+")));
		return;
	}
	if (!strcmp(way, "fclose"))
		CHECK(!fclose(fdopen(fd, "r+")));
	else if (!strcmp(way, "close_range"))
		CHECK(!close_range(fd, fd, 0));
	else if (!strcmp(way, "closefrom"))
		closefrom(fd);
	else
		CHECK(!close(fd));
	CHECK(syscall(SYS_dup, other) == fd);
}

/* Whether a request that is written to @fd comes out of the pipe @output. */
static bool leads_to_pipe(int fd, int output)
{
	struct message message = device_request(1000);

	return write(fd, &message, sizeof(message)) == sizeof(message) &&
	       read(output, &message, sizeof(message)) == sizeof(message);
}

void number_reuse(const char *variant)
{
	int ends[2], reached = 0;

	CHECK(!pipe2(ends, O_NONBLOCK));
	for (int i = 0; i < 20; i++) {
		int fd = device_open(O_NONBLOCK);

		device_exchange(fd, 1);
		replace(fd, ends[1], variant);
		reached += leads_to_pipe(fd, ends[0]);
		close(fd);
	}
	printf("reached=%d\n", reached);
}

static void *open_and_close(void *unused)
{
	for (; count < 5 * ROUNDS; count++) {
		int fd = device_open(O_NONBLOCK);

		device_exchange(fd, 1);
		close(fd);
	}
	return unused;
}

/* A number is free for other threads before close() has returned. */
void racing_close(const char *variant)
{
	int ends[2], astray = 0;
	pthread_t thread;

	(void)variant;
	CHECK(!pipe2(ends, O_NONBLOCK));
	CHECK(!pthread_create(&thread, NULL, open_and_close, NULL));
	while (count < 5 * ROUNDS) {
		int fd = (int)syscall(SYS_dup, ends[1]);

		astray += !leads_to_pipe(fd, ends[0]);
		close(fd);
	}
	pthread_join(thread, NULL);
	printf("astray=%d\n", astray);
}

struct victim {
	const char *call;
	int fd;
	_Atomic pid_t id;
};

static void *call_for_ever(void *argument)
{
	struct victim *victim = argument;

	victim->id = gettid();
	for (;;) {
		if (!strcmp(victim->call, "read"))
			device_take(victim->fd);
		else if (!strcmp(victim->call, "poll"))
			poll(&(struct pollfd){ victim->fd, POLLIN, 0 }, 1, -1);
		else if (!strcmp(victim->call, "issm"))
			open(ISSM_PATH, O_RDWR);
		else
			device_exchange(victim->fd, count++);
	}
	return NULL;
}

static int count_descriptors(void)
{
	DIR *directory = opendir("/proc/self/fd");
	int found = 0;

	CHECK(directory);
	while (readdir(directory))
		found++;
	closedir(directory);
	return found;
}

void cancellation(const char *variant)
{
	int fd = device_open(0), issm = open(ISSM_PATH, O_RDWR);
	int before = count_descriptors(), cancelled = 0;

	CHECK(issm >= 0);
	for (int i = 0; i < 20; i++) {
		struct victim victim = { variant, fd, 0 };
		pthread_t thread;
		void *result;
		int last;

		CHECK(!pthread_create(&thread, NULL, call_for_ever, &victim));
		while (!victim.id)
			sched_yield();
		if (strcmp(variant, "traffic"))
			await_sleep(victim.id);
		usleep(random_below(500));
		pthread_cancel(thread);
		pthread_join(thread, &result);
		cancelled += result == PTHREAD_CANCELED;

		last = count++;
		device_ask(fd, last);
		while (device_take(fd) != last)
			continue;
	}
	printf("cancelled=%d leaked=%d\n", cancelled, count_descriptors() - before);
}
