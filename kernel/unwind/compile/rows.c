// SPDX-License-Identifier: GPL-2.0
/* Collecting the rows of the parsers, with each distinct rule stored once. */
#include <linux/minmax.h>
#include <linux/string.h>

#include "rows.h"

/**
 * unwind_rows_init - start with one row, which has no rule
 * @rows: uninitialized memory
 * @image: an open file
 */
void unwind_rows_init(struct unwind_rows *rows, struct unwind_image *image)
{
	memset(rows->starts, 0, sizeof(rows->starts));
	memset(rows->gaps, 0, sizeof(rows->gaps));
	memset(rows->hash, 0, sizeof(rows->hash));
	rows->failed = false;
	rows->image = image;
	rows->abi = image->abi;
	rows->rules[UNWIND_NO_ROW] = unwind_rule_fp(rows->abi);
	rows->nr_rules = 1;
	unwind_rows_split(rows, 0);
	unwind_rows_split(rows, UNWIND_CHUNK_SIZE);
}

/**
 * unwind_rows_probe - give a row a rule that is not in its first slot of the hash table
 * @rows: the rows so far
 * @pos: the position at which the row starts
 * @rule: the rule, which is added if it is new. If that fails, the row has none.
 */
void unwind_rows_probe(struct unwind_rows *rows, unsigned long pos, const struct unwind_rule *rule)
{
	unsigned long slot = unwind_rule_hash(rule), nr = rows->hash[slot];

	/* At most half of the slots are in use, so this ends. A file can choose to collide. */
	while (nr != UNWIND_NO_ROW) {
		if (!unwind_spend(rows->image, 1))
			goto fail;
		slot = (slot + 1) % UNWIND_RULE_SLOTS;
		nr = rows->hash[slot];
		rows->rule_at[pos] = nr;
		if (unwind_rules_equal(&rows->rules[nr], rule))
			return;
	}
	if (rows->nr_rules == UNWIND_MAX_CHUNK_RULES)
		goto fail;

	nr = rows->nr_rules++;
	rows->rules[nr] = *rule;
	rows->hash[slot] = nr;
	rows->rule_at[pos] = nr;
	return;
fail:
	rows->rule_at[pos] = UNWIND_NO_ROW;
	rows->gaps[pos / 64] |= BIT_ULL(pos % 64);
}

/**
 * unwind_rows_add - give a range of code a rule
 * @rows: the rows so far
 * @start: the first link-time address of the range
 * @end: the address after its last
 * @rule: the rule
 *
 * If a file has rows that overlap, each applies until the next starts or ends.
 */
void unwind_rows_add(struct unwind_rows *rows, u64 start, u64 end, const struct unwind_rule *rule)
{
	start = max_t(u64, start, rows->start);
	end = min_t(u64, end, rows->end);
	if (start >= end)
		return;

	unwind_rows_begin(rows, start - rows->base, rule);
	unwind_rows_split(rows, end - rows->base);
}

static bool starts_row(const struct unwind_rows *rows, unsigned int pos)
{
	return rows->starts[pos / 64] & BIT_ULL(pos % 64);
}

/**
 * unwind_rows_extend_signal - give the byte before a signal trampoline the trampoline's rule
 * @rows: the rows so far
 * @address: the link-time address of what may be a trampoline
 *
 * A handler returns there, and the rule for a return address is that of the byte before it.
 * Nothing changes if that byte has a rule.
 */
void unwind_rows_extend_signal(struct unwind_rows *rows, u64 address)
{
	unsigned int pos = address - rows->base, before = pos - 1;
	const struct unwind_rule *rule;

	if (address <= rows->start || address >= rows->end || !starts_row(rows, pos))
		return;
	rule = &rows->rules[rows->rule_at[pos]];
	if (!(rule->flags & UNWIND_RULE_SIGNAL))
		return;
	for (; !starts_row(rows, before); before--) {
		if (!unwind_spend(rows->image, 1))
			return;
	}
	if (rows->rule_at[before] == UNWIND_NO_ROW)
		unwind_rows_add(rows, address - 1, address, rule);
}
