// SPDX-License-Identifier: GPL-2.0
/* Rules for the stubs that have no unwind entry: those of linkers, and signal trampolines. */
#include <linux/minmax.h>
#include <linux/string.h>
#include <linux/unaligned.h>
#include <asm/unwind_user_plt.h>

#include "plt.h"

#define SLOT	ARCH_UNWIND_USER_PLT_SLOT
#define MARGIN	ARCH_UNWIND_USER_PLT_MARGIN
#define WINDOW	(MARGIN + SLOT + MARGIN)

/*
 * Move @window to the slot at @address and its margins. Only its last @fresh bytes are
 * new. A stub may start or end with its segment, so pad with zeroes.
 */
static bool read_slot(struct unwind_cursor *code, u64 address, u8 *window, unsigned int fresh)
{
	unsigned int i;

	memmove(window, window + fresh, WINDOW - fresh);
	for (i = WINDOW - fresh; i < WINDOW; i += 4) {
		u32 word = 0;

		code->pos = address - MARGIN + i;
		if (unwind_cursor_holds(code, code->pos))
			word = unwind_get_uint(code, min_t(u64, 4, code->end - code->pos));
		put_unaligned_le32(word, window + i);
	}
	return !code->failed && unwind_spend(code->image, fresh / 2);
}

static bool has_stub(const u8 *slot)
{
	unsigned int at;

	for (at = 0; at < SLOT; at += ARCH_UNWIND_USER_PLT_ALIGN) {
		if (arch_unwind_user_plt_depth(slot, at) >= 0)
			return true;
	}
	return false;
}

static void add_stub(struct unwind_rows *rows, u64 start, u64 end, int depth)
{
	struct unwind_rule rule = depth == UNWIND_STUB_SIGRETURN ?
				  unwind_rule_sigreturn(rows->abi, 0) :
				  unwind_rule_entry(rows->abi, depth);

	unwind_rows_add(rows, start, end, &rule);
}

/*
 * A signal handler returns to the trampoline at @address, and the rule for a return address
 * is that of the byte before it. That byte may belong to a function that has a table.
 */
static void add_byte_before(struct unwind_rows *rows, u64 address)
{
	u64 start = rows->start, end = rows->end;

	if (address <= rows->base)
		return;
	rows->start = address - 1;
	rows->end = address;
	add_stub(rows, address - 1, address, UNWIND_STUB_SIGRETURN);
	rows->start = start;
	rows->end = end;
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
	u8 window[WINDOW];

	return read_slot(&code, address - address % SLOT, window, WINDOW) &&
	       arch_unwind_user_plt_depth(window + MARGIN, address % SLOT) >= 0;
}

/**
 * unwind_plt_rows - add rows for the stubs in a range that no table covers
 * @code: a cursor on the segment
 * @rows: the range, and where to add the rows
 */
void unwind_plt_rows(struct unwind_cursor code, struct unwind_rows *rows)
{
	u64 address = rows->start - rows->start % SLOT, slots;
	u8 window[WINDOW], *slot = window + MARGIN;
	unsigned int fresh = WINDOW;

	for (slots = (rows->end - address + SLOT - 1) / SLOT; slots--; address += SLOT) {
		unsigned int at, from = 0;
		int depth, next;

		if (!read_slot(&code, address, window, fresh))
			return;
		fresh = SLOT;
		if (!has_stub(slot))
			continue;

		depth = arch_unwind_user_plt_depth(slot, 0);
		for (at = 1; at <= SLOT; at++) {
			next = at < SLOT ? arch_unwind_user_plt_depth(slot, at) : -1;
			if (next == depth)
				continue;
			if (depth >= 0)
				add_stub(rows, address + from, address + at, depth);
			depth = next;
			from = at;
		}
		for (at = 0; at < SLOT; at += ARCH_UNWIND_USER_PLT_ALIGN) {
			if (address + at >= rows->start && address + at < rows->end &&
			    arch_unwind_user_plt_sigreturn(slot + at))
				add_byte_before(rows, address + at);
		}
	}
}

/**
 * unwind_plt_last_byte - add the row for a signal trampoline that starts just after a piece
 * @code: a cursor on the segment
 * @end: the address after the last byte of the piece
 * @rows: where to add the row
 */
void unwind_plt_last_byte(struct unwind_cursor code, u64 end, struct unwind_rows *rows)
{
	u8 window[WINDOW];

	if (ARCH_UNWIND_USER_PLT_SIGRETURN && !(end % ARCH_UNWIND_USER_PLT_ALIGN) &&
	    unwind_cursor_holds(&code, end) && read_slot(&code, end - end % SLOT, window, WINDOW) &&
	    arch_unwind_user_plt_sigreturn(window + MARGIN + end % SLOT))
		add_byte_before(rows, end);
}
