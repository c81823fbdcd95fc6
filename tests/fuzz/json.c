#include "topology.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	fuzz_reader(topology_read_json, data, size);
	return 0;
}
