/* A MAD on the wire, with what its headers would say. */
#ifndef FABRIC_PACKET_H
#define FABRIC_PACKET_H

#include "fabric/model.h"

/* No route has more hops than a subnet has LIDs. */
enum { MAX_LID_HOPS = MDL_LID_UNICAST_MAX };

struct packet {
	struct mad mad;
	uint16_t slid, dlid, pkey;
	uint32_t source_qp, destination_qp, qkey;
	uint8_t sl;
	bool has_grh;
	struct {
		uint8_t source[GID_SIZE], destination[GID_SIZE];
		uint32_t flow_label;
		uint8_t hop_limit, traffic_class;
	} grh;

	/* These are in no header. */
	uint16_t hops;		       /* by LID */
	const struct node_port *asker; /* whom it is for, if it is a node's own answer */
};

/* All that QP0 sends goes on VL15, which needs no Active port and knows no partitions. */
static inline bool packet_is_vl15(const struct packet *packet)
{
	return !packet->source_qp;
}

/* Sees every packet, on fabric->taps. Either call may be NULL, and neither may change the list. */
struct tap {
	struct list link;
	void (*sent)(struct tap *tap, const struct packet *packet, uint64_t time);
	/* It has come to @port, and was lost there for @reason unless that is NULL. */
	void (*ended)(struct tap *tap, const struct packet *packet, const struct node_port *origin,
		      const struct node_port *port, const char *reason);
};

enum { BY_LID = -1 };

/*
 * Carries @packet from end port @port to wherever it ends, and any answer of a node's back. It
 * leaves by port @exit of the node, or BY_LID. Not from inside the engine or a walk.
 */
void packet_send(struct node_port *port, struct packet *packet, int exit);

/* Shows the taps an SMP that never leaves @port. */
void packet_show_local(struct node_port *port, const struct mad *smp, const char *reason);

/* The port's GID at @index, which is all zeros in its lower half if there is none. */
void port_gid(const struct node_port *port, unsigned index, uint8_t gid[GID_SIZE]);

/* link.c: hands @packet to the engine of @port, which is open. */
void fabric_link_receive(struct node_port *port, const struct packet *packet, uint16_t pkey_index,
			 uint8_t gid_index);

#endif
