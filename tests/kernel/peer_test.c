/* The provider against a peer that does RMPP by hand, and so can stall or abort a transfer. */
#include <fcntl.h>
#include <poll.h>
#include <rdma/ib_user_mad.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "contract/peers.h"
#include "kernel/suite.h"
#include "wire/header.h"

enum { SEGMENTS = 4, STATUS_UNSPECIFIED = 127, LONGER_THAN_AN_ACK_WAIT_MS = 5000 };

struct packet {
	struct ib_user_mad_hdr header;
	struct mad mad;
};

static int raw_peer = -1;

/* It owns the method Delete, which the fixture's server leaves alone. */
static int open_raw_peer(void)
{
	struct ib_user_mad_reg_req2 request = {
		.qpn = 1,
		.mgmt_class = VENDOR_CLASS,
		.mgmt_class_version = 1,
		.method_mask = { UINT64_C(1) << MDL_METHOD_DELETE },
		.oui = VENDOR_OUI,
	};
	int fd = open("/dev/infiniband/umad0", O_RDWR | O_CLOEXEC);

	assert_true(fd >= 0);
	assert_int_equal(ioctl(fd, IB_USER_MAD_REGISTER_AGENT2, &request), 0);
	raw_peer = fd;
	return fd;
}

static int tear_down(void **state)
{
	close(raw_peer);
	raw_peer = -1;
	return peers_tear_down(state);
}

#define raw_peer_test(test) cmocka_unit_test_setup_teardown(test, peers_set_up, tear_down)

static bool has_packet(int fd, int timeout_ms)
{
	return poll(&(struct pollfd){ .fd = fd, .events = POLLIN }, 1, timeout_ms) > 0;
}

static struct packet expect_segment(int fd, uint32_t number)
{
	struct packet packet;

	assert_true(has_packet(fd, LONG_MS));
	assert_int_equal(read(fd, &packet, sizeof(packet)), sizeof(packet));
	assert_int_equal(packet.mad.rmpp.type, RMPP_DATA);
	assert_int_equal(be32toh(packet.mad.rmpp.segment), number);
	return packet;
}

static void answer(int fd, struct packet packet, struct rmpp_header rmpp)
{
	packet.mad.method |= MDL_METHOD_RESPONSE;
	packet.mad.rmpp = rmpp;
	assert_int_equal(write(fd, &packet, sizeof(packet)), sizeof(packet));
}

static void acknowledge(int fd, struct packet packet, uint32_t segment)
{
	answer(fd, packet,
	       (struct rmpp_header){ RMPP_VERSION, RMPP_ACK, RMPP_ACTIVE, 0, htobe32(segment),
				     htobe32(SEGMENTS) });
}

static struct packet begin_transfer(struct peers *peers, int fd, int timeout_ms,
				    struct outcome *outcome)
{
	peers_send_rmpp(peers, SEGMENTS * SEGMENT_DATA,
			ORDER(ORDER_IGNORE, .method = MDL_METHOD_DELETE, .timeout_ms = timeout_ms),
			outcome);
	return expect_segment(fd, 1);
}

/* Acknowledges the first two segments, and lets the other two go unanswered. */
static void stall(int fd, struct packet first)
{
	acknowledge(fd, first, 1);
	for (uint32_t number = 2; number <= SEGMENTS; number++)
		expect_segment(fd, number);
	acknowledge(fd, first, 2);
}

static void stalled_transfer_is_resumed_despite_a_timeout_of_a_second(void **state)
{
	struct peers *peers = *state;
	struct outcome outcome = { 0 };
	int fd = open_raw_peer();
	struct packet first = begin_transfer(peers, fd, 1000, &outcome);

	stall(fd, first);
	expect_segment(fd, 3);
	expect_segment(fd, 4);
	acknowledge(fd, first, SEGMENTS);
	/* By RMPP: the kernel refuses a plain response while the ACK with its TID is in flight. */
	answer(fd, first,
	       (struct rmpp_header){ RMPP_VERSION, RMPP_DATA, RMPP_ACTIVE | RMPP_FIRST | RMPP_LAST,
				     0, htobe32(1), htobe32(SEGMENT_DATA) });
	dispatch_until(peers->fixture, outcome.calls);
	assert_int_equal(outcome.error, 0);
}

static void stalled_transfer_that_the_kernel_forgets_times_out(void **state)
{
	struct peers *peers = *state;
	struct outcome outcome = { 0 };
	int fd = open_raw_peer();

	stall(fd, begin_transfer(peers, fd, 500, &outcome));
	dispatch_until(peers->fixture, outcome.calls);
	assert_int_equal(outcome.error, -ETIMEDOUT);
}

static void aborted_transfer_times_out(void **state)
{
	struct peers *peers = *state;
	struct outcome outcome = { 0 };
	int fd = open_raw_peer();

	answer(fd, begin_transfer(peers, fd, 1000, &outcome),
	       (struct rmpp_header){ RMPP_VERSION, RMPP_ABORT, RMPP_ACTIVE, STATUS_UNSPECIFIED, 0,
				     0 });
	dispatch_until(peers->fixture, outcome.calls);
	assert_false(has_packet(fd, 0));
	assert_int_equal(outcome.error, -ETIMEDOUT);
}

static void shutdown_stops_the_retransmissions_of_the_kernel(void **state)
{
	struct peers *peers = *state;
	struct outcome outcome = { 0 };
	int fd = open_raw_peer();

	begin_transfer(peers, fd, LONG_MS, &outcome);
	mdl_context_shutdown(peers->fixture->context);
	assert_false(has_packet(fd, LONGER_THAN_AN_ACK_WAIT_MS));
	peers_close(peers);
	assert_int_equal(fixture_free_context(peers->fixture), 0);
	assert_int_equal(outcome.error, -ECANCELED);
}

int run_peer_tests(void)
{
	const struct CMUnitTest transfers[] = {
		raw_peer_test(stalled_transfer_is_resumed_despite_a_timeout_of_a_second),
		raw_peer_test(stalled_transfer_that_the_kernel_forgets_times_out),
		raw_peer_test(aborted_transfer_times_out),
		raw_peer_test(shutdown_stops_the_retransmissions_of_the_kernel),
	};

	return cmocka_run_group_tests(transfers, NULL, NULL);
}
