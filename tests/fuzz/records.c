#include "topology.h"
#include "topology/formats.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	fuzz_reader(records_read, data, size);
	fuzz_load(fuzz_file(data, size), NULL);
	return 0;
}
