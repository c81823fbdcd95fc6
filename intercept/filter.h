/* Which system calls stop for the supervisor, and who handles each. */
#ifndef INTERCEPT_FILTER_H
#define INTERCEPT_FILTER_H

#include "intercept/call.h"

/*
 * A filter sees a descriptor's number, but not what it is. So devices get numbers of their own, as
 * high as select() and the process's limit allow, and no other read or write need stop.
 */
struct device_numbers {
	struct number_range {
		int first, end;
	} usual, spare; /* the second is for a process that has grown into the first */
};

struct device_numbers device_numbers_choose(void);

/* Puts it on this process and its descendants. Returns its listener, or a negative errno. */
int filter_install(struct device_numbers numbers);

long filter_handle(const struct call *call);
/* True if filter_handle() asks no server for it, and lets it go on. */
bool filter_only_watches(const struct call *call);
/* False if the call can go on as it is. It asks no server. */
bool filter_concerns_us(const struct call *call);
bool filter_is_from_a_library(const struct call *call);

/* Whether system call @number is one that the filter may stop. */
bool filter_may_stop(long number);

#endif
