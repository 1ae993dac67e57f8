/* SPDX-License-Identifier: GPL-2.0 */
/* What both paths of the walker need to use a rule that was derived for generated code. */
#ifndef _UNWIND_WALK_GENERATED_H
#define _UNWIND_WALK_GENERATED_H

#include <linux/uaccess.h>
#include <asm/unwind_walk.h>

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
 * @w: the walk, whose cache must have the mappings of that code
 * @code: one of its mappings, which is tried first
 * @derived: the rule. Another thread may be writing it.
 * @ip: the address that it is for
 *
 * Context: Inside a user access window, with page faults disabled.
 * Return: false also if a page is absent, or if the walk has hashed all that it may.
 */
static __always_inline bool unwind_code_is_unchanged(struct unwind_walk *w,
						     const struct unwind_code *code,
						     const struct unwind_derived *derived,
						     unsigned long ip)
{
	u64 hash = READ_ONCE(derived->hash), low, high;

	arch_unwind_user_resume_access();
	for (unsigned int i = 0; i < UNWIND_DEMAND_SPANS; i++) {
		unsigned long blocks = READ_ONCE(derived->blocks[i]), at, end, stop;

		if (!blocks)
			break;
		if (unlikely(w->hash_work > UNWIND_DEMAND_HASH_WORK))
			return false;
		w->hash_work += blocks;
		at = unwind_span_start(ip, READ_ONCE(derived->first[i]));
		end = at + blocks * UNWIND_BLOCK;
		do {
			if (unlikely(at - code->start >= code->size))
				code = unwind_code_find(w->cache, at);
			if (unlikely(!code || !code->readable))
				return false;
			stop = min(end, code->start + code->size);
			at = array_index_nospec(at, stop);
			do {
				unsafe_get_user(low, (u64 __user *)at, absent);
				unsafe_get_user(high, (u64 __user *)at + 1, absent);
				hash -= unwind_block_hash(at, low, high);
				at += UNWIND_BLOCK;
			} while (at < stop);
		} while (unlikely(at < end));
	}
	return !hash;
absent:
	return false;
}

#endif /* _UNWIND_WALK_GENERATED_H */
