/*
 * A stand-in for Linux that does only what a test tells it, so that it can be late, refuse or lose
 * things. Its sysfs is a temporary directory, and an open umad device is a pair of sockets. The
 * linker sends the library's system calls here, so no real adapter is ever seen.
 */
#ifndef TESTS_UNIT_UMAD_LINUX_H
#define TESTS_UNIT_UMAD_LINUX_H

#include "umad/umad.h"

#define DEVICE_DIRECTORY SYSFS_DEVICES "/mlx5_0"
#define PORT_DIRECTORY DEVICE_DIRECTORY "/ports/1"

enum { UMADS_MAX = 16, FIRST_LID = 5 };

extern struct kernel {
	/* Each is what all such calls fail with, or 0. */
	int device_error, register_error, long_read_error, write_error;
	struct mdl_context *shut_down; /* while a device is being opened, unless it is NULL */
	/* Of the files and directories opened, the one that brings @opens to this gives EMFILE. */
	long opens, failing_open;

	struct umad {
		int theirs, ours;
	} umads[UMADS_MAX];
	size_t umad_count;
} kernel;

void linux_boot(void);
void linux_halt(void);

/* An Active adapter with one port, whose device is umad@index and whose LID follows from that. */
void linux_add_adapter(const char *name, unsigned index);
/* These take a path as the library spells it. */
void linux_write(const char *path, const char *text);
void linux_remove(const char *path);

/* The device that was opened last. */
struct umad *linux_last_umad(void);
/* Takes the next message that was written to @umad, cut to one packet. False if there is none. */
bool linux_take(struct umad *umad, struct umad_packet *packet);
/* Queues a message for reading: @packet, and zeros up to a MAD of @size bytes. */
void linux_give(struct umad *umad, struct umad_packet packet, size_t size);
bool linux_is_open(const struct umad *umad);
/* What a descriptor shows when its adapter is removed. */
void linux_hang_up(struct umad *umad);

#endif
