/*
 * usage: faulty-client page|records|greetings
 *
 * A program whose memory is corrupt, or whose idea of the protocol is. It prints "begun", and goes
 * on until its input ends.
 */
#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>

#include "device.h"
#include "protocol/channel.h"
#include "protocol/ring.h"

static void randomise(void *memory, size_t size)
{
	for (uint8_t *byte = memory; size--; byte++)
		*byte = (uint8_t)random_below(256);
}

/* Returns once the server has answered or hung up, with the descriptor that it sent, or -1. */
static int call(int fd, enum record_type type, int64_t value, void *payload, size_t size)
{
	struct record reply;
	int pair[2];

	CHECK(!socketpair(AF_UNIX, SOCK_SEQPACKET, 0, pair));
	channel_send(fd, type, value, &(struct iovec){ payload, size }, 1, pair[1]);
	close(pair[1]);
	CHECK(poll(&(struct pollfd){ pair[0], POLLIN, 0 }, 1, PATIENT_MS) == 1);
	channel_receive(pair[0], &reply);
	close(pair[0]);
	return reply.attached;
}

/* Nearly right, so that it gets past the first checks. */
static struct message damaged_request(void)
{
	struct message request = device_request(random_below(1000));

	for (unsigned left = random_below(4); left; left--)
		randomise((char *)&request + random_below(sizeof(request)), 1);
	/* A Set might be obeyed, which is no fault. */
	request.mad[3] = 1;
	return request;
}

static void scribble_on_page(void)
{
	int fd = device_open(0), memory = call(fd, RECORD_MAP, 0, NULL, 0);
	struct file_page *page =
		mmap(NULL, sizeof(*page), PROT_READ | PROT_WRITE, MAP_SHARED, memory, 0);

	CHECK(page != MAP_FAILED && ftruncate(memory, 0));
	for (uint32_t number = 0; number < 4 * RING_SLOTS; number++) {
		struct slot *slot = &page->to_server[number % RING_SLOTS];
		struct message request = damaged_request();

		memcpy(slot->bytes, &request, sizeof(request));
		slot->size = random_below(8) ? sizeof(request) : random_below(1U << number % 32);
		slot->stamp = stamp_of(number);
		if (number % 16 < 15)
			continue;
		randomise(page, offsetof(struct file_page, to_server));
		if (random_below(2))
			page->mail = random_below(number + 1);
		call(fd, RECORD_SYNC, 0, NULL, 0);
	}
	randomise(page, sizeof(*page));
	call(fd, RECORD_SYNC, 0, NULL, 0);
	munmap(page, sizeof(*page));
	close(memory);
	close(fd);
}

static void send_nonsense(int fd, enum record_type type)
{
	static const int64_t values[] = {
		IB_USER_MAD_REGISTER_AGENT,
		IB_USER_MAD_REGISTER_AGENT2,
		IB_USER_MAD_UNREGISTER_AGENT,
		0,
		-1,
		INT64_MIN,
	};
	int64_t value = values[random_below(sizeof(values) / sizeof(values[0]))];
	uint8_t payload[2 * RECORD_INLINE_MAX];
	struct message request = damaged_request();
	size_t size = random_below(2) ? _IOC_SIZE(value) % 64 : random_below(sizeof(payload));
	int attached;

	randomise(payload, sizeof(payload));
	if (type == RECORD_WRITE && random_below(2))
		memcpy(payload, &request, sizeof(request));
	attached = call(fd, type, value, payload, size);
	if (attached >= 0)
		close(attached);
}

/* Bytes that are no record end the connection. */
static void send_garbage_and_close(int fd)
{
	uint8_t bytes[2 * RECORD_INLINE_MAX];

	randomise(bytes, sizeof(bytes));
	send(fd, bytes, random_below(sizeof(bytes)), MSG_NOSIGNAL);
	CHECK(poll(&(struct pollfd){ .fd = fd }, 1, PATIENT_MS) == 1);
	close(fd);
}

static void send_bad_records(void)
{
	int fd = device_open(0);

	for (int i = 0; i < 30; i++)
		send_nonsense(fd, RECORD_MAP + random_below(RECORD_KICK - RECORD_MAP + 1));
	if (random_below(2))
		send_nonsense(fd, random_below(RECORD_BELL + 3));
	send_garbage_and_close(fd);
}

static void send_bad_greeting(void)
{
	const char *directory = getenv("MADLOOM_DIR");
	int fd = directory ? channel_connect(directory) : -1;

	CHECK(fd >= 0);
	if (random_below(4))
		send_nonsense(fd, random_below(RECORD_BELL + 3));
	send_garbage_and_close(fd);
}

int main(int argc, char **argv)
{
	void (*misbehave)(void) = send_bad_greeting;

	CHECK(argc == 2);
	if (!strcmp(argv[1], "page"))
		misbehave = scribble_on_page;
	else if (!strcmp(argv[1], "records"))
		misbehave = send_bad_records;
	for (int i = 0; i < 50; i++)
		misbehave();
	puts("begun");
	fflush(stdout);
	while (!poll(&(struct pollfd){ STDIN_FILENO, POLLIN, 0 }, 1, 0))
		misbehave();
	return 0;
}
