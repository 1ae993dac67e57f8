/* SPDX-License-Identifier: GPL-2.0 */
/* Where the parsers put their rows. Rows can be added in any order. */
#ifndef _UNWIND_ROWS_H
#define _UNWIND_ROWS_H

#include <linux/bitops.h>

#include "image.h"

/* The number of the frame pointer rule, which every byte has until a row covers it. */
#define UNWIND_NO_ROW	0

/**
 * struct unwind_rows - the rows for a piece of a file, while it is being compiled
 * @start: the first link-time address for which rows are wanted now
 * @end: the address after the last. Rows are clipped to this range.
 * @base: the address that corresponds to position 0 of the piece
 * @image: the file, which is charged for collisions in @hash
 * @abi: the ABI of the file
 * @starts: a bit for each position at which a row starts. The bit after the last
 *	position is always set.
 * @rule_at: for each position in @starts, the number of its rule
 * @rules: the distinct rules
 * @hash: an open hash table of numbers in @rules, with 2 * @max_rules slots
 * @nr_rules: the number of @rules
 * @max_rules: how many fit, a power of two
 * @continues: an FDE covers both the last position and the byte after it
 * @derive: derive rules for code that no table covers, which needs memory
 * @failed: there was no memory, so rows are missing
 */
struct unwind_rows {
	u64				start;
	u64				end;
	u64				base;
	struct unwind_image		*image;
	const struct unwind_user_abi	*abi;
	u64				*starts;
	u16				*rule_at;
	struct unwind_rule		*rules;
	u16				*hash;
	unsigned int			nr_rules;
	unsigned int			max_rules;
	bool				continues;
	bool				derive;
	bool				failed;
};

void unwind_rows_init(struct unwind_rows *rows, unsigned int size);
void unwind_rows_add(struct unwind_rows *rows, u64 start, u64 end, const struct unwind_rule *rule);

/* A slot at the bottom of a large frame is too far from the CFA, but close to its register. */
static inline void unwind_bring_within_reach(u8 *base, s32 *offset, u8 cfa_base, s32 cfa_offset)
{
	if (likely(*offset == (s16)*offset) || *base != (UNWIND_BASE_CFA | UNWIND_LOAD) ||
	    cfa_base & UNWIND_LOAD)
		return;
	*base = cfa_base | UNWIND_LOAD;
	*offset = (u32)*offset + cfa_offset;
}

/*
 * Flag the rule of a function that its table calls a signal frame. That says only that the
 * next address is not behind a call, and OCaml uses it for ordinary functions. There is a
 * sigcontext only if the rule reads the registers from one.
 */
static inline void unwind_mark_signal(struct unwind_rule *rule)
{
	bool sigcontext = rule->cfa_base == (UNWIND_BASE_SP | UNWIND_LOAD) && !rule->cfa_addend &&
			  rule->ra_base == (UNWIND_BASE_SP | UNWIND_LOAD) && !rule->flags;

	rule->flags |= sigcontext ? UNWIND_RULE_SIGNAL : UNWIND_RULE_EXACT;
}

/* Make a row start at position @pos, if none does. The new row has no rule. */
static inline void unwind_rows_split(struct unwind_rows *rows, unsigned int pos)
{
	if (rows->starts[pos / 64] & BIT_ULL(pos % 64))
		return;
	rows->starts[pos / 64] |= BIT_ULL(pos % 64);
	rows->rule_at[pos] = UNWIND_NO_ROW;
}

/* The start of the next row after @pos, which is a position in the piece. */
static inline unsigned int unwind_rows_next(const struct unwind_rows *rows, unsigned int pos)
{
	u64 word;

	for (pos++; !(word = rows->starts[pos / 64] >> pos % 64); pos = (pos | 63) + 1)
		;
	return pos + __ffs64(word);
}

#endif /* _UNWIND_ROWS_H */
