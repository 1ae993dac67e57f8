// SPDX-License-Identifier: GPL-2.0
/* Rules for the stubs that linkers write without unwind information. */
#include <linux/string.h>
#include <asm/unwind_user_plt.h>

#include "plt.h"

#define SLOT	ARCH_UNWIND_USER_PLT_SLOT

/* Copy the slot at @address. The last stub may end with its segment, so pad with zeroes. */
static bool read_slot(struct unwind_cursor *code, u64 address, u8 *slot)
{
	unsigned int i;

	memset(slot, 0, SLOT);
	code->pos = address;
	for (i = 0; i < SLOT && code->pos < code->end; i++)
		slot[i] = unwind_get_u8(code);
	return !code->failed && unwind_spend(code->image, SLOT / 2);
}

/**
 * unwind_plt_is_stub - is there a linker's stub at an address?
 * @code: a cursor on the segment
 * @address: the link-time address
 *
 * Return: true if unwind_plt_rows() would give @address a rule.
 */
bool unwind_plt_is_stub(struct unwind_cursor code, u64 address)
{
	u8 slot[SLOT];

	return read_slot(&code, address - address % SLOT, slot) &&
	       arch_unwind_user_plt_depth(slot, address % SLOT) >= 0;
}

/**
 * unwind_plt_rows - add rows for the stubs in a range that no table covers
 * @code: a cursor on the segment
 * @rows: the range, and where to add the rows
 */
void unwind_plt_rows(struct unwind_cursor code, struct unwind_rows *rows)
{
	u64 address = rows->start - rows->start % SLOT, slots;
	u8 slot[SLOT];

	for (slots = (rows->end - address + SLOT - 1) / SLOT; slots--; address += SLOT) {
		unsigned int at, from = 0;
		int depth, next;

		if (!read_slot(&code, address, slot))
			return;
		/* A stub starts at the beginning or in the middle of a slot. */
		depth = arch_unwind_user_plt_depth(slot, 0);
		if (depth < 0 && arch_unwind_user_plt_depth(slot, SLOT / 2) < 0)
			continue;

		for (at = 1; at <= SLOT; at++) {
			next = at < SLOT ? arch_unwind_user_plt_depth(slot, at) : -1;
			if (next == depth)
				continue;
			if (depth >= 0) {
				struct unwind_rule rule = unwind_rule_entry(rows->abi, depth);

				unwind_rows_add(rows, address + from, address + at, &rule);
			}
			depth = next;
			from = at;
		}
	}
}
