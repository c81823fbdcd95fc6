/* Makes memory that is not on loan fault under ASan and Valgrind, at almost no cost without. */
#ifndef CORE_POISON_H
#define CORE_POISON_H

#include <stddef.h>

#ifdef HAVE_VALGRIND
#include <valgrind/memcheck.h>
#else
#define VALGRIND_MAKE_MEM_NOACCESS(start, size) 0
#define VALGRIND_MAKE_MEM_DEFINED(start, size) 0
#endif

/* Weak, so that a release build of the library serves a program built with ASan. */
/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
__attribute__((weak, visibility("default"))) void __asan_poison_memory_region(const volatile void *,
									      size_t);
__attribute__((weak, visibility("default"))) void
__asan_unpoison_memory_region(const volatile void *, size_t);
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */

static inline void poison(void *start, size_t size)
{
	if (__asan_poison_memory_region)
		__asan_poison_memory_region(start, size);
	(void)VALGRIND_MAKE_MEM_NOACCESS(start, size);
}

static inline void unpoison(void *start, size_t size)
{
	if (__asan_unpoison_memory_region)
		__asan_unpoison_memory_region(start, size);
	(void)VALGRIND_MAKE_MEM_DEFINED(start, size);
}

#endif
