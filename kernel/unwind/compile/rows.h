/* SPDX-License-Identifier: GPL-2.0 */
/* Where the parsers put their rows. Rows can be added in any order. */
#ifndef _UNWIND_ROWS_H
#define _UNWIND_ROWS_H

#include <linux/bitops.h>
#include <linux/build_bug.h>
#include <linux/unaligned.h>

#include "image.h"

/* The number of the frame pointer rule, which every byte has until a row covers it. */
#define UNWIND_NO_ROW	0

/* The words of a bitmap with a bit for each position in a chunk, and for its end. */
#define UNWIND_ROWS_WORDS	(UNWIND_CHUNK_SIZE / 64 + 1)
#define UNWIND_RULE_SLOTS	(2 * UNWIND_MAX_CHUNK_RULES)

/**
 * struct unwind_rows - the rows of a chunk, while it is being compiled
 * @rules: the distinct rules
 * @start: the first link-time address for which rows are wanted now
 * @end: the address after the last. Rows are clipped to this range.
 * @base: the address that corresponds to position 0 of the chunk
 * @image: the file, which is charged for collisions in @hash
 * @abi: the ABI of the file
 * @nr_rules: the number of @rules
 * @continues: an FDE covers both the last position and the byte after it
 * @derive: derive rules for code that no table covers, which needs memory
 * @failed: there was no memory, so rows are missing
 * @starts: a bit for each position at which a row starts. The bit after the last
 *	position is always set.
 * @gaps: those of @starts whose row has had no rule at some time
 * @hash: an open hash table of numbers in @rules
 * @rule_at: for each position in @starts, the number of its rule
 */
struct unwind_rows {
	struct unwind_rule		rules[UNWIND_MAX_CHUNK_RULES];
	u64				start;
	u64				end;
	u64				base;
	struct unwind_image		*image;
	const struct unwind_user_abi	*abi;
	unsigned int			nr_rules;
	bool				continues;
	bool				derive;
	bool				failed;
	u64				starts[UNWIND_ROWS_WORDS];
	u64				gaps[UNWIND_ROWS_WORDS];
	u16				hash[UNWIND_RULE_SLOTS];
	u16				rule_at[UNWIND_CHUNK_SIZE + 1];
};

void unwind_rows_init(struct unwind_rows *rows, struct unwind_image *image);
void unwind_rows_probe(struct unwind_rows *rows, unsigned long pos, const struct unwind_rule *rule);
void unwind_rows_add(struct unwind_rows *rows, u64 start, u64 end, const struct unwind_rule *rule);
void unwind_rows_extend_signal(struct unwind_rows *rows, u64 address);

static __always_inline u64 unwind_rule_word(const struct unwind_rule *rule, unsigned int i)
{
	static_assert(sizeof(*rule) == 2 * sizeof(u64));
	return get_unaligned_le64((const u8 *)rule + i * sizeof(u64));
}

static __always_inline unsigned long unwind_rule_hash(const struct unwind_rule *rule)
{
	return (unwind_rule_word(rule, 0) + unwind_rule_word(rule, 1)) * 0x61c8864680b583ebULL /
	       (U64_MAX / UNWIND_RULE_SLOTS + 1);
}

static __always_inline bool unwind_rules_equal(const struct unwind_rule *a,
					       const struct unwind_rule *b)
{
	return likely(unwind_rule_word(a, 0) == unwind_rule_word(b, 0)) &&
	       likely(unwind_rule_word(a, 1) == unwind_rule_word(b, 1));
}

/*
 * Start a row at position @pos. The caller must end it, by starting the next or with
 * unwind_rows_split(). @rule is not the frame pointer rule.
 */
static __always_inline void unwind_rows_begin(struct unwind_rows *rows, unsigned long pos,
					      const struct unwind_rule *rule)
{
	unsigned long nr = rows->hash[unwind_rule_hash(rule)];

	rows->rule_at[pos] = nr;
	if (!unwind_rules_equal(&rows->rules[nr], rule))
		unwind_rows_probe(rows, pos, rule);
	rows->starts[pos / 64] |= BIT_ULL(pos % 64);
}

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
	rows->gaps[pos / 64] |= BIT_ULL(pos % 64);
	rows->rule_at[pos] = UNWIND_NO_ROW;
}

/* The start of the next row after @pos, which is a position in the chunk. */
static inline unsigned int unwind_rows_next(const struct unwind_rows *rows, unsigned int pos)
{
	u64 word;

	for (pos++; !(word = rows->starts[pos / 64] >> pos % 64); pos = (pos | 63) + 1)
		;
	return pos + __ffs64(word);
}

#endif /* _UNWIND_ROWS_H */
