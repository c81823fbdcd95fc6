#include "harness/forger.h"

#include "engine/engine.h"

enum { REMEMBERED = 8, LONGEST_RUN = 140, PATTERN_PERIOD = 127 };

static struct {
	struct tap tap;
	struct packet heard[REMEMBERED];
	size_t count;
	bool is_sending, has_sent;
} forger;

static uint8_t pattern_at(size_t offset)
{
	return 1 + offset % PATTERN_PERIOD;
}

void pattern_fill(void *data, size_t offset, size_t size)
{
	for (size_t i = 0; i < size; i++)
		((uint8_t *)data)[i] = pattern_at(offset + i);
}

void pattern_check(const void *data, size_t size)
{
	const uint8_t *bytes = data;

	for (size_t i = 0; i < size; i++)
		require(bytes[i] == pattern_at(i) || (!bytes[i] && forger.has_sent));
}

static void hear(struct tap *tap, const struct packet *packet, uint64_t time)
{
	(void)tap;
	(void)time;
	if (forger.is_sending)
		forger.is_sending = false;
	else if (!packet_is_vl15(packet))
		forger.heard[forger.count++ % REMEMBERED] = *packet;
}

void forger_start(const struct packet *example)
{
	memset(&forger, 0, sizeof(forger));
	for (size_t i = 0; i < REMEMBERED; i++)
		forger.heard[i] = *example;
	forger.tap.sent = hear;
	list_append(&world.fabric->taps, &forger.tap.link);
}

bool forger_has_sent(void)
{
	return forger.has_sent;
}

static struct node_port *port_with(uint16_t lid)
{
	for_each_node(node, world.fabric)
		for_each_end_port(port, node)
			if (port_has_lid(port, lid))
				return port;
	return world.fabric->sm_port;
}

static void turn_round(struct packet *packet)
{
	const struct packet heard = *packet;

	packet->slid = heard.dlid;
	packet->dlid = heard.slid;
	memcpy(packet->grh.source, heard.grh.destination, GID_SIZE);
	memcpy(packet->grh.destination, heard.grh.source, GID_SIZE);
	packet->mad.method ^= MDL_METHOD_RESPONSE;
}

enum option {
	SAME_WAY = 1 << 3,
	OTHER_METHOD = 1 << 4,
	OTHER_TID = 1 << 5,
	PATCH_RMPP = 1 << 6,
	PATCH_HEADERS = 1 << 7,
};

/* The data is filled in last, since a patch may change the class and the segment. */
static void send_packet(struct packet packet, unsigned options)
{
	struct mad *mad = &packet.mad;
	size_t header, room, number;

	if (options & PATCH_RMPP)
		take_patches(&mad->rmpp, sizeof(mad->rmpp));
	if (options & PATCH_HEADERS)
		take_patches(mad, class_header_size(mad->mgmt_class));
	header = class_header_size(mad->mgmt_class);
	room = MDL_MAD_SIZE - header;
	number = mad_is_rmpp(mad) ? be32toh(mad->rmpp.segment) : 1;
	pattern_fill((uint8_t *)mad + header, (number - 1) * room, room);
	forger.is_sending = forger.has_sent = true;
	world_inject(port_with(packet.slid), &packet, BY_LID);
}

static void send_segments(struct packet *packet, unsigned options)
{
	uint32_t first = (uint32_t)take_number() + 1, count = take_below(LONGEST_RUN) + 1;
	uint32_t last = (uint32_t)take_number(), length = RMPP_PAYLOAD - (uint32_t)take_number();

	for (uint32_t number = first; number != first + count; number++) {
		packet->mad.rmpp = (struct rmpp_header){
			.version = RMPP_VERSION,
			.type = RMPP_DATA,
			.flags = RMPP_ACTIVE | (number == 1 ? RMPP_FIRST : 0) |
				 (number == last ? RMPP_LAST : 0),
			.segment = htobe32(number),
			.length = htobe32(number == last ? length : 0),
		};
		send_packet(*packet, number == first ? options : 0);
	}
}

static struct rmpp_header take_control(uint8_t type)
{
	struct rmpp_header rmpp = { RMPP_VERSION, type, RMPP_ACTIVE, 0, 0, 0 };

	if (type == RMPP_ACK) {
		uint32_t segment = (uint32_t)take_number();

		rmpp.segment = htobe32(segment);
		rmpp.length = htobe32(segment + (uint32_t)take_number());
	} else {
		rmpp.status = (uint8_t)TAKE_AMONG(RMPP_STATUS_NO_RESOURCES, RMPP_STATUS_TOO_LONG);
	}
	return rmpp;
}

void forger_take_step(void)
{
	unsigned options = take_byte(), type = options % 8;
	struct packet packet =
		forger.heard[(forger.count - 1 - take_below(REMEMBERED)) % REMEMBERED];

	if (!(options & SAME_WAY))
		turn_round(&packet);
	if (options & OTHER_METHOD)
		packet.mad.method = take_byte();
	if (options & OTHER_TID)
		packet.mad.tid = htobe64(be64toh(packet.mad.tid) + take_number());
	if (type == RMPP_DATA) {
		send_segments(&packet, options);
		return;
	}
	packet.mad.rmpp = type ? take_control((uint8_t)type) : (struct rmpp_header){ 0 };
	send_packet(packet, options);
}
