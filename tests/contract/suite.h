/* The parts of the suite. Each returns the number of its tests that failed. */
#ifndef TESTS_CONTRACT_SUITE_H
#define TESTS_CONTRACT_SUITE_H

int run_port_tests(void);
int run_agent_tests(void);
int run_request_tests(void);
int run_rmpp_tests(void);
int run_smp_tests(void);
int run_close_tests(void);
int run_event_tests(void);

#endif
