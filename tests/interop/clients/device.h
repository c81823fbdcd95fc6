/* The test clients' way to umad0: libc alone, as Linux documents it. Any surprise ends them. */
#ifndef CLIENTS_DEVICE_H
#define CLIENTS_DEVICE_H

#include <rdma/ib_user_mad.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

#define DEVICE_PATH "/dev/infiniband/umad0"
#define ISSM_PATH "/dev/infiniband/issm0"
#define CHECK(condition) ((condition) ? (void)0 : fail(__FILE__, __LINE__, #condition))

enum { MAD_SIZE = 256, PATIENT_MS = 30000 };

struct message {
	struct ib_user_mad_hdr header;
	uint8_t mad[MAD_SIZE];
};

_Noreturn void fail(const char *file, int line, const char *condition);

/* Zeroed memory that children share. */
void *shared_memory(size_t size);
/* The same numbers in every run. */
unsigned random_below(unsigned limit);
/* Returns once thread or process @id is blocked. */
void await_sleep(pid_t id);
/* Kills the child @pid, which must have been running until now. */
void kill_child(pid_t pid);

/* Returns a descriptor whose agent 0 sends directed-route SMPs. */
int device_open(int flags);
/* A request for the neighbour's NodeInfo. */
struct message device_request(uint32_t tid);
void device_ask(int fd, uint32_t tid);
/* Reads one good answer and returns its TID, or -EAGAIN or -EINTR. */
int device_take(int fd);
/* Asks, and waits for the answer with poll(). No other may be due. */
void device_exchange(int fd, uint32_t tid);

#endif
