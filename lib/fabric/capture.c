/*
 * Writes every packet to a pcap file as it is sent, in the ERF records that Wireshark reads
 * InfiniBand from. The two CRCs are there, but zero.
 */
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "fabric/packet.h"

enum { LINKTYPE_ERF = 197, ERF_INFINIBAND = 21, ERF_VARYING_LENGTH = 0x04 };
enum { LRH = 8, GRH = 40, BTH = 12, DETH = 8, ICRC = 4, VCRC = 2 };
enum { NEXT_IS_BTH = 2, NEXT_IS_GRH = 3, GRH_NEXT_IS_BTH = 0x1b, UD_SEND_ONLY = 0x64, VL15 = 15 };
enum { BUFFER_SIZE = 1 << 16, RECORD_MAX = 512 };
#define PCAP_NANOSECOND_MAGIC UINT32_C(0xa1b23c4d)
/* So that a capture can be read while the fabric runs. */
#define FLUSH_TIME (100 * MILLISECOND)

struct capture {
	struct tap tap;
	struct mdl_fabric *fabric;
	struct timer timer;
	int fd;		/* -1 after a failure */
	uint64_t epoch; /* what to add to the loop's clock */
	size_t size;
	uint8_t buffer[BUFFER_SIZE];
};

static int flush(struct capture *capture)
{
	size_t size = capture->size;

	capture->size = 0;
	timer_stop(capture->fabric->loop, &capture->timer);
	for (size_t done = 0; done < size && capture->fd >= 0;) {
		ssize_t written = write(capture->fd, capture->buffer + done, size - done);
		int error = errno;

		if (written > 0) {
			done += (size_t)written;
		} else if (error != EINTR) {
			close(capture->fd);
			capture->fd = -1;
			return -error;
		}
	}
	return 0;
}

static void flush_or_complain(struct capture *capture)
{
	int error = flush(capture);
	char text[64];

	if (!error)
		return;
	capture->fabric->capture_error = error;
	log_line(fabric_log(capture->fabric), "the capture ends here, as it cannot be written: %s",
		 strerror_r(-error, text, sizeof(text)));
}

static void flush_is_due(struct timer *timer)
{
	flush_or_complain(container_of(timer, struct capture, timer));
}

static void put_big(struct capture *capture, unsigned bytes, uint64_t value)
{
	while (bytes--)
		capture->buffer[capture->size++] = (uint8_t)(value >> 8 * bytes);
}

static void put_little(struct capture *capture, unsigned bytes, uint64_t value)
{
	for (; bytes--; value >>= 8)
		capture->buffer[capture->size++] = (uint8_t)value;
}

static void put_bytes(struct capture *capture, const void *bytes, size_t size)
{
	memcpy(capture->buffer + capture->size, bytes, size);
	capture->size += size;
}

static void put_record_headers(struct capture *capture, uint64_t time, unsigned length)
{
	enum { ERF_HEADER = 16 };

	put_little(capture, 4, time / SECOND);
	put_little(capture, 4, time % SECOND);
	put_little(capture, 4, ERF_HEADER + length);
	put_little(capture, 4, ERF_HEADER + length);

	put_little(capture, 4, (time % SECOND << 32) / SECOND);
	put_little(capture, 4, time / SECOND);
	put_big(capture, 1, ERF_INFINIBAND);
	put_big(capture, 1, ERF_VARYING_LENGTH);
	put_big(capture, 2, ERF_HEADER + length);
	put_big(capture, 2, 0);
	put_big(capture, 2, length);
}

static void put_grh(struct capture *capture, const struct packet *packet)
{
	put_big(capture, 4,
		6U << 28 | (uint32_t)packet->grh.traffic_class << 20 | packet->grh.flow_label);
	put_big(capture, 2, BTH + DETH + MDL_MAD_SIZE + ICRC);
	put_big(capture, 1, GRH_NEXT_IS_BTH);
	put_big(capture, 1, packet->grh.hop_limit);
	put_bytes(capture, packet->grh.source, GID_SIZE);
	put_bytes(capture, packet->grh.destination, GID_SIZE);
}

static void sent(struct tap *tap, const struct packet *packet, uint64_t time)
{
	struct capture *capture = container_of(tap, struct capture, tap);
	unsigned length = LRH + (packet->has_grh ? GRH : 0U) + BTH + DETH + MDL_MAD_SIZE + ICRC;
	struct loop *loop = capture->fabric->loop;

	put_record_headers(capture, capture->epoch + time, length + VCRC);
	put_big(capture, 1, packet_is_vl15(packet) ? VL15 << 4 : 0);
	put_big(capture, 1,
		(unsigned)packet->sl << 4 | (packet->has_grh ? NEXT_IS_GRH : NEXT_IS_BTH));
	put_big(capture, 2, packet->dlid);
	put_big(capture, 2, length / 4);
	put_big(capture, 2, packet->slid);
	if (packet->has_grh)
		put_grh(capture, packet);
	put_big(capture, 2, UD_SEND_ONLY << 8);
	put_big(capture, 2, packet->pkey);
	put_big(capture, 4, packet->destination_qp);
	put_big(capture, 4, 0);
	put_big(capture, 4, packet->qkey);
	put_big(capture, 4, packet->source_qp);
	put_bytes(capture, &packet->mad, MDL_MAD_SIZE);
	put_big(capture, ICRC + VCRC, 0);

	/* On the virtual clock a timer of ours would change the run that it records. */
	if (capture->size > BUFFER_SIZE - RECORD_MAX)
		flush_or_complain(capture);
	else if (!loop->is_virtual && !capture->timer.armed)
		timer_start(loop, &capture->timer, FLUSH_TIME);
}

int capture_open(struct mdl_fabric *fabric, const char *path, uint64_t epoch)
{
	struct capture *capture = malloc(sizeof(*capture));
	int error = -ENOMEM;
	char text[64];

	if (capture) {
		*capture = (struct capture){ .tap.sent = sent, .fabric = fabric, .epoch = epoch };
		timer_init(&capture->timer, flush_is_due);
		put_little(capture, 4, PCAP_NANOSECOND_MAGIC);
		put_little(capture, 4, 2 | 4 << 16);
		put_little(capture, 8, 0);
		put_little(capture, 4, RECORD_MAX);
		put_little(capture, 4, LINKTYPE_ERF);
		/* It will hold the fabric's keys. */
		capture->fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
		error = capture->fd < 0 ? -errno : flush(capture);
	}
	if (error) {
		free(capture);
		return log_failure(fabric_log(fabric), error, "cannot write the capture %s: %s",
				   path, strerror_r(-error, text, sizeof(text)));
	}
	list_append(&fabric->taps, &capture->tap.link);
	fabric->capture = capture;
	return 0;
}

void capture_close(struct mdl_fabric *fabric)
{
	struct capture *capture = fabric->capture;

	if (!capture)
		return;
	flush_or_complain(capture);
	if (capture->fd >= 0)
		close(capture->fd);
	list_remove(&capture->tap.link);
	free(capture);
	fabric->capture = NULL;
}
