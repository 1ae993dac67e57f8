/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The step from a frame to its caller.
 *
 * There is one step, and it is inlined in two ways. The slow path passes no
 * window. It can apply any rule, and may sleep to read a word. The fast paths
 * pass a simple rule and a window, so the compiler drops every call. Where they
 * cannot take a step, they leave the frame unchanged for the slow path.
 *
 * User memory is hostile and may change at any time. Each word is read once,
 * and only the copy is checked and used.
 */
#ifndef _UNWIND_STEP_H
#define _UNWIND_STEP_H

#include <linux/log2.h>
#include <linux/nospec.h>
#include <linux/uaccess.h>
#include <asm/unwind_user.h>

#include "walk.h"

/**
 * struct unwind_window - the part of the stack that a fast path may read
 * @base: the lowest CFA. All slots of a simple rule are then still in the mapping.
 * @words: the number of words from @base to the end of the mapping, plus one
 * @tags: what arch_unwind_user_ignore_tags() returned
 */
struct unwind_window {
	unsigned long	base;
	unsigned long	words;
	bool		tags;
};

/* Begin user access to the cached stack mapping. Returns false if no fast path can run. */
static __always_inline bool unwind_window_open(struct unwind_window *win,
					       const struct unwind_walk *w,
					       const struct unwind_user_abi *abi)
{
	unsigned long start = w->atomic ? 0 : w->vmas->stack_start;
	unsigned long size = w->atomic ? TASK_SIZE_MAX : w->vmas->stack_size;

	if (w->slow || size < PAGE_SIZE)
		return false;
	win->base = start + UNWIND_SIMPLE_REACH;
	win->words = (size - UNWIND_SIMPLE_REACH) / abi->word_size + 1;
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

/* Check that *@cfa is aligned and in the window, and make that hold under speculation too. */
static __always_inline bool unwind_window_admit(const struct unwind_window *win,
						const struct unwind_user_abi *abi,
						unsigned long *cfa)
{
	unsigned int shift = abi->word_size == 8 ? 3 : 2;
	unsigned long word = *cfa - win->base;

	/* The rotation makes a misaligned address huge. ror64() may be a call. */
	word = array_index_nospec(word >> shift | word << (64 - shift), win->words);
	*cfa = win->base + word * abi->word_size;
	return word;
}

/* Read general register @reg of the current frame, if it is known there or may be assumed. */
static inline enum unwind_user_end unwind_register(struct unwind_walk *w, unsigned int reg,
						   unsigned long *value)
{
	const struct unwind_user_abi *abi = unwind_walk_abi(w);

	if (reg == UNWIND_BASE_AUX) {
		if (w->frame.aux_at)
			return unwind_stack_read(w, w->frame.aux_at, value);
		*value = w->regs->gpr[abi->aux];
		return UNWIND_CONTINUE;
	}

	if (reg >= abi->nr_regs || !(unwind_frame_was_interrupted(w) || w->assume_regs))
		return UNWIND_END_BAD_FRAME;
	reg = array_index_nospec(reg, abi->nr_regs);
	if (w->signal_nr)
		return unwind_stack_read(w, w->signal_at + arch_unwind_user_signal_reg(abi, reg),
					 value);
	*value = w->regs->gpr[reg];
	return UNWIND_CONTINUE;
}

/**
 * struct unwind_step - the inputs of one step
 * @w: the walk
 * @abi: its ABI
 * @win: the open window of a fast path, or NULL
 * @frame: the callee's registers
 * @cfa: the CFA, once it is known
 * @at: the address from which the last value was loaded
 * @ra: points at the return address once that is known, and is NULL before
 */
struct unwind_step {
	struct unwind_walk		*w;
	const struct unwind_user_abi	*abi;
	const struct unwind_window	*win;
	const struct unwind_frame	*frame;
	unsigned long			cfa;
	unsigned long			at;
	unsigned long			*ra;
};

/* Evaluate one of the three values of a rule. */
static __always_inline enum unwind_user_end unwind_evaluate(struct unwind_step *s, u8 base,
							    long offset, unsigned long *value)
{
	enum unwind_user_end end = UNWIND_CONTINUE;
	u8 from = base & ~UNWIND_LOAD;

	if (from == UNWIND_BASE_CFA)
		*value = s->cfa;
	else if (from == UNWIND_BASE_FP)
		*value = s->frame->fp;
	else if (from == UNWIND_BASE_SP || s->win)
		*value = s->frame->sp;
	else
		end = unwind_register(s->w, from, value);
	if (end != UNWIND_CONTINUE)
		return end;

	*value += offset;
	s->at = *value;
	if (!(base & UNWIND_LOAD))
		return UNWIND_CONTINUE;
	if (!s->win)
		return unwind_stack_read(s->w, s->at, value);
	if (s->ra)
		*value = arch_unwind_user_peek((void __user *)s->at, s->abi->word_size, s->ra);
	else
		*value = arch_unwind_user_peek_ra((void __user *)s->at, s->abi->word_size);
	return UNWIND_CONTINUE;
}

/* Evaluate the CFA of a rule, without its addend. */
static __always_inline enum unwind_user_end
unwind_evaluate_cfa(struct unwind_step *s, const struct unwind_rule *rule, unsigned long *cfa)
{
	enum unwind_user_end end = UNWIND_CONTINUE;
	unsigned long index = 0;

	if (rule->flags & UNWIND_RULE_INDEXED)
		end = unwind_evaluate(s, rule->cfa_operand, 0, &index);
	if (end == UNWIND_CONTINUE)
		end = unwind_evaluate(s, rule->cfa_base,
				      rule->cfa_offset + index * s->abi->word_size, cfa);
	if (!s->win && end == UNWIND_CONTINUE && rule->flags & UNWIND_RULE_RELOAD)
		end = unwind_stack_read(s->w, *cfa + rule->cfa_operand, cfa);
	return end;
}

/*
 * A caller's frame may be anywhere, because signal handlers and coroutines have
 * their own stacks. A loop must contain a step that does not raise sp, so
 * Brent's cycle detection need only see those steps. When it finds a loop, the
 * frames of the repetition are dropped.
 */
static inline bool unwind_descent_is_loop(struct unwind_walk *w, const struct unwind_rule *rule,
					  unsigned long sp, unsigned long cfa)
{
	/* A leaf without a frame shares its sp with the signal frame's CFA and with its caller. */
	if (cfa == sp && !(rule->ra_base & UNWIND_LOAD))
		return false;
	if (w->descents && cfa == w->loop_sp) {
		w->nr = w->loop_nr;
		return true;
	}
	if (is_power_of_2(++w->descents)) {
		w->loop_sp = cfa;
		w->loop_nr = w->nr;
	}
	return false;
}

/**
 * unwind_step - replace the registers of a frame with those of its caller
 * @w: the walk, with the frame as its last entry
 * @abi: its ABI
 * @frame: the registers, which change only on success
 * @rule: the rule for the frame; a simple one if there is a window
 * @win: the open window of a fast path, or NULL
 *
 * Return: UNWIND_CONTINUE, or why there is no caller. With a window, any other
 * result means only that the slow path must take this step, and @frame->aux_at is
 * not kept up to date.
 */
static __always_inline enum unwind_user_end
unwind_step(struct unwind_walk *w, const struct unwind_user_abi *abi, struct unwind_frame *frame,
	    const struct unwind_rule *rule, const struct unwind_window *win)
{
	struct unwind_step s = { .w = w, .abi = abi, .win = win, .frame = frame };
	unsigned long cfa, ra, ra_at, fp;
	enum unwind_user_end end;

	if (rule->ra_base == UNWIND_BASE_NONE)
		return UNWIND_END_OUTERMOST;
	/* With a window, the check of the CFA covers this. */
	if (!win && rule->cfa_base == UNWIND_BASE_FP &&
	    (!frame->fp || !IS_ALIGNED(frame->fp, abi->word_size)))
		return frame->fp ? UNWIND_END_BAD_FRAME : UNWIND_END_OUTERMOST;

	end = unwind_evaluate_cfa(&s, rule, &cfa);
	if (end != UNWIND_CONTINUE)
		return end;
	cfa += rule->cfa_addend;
	if (!win)
		cfa = unwind_untag(cfa);
	if (cfa <= frame->sp && (win || unwind_descent_is_loop(w, rule, frame->sp, cfa)))
		return UNWIND_END_LOOP;
	if (win && !unwind_window_admit(win, abi, &cfa))
		return UNWIND_END_UNREADABLE;
	s.cfa = cfa;

	end = unwind_evaluate(&s, rule->ra_base, rule->ra_offset, &ra);
	if (end != UNWIND_CONTINUE)
		return end;
	ra_at = s.at;
	s.ra = &ra;
	ra = arch_unwind_user_strip(ra);
	if (!win && !ra)
		return UNWIND_END_OUTERMOST;
	if (!win && ra == w->trampoline)
		ra = unwind_uretprobe_return(w->task, cfa - abi->call_size);

	/*
	 * In the epilogue of a function that realigns its stack, gcc's table still
	 * says that fp points at the caller's fp, although it is restored already.
	 */
	if (rule->fp_base == (UNWIND_BASE_FP | UNWIND_LOAD) &&
	    (frame->fp < frame->sp || frame->fp >= cfa)) {
		fp = frame->fp;
	} else if (win && !rule->fp_offset) {
		fp = frame->fp;
	} else if (unwind_evaluate(&s, rule->fp_base, rule->fp_offset, &fp) != UNWIND_CONTINUE) {
		/* The caller's rule may not need it. */
		fp = UNWIND_UNKNOWN;
	}

	/* Like perf's own walker, accept the lower half. That excludes -EFAULT. */
	if ((long)ra <= 0)
		return UNWIND_END_BAD_FRAME;

	frame->ip = ra;
	frame->sp = cfa;
	frame->fp = unwind_untag(fp);
	if (rule->flags & UNWIND_RULE_SIGNAL) {
		w->signal_nr = w->nr + 1;
		w->signal_at = ra_at;
		frame->aux_at = ra_at + arch_unwind_user_signal_reg(abi, abi->aux);
	} else if (!win && rule->aux_offset != UNWIND_AUX_SAME) {
		frame->aux_at = cfa + rule->aux_offset;
	}
	return UNWIND_CONTINUE;
}

#endif /* _UNWIND_STEP_H */
