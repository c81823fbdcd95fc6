#include "wire/rate.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

static const struct {
	const char *name;
	unsigned megabits;
} speeds[] = {
	[MDL_SPEED_UNKNOWN] = { "???", 0 },	[MDL_SPEED_SDR] = { "SDR", 2500 },
	[MDL_SPEED_DDR] = { "DDR", 5000 },	[MDL_SPEED_QDR] = { "QDR", 10000 },
	[MDL_SPEED_FDR10] = { "FDR10", 10000 }, [MDL_SPEED_FDR] = { "FDR", 14000 },
	[MDL_SPEED_EDR] = { "EDR", 25000 },	[MDL_SPEED_HDR] = { "HDR", 50000 },
	[MDL_SPEED_NDR] = { "NDR", 100000 },	[MDL_SPEED_XDR] = { "XDR", 200000 },
};

const char *speed_name(enum mdl_speed speed)
{
	return speeds[speed <= MDL_SPEED_XDR ? speed : MDL_SPEED_UNKNOWN].name;
}

enum mdl_speed speed_parse(const char *name, size_t length)
{
	for (enum mdl_speed speed = MDL_SPEED_SDR; speed <= MDL_SPEED_XDR; speed++)
		if (strlen(speeds[speed].name) == length &&
		    !strncasecmp(speeds[speed].name, name, length))
			return speed;
	return MDL_SPEED_UNKNOWN;
}

unsigned rate_megabits(struct rate rate)
{
	return rate.lanes * speeds[rate.speed].megabits;
}

bool rate_parse(const char *text, size_t length, struct rate *rate)
{
	enum mdl_speed speed;
	unsigned lanes = 0;
	size_t at = 0;

	for (; at < length && at < 2 && isdigit((unsigned char)text[at]); at++)
		lanes = lanes * 10 + (unsigned)(text[at] - '0');
	if (lanes != 1 && lanes != 2 && lanes != 4 && lanes != 8 && lanes != 12)
		return false;
	if (at == length || tolower((unsigned char)text[at]) != 'x')
		return false;
	speed = speed_parse(text + at + 1, length - at - 1);
	if (speed == MDL_SPEED_UNKNOWN)
		return false;
	*rate = (struct rate){ (uint8_t)lanes, (uint8_t)speed };
	return true;
}
