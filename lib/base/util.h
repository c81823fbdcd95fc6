/* What every layer uses, and none needs to link. */
#ifndef BASE_UTIL_H
#define BASE_UTIL_H

#include <stddef.h>
#include <stdint.h>
#include <sys/mman.h>

#define ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))
#define container_of(pointer, type, member) \
	((type *)(void *)((char *)(pointer)-offsetof(type, member)))
#define PRINTF_LIKE(format_at, arguments_at) \
	__attribute__((format(printf, format_at, arguments_at)))

/*
 * For what runs for every request, port or line: all that it calls is inlined, but for what is
 * RARE. That spares calls, and lets the compiler decide most of the callees' branches.
 */
#define HOT __attribute__((flatten))
#define RARE __attribute__((noinline, cold))

#define STRINGIFY_(text) #text
#define STRINGIFY(text) STRINGIFY_(text)
/* The call site that a reference remembers. */
#define HERE __FILE__ ":" STRINGIFY(__LINE__)

static inline uint64_t least(uint64_t a, uint64_t b)
{
	return a < b ? a : b;
}

static inline uint64_t most(uint64_t a, uint64_t b)
{
	return a > b ? a : b;
}

/* FNV-1a, for telling whether bytes are the same as before. */
static inline uint64_t digest_of(const void *bytes, size_t size)
{
	uint64_t digest = UINT64_C(0xcbf29ce484222325);

	for (size_t i = 0; i < size; i++)
		digest = (digest ^ ((const uint8_t *)bytes)[i]) * UINT64_C(0x100000001b3);
	return digest;
}

/* For a hot path. Given the size, gcc would use an instruction that is slower than libc's call. */
static inline void clear_bytes(void *start, size_t size)
{
	__asm__("" : "+r"(size));
	__builtin_memset(start, 0, size);
}

/* For a large block that is about to be filled, whose faults would cost more than that. */
static inline void prefer_huge_pages(void *start, size_t size)
{
	const uintptr_t huge = 2 << 20, skipped = -(uintptr_t)start % huge;

	if (size >= skipped + huge)
		madvise((char *)start + skipped, (size - skipped) / huge * huge, MADV_HUGEPAGE);
}

/* All times are in nanoseconds. */
#define MICROSECOND UINT64_C(1000)
#define MILLISECOND UINT64_C(1000000)
#define SECOND UINT64_C(1000000000)
#define FOREVER UINT64_MAX

#endif
