#include "topology/notes.h"

#include <string.h>

static bool is_lane_count(uint32_t lanes)
{
	return lanes == 1 || lanes == 2 || lanes == 4 || lanes == 8 || lanes == 12;
}

static enum mdl_speed speed_of(struct span name)
{
	/* ibdiagnet's spelling. */
	return span_is(name, "FDR_10") ? MDL_SPEED_FDR10 : speed_parse(name.start, name.length);
}

static bool is_unknown(struct span name)
{
	return !name.length || span_is(name, "???");
}

/* ibnetdiscover prints "??" for a width, and "???" for a speed, that is newer than itself. */
bool notes_scan_rate(struct span *text, struct notes *notes)
{
	struct span rest = *text, word, name;
	uint32_t lanes = 0;
	enum mdl_speed speed;

	if (!scan_word(&rest, &word))
		return false;
	name = word;
	if (!scan_literal(&name, "??") && (!scan_decimal(&name, &lanes) || !lanes ||
					   !(scan_literal(&name, "x") || scan_literal(&name, "X"))))
		return false;
	if (!name.length) {
		struct span after = rest, next;

		if (scan_word(&after, &next) && (speed_of(next) || is_unknown(next))) {
			name = next;
			rest = after;
		}
	}
	speed = speed_of(name);
	/* "2x100G" in a comment is not meant for us. */
	if (!speed && !is_unknown(name) && (*name.start < 'A' || *name.start > 'Z'))
		return false;
	notes->rate_words = (struct span){ word.start, (size_t)(rest.start - word.start) };
	notes->rate = (struct rate){ is_lane_count(lanes) ? (uint8_t)lanes : 0, (uint8_t)speed };
	notes->is_bad_rate = (lanes && !is_lane_count(lanes)) || (!speed && !is_unknown(name));
	*text = rest;
	return true;
}

void notes_forget_lookalike(struct notes *notes)
{
	struct span words = notes->rate_words;

	/* What ends as "HDR" or "???" does is meant as a speed. */
	if (!words.length || notes->rate.speed || strchr("R?", words.start[words.length - 1]))
		return;
	notes->rate = (struct rate){ 0 };
	notes->rate_words.length = 0;
	notes->is_bad_rate = false;
}

int notes_check_rate(struct builder *builder, const struct notes *notes)
{
	if (notes->is_bad_rate)
		return builder_refuse(builder,
				      "unknown rate \"%.*s\"; expected 1, 2, 4, 8 or 12 lanes "
				      "of SDR to XDR, such as 4xHDR",
				      SPAN_ARGUMENTS(notes->rate_words));
	if (notes->rate_words.length && !(notes->rate.lanes && notes->rate.speed))
		builder_doubt(builder, DOUBT_UNKNOWN_RATE);
	return 0;
}

static bool scan_mask(struct span word, struct notes *notes)
{
	static const char letters[MASK_COUNT] = { 'w', 's', 'e' };
	const char *letter = memchr(letters, *word.start, sizeof(letters));

	if (!letter || word.length < 2 || word.start[1] != '=')
		return false;
	if (!masks_set(&notes->masks, (enum mask)(letter - letters), span_skip(word, 2)))
		notes->bad_mask = word;
	return true;
}

void notes_scan(struct span text, struct notes *notes)
{
	struct span before = text, word;
	uint64_t number;

	for (; scan_word(&text, &word); before = text) {
		if (span_is(word, "lid") && scan_count(&text, &number))
			notes->lid = number < UINT16_MAX ? (uint16_t)number : UINT16_MAX;
		else if (span_is(word, "lmc") && scan_count(&text, &number))
			notes->lmc = number < UINT8_MAX ? (uint8_t)number : UINT8_MAX;
		else if (span_is(word, "enhanced"))
			notes->enhanced = true;
		else if (notes_scan_rate(&before, notes))
			text = before;
		else if (!scan_mask(word, notes))
			notes->other_words = true;
	}
}

bool masks_set(struct masks *masks, enum mask mask, struct span text)
{
	enum { QDR_BIT = 4 };
	static const uint8_t most[MASK_COUNT] = { 31, 7, 15 };
	uint64_t value;

	if (!scan_count(&text, &value) || span_trim(text).length || value > most[mask] ||
	    (mask == MASK_WIDTH && !value))
		return false;
	/* A port at an extended speed may show none of the old ones. */
	masks->bits[mask] = mask == MASK_SPEED && !value ? QDR_BIT : (uint8_t)value;
	masks->given |= (uint8_t)(1U << mask);
	return true;
}

int masks_refuse(struct builder *builder, struct span setting)
{
	return builder_refuse(builder,
			      "bad mask \"%.*s\"; a width is 1 to 31, a speed 0 to 7, "
			      "and an extended speed 0 to 15",
			      SPAN_ARGUMENTS(setting));
}

struct masks masks_or(struct masks masks, struct masks defaults)
{
	for (enum mask mask = 0; mask < MASK_COUNT; mask++)
		if (!(masks.given & 1U << mask))
			masks.bits[mask] = defaults.bits[mask];
	masks.given |= defaults.given;
	return masks;
}

/* A bit for each number of lanes. */
static unsigned enabled_lanes(struct masks masks)
{
	unsigned set = 0;

	for (size_t i = 0; i < WIDTH_COUNT; i++)
		if (masks.bits[MASK_WIDTH] & link_widths[i].bit)
			set |= 1U << link_widths[i].lanes;
	return set ? set : 1U << 4;
}

/* A bit for each enum mdl_speed. */
static unsigned enabled_speeds(struct masks masks)
{
	unsigned old = masks.bits[MASK_SPEED] ? masks.bits[MASK_SPEED] : 1;

	return old << MDL_SPEED_SDR | (unsigned)masks.bits[MASK_EXTENDED_SPEED] << MDL_SPEED_FDR;
}

static uint8_t best_of(unsigned near, unsigned far)
{
	unsigned set = near & far ? near & far : near < far ? near : far;

	return (uint8_t)(31 - __builtin_clz(set));
}

bool masks_negotiate(struct masks near, struct masks far, struct rate *rate)
{
	struct masks a = masks_or(near, far), b = masks_or(far, near);

	*rate = (struct rate){ best_of(enabled_lanes(a), enabled_lanes(b)),
			       best_of(enabled_speeds(a), enabled_speeds(b)) };
	return (enabled_lanes(a) & enabled_lanes(b)) && (enabled_speeds(a) & enabled_speeds(b));
}
