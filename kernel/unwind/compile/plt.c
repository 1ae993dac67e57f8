// SPDX-License-Identifier: GPL-2.0
/* Rules for the stubs that have no unwind entry: those of linkers, and signal trampolines. */
#include <linux/minmax.h>
#include <linux/string.h>
#include <asm/unwind_user_plt.h>

#include "plt.h"

#define SLOT	ARCH_UNWIND_USER_PLT_SLOT
#define STEP	ARCH_UNWIND_USER_PLT_STEP
#define MARGIN	ARCH_UNWIND_USER_PLT_MARGIN
#define WINDOW	(MARGIN + SLOT + MARGIN)

/* Read the slot at @address and its margins. A stub may start or end with its segment. */
static bool read_slot(struct unwind_cursor *code, u64 address, u8 *window)
{
	u64 before = min_t(u64, MARGIN, address - min_t(u64, address, code->start));
	u64 start = max_t(u64, address - before, code->start);
	u64 at = start + MARGIN - address;

	memset(window, 0, WINDOW);
	code->pos = start;
	if (at < WINDOW && start < code->end)
		unwind_get_bytes(code, window + at, min_t(u64, WINDOW - at, code->end - start));
	return !code->failed && unwind_spend(code->image, 4);
}

/* Is there a stub in the part of the slot at @address that is in the range of @rows? */
static bool has_stub(const u8 *slot, u64 address, const struct unwind_rows *rows)
{
	unsigned int at = address < rows->start ? rows->start - address : 0;
	unsigned int end = min_t(u64, SLOT, rows->end - address);

	for (at -= at % ARCH_UNWIND_USER_PLT_ALIGN; at < end; at += ARCH_UNWIND_USER_PLT_ALIGN) {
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

	return read_slot(&code, address - address % SLOT, window) &&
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

	for (slots = (rows->end - address + SLOT - 1) / SLOT; slots--; address += SLOT) {
		unsigned int at, from = 0;
		int depth, next;

		if (!read_slot(&code, address, window))
			return;
		if (!has_stub(slot, address, rows))
			continue;
		unwind_spend(code.image, SLOT);

		depth = arch_unwind_user_plt_depth(slot, 0);
		for (at = STEP; at <= SLOT; at += STEP) {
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
	    unwind_cursor_holds(&code, end) && read_slot(&code, end - end % SLOT, window) &&
	    arch_unwind_user_plt_sigreturn(window + MARGIN + end % SLOT))
		add_byte_before(rows, end);
}
