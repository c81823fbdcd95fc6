#include "formats/formats.h"

#include <errno.h>

const char *node_type_name(enum mdl_node_type type)
{
	if (type == MDL_NODE_SWITCH)
		return "switch";
	return type == MDL_NODE_ROUTER ? "router" : "adapter";
}

int output_finish(FILE *file)
{
	if (!fflush(file) && !ferror(file))
		return 0;
	return errno ? -errno : -EIO;
}
