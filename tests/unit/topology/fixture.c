#include "fixture.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

static void keep_note(const char *line, void *arg)
{
	struct fixture *fixture = arg;
	size_t used = strlen(fixture->notes), path_length = strlen(fixture->path);

	assert_memory_equal(line, fixture->path, path_length);
	snprintf(fixture->notes + used, sizeof(fixture->notes) - used, "FILE%s\n",
		 line + path_length);
}

int fixture_setup(void **state)
{
	struct fixture *fixture = calloc(1, sizeof(*fixture));

	assert_non_null(fixture);
	*state = fixture;
	fixture->fd = memfd_create("topology", MFD_CLOEXEC);
	assert_return_code(fixture->fd, errno);
	snprintf(fixture->path, sizeof(fixture->path), "/proc/self/fd/%d", fixture->fd);
	fixture->log.write = keep_note;
	fixture->log.arg = fixture;
	return 0;
}

int fixture_teardown(void **state)
{
	struct fixture *fixture = *state;

	topology_free(fixture->topology);
	close(fixture->fd);
	free(fixture);
	return 0;
}

void write_file(struct fixture *fixture, const char *bytes, size_t length)
{
	assert_return_code(ftruncate(fixture->fd, 0), errno);
	assert_int_equal(pwrite(fixture->fd, bytes, length, 0), length);
}

struct topology *load_source(struct fixture *fixture, const char *source)
{
	topology_free(fixture->topology);
	fixture->topology = NULL;
	fixture->notes[0] = '\0';
	if (topology_load(source, &fixture->log, &fixture->topology))
		fail_msg("%s", fixture->log.error);
	return fixture->topology;
}

struct topology *load_text(struct fixture *fixture, const char *text)
{
	write_file(fixture, text, strlen(text));
	return load_source(fixture, fixture->path);
}

void assert_refused(struct fixture *fixture, const char *text, const char *message)
{
	struct topology *topology = NULL;
	char expected[LOG_LINE_MAX];

	write_file(fixture, text, strlen(text));
	assert_int_equal(topology_load(fixture->path, &fixture->log, &topology), -EINVAL);
	assert_null(topology);
	snprintf(expected, sizeof(expected), "%s%s", fixture->path, message);
	assert_string_equal(fixture->log.error, expected);
}

struct topology_node *find(struct fixture *fixture, const char *name)
{
	struct topology_node *node = NULL;

	if (topology_find_node(fixture->topology, name, &fixture->log, &node))
		fail_msg("%s", fixture->log.error);
	return node;
}

static void assert_end(const struct topology_port *port, const struct topology_node *peer,
		       unsigned peer_port, const char *rate)
{
	char actual[16];

	assert_ptr_equal(port->peer, peer);
	assert_int_equal(port->peer_port, peer_port);
	snprintf(actual, sizeof(actual), "%ux%s", port->rate.lanes, speed_name(port->rate.speed));
	assert_string_equal(actual, rate);
}

void assert_cable(struct fixture *fixture, const char *a, unsigned a_port, const char *b,
		  unsigned b_port, const char *rate)
{
	assert_end(&find(fixture, a)->ports[a_port], find(fixture, b), b_port, rate);
	assert_end(&find(fixture, b)->ports[b_port], find(fixture, a), a_port, rate);
}
