/* An address as Linux's ib_umad spells it, for both sides of that interface. */
#ifndef CORE_UMAD_HEADER_H
#define CORE_UMAD_HEADER_H

#include <endian.h>
#include <rdma/ib_user_mad.h>
#include <string.h>

#include "madloom/madloom.h"

static inline struct ib_user_mad_hdr umad_header_from(const struct mdl_address *address)
{
	struct ib_user_mad_hdr header = {
		.qpn = htobe32(address->qp),
		.lid = htobe16(address->lid),
		.sl = address->sl,
		.path_bits = address->path_bits,
		.grh_present = address->has_grh,
		.gid_index = address->gid_index,
		.hop_limit = address->hop_limit,
		.traffic_class = address->traffic_class,
		.flow_label = htobe32(address->flow_label),
		.pkey_index = address->pkey_index,
	};

	memcpy(header.gid, address->gid, sizeof(header.gid));
	return header;
}

static inline struct mdl_address umad_header_address(const struct ib_user_mad_hdr *header)
{
	struct mdl_address address = {
		.lid = be16toh(header->lid),
		.pkey_index = header->pkey_index,
		.qp = be32toh(header->qpn),
		.sl = header->sl,
		.path_bits = header->path_bits,
		.has_grh = header->grh_present,
		.gid_index = header->gid_index,
		.hop_limit = header->hop_limit,
		.traffic_class = header->traffic_class,
		.flow_label = be32toh(header->flow_label),
	};

	memcpy(address.gid, header->gid, sizeof(address.gid));
	return address;
}

#endif
