/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The step of the fast paths. It applies a simple rule inside a user access window, so it
 * calls nothing. Where it fails, unwind_step() takes the same step and finds out why.
 */
#ifndef _UNWIND_WINDOW_H
#define _UNWIND_WINDOW_H

#include <linux/nospec.h>
#include <linux/uaccess.h>
#include <asm/unwind_walk.h>

#include "walk.h"

/**
 * struct unwind_window - the part of the stack that a fast path may read
 * @limit: the highest CFA, plus one. The lowest is above the sp of the current frame.
 * @tags: what arch_unwind_user_ignore_tags() returned
 */
struct unwind_window {
	unsigned long	limit;
	bool		tags;
};

/**
 * struct unwind_simple_rule - a rule for which unwind_rule_is_simple() holds
 * @from_fp: the base of the CFA is fp and not sp
 * @cfa_offset: as in &struct unwind_rule
 * @ra_offset: likewise
 * @fp_offset: likewise, or 0 if fp is unchanged
 * @aux_offset: as in &struct unwind_rule
 */
struct unwind_simple_rule {
	bool	from_fp;
	long	cfa_offset;
	long	ra_offset;
	long	fp_offset;
	long	aux_offset;
};

static __always_inline struct unwind_simple_rule unwind_simple_of(const struct unwind_rule *rule)
{
	return (struct unwind_simple_rule) {
		rule->cfa_base == UNWIND_BASE_FP, rule->cfa_offset, rule->ra_offset,
		rule->fp_offset, rule->aux_offset,
	};
}

static __always_inline struct unwind_simple_rule
unwind_simple_record(const struct unwind_user_abi *abi)
{
	struct unwind_rule rule = unwind_rule_fp(abi);

	return unwind_simple_of(&rule);
}

/* Begin user access to the stack of the current frame. Returns false if no fast path can run. */
static __always_inline bool unwind_window_open(struct unwind_window *win,
					       const struct unwind_walk *w,
					       const struct unwind_user_abi *abi)
{
	bool atomic = w->context == UNWIND_ATOMIC;
	unsigned long start = atomic ? 0 : w->cache->stack_start;
	unsigned long size = atomic ? TASK_SIZE_MAX : w->cache->stack_size;
	unsigned long sp = w->frame.sp;

	/* With this margin, all slots of a simple rule are in the mapping if its CFA is. */
	if (sp - start >= size || sp - start < UNWIND_SIMPLE_REACH ||
	    !IS_ALIGNED(sp, abi->word_size) || w->trampoline)
		return false;
	win->limit = start + size + 1;
	pagefault_disable();
	if (!user_read_access_begin((void __user *)start, size)) {
		pagefault_enable();
		return false;
	}
	win->tags = arch_unwind_user_ignore_tags();
	return true;
}

static __always_inline void unwind_window_close(const struct unwind_window *win)
{
	arch_unwind_user_restore_tags(win->tags);
	user_read_access_end();
	pagefault_enable();
}

/**
 * unwind_window_step - replace the registers of a frame with those of its caller
 * @win: the open window
 * @abi: the ABI, a constant
 * @frame: its ip, sp, fp and aux_at are used. They change only on success.
 * @rule: the rule for the frame
 *
 * Return: false if the slow path must take this step.
 */
static __always_inline bool unwind_window_step(const struct unwind_window *win,
					       const struct unwind_user_abi *abi,
					       struct unwind_frame *frame,
					       struct unwind_simple_rule rule)
{
	long ra_offset = abi->call_size ? -abi->call_size : rule.ra_offset;
	unsigned long cfa = frame->sp + rule.cfa_offset, fp = frame->fp, ra;

	/* An offset from sp is known to be positive and aligned. */
	if (rule.from_fp) {
		cfa = fp + rule.cfa_offset;
		if (unlikely(cfa <= frame->sp || !IS_ALIGNED(cfa, abi->word_size)))
			return false;
	}
	cfa = array_index_nospec(cfa, win->limit);
	if (unlikely(!cfa))
		return false;

	ra = arch_unwind_user_load_ra((void __user *)cfa + ra_offset, abi->word_size);
	ra = arch_unwind_user_strip(ra);
	if (rule.fp_offset)
		fp = unwind_untag(arch_unwind_user_load((void __user *)cfa + rule.fp_offset,
							abi->word_size, &ra));
	/* Like perf's own walker, accept the lower half. That excludes -EFAULT. */
	if (unlikely((long)ra <= 0))
		return false;

	frame->ip = ra;
	frame->sp = cfa;
	frame->fp = fp;
	if (rule.aux_offset != UNWIND_AUX_SAME) {
		frame->aux_at = cfa + ra_offset + rule.aux_offset;
		/* A branch takes fewer instructions than the conditional move that gcc prefers. */
		barrier();
	}
	return true;
}

#endif /* _UNWIND_WINDOW_H */
