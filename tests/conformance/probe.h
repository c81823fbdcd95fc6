/* What the cases of umad-probe share. */
#ifndef CONFORMANCE_PROBE_H
#define CONFORMANCE_PROBE_H

#include <endian.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <time.h>
#include <unistd.h>

#include <infiniband/umad.h>
#include <infiniband/umad_types.h>

#define COUNT(array) (sizeof(array) / sizeof((array)[0]))
#define BIT(n) (UINT64_C(1) << (n))
#define say printf

enum { MAD_SIZE = 256, HEADER = 64, OLD_HEADER = 56, MAX_DATA = 1 << 20 };

/* Classes: PLAIN is vendor range 1 (no RMPP), VENDOR is range 2 (OUI, RMPP). */
enum { SA = 0x03, PLAIN = 0x0f, VENDOR = 0x3a, OUI = 0x001405 };

enum {
	GET = 0x01,
	SET = 0x02,
	SEND = 0x03,
	TRAP = 0x05,
	REPORT = 0x06,
	TRAP_REPRESS = 0x07,
	GET_TABLE = 0x12,
	RESPONSE = 0x80,
	GET_RESP = GET | RESPONSE,
};

enum { DATA = 1, ACK = 2, STOP = 3, ABORT = 4 }; /* RMPP types */
enum { ACTIVE = 1, FIRST = 2, LAST = 4 };	 /* RMPP flags */
enum rmpp_mode { NO_RMPP, KERNEL_RMPP, USER_RMPP };

/* Times in milliseconds. */
enum {
	QUIET = 200,	/* silence for this long means "nothing more comes" */
	SHORT = 100,	/* send time-out that is meant to expire */
	PATIENT = 3000, /* wait for something that is meant to arrive */
	NEVER = 60000,	/* send time-out that is not meant to expire */
};

/* The argument of the first registration ioctl; umad.h does not define it. */
struct ib_user_mad_reg_req {
	uint32_t id;
	uint32_t method_mask[4];
	uint8_t qpn, mgmt_class, class_version, oui[3], rmpp_version;
};

struct agent {
	int fd;
	uint32_t id;
};

/* What read() and write() carry for one MAD; longer messages run past `rest`. */
struct packet {
	ib_user_mad_t umad;
	struct umad_hdr mad;
	struct umad_rmpp_hdr rmpp;
	uint8_t rest[MAD_SIZE - 36];
};

struct transfer {
	struct agent kernel, peer;
	uint64_t tid; /* as seen on the wire */
};

struct probe_case {
	const char *name;
	void (*run)(void);
};

/* Each ends with a case that has no name. */
extern const struct probe_case registration_cases[];
extern const struct probe_case exchange_cases[];
extern const struct probe_case file_cases[];
extern const struct probe_case rmpp_cases[];
extern const struct probe_case wire_cases[];
extern const struct probe_case teardown_cases[];
extern const struct probe_case link_cases[];
extern const struct probe_case smp_cases[];
extern const struct probe_case optional_cases[];

extern umad_port_t port;
extern bool roce;
extern const char *remove_command;

extern struct packet *tx; /* the next message to send */
extern struct packet *rx; /* the last message received ... */
extern int rx_length;	  /* ... and its length, without the umad header */

extern int open_fds[16]; /* closed after each case */
extern size_t open_count;

/* helpers.c */
_Noreturn void die(const char *what);
const char *error_name(int error);
const char *outcome(long result);
const char *yes(bool condition);
long now_ms(void);
int track(int fd);
void close_early(int fd);
int open_port(void);
int open_device(int flags);
int header_size(int class);
int register1(int fd, int class, int version, int rmpp, uint64_t methods);
int register_oui(int fd, uint32_t oui, uint64_t methods);
int register_raw(int fd, int qpn, int class);
struct agent add_agent(int fd, int class, uint64_t methods, enum rmpp_mode mode);
struct agent new_client(int class, enum rmpp_mode mode);
struct agent new_server(int class, enum rmpp_mode mode);
void set_oui(uint32_t oui);
void compose(int class, int method, uint64_t tid);
uint64_t rx_tid(void);
void compose_reply(int method);
void set_rmpp(int type, int flags, uint32_t segment, uint32_t length);
uint8_t *payload(struct packet *packet, int class);
int add_rmpp_data(int size);
int send_bytes(struct agent from, int length, int timeout, int retries);
int send_mad(struct agent from, int timeout, int retries);
bool receive(struct agent to, int wait_ms);
int drain(struct agent to);
void ask(struct agent client, struct agent server, int class, uint64_t tid, int timeout,
	 int retries);
void answer(struct agent server);
void say_next(struct agent to, int wait_ms);
void say_umad_header(void);
void say_rmpp_header(void);
void say_next_rmpp(struct agent to, int wait_ms);
int poll_now(int fd);
void say_events(const char *label, int events);

/* wire.c */
struct transfer start_transfer(int class, int size, int timeout, int retries);
void compose_segment(int number, int total);

#endif
