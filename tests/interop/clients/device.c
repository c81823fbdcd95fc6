#include "device.h"

#include <endian.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

enum { METHOD_AT = 3, LOW_TID_AT = 12, ATTRIBUTE_AT = 16, DR_LIDS_AT = 32, PATH_AT = 128 };
enum { DIRECTED = 0x81, GET = 0x01, GET_RESP = 0x81, NODE_INFO = 0x11 };

/* The compiler cannot prove these harmless, so a fortified build calls the checking functions. */
static volatile size_t message_size = sizeof(struct message), one = 1;

_Noreturn void fail(const char *file, int line, const char *condition)
{
	fprintf(stderr, "%s:%d: not so: %s (errno: %s)\n", file, line, condition, strerror(errno));
	_exit(1);
}

void *shared_memory(size_t size)
{
	void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);

	CHECK(memory != MAP_FAILED);
	return memory;
}

unsigned random_below(unsigned limit)
{
	static _Thread_local uint64_t state;

	state = state * UINT64_C(6364136223846793005) + 1;
	return (unsigned)(state >> 33) % limit;
}

void await_sleep(pid_t id)
{
	char path[32], text[128] = "";

	snprintf(path, sizeof(path), "/proc/%d/stat", (int)id);
	while (!strstr(text, ") S ")) {
		int fd = open(path, O_RDONLY);

		sched_yield();
		CHECK(read(fd, text, sizeof(text) - 1) > 0);
		close(fd);
	}
}

void kill_child(pid_t pid)
{
	int status;

	CHECK(!kill(pid, SIGKILL));
	CHECK(waitpid(pid, &status, 0) == pid);
	CHECK(WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL);
}

int device_open(int flags)
{
	struct ib_user_mad_reg_req2 agent = { .mgmt_class = DIRECTED, .mgmt_class_version = 1 };
	int fd = open(DEVICE_PATH, O_RDWR | flags);

	CHECK(fd >= 0);
	CHECK(!ioctl(fd, IB_USER_MAD_REGISTER_AGENT2, &agent));
	return fd;
}

struct message device_request(uint32_t tid)
{
	struct message request = {
		.header = { .timeout_ms = PATIENT_MS, .lid = 0xffff },
		.mad = { 1, DIRECTED, 1, GET, 0, 0, 0, 1 },
	};

	tid = htobe32(tid);
	memcpy(request.mad + LOW_TID_AT, &tid, sizeof(tid));
	request.mad[ATTRIBUTE_AT + 1] = NODE_INFO;
	memset(request.mad + DR_LIDS_AT, 0xff, 4);
	request.mad[PATH_AT + 1] = 1;
	return request;
}

void device_ask(int fd, uint32_t tid)
{
	struct message request = device_request(tid);

	CHECK(write(fd, &request, sizeof(request)) == sizeof(request));
}

int device_take(int fd)
{
	struct message answer;
	ssize_t size = read(fd, &answer, message_size);
	uint32_t tid;

	if (size < 0 && (errno == EAGAIN || errno == EINTR))
		return -errno;
	CHECK(size == sizeof(answer) && !answer.header.status);
	CHECK(answer.mad[METHOD_AT] == GET_RESP && answer.mad[ATTRIBUTE_AT + 1] == NODE_INFO);
	memcpy(&tid, answer.mad + LOW_TID_AT, sizeof(tid));
	return (int)be32toh(tid);
}

void device_exchange(int fd, uint32_t tid)
{
	struct pollfd entry = { .fd = fd, .events = POLLIN };

	device_ask(fd, tid);
	CHECK(poll(&entry, one, PATIENT_MS) == 1);
	CHECK(device_take(fd) == (int)tid);
}
