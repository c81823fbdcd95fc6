/*
 * Prints the NodeInfo of the local adapter, or of the first host of an embedded fabric.
 *
 * usage: node_info [TOPOLOGY]
 */
#include <err.h>
#include <inttypes.h>
#include <stdio.h>

#include <madloom/fabric.h>

int main(int argc, char **argv)
{
	const struct mdl_fabric_opts embedded = { .size = sizeof(embedded), .topology = argv[1] };
	struct mdl_context *context;
	struct mdl_fabric *fabric = NULL;
	struct mdl_port *port;
	struct mdl_agent *agent;
	uint8_t info[64] = { 0 };
	int result;

	if (mdl_context_new(NULL, &context))
		errx(1, "cannot make a context");
	if ((argc > 1 && mdl_fabric_open(context, &embedded, &fabric)) ||
	    mdl_port_open(context, NULL, &port) ||
	    mdl_agent_open(port, MDL_OPTS(mdl_agent_opts, .mgmt_class = MDL_CLASS_SMP), &agent))
		errx(1, "%s", mdl_last_error(context));

	result = mdl_get(agent, NULL, MDL_ATTR_NODE_INFO, 0, info, sizeof(info));
	if (result)
		errx(1, "%s", mdl_result_text(result));
	printf("node 0x%016" PRIx64 ", ports: %" PRIu64 "\n",
	       mdl_field_get(info, MDL_NODE_INFO_GUID),
	       mdl_field_get(info, MDL_NODE_INFO_NUM_PORTS));

	mdl_close(agent, NULL, NULL);
	mdl_close(port, NULL, NULL);
	if (fabric)
		mdl_close(fabric, NULL, NULL);
	return mdl_context_free(context);
}
