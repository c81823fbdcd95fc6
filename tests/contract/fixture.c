#include "contract/fixture.h"

#include <endian.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

enum { PATIENCE_MS = 120 * 1000 };

static bool on_umad;

/* Under `madloom run` a umad device is a socket. */
static bool is_simulated(void)
{
	int fd = open("/dev/infiniband/umad0", O_RDWR | O_CLOEXEC), type;
	bool is_socket;

	if (fd < 0)
		return false;
	is_socket = !getsockopt(fd, SOL_SOCKET, SO_TYPE, &type, &(socklen_t){ sizeof(type) });
	close(fd);
	return is_socket;
}

/* The suite takes methods, changes the LID and disables the link: never on a real fabric. */
void fixture_use_umad(void)
{
	if (access("/etc/madloom-guest", F_OK) && !is_simulated()) {
		print_error("run this under `madloom run --sm static` or `./dev test-kernel`\n");
		exit(2);
	}
	on_umad = true;
}

static void log_line(const char *line, void *arg)
{
	((struct fixture *)arg)->logged++;
	print_message("log: %s\n", line);
}

static void note_context_events(struct mdl_context *context, unsigned events, void *arg)
{
	((struct fixture *)arg)->context_events |= events;
}

static void note_port_events(struct mdl_port *port, unsigned events, void *arg)
{
	((struct fixture *)arg)->port_events |= events;
}

static struct mdl_address address_of(const struct mdl_port_info *info)
{
	struct mdl_address address = { .lid = info->lid };

	if (info->link_layer == MDL_LINK_ETHERNET) {
		address.has_grh = true;
		address.hop_limit = 64;
		memcpy(address.gid, info->gid, sizeof(info->gid));
	}
	return address;
}

int fixture_set_up(void **state)
{
	struct fixture *fixture = calloc(1, sizeof(*fixture));

	assert_non_null(fixture);
	*state = fixture;
	assert_int_equal(mdl_context_new(MDL_OPTS(mdl_context_opts, .log = log_line,
						  .event = note_context_events, .arg = fixture),
					 &fixture->context),
			 0);
	if (!on_umad)
		assert_int_equal(mdl_fabric_open(fixture->context, NULL, &fixture->fabric), 0);
	if (mdl_port_open(fixture->context,
			  MDL_OPTS(mdl_port_opts, .event = note_port_events, .arg = fixture),
			  &fixture->port))
		fail_msg("%s", mdl_last_error(fixture->context));
	assert_int_equal(mdl_port_query(fixture->port, &fixture->info, sizeof(fixture->info)), 0);
	fixture->self = address_of(&fixture->info);
	return 0;
}

int fixture_free_context(struct fixture *fixture)
{
	struct mdl_context *context = fixture->context;

	if (fixture->port)
		assert_int_equal(mdl_close(fixture->port, NULL, NULL), 0);
	if (fixture->fabric)
		assert_int_equal(mdl_close(fixture->fabric, NULL, NULL), 0);
	fixture->port = NULL;
	fixture->fabric = NULL;
	fixture->context = NULL;
	return mdl_context_free(context);
}

int fixture_tear_down(void **state)
{
	struct fixture *fixture = *state;

	assert_int_equal(fixture_free_context(fixture), 0);
	free(fixture);
	return 0;
}

void fixture_need_qp0(const struct fixture *fixture)
{
	if (fixture->info.link_layer == MDL_LINK_ETHERNET)
		skip();
}

void fixture_dispatch(struct fixture *fixture, uint64_t since, const char *condition)
{
	int done = mdl_dispatch(fixture->context, PATIENCE_MS);

	if (done < 0 && done != -EINTR)
		fail_msg("dispatch gave %d while waiting for %s", done, condition);
	if (mdl_now(fixture->context) - since >= PATIENCE_MS * MS)
		fail_msg("waited in vain for %s", condition);
}
