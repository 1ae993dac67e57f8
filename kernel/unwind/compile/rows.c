// SPDX-License-Identifier: GPL-2.0
/* Collecting the rows of the parsers, with each distinct rule stored once. */
#include <linux/build_bug.h>
#include <linux/minmax.h>
#include <linux/string.h>

#include "rows.h"

/**
 * unwind_rows_init - start with one row, which has no rule
 * @rows: its file, its ABI, its arrays and @rows->max_rules are set
 * @size: the number of positions. The arrays have room for one more.
 */
void unwind_rows_init(struct unwind_rows *rows, unsigned int size)
{
	memset(rows->starts, 0, (size / 64 + 1) * sizeof(*rows->starts));
	memset(rows->hash, 0, 2 * rows->max_rules * sizeof(*rows->hash));
	rows->rules[UNWIND_NO_ROW] = unwind_rule_fp(rows->abi);
	rows->nr_rules = 1;
	unwind_rows_split(rows, 0);
	unwind_rows_split(rows, size);
}

static u32 hash_rule(const struct unwind_rule *rule)
{
	const u64 golden = 0x61c8864680b583ebULL;
	u64 words[2], hash;

	static_assert(sizeof(words) == sizeof(*rule));
	__builtin_memcpy(words, rule, sizeof(words));
	hash = words[0] * golden + words[1];
	return (hash ^ hash >> 32) * golden >> 48;
}

/* Returns the number of @rule, which is added if it is new; or UNWIND_NO_ROW if that fails. */
static unsigned int rule_number(struct unwind_rows *rows, const struct unwind_rule *rule)
{
	u32 slot = hash_rule(rule);
	unsigned int nr;

	/* At most half of the slots are in use, so this ends. A file can choose to collide. */
	for (;; slot++) {
		slot &= 2 * rows->max_rules - 1;
		nr = rows->hash[slot];
		if (nr == UNWIND_NO_ROW)
			break;
		if (!__builtin_memcmp(&rows->rules[nr], rule, sizeof(*rule)))
			return nr;
		if (!unwind_spend(rows->image, 1))
			return UNWIND_NO_ROW;
	}

	if (rows->nr_rules == rows->max_rules)
		return UNWIND_NO_ROW;
	rows->rules[rows->nr_rules] = *rule;
	rows->hash[slot] = rows->nr_rules;
	return rows->nr_rules++;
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
	unsigned int pos;

	start = max_t(u64, start, rows->start);
	end = min_t(u64, end, rows->end);
	if (start >= end)
		return;

	pos = start - rows->base;
	rows->starts[pos / 64] |= BIT_ULL(pos % 64);
	rows->rule_at[pos] = rule_number(rows, rule);
	unwind_rows_split(rows, end - rows->base);
}
