/* What the files of the umad provider share. */
#ifndef UMAD_UMAD_H
#define UMAD_UMAD_H

#include "core/reassembly.h"
#include "core/umad_header.h"
#include "umad/sysfs.h"

#define UMAD_PATH "/dev/infiniband/umad%d"

/* What one read() or write() carries, unless RMPP makes it longer. */
struct umad_packet {
	struct ib_user_mad_hdr header;
	struct mad mad;
};

_Static_assert(offsetof(struct umad_packet, mad) == MAD_SPARE_ROOM, "a long MAD can take a header");

/* Where a shutdown finds an open descriptor. Slots are reused, and last as long as the host. */
struct fd_slot {
	struct fd_slot *next;
	_Atomic int fd; /* -1 if the slot is free */
};

struct umad_host {
	struct object object;
	struct provider provider;
	struct mdl_context *context;

	struct fd_slot *_Atomic slots;
	_Atomic unsigned silencers; /* the shutdowns that are going through the slots just now */

	struct list adapters, ports;
	bool has_census; /* so that an unknown adapter is a new one */
	struct task first_poll;
	struct timer poll;
};

/* A device that sysfs has shown. */
struct adapter {
	struct list link;
	struct device *device; /* once a port of it has been opened */
	bool seen;
	char name[DEVICE_NAME_SIZE];
};

/* One open of a port's umad device. */
struct channel {
	struct watch watch;
	struct umad_host *host;
	struct fd_slot *slot; /* NULL once it is closed */
};

/* The N of each /dev/infiniband/umadN of a port. They differ only on a multi-plane adapter. */
struct umad_devices {
	int own;
	int of_qp[2];
	/* The port that has QP1, and so the P_Keys. */
	char gsi_device[DEVICE_NAME_SIZE];
	uint8_t gsi_number;
};

/* What is known of a port's P_Key table. */
struct pkey_watch {
	unsigned used; /* the entries from here on were empty */
	unsigned next; /* of those, the next to be looked at again */
	uint64_t digest;
};

struct umad_port {
	struct list link;
	struct mdl_port *port;
	struct channel channel; /* has no agent: it proves access, and tells of removal */
	struct umad_devices devices;
	int issm; /* open while the port is a subnet manager's, else -1 */

	/* As of the last poll. */
	struct mdl_port_info info;
	struct pkey_watch pkeys;
};

/* Each has its own descriptor, so that nothing queued for one can reach its successor. */
struct umad_agent {
	struct mdl_agent *agent;
	struct channel channel;
	uint32_t id;
	/*
	 * In a class with RMPP, a second registration sends the short requests, and gets their
	 * responses a segment at a time. The kernel would put them together, but would show no
	 * progress, and would let a request time out while its response is arriving.
	 */
	bool reassembles;
	uint32_t reassembling_id;
	bool has_answered[2]; /* a response has been written: without a GRH, and with one */

	struct table waiting; /* the requests, by the lower half of their TID */
	bool hit_read_limit;  /* in the last turn, so messages may be left in the kernel */
	struct timer resume;  /* of reading, when memory was short */
	struct task read_on;

	uint64_t busy_until; /* by when the kernel should have sent the long messages that it has */
	struct timer linger;
	struct ref lingering;
};

static inline struct loop *channel_loop(const struct channel *channel)
{
	return &channel->host->context->loop;
}

/* channel.c */
int channel_open(struct channel *channel, struct umad_host *host, int index,
		 void (*ready)(struct watch *, uint32_t));
void channel_close(struct channel *channel);   /* harmless if repeated */
void channels_silence(struct umad_host *host); /* async-signal-safe */
void channels_release(struct umad_host *host);

/* monitor.c */
void monitor_init(struct umad_host *host);
void monitor_release(struct umad_host *host);
/* Starts or stops the polling, by whether anyone would hear of a change. */
void monitor_reconsider(struct umad_host *host);
/* Compares the adapters with those that are known, and announces the difference. */
void monitor_take_census(struct umad_host *host);
/* Finds or adds an adapter. NULL without memory. */
struct adapter *monitor_adapter(struct umad_host *host, const char *name);
/* A descriptor has shown that @device is gone. */
void monitor_lose(struct umad_host *host, struct device *device);

/* planes.c: finds the devices of the port @info, whose own is umad@index. */
int umad_find_devices(const struct mdl_port_info *info, int index, struct umad_devices *devices);

/* pkeys.c. These return whether the table has changed, and keep what they knew on failure. */
bool pkeys_read_all(struct umad_port *port);
bool pkeys_read_some(struct umad_port *port);
int pkeys_read_one(const struct umad_port *port, unsigned index); /* as port_ops.pkey */

/* port.c. @like is another open of the same port, or NULL. */
int umad_port_open(struct umad_host *host, const struct mdl_port_info *info,
		   const struct umad_devices *devices, const struct umad_port *like,
		   struct mdl_port **port);
void umad_port_poll(struct umad_port *port);

/* agent.c */
int umad_agent_open(struct mdl_agent *user);
void umad_agent_close(struct mdl_agent *user);
void umad_agent_closed(struct mdl_agent *user);
void umad_agent_lose(struct umad_agent *agent);

/* receive.c */
void umad_receive_ready(struct watch *watch, uint32_t events);
void umad_receive_more(struct task *task);
void umad_receive_resume(struct timer *timer);

/* send.c */
int umad_request_start(struct mdl_agent *user, struct mdl_mad *mad);
void umad_request_cancel(struct mdl_mad *mad);
/* The waiting request that has the TID and the class of @header, or NULL. */
struct mdl_mad *umad_find_request(struct umad_agent *agent, const struct mad *header);
void umad_request_end(struct mdl_mad *mad, int error);
/* Where its response is put together; and the news that a segment of that has come. */
struct reassembly *umad_request_response(struct mdl_mad *mad);
void umad_request_progress(struct mdl_mad *mad);
/* The kernel has given up waiting for the response. */
void umad_request_expired(struct mdl_mad *mad);

#endif
