#include "topology.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	fuzz_load("fattree:2,2", fuzz_file(data, size));
	return 0;
}
