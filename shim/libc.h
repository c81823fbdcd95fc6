/* What it takes to stand between a program and glibc. */
#ifndef SHIM_LIBC_H
#define SHIM_LIBC_H

#include <errno.h>
#include <features.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <sys/types.h>

#if !__GLIBC_PREREQ(2, 34)
#error "The shim needs glibc 2.34 or later."
#endif

/* Begins a wrapper. The declaration is for the names that libc's headers keep to themselves. */
#define EXPORT(type, name, parameters)                               \
	__attribute__((visibility("default"))) type name parameters; \
	type name parameters

struct next_symbol {
	const char *name;
	void *_Atomic address;
};

void *next_address(struct next_symbol *symbol);

/* The definition of @name that the shim hides: libc's, or that of a later preload. */
#define NEXT(name)                                                                  \
	({                                                                          \
		static struct next_symbol symbol_                                   \
			__attribute__((section("next_symbols"))) = { #name, NULL }; \
		(__typeof__(&(name)))next_address(&symbol_);                        \
	})

/* NOLINTNEXTLINE(bugprone-macro-parentheses): @arguments brings its own */
#define CALL_NEXT(name, arguments) NEXT(name) arguments

/* For a step that never waits, and that would leak if its thread were cancelled half way. */
#define WITHOUT_CANCEL(statement)                                        \
	do {                                                             \
		int state_;                                              \
		pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &state_); \
		statement;                                               \
		pthread_setcancelstate(state_, &state_);                 \
	} while (0)

/*
 * glibc runs these handlers on cancellation, and also when a signal handler jumps out of the call.
 * That would leave pthread_cleanup_push()'s in a dead frame, for pthread_exit() to crash on.
 */
void cleanup_push(struct _pthread_cleanup_buffer *buffer, void (*handler)(void *),
		  void *argument) __asm__("_pthread_cleanup_push");
void cleanup_pop(struct _pthread_cleanup_buffer *buffer, int runs) __asm__("_pthread_cleanup_pop");

/* Evaluates to libc's form of a result or negative errno. Success leaves errno as it was. */
#define LIBC_RESULT(expression)                               \
	({                                                    \
		int errno_ = errno;                           \
		__auto_type result_ = (expression);           \
		errno = result_ < 0 ? (int)-result_ : errno_; \
		result_ < 0 ? -1 : result_;                   \
	})

/* pthread_once() would deadlock if a later preload called back into the shim during set-up. */
static inline bool is_first_call(atomic_bool *called)
{
	return !atomic_load(called) && !atomic_exchange(called, true);
}

/* Closes a descriptor of the shim's own, even in a thread that is about to be cancelled. */
void close_private(int fd);

#endif
