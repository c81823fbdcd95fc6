/*
 * A preload that adds each allocation of every process to the number in $ALLOCATIONS_FILE, and
 * fails the one that makes it $FAILING_ALLOCATION.
 */
#include <errno.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

void *__libc_malloc(size_t size);
void *__libc_calloc(size_t count, size_t size);
void *__libc_realloc(void *old, size_t size);

static _Atomic uint64_t too_early, *total = &too_early;
static uint64_t failing;

__attribute__((constructor)) static void map_total(void)
{
	const char *path = getenv("ALLOCATIONS_FILE");
	int fd = path ? open(path, O_RDWR | O_CLOEXEC) : -1;

	total = mmap(NULL, sizeof(*total), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	if (total == MAP_FAILED)
		abort();
	close(fd);
	failing = strtoull(getenv("FAILING_ALLOCATION") ?: "0", NULL, 10);
}

static bool fails(void)
{
	if (++*total != failing)
		return false;
	errno = ENOMEM;
	return true;
}

void *malloc(size_t size)
{
	return fails() ? NULL : __libc_malloc(size);
}

void *calloc(size_t count, size_t size)
{
	return fails() ? NULL : __libc_calloc(count, size);
}

void *realloc(void *old, size_t size)
{
	return fails() ? NULL : __libc_realloc(old, size);
}
