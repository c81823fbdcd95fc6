/* What the parts of the server share. */
#ifndef SERVER_INTERNAL_H
#define SERVER_INTERNAL_H

#include "fabric/devices.h"
#include "protocol/channel.h"
#include "protocol/spin.h"
#include "server/server.h"

struct server {
	struct object object;
	struct server_opts opts;
	struct mdl_fabric *fabric;
	struct loop *loop;
	int directory;
	struct watch listener;
	int spare; /* a descriptor to give up, so as to refuse a client when there is no other */
	pid_t sm_pid;
	uint64_t probes; /* our own questions to the SA, which are no sign of its life */

	struct list clients; /* until they are freed, so that a leak shows in the status */
	struct list listening;
	struct task listen;
	struct spin spin;
	uint64_t idle_since; /* 0 unless it spins */

	uint64_t next_memory_complaint, next_file_complaint;
	uint64_t lost_mads; /* for want of memory */
	struct timer trim;
	unsigned trims_left;

	struct fabric_observer observer;
	struct host **hosts;
	unsigned host_count;
	struct timer refresh;
	struct table shown_devices; /* by node index */

	/*
	 * Of rdma_cm: its ports by their index, its handles, and the ids that have a port number.
	 */
	struct table cm_ports, cm_handles, cm_bindings;
	uint32_t last_cm_handle;
	uint16_t last_cm_port_number;
};

static inline struct log *server_log(const struct server *server)
{
	return &server->object.tree->log;
}

/*
 * A client's record may bring descriptors, and is lost with its sender if there is no room for
 * them. So connections leave the last few free, and devices leave more, for commands to get in.
 */
enum headroom { CONNECTION_HEADROOM = 8, DEVICE_HEADROOM = 16 };

/* server.c: whether keeping the new descriptor @fd leaves @headroom others. */
bool descriptor_fits(int fd, enum headroom headroom);

/* connection.c: a connection that is not, or not yet, a device. It takes over @fd. */
struct connection {
	struct object object;
	struct server *server;
	struct watch watch;
	pid_t pid;
};

void connection_accept(struct server *server, int fd);
void connection_reply(struct connection *connection, int error, const char *text);

/* command.c: @words ends with NULL. It leads to one connection_reply(), now or later. */
void command_run(struct connection *connection, char **words);

/* shared.c: returns a memfd that has @seals and cannot shrink, mapped at *@start; or an error. */
int shared_create(const char *name, size_t size, int seals, void **start);

/* shortage.c */
void shortage_init(struct server *server);
/* If @error is a shortage, logs it and its @consequence, at most once a minute. */
void shortage_note(struct server *server, int error, const char *consequence);
/* A client holds much memory, which is to go back to the system once it is free. */
void shortage_note_flood(struct server *server);

/* status.c: returns JSON for the caller to free, or NULL. */
char *status_render(struct server *server);

/* ctl.c: as command_run(). */
void ctl_words(struct connection *connection, char **words);

/* trace.c: streams the MADs at @host, or all for NULL, until the connection ends. */
int trace_start(struct connection *connection, const char *host);

/*
 * readiness.c: as server_wait_up(), but the wait ends when @parent closes. With @lingers it also
 * gives the manager a moment to act on a change that it has only just been told of.
 */
int readiness_wait(struct server *server, struct object *parent, bool lingers,
		   void (*done)(void *arg), void *arg);

/* sysfs.c: @port as its host sees it, on its own device or on its SMI device. */
struct mdl_port_info host_describe_port(const struct node_port *port, bool is_smi);

/* addresses.c: the commands "resolve" and "name". */
void address_resolve(struct connection *connection, char **arguments);
void address_name(struct connection *connection, char **arguments);

/* hosts.c */
/* The devices of hosts/@number, or NULL. */
const struct topology_host *hosts_find(const struct server *server, uint64_t number);
void hosts_init(struct server *server);
void hosts_release(struct server *server);
/* What is behind umadK and issmK of a host. */
struct device_port {
	struct node_port *port; /* NULL if there is none */
	unsigned qps;
};

enum { HAS_QP0 = 1 << 0, HAS_QP1 = 1 << 1 };

struct device_port hosts_find_port(struct server *server, const struct open_request *request);
/* The adapter behind uverbsK, or NULL. */
struct node *hosts_find_adapter(struct server *server, const struct open_request *request);
int hosts_refresh(struct server *server, uint64_t host);
void hosts_keep_fresh(struct server *server, unsigned host);

#endif
