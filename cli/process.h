/* Processes, their signals and their descriptors. */
#ifndef CLI_PROCESS_H
#define CLI_PROCESS_H

#include <signal.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

/* As fork(), but the child is killed when this process ends, however that happens. */
pid_t process_fork_dependent(void);

/* Waits for any process to exit, and returns whether it did in time. A zombie has exited. */
bool process_await(pid_t pid, uint64_t timeout);

/* Waits for a child, and returns its wait status. */
int process_reap(pid_t pid);

/* The processor time that it has used, in clock ticks; 0 if that is unknown. */
uint64_t process_cpu_time(pid_t pid);

/* Puts a wait status into words, such as "exited with status 3". Returns @text. */
char *process_describe_end(int wait_status, char *text, size_t size);

/*
 * Blocks SIGCHLD and those signals that ask a process to end, unless they are ignored. Returns a
 * signalfd for them, or a negative errno. The former mask goes to @former unless that is NULL.
 */
int signals_catch(sigset_t *former);

/* Makes @fd refer to the file at @path. Returns 0 or a negative errno. */
int descriptor_redirect(int fd, const char *path, int flags);

/* Closes the descriptors that this program was started with, but for the standard three. */
void descriptors_close_inherited(void);

#endif
