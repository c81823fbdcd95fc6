/* The cases that run only on request. */
#include "probe.h"

static void slow_incomplete_transfer(void)
{
	struct agent server = new_server(VENDOR, KERNEL_RMPP);
	struct agent peer = new_client(VENDOR, USER_RMPP);
	long start = now_ms();

	compose_segment(1, 3);
	send_mad(peer, 0, 0);
	receive(peer, PATIENT);
	sleep(15);
	compose_segment(2, 3);
	send_mad(peer, 0, 0);
	say_next_rmpp(peer, NEVER);
	say(" about %ld s after segment 1", (now_ms() - start + 5000) / 10000 * 10);
	say("; delivered=%d", drain(server));
}

static void slow_tid_memory(void)
{
	struct agent server = new_server(VENDOR, KERNEL_RMPP);
	struct agent peer = new_client(VENDOR, USER_RMPP);
	static const int seconds[] = { 0, 9, 12 };
	long start = now_ms();

	say("same transfer delivered at");
	for (size_t i = 0; i < COUNT(seconds); i++) {
		while (now_ms() < start + seconds[i] * 1000)
			usleep(10000);
		compose_segment(1, 1);
		send_mad(peer, 0, 0);
		say(" %ds=%d", seconds[i], drain(server));
	}
}

static void slow_receive_limit(void)
{
	enum { TOTAL = 200100 };
	struct agent server = new_server(PLAIN, NO_RMPP);
	struct agent client = new_client(PLAIN, NO_RMPP);
	int sent = 0, kept = 0, timeouts = 0;

	for (int i = 0; i < TOTAL; i++) {
		compose(PLAIN, SEND, i);
		sent += send_mad(client, 0, 0) == 0;
		if (i % 100 == 99) {
			/* Wait for an auto-reply, so as not to outrun the port. */
			compose(PLAIN - 1, GET, i);
			send_mad(client, PATIENT, 0);
			receive(client, 2 * PATIENT);
		}
	}
	compose(PLAIN - 1, SEND, 0);
	send_mad(server, SHORT, 0);
	usleep(5 * SHORT * 1000);
	while (receive(server, QUIET))
		rx->umad.status ? timeouts++ : kept++;
	say("sent=%d kept=%d timeout-records-kept=%d", sent, kept, timeouts);
}

struct waiter {
	pthread_t thread;
	int fd;
	_Atomic int result; /* -1 until the call returns */
};

static void *wait_in_read(void *argument)
{
	struct waiter *w = argument;
	struct packet packet;

	w->result = read(w->fd, &packet, sizeof(packet)) < 0 ? errno : 0;
	return NULL;
}

static void *wait_in_poll(void *argument)
{
	struct waiter *w = argument;
	struct pollfd p = { .fd = w->fd, .events = POLLIN };

	poll(&p, 1, NEVER);
	w->result = p.revents;
	return NULL;
}

static void ignore_signal(int number)
{
	(void)number;
}

static void removal(void)
{
	struct sigaction interrupt = { .sa_handler = ignore_signal };
	struct agent server = new_server(PLAIN, NO_RMPP);
	struct agent client = new_client(PLAIN, NO_RMPP);
	struct waiter reader = { .fd = track(open_device(O_RDWR)), .result = -1 };
	struct waiter poller = { .fd = client.fd, .result = -1 };
	sigset_t child;

	/* A SIGCHLD from system() would restart the read and hide a hang. */
	sigemptyset(&child);
	sigaddset(&child, SIGCHLD);
	pthread_sigmask(SIG_BLOCK, &child, NULL);
	sigaction(SIGUSR1, &interrupt, NULL);

	compose(PLAIN, GET, 1);
	send_mad(client, NEVER, 0);
	pthread_create(&reader.thread, NULL, wait_in_read, &reader);
	pthread_create(&poller.thread, NULL, wait_in_poll, &poller);
	usleep(QUIET * 1000);
	/* NOLINTNEXTLINE(cert-env33-c): the option is a shell command by design */
	if (system(remove_command))
		die("the removal command failed");
	sleep(1);

	pthread_join(poller.thread, NULL);
	say_events("blocked-poll", poller.result);
	say(" blocked-read=%s", reader.result < 0 ? "still-blocked" : error_name(reader.result));
	pthread_kill(reader.thread, SIGUSR1);
	pthread_join(reader.thread, NULL);
	say_events(" poll", poll_now(server.fd));
	say(" read-of-queued-mad=%s", outcome(read(server.fd, rx, sizeof(*rx))));
	say(" write=%s", outcome(send_mad(client, 0, 0)));
	say(" register=%s", outcome(register1(client.fd, PLAIN, 1, 0, 0)));
	say(" unregister=%s", outcome(umad_unregister(client.fd, client.id)));
	say(" umad_poll=%s", error_name(-umad_poll(client.fd, QUIET)));
	say(" reopen=%s", umad_open_port(port.ca_name, port.portnum) < 0 ? "fails" : "ok");
}

const struct probe_case optional_cases[] = {
	{ "slow.incomplete-transfer", slow_incomplete_transfer },
	{ "slow.tid-memory", slow_tid_memory },
	{ "slow.receive-limit", slow_receive_limit },
	{ "removal", removal }, /* must be last */
	{ NULL, NULL },
};
