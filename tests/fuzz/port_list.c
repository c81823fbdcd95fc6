#include "topology.h"
#include "topology/formats.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	fuzz_reader(port_list_read, data, size);
	return 0;
}
