/* What every provider must do, as seen through the public API alone. */
#include <stdio.h>

#include "contract/fixture.h"
#include "contract/suite.h"

int main(int argc, char **argv)
{
	int failed = 0;

	if (argc > 2 || (argc == 2 && strcmp(argv[1], "umad") != 0)) {
		fputs("usage: contract_test         on an embedded fabric\n"
		      "       contract_test umad    on this host's port, which must be a simulated one\n",
		      stderr);
		return 2;
	}
	if (argc == 2)
		fixture_use_umad();
	failed += run_port_tests();
	failed += run_agent_tests();
	failed += run_request_tests();
	failed += run_rmpp_tests();
	failed += run_smp_tests();
	failed += run_close_tests();
	/* Last, as these leave the port without a link. */
	failed += run_event_tests();
	return failed != 0;
}
