/* MADs and addresses that are nearly right. The input says where they are not. */
#ifndef TESTS_FUZZ_HARNESS_COMPOSE_H
#define TESTS_FUZZ_HARNESS_COMPOSE_H

#include "harness/world.h"

enum { OUI = 0x0002c9 };

/* A MAD of zeros but for these, and for the versions and the OUI that its class needs. */
struct mad plain_mad(uint8_t mgmt_class, uint8_t method, uint16_t attribute);

/* Sets a few fields at @data, if the wire tables know @attribute. Returns their component mask. */
uint64_t take_fields(void *data, uint8_t mgmt_class, uint16_t attribute);

/* A request for a node's agent of that class. A directed one comes with a route. */
struct mad take_request(uint8_t mgmt_class);

/* Where to send @mad. */
struct mdl_address take_address(const struct mad *mad);

/* What the link of @from would make of @mad and @to. */
struct packet plain_packet(const struct node_port *from, const struct mad *mad,
			   const struct mdl_address *to);

#endif
