/* An address as Linux's ib_umad spells it, for both sides of that interface. */
#ifndef CORE_UMAD_HEADER_H
#define CORE_UMAD_HEADER_H

#include <endian.h>
#include <rdma/ib_user_mad.h>
#include <string.h>

#include "madloom/madloom.h"

/* Both fill in place: a struct that is copied just after its members were set stalls the core. */
static inline void umad_header_from(struct ib_user_mad_hdr *header,
				    const struct mdl_address *address)
{
	*header = (struct ib_user_mad_hdr){ 0 };
	header->qpn = htobe32(address->qp);
	header->lid = htobe16(address->lid);
	header->sl = address->sl;
	header->path_bits = address->path_bits;
	header->grh_present = address->has_grh;
	header->gid_index = address->gid_index;
	header->hop_limit = address->hop_limit;
	header->traffic_class = address->traffic_class;
	header->flow_label = htobe32(address->flow_label);
	header->pkey_index = address->pkey_index;
	memcpy(header->gid, address->gid, sizeof(header->gid));
}

static inline void umad_header_to(const struct ib_user_mad_hdr *header, struct mdl_address *address)
{
	*address = (struct mdl_address){ 0 };
	address->lid = be16toh(header->lid);
	address->pkey_index = header->pkey_index;
	address->qp = be32toh(header->qpn);
	address->sl = header->sl;
	address->path_bits = header->path_bits;
	address->has_grh = header->grh_present;
	address->gid_index = header->gid_index;
	address->hop_limit = header->hop_limit;
	address->traffic_class = header->traffic_class;
	address->flow_label = be32toh(header->flow_label);
	memcpy(address->gid, header->gid, sizeof(address->gid));
}

#endif
