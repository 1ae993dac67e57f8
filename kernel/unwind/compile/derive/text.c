// SPDX-License-Identifier: GPL-2.0
/* Reading the instructions of an executable segment. */
#include <linux/minmax.h>
#include <asm/unwind_user_insn.h>

#include "text.h"

/**
 * unwind_text_decode - decode one instruction, and charge the file for it
 * @text: the segment
 * @address: the link-time address of the instruction
 * @insn: where to put the result
 *
 * Return: false if @address is outside the segment or cannot be read, or if the file's
 * budget is spent.
 */
bool unwind_text_decode(struct unwind_text *text, u64 address, struct unwind_insn *insn)
{
	struct unwind_cursor *c = &text->segment;
	u64 at = address - text->address;

	if (!unwind_cursor_holds(c, address) || !unwind_spend(c->image, 2))
		return false;
	if (at >= text->size || text->size - at < ARCH_UNWIND_USER_MAX_INSN) {
		text->address = address;
		text->size = min_t(u64, sizeof(text->bytes), c->end - address);
		c->pos = address;
		unwind_get_bytes(c, text->bytes, text->size);
		at = 0;
	}
	if (c->failed)
		return false;
	arch_unwind_user_decode(text->bytes + at, text->size - at, insn);
	return true;
}
