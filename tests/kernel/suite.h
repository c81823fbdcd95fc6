/* The parts of the suite. Each returns the number of its tests that failed. */
#ifndef TESTS_KERNEL_SUITE_H
#define TESTS_KERNEL_SUITE_H

int run_peer_tests(void);
int run_device_tests(void);

#endif
