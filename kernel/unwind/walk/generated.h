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
 * unwind_hash_code - subtract the hash of some blocks of code
 * @hash: what to subtract it from
 * @code: a readable mapping
 * @at: the address of the first block
 * @size: the size of all, which is not 0
 *
 * Context: Inside a user access window, with page faults disabled.
 * Return: false if they are not all in @code, or if a page is absent.
 */
static __always_inline bool unwind_hash_code(u64 *hash, const struct unwind_code *code,
					     unsigned long at, unsigned long size)
{
	unsigned long offset = at - code->start, end = at + size, low, high;

	if (unlikely(offset >= code->size || offset + size > code->size))
		return false;
	at = code->start + array_index_nospec(offset, code->size);
	/* A fault makes the end negative. */
	do {
		low = arch_unwind_user_load((void __user *)at, 8, &end);
		high = arch_unwind_user_load((void __user *)at + 8, 8, &end);
		*hash -= unwind_block_hash(at, low, high);
		at += UNWIND_BLOCK;
	} while ((long)at < (long)end);
	return at == end;
}

/* Returns false if the walk has hashed all that it may. */
static __always_inline bool unwind_may_hash(struct unwind_walk *w, unsigned int blocks)
{
	w->hash_work += blocks;
	return likely(w->hash_work <= UNWIND_DEMAND_HASH_WORK);
}

#endif /* _UNWIND_WALK_GENERATED_H */
