/*
 * Listens to QP1 traffic, and makes up packets that belong to the exchanges it has heard. So their
 * TIDs, classes and addresses fit, unless the input says otherwise.
 */
#ifndef TESTS_FUZZ_HARNESS_FORGER_H
#define TESTS_FUZZ_HARNESS_FORGER_H

#include "harness/world.h"

/* It listens until the world closes. Until it has heard enough, it also goes by @example. */
void forger_start(const struct packet *example);

/* Sends an ACK, a STOP, an ABORT, a plain MAD, or a run of segments. */
void forger_take_step(void);
bool forger_has_sent(void);

/*
 * Each byte of a message's data has a value that depends only on its place, so that any byte which
 * is misplaced or was never received shows. @data lies at @offset in its message.
 */
void pattern_fill(void *data, size_t offset, size_t size);
/* The forger may have made the zeros that pad a segment count as data. */
void pattern_check(const void *data, size_t size);

#endif
