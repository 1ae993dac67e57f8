/* SPDX-License-Identifier: GPL-2.0 */
/* What both paths of the walker need to use a rule that was derived for generated code. */
#ifndef _UNWIND_WALK_GENERATED_H
#define _UNWIND_WALK_GENERATED_H

#include <linux/uaccess.h>

#include "../store/generated.h"
#include "code.h"

/* A key is a user address, followed by these fields of &struct unwind_demand. */
#define UNWIND_KEY_NEAR_FP	0x1
#define UNWIND_KEY_QUICK	0x2
#define UNWIND_KEY_RETURNED_TO	0x4
#define UNWIND_KEY_SHIFT	3

/* The key of the first attempt for a frame with these registers and @flags. */
static __always_inline unsigned long unwind_key_of(const struct unwind_frame *frame,
						   unsigned int flags)
{
	return frame->ip << UNWIND_KEY_SHIFT | UNWIND_KEY_QUICK |
	       (flags & UNWIND_FRAME_EXACT ? 0 : UNWIND_KEY_RETURNED_TO) |
	       (unwind_is_near(frame->fp, frame->sp) ? UNWIND_KEY_NEAR_FP : 0);
}

static __always_inline unsigned long unwind_span_start(unsigned long ip, s32 first)
{
	return (ip & -UNWIND_BLOCK) + first * UNWIND_BLOCK;
}

/**
 * unwind_code_is_unchanged - is the code still what a rule was derived from?
 * @cache: the thread's cache, which must have the mappings of that code
 * @code: one of its mappings, which is tried first
 * @derived: the rule. Another thread may be writing it.
 * @ip: the address that it is for
 *
 * Context: Inside a user access window, with page faults disabled.
 * Return: false also if a page is absent.
 */
static __always_inline bool unwind_code_is_unchanged(const struct unwind_cache *cache,
						     const struct unwind_code *code,
						     const struct unwind_derived *derived,
						     unsigned long ip)
{
	u64 hash = READ_ONCE(derived->hash), low, high;

	for (unsigned int i = 0; i < UNWIND_DEMAND_SPANS; i++) {
		unsigned long size = READ_ONCE(derived->blocks[i]) * UNWIND_BLOCK, at, end;

		if (!size)
			break;
		at = unwind_span_start(ip, READ_ONCE(derived->first[i]));
		end = at + size;
		if (unlikely(at - code->start >= code->size))
			code = unwind_code_find(cache, at);
		if (unlikely(!code || !code->readable || end - code->start > code->size))
			return false;
		do {
			unsafe_get_user(low, (u64 __user *)at, absent);
			unsafe_get_user(high, (u64 __user *)at + 1, absent);
			hash -= unwind_block_hash(at, low, high);
			at += UNWIND_BLOCK;
		} while (at != end);
	}
	return !hash;
absent:
	return false;
}

#endif /* _UNWIND_WALK_GENERATED_H */
