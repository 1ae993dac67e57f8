// SPDX-License-Identifier: GPL-2.0
/*
 * Applying a rule to a frame, which yields the registers of its caller.
 *
 * User memory is hostile and may change at any time. Each word is read once,
 * and only the copy is checked and used.
 */
#include <linux/nospec.h>
#include <asm/unwind_walk.h>

#include "walk.h"

/**
 * struct step - the state while a rule is evaluated
 * @w: the walk
 * @cfa: the CFA, once it is known
 * @at: the address from which the last value was loaded, or else the CFA
 */
struct step {
	struct unwind_walk	*w;
	unsigned long		cfa;
	unsigned long		at;
};

/* Read a register other than sp and fp. Only aux is tracked beyond an interrupted frame. */
static enum unwind_user_end read_register(struct unwind_walk *w, unsigned int reg,
					  unsigned long *value)
{
	const struct unwind_user_abi *abi = unwind_walk_abi(w);
	unsigned long at = w->frame.signal_at;

	if (reg == UNWIND_BASE_AUX) {
		if (w->frame.aux_at)
			return unwind_stack_read(w, w->frame.aux_at, value);
		reg = abi->aux;
	}
	if (reg >= abi->nr_regs)
		return UNWIND_END_BAD_FRAME;
	reg = array_index_nospec(reg, abi->nr_regs);
	if (at)
		return unwind_stack_read(w, at + arch_unwind_user_signal_reg(abi, reg), value);
	*value = w->regs->gpr[reg];
	return UNWIND_CONTINUE;
}

/* Evaluate one of the values of a rule. */
static __always_inline enum unwind_user_end evaluate(struct step *s, u8 base, long offset,
						     unsigned long *value)
{
	enum unwind_user_end end = UNWIND_CONTINUE;
	u8 from = base & ~UNWIND_LOAD;

	if (from == UNWIND_BASE_CFA)
		*value = s->cfa;
	else if (from == UNWIND_BASE_FP)
		*value = s->w->frame.fp;
	else if (from == UNWIND_BASE_SP)
		*value = s->w->frame.sp;
	else
		end = read_register(s->w, from, value);
	if (end != UNWIND_CONTINUE)
		return end;

	*value += offset;
	s->at = base & UNWIND_LOAD ? unwind_untag(*value) : s->cfa;
	return base & UNWIND_LOAD ? unwind_stack_read(s->w, s->at, value) : UNWIND_CONTINUE;
}

static enum unwind_user_end evaluate_cfa(struct step *s, const struct unwind_rule *rule)
{
	enum unwind_user_end end = UNWIND_CONTINUE;
	unsigned long index = 0, cfa = 0;

	if (rule->flags & UNWIND_RULE_INDEXED)
		end = evaluate(s, rule->cfa_operand, 0, &index);
	if (end == UNWIND_CONTINUE)
		end = evaluate(s, rule->cfa_base, rule->cfa_offset + index * s->w->regs->word_size,
			       &cfa);
	if (end == UNWIND_CONTINUE && rule->flags & UNWIND_RULE_RELOAD)
		end = unwind_stack_read(s->w, cfa + rule->cfa_operand, &cfa);
	s->cfa = unwind_untag(cfa + rule->cfa_addend);
	return end;
}

static unsigned long evaluate_fp(struct step *s, const struct unwind_rule *rule)
{
	const struct unwind_frame *frame = &s->w->frame;
	unsigned long fp;

	/*
	 * In the epilogue of a function that realigns its stack, gcc's table still
	 * says that fp points at the caller's fp, although it is restored already.
	 */
	if (rule->fp_base == (UNWIND_BASE_FP | UNWIND_LOAD) &&
	    (frame->fp < frame->sp || frame->fp >= s->cfa))
		return frame->fp;
	/* The caller's rule may not need it. */
	if (evaluate(s, rule->fp_base, rule->fp_offset, &fp) != UNWIND_CONTINUE)
		return UNWIND_UNKNOWN;
	return unwind_untag(fp);
}

/**
 * unwind_step - find the caller of the current frame by a rule
 * @w: the walk, which stays at that frame
 * @rule: the rule
 * @caller: where to put the result. After a failure, only its ip is set. That is 0 if
 *	the return address was, and the trampoline if a uretprobe hides it.
 *
 * Context: That of @w.
 * Return: UNWIND_CONTINUE, or why there is no caller. It is UNWIND_END_OUTERMOST if the
 * rule says so, and for a zero in a frame record or in a register. Any other zero is
 * just the commonest word on a stack.
 */
enum unwind_user_end unwind_step(struct unwind_walk *w, const struct unwind_rule *rule,
				 struct unwind_frame *caller)
{
	const struct unwind_user_abi *abi = unwind_walk_abi(w);
	const struct unwind_frame *frame = &w->frame;
	struct step s = { .w = w };
	enum unwind_user_end end;
	unsigned long ra, ra_at;
	bool record;

	caller->ip = UNWIND_UNKNOWN;
	if (rule->ra_base == UNWIND_BASE_NONE || (rule->flags & UNWIND_RULE_FALLBACK && !frame->fp))
		return UNWIND_END_OUTERMOST;
	if (rule->cfa_base == UNWIND_BASE_FP && !IS_ALIGNED(frame->fp, abi->word_size))
		return UNWIND_END_BAD_FRAME;

	end = evaluate_cfa(&s, rule);
	if (end == UNWIND_CONTINUE)
		end = evaluate(&s, rule->ra_base, rule->ra_offset, &ra);
	if (end != UNWIND_CONTINUE)
		return end;
	ra_at = s.at;
	caller->fp = evaluate_fp(&s, rule);
	record = s.at == frame->fp && ra_at == frame->fp + abi->record_ra;

	ra = arch_unwind_user_strip(ra);
	if (!ra) {
		caller->ip = 0;
		return record || !(rule->ra_base & UNWIND_LOAD) ? UNWIND_END_OUTERMOST :
								  UNWIND_END_BAD_FRAME;
	}
	caller->ip = ra;
	if (ra == w->trampoline) {
		ra = unwind_uretprobe_return(w->task, s.cfa - abi->call_size,
					     !record || !(rule->flags & UNWIND_RULE_NO_ENTRY));
		caller->ip = ra ?: caller->ip;
	}
	if ((long)ra <= 0)
		return UNWIND_END_BAD_FRAME;

	caller->sp = s.cfa;
	caller->aux_at = rule->aux_offset == UNWIND_AUX_SAME ? frame->aux_at :
							       ra_at + rule->aux_offset;
	caller->signal_at = frame->signal_at;
	caller->flags = (record ? UNWIND_FRAME_RECORD : 0) |
			(rule->flags & UNWIND_RULE_NO_ENTRY ? UNWIND_FRAME_GUESSED : 0) |
			(rule->flags & UNWIND_RULE_EXACT ? UNWIND_FRAME_EXACT : 0);
	caller->answer = UNWIND_NOT_ASKED;
	if (rule->flags & UNWIND_RULE_SIGNAL) {
		caller->flags |= UNWIND_FRAME_INTERRUPTED | UNWIND_FRAME_EXACT;
		caller->signal_at = ra_at;
		caller->aux_at = ra_at + arch_unwind_user_signal_reg(abi, abi->aux);
	}
	return UNWIND_CONTINUE;
}
