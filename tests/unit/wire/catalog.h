/* Every row of the wire tables, and who has vouched for it. */
#ifndef TESTS_UNIT_WIRE_CATALOG_H
#define TESTS_UNIT_WIRE_CATALOG_H

#include <stdbool.h>

#include "base/util.h"
#include "madloom/wire.h"
#include "support/test.h"

enum judge {
	JUDGE_NONE,
	JUDGE_IBMAD,
	JUDGE_OPENSM,
	JUDGE_EMBEDDING, /* a judged attribute, at the place that OpenSM gives it in a record */
	JUDGE_COUNT,
};

struct row {
	const char *prefix; /* of its table, as in "MDL_PORT_INFO_" */
	const char *symbol; /* as in "MDL_PORT_INFO_LID" */
	const char *name;
	enum mdl_field field;
	enum judge judge;
	bool mask_is_judged;
};

extern struct row rows[];
extern const size_t row_count;

/* Fails the test if there is no such row. */
struct row *row_of(const char *symbol);

/* Fails the test unless the field is exactly the set bits of the @size bytes at @bits. */
void row_judge(struct row *row, enum judge judge, const void *bits, size_t size);

/* Each fails the test on a disagreement. A row keeps the first judge that it gets. */
void judge_by_ibmad(void);
void judge_by_opensm(void);
void judge_masks(void);

#endif
