/* SPDX-License-Identifier: GPL-2.0 */
/* Reading the instructions of an executable segment. */
#ifndef _UNWIND_TEXT_H
#define _UNWIND_TEXT_H

#include <linux/unwind_user_insn.h>

#include "../image.h"

/**
 * struct unwind_text - a segment, and a copy of the bytes that are being decoded
 * @segment: a cursor on it
 * @address: the link-time address of @bytes
 * @size: how many of @bytes are valid
 * @bytes: the copy, which a writer of the file cannot change
 */
struct unwind_text {
	struct unwind_cursor	segment;
	u64			address;
	unsigned int		size;
	u8			bytes[128];
};

bool unwind_text_decode(struct unwind_text *text, u64 address, struct unwind_insn *insn);

#endif /* _UNWIND_TEXT_H */
