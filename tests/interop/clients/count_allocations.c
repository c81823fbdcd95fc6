/* A preload that adds each allocation of every process to the number in $ALLOCATIONS_FILE. */
#include <fcntl.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

void *__libc_malloc(size_t size);
void *__libc_calloc(size_t count, size_t size);
void *__libc_realloc(void *old, size_t size);

static _Atomic uint64_t too_early, *total = &too_early;

__attribute__((constructor)) static void map_total(void)
{
	const char *path = getenv("ALLOCATIONS_FILE");
	int fd = path ? open(path, O_RDWR | O_CLOEXEC) : -1;

	total = mmap(NULL, sizeof(*total), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	if (total == MAP_FAILED)
		abort();
	close(fd);
}

void *malloc(size_t size)
{
	++*total;
	return __libc_malloc(size);
}

void *calloc(size_t count, size_t size)
{
	++*total;
	return __libc_calloc(count, size);
}

void *realloc(void *old, size_t size)
{
	++*total;
	return __libc_realloc(old, size);
}
