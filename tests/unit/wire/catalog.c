#include "catalog.h"

#define ROW(P, o, m, suffix, text, ...) \
	{ .prefix = #P, .symbol = #P #suffix, .name = (text), .field = P##suffix },
#define TABLE(table, ...) MDL_##table##_FIELDS_(ROW, MDL_##table##_, 0, 0)
#define DETAILS(table) TABLE(table, )

struct row rows[] = { TABLE(MAD, ) TABLE(SMP, ) TABLE(SA, ) TABLE(VENDOR, ) MDL_ATTRIBUTES_(TABLE)
			      MDL_TRAP_TABLES_(DETAILS) };
const size_t row_count = ARRAY_SIZE(rows);

struct row *row_of(const char *symbol)
{
	for (struct row *row = rows; row < rows + row_count; row++)
		if (!strcmp(row->symbol, symbol))
			return row;
	fail_msg("no field %s", symbol);
	return NULL;
}

void row_judge(struct row *row, enum judge judge, const void *bits, size_t size)
{
	unsigned offset = mdl_field_offset(row->field), width = mdl_field_width(row->field);
	unsigned first = 0, end = 0, count = 0;

	for (unsigned at = 0; at < size * 8; at++) {
		if (!(((const uint8_t *)bits)[at / 8] & 0x80 >> at % 8))
			continue;
		if (!count++)
			first = at;
		end = at + 1;
	}
	if (first != offset || end != offset + width || count != width)
		fail_msg("%s has %u bits at %u; its judge has %u in [%u, %u)", row->symbol, width,
			 offset, count, first, end);
	if (!row->judge)
		row->judge = judge;
}
