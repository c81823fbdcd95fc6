/* What only a real kernel can show of the umad provider. It runs as root in a throwaway guest. */
#include <stdio.h>
#include <unistd.h>

#include "contract/fixture.h"
#include "kernel/suite.h"

int main(void)
{
	int failed = 0;

	if (access("/etc/madloom-guest", F_OK)) {
		fputs("kernel_test: this unloads modules; run it by ./dev test-kernel\n", stderr);
		return 2;
	}
	fixture_use_umad();
	failed += run_peer_tests();
	failed += run_device_tests();
	return failed != 0;
}
