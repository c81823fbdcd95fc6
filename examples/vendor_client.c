/*
 * Prints the file that a vendor_server serves.
 *
 * usage: vendor_client LID
 */
#include <err.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "vendor.h"

struct fetch {
	bool ended, succeeded;
};

static void fetched(const struct mdl_completion *completion, void *arg)
{
	struct fetch *fetch = arg;
	struct mdl_mad *mad = completion->mad;

	fetch->ended = true;
	if (completion->error)
		warnx("no response: %s", strerror(-completion->error));
	else if (completion->status)
		warnx("refused: %s", mdl_result_text(completion->status));
	else
		fetch->succeeded = fwrite(mdl_mad_data(mad), 1, mdl_mad_size(mad), stdout) ==
				   mdl_mad_size(mad);
}

int main(int argc, char **argv)
{
	const struct mdl_agent_opts client = {
		.size = sizeof(client),
		.mgmt_class = VENDOR_CLASS,
		.oui = VENDOR_OUI,
	};
	unsigned long lid = argc == 2 ? strtoul(argv[1], NULL, 0) : 0;
	struct fetch fetch = { 0 };
	struct mdl_context *context;
	struct mdl_port *port;
	struct mdl_agent *agent;
	struct mdl_mad *mad;
	int64_t id;

	if (!lid || lid > MDL_LID_UNICAST_MAX)
		errx(2, "usage: vendor_client LID");
	if (mdl_context_new(NULL, &context))
		errx(1, "cannot make a context");
	if (mdl_port_open(context, NULL, &port) || mdl_agent_open(port, &client, &agent))
		errx(1, "%s", mdl_last_error(context));
	if (mdl_mad_get(agent, &mad))
		errx(1, "out of memory");

	id = mdl_send(agent, mad,
		      MDL_OPTS(mdl_send_opts, .to.lid = (uint16_t)lid,
			       .attribute = VENDOR_ATTR_FILE, .done = fetched, .arg = &fetch));
	if (id < 0)
		errx(1, "cannot send: %s", strerror((int)-id));
	while (!fetch.ended)
		mdl_dispatch(context, -1);

	mdl_close(agent, NULL, NULL);
	mdl_close(port, NULL, NULL);
	return mdl_context_free(context) || !fetch.succeeded;
}
