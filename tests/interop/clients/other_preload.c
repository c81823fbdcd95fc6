/* Stands for a user's own LD_PRELOAD: it wraps calls that the shim wraps too. */
#include <dlfcn.h>
#include <errno.h>
#include <stdio.h>
#include <unistd.h>

static unsigned long reads, closes;

ssize_t read(int fd, void *buffer, size_t count)
{
	reads++;
	return ((__typeof__(&read))dlsym(RTLD_NEXT, "read"))(fd, buffer, count);
}

int close(int fd)
{
	closes++;
	return ((__typeof__(&close))dlsym(RTLD_NEXT, "close"))(fd);
}

__attribute__((destructor)) static void report(void)
{
	fprintf(stderr, "%s: reads=%lu closes=%lu\n", program_invocation_short_name, reads, closes);
}
