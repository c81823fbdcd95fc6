/* Link rates and their names. */
#ifndef WIRE_RATE_H
#define WIRE_RATE_H

#include <stdbool.h>

#include "madloom/wire.h"

struct rate {
	uint8_t lanes; /* 1, 2, 4, 8 or 12; 0 if unknown */
	uint8_t speed; /* enum mdl_speed */
};

/* "SDR" to "XDR", or "???". */
const char *speed_name(enum mdl_speed speed);

/* The inverse, in any letter case. MDL_SPEED_UNKNOWN if @name is none of them. */
enum mdl_speed speed_parse(const char *name, size_t length);

/* The nominal rate of a whole link in Mb/s, as Linux reports it. */
unsigned rate_megabits(struct rate rate);

/* As strcmp(). Of two rates that are nominally one, as QDR and FDR10 are, the newer is faster. */
int rate_compare(struct rate a, struct rate b);

/* As "4xHDR", with "??" for the width or "???" for the speed if that is unknown. Returns @text. */
enum { RATE_NAME_MAX = sizeof("255xFDR10") };
char *rate_name(struct rate rate, char text[RATE_NAME_MAX]);

/*
 * The rate that a port's PortInfo shows as active. @end_info is the PortInfo that has its
 * capabilities: on a switch, that of port 0. Only MlnxExtPortInfo can tell FDR10 from QDR.
 */
struct rate rate_active(const uint8_t *port_info, const uint8_t *end_info, bool is_fdr10);

/* Reads the whole of @text, such as "4xHDR". */
bool rate_parse(const char *text, size_t length, struct rate *rate);

#endif
