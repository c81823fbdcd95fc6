/* The words around ids and descriptions: "lid 5 lmc 0", "enhanced", "4xHDR" and ibsim's "w=2". */
#ifndef TOPOLOGY_NOTES_H
#define TOPOLOGY_NOTES_H

#include "topology/builder.h"

enum mask { MASK_WIDTH, MASK_SPEED, MASK_EXTENDED_SPEED, MASK_COUNT };

/* What a port has enabled, in the bits of PortInfo. */
struct masks {
	uint8_t given; /* a bit for each enum mask */
	uint8_t bits[MASK_COUNT];
};

struct notes {
	uint16_t lid;
	uint8_t lmc;
	bool enhanced;
	bool other_words;
	struct rate rate;
	struct span rate_words; /* even if they are no rate that we know */
	bool is_bad_rate;
	struct masks masks;
	struct span bad_mask;
};

/* Adds what @text says to @notes. Numbers too large for their fields stay too large to be valid. */
void notes_scan(struct span text, struct notes *notes);

/* Reads a rate of either form, "4xHDR" or "4x HDR", even one that notes_check_rate() refuses. */
bool notes_scan_rate(struct span *text, struct notes *notes);

/* For a remark by hand, where "2xQSFP" or "8x GPUs" is no attempt at a rate. */
void notes_forget_lookalike(struct notes *notes);

/* Refuses a rate that does not exist, and doubts one that its writer did not know. */
int notes_check_rate(struct builder *builder, const struct notes *notes);

/* Sets a mask to the number that is all of @text. False if that is not valid for it. */
bool masks_set(struct masks *masks, enum mask mask, struct span text);
int masks_refuse(struct builder *builder, struct span setting);

/* @masks, with those of @defaults for any that it lacks. */
struct masks masks_or(struct masks masks, struct masks defaults);

/*
 * The best rate that both ends of a cable enable; what one does not say is left to the other.
 * Returns false, with the slower of their best, if they have none in common.
 */
bool masks_negotiate(struct masks near, struct masks far, struct rate *rate);

#endif
