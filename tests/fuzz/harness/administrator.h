/* An SA at h1 that says what the input wants. Until then it keeps the requests that it gets. */
#ifndef TESTS_FUZZ_HARNESS_ADMINISTRATOR_H
#define TESTS_FUZZ_HARNESS_ADMINISTRATOR_H

#include "harness/world.h"

void administrator_open(void);
void administrator_close(void);

/* While it is willing, it says yes to each request at once. */
void administrator_set_willing(bool is_willing);
void administrator_take_answer(void);
void administrator_take_report(uint16_t lid);

/* The most data that any of its answers has had. */
size_t administrator_largest_answer(void);

#endif
