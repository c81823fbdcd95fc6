/*
 * MADs for the agents of a node that are on QP1: performance, congestion control and the vendor's.
 */
#include "harness/nodes.h"

static uint8_t take_class(void)
{
	static const uint8_t classes[] = { MDL_CLASS_PERFORMANCE, MDL_CLASS_CONGESTION,
					   CLASS_MELLANOX };

	return TAKE_ONE_OF(classes);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	fuzz_nodes(data, size, take_class);
	return 0;
}
