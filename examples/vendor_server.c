/*
 * Serves the first megabyte of a file to vendor_client, until SIGINT or SIGTERM.
 *
 * usage: vendor_server FILE
 */
#include <err.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>

#include "vendor.h"

struct file {
	size_t size;
	char bytes[1 << 20];
};

static volatile sig_atomic_t stopped;

static void stop(int number)
{
	stopped = number;
}

static void load(struct file *file, const char *path)
{
	FILE *stream = fopen(path, "re");

	if (!stream)
		err(1, "%s", path);
	file->size = fread(file->bytes, 1, sizeof(file->bytes), stream);
	if (ferror(stream))
		err(1, "%s", path);
	fclose(stream);
}

/* The request's own buffer goes back as the response. */
static void receive(struct mdl_agent *agent, struct mdl_mad *mad, void *arg)
{
	const struct file *file = arg;
	uint16_t status = 0;

	if (mdl_field_get(mdl_mad_header(mad), MDL_MAD_ATTRIBUTE) != VENDOR_ATTR_FILE)
		status = MDL_STATUS_UNSUPPORTED;
	else if (mdl_mad_resize(mad, file->size))
		status = MDL_STATUS_BUSY;
	else
		memcpy(mdl_mad_data(mad), file->bytes, file->size);
	mdl_reply(agent, mad, status, NULL);
}

int main(int argc, char **argv)
{
	static struct file file;
	const struct mdl_agent_opts server = {
		.size = sizeof(server),
		.mgmt_class = VENDOR_CLASS,
		.oui = VENDOR_OUI,
		.methods = { MDL_METHOD_GET },
		.receive = receive,
		.arg = &file,
	};
	struct mdl_context *context;
	struct mdl_port *port;
	struct mdl_agent *agent;
	struct mdl_port_info info;

	if (argc != 2)
		errx(2, "usage: vendor_server FILE");
	load(&file, argv[1]);
	signal(SIGINT, stop);
	signal(SIGTERM, stop);
	if (mdl_context_new(NULL, &context))
		errx(1, "cannot make a context");
	if (mdl_port_open(context, NULL, &port) || mdl_agent_open(port, &server, &agent))
		errx(1, "%s", mdl_last_error(context));
	if (mdl_port_query(port, &info, sizeof(info)))
		errx(1, "cannot read the port's LID");
	printf("serving %zu bytes at LID %u\n", file.size, info.lid);
	fflush(stdout);

	/* The timeout is for a signal that comes just before the wait. */
	while (!stopped)
		mdl_dispatch(context, 1000);

	mdl_close(agent, NULL, NULL);
	mdl_close(port, NULL, NULL);
	return mdl_context_free(context);
}
