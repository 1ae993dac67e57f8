// SPDX-License-Identifier: GPL-2.0
/*
 * Choosing how to find the caller of a frame. That depends on the answer for its address:
 *
 * A table has a rule
 *	The rule is applied. An absent page or an explicit end stops the walk, and nothing
 *	overrules that. Only if it leads to no code at all is the table wrong, and the
 *	frame has no rule.
 *
 * The rule is not known yet
 *	The walk goes on as the architecture's own would, while the frames are in code. It
 *	never returns to the tables, because they would complete a stale frame record into
 *	a stack that looks right.
 *
 * There is no rule
 *	The walk guesses, by a heuristic or by the frame pointer. A stack is full of stale
 *	return addresses, so the guess is in doubt until something vouches for it: a direct
 *	call of the frame's function, a second frame record, or the outermost frame.
 */
#include "../stats.h"
#include "caller.h"
#include "checks.h"
#include "code.h"
#include "heuristics.h"

static void look_up(struct unwind_walk *w, struct unwind_frame *frame)
{
	frame->answer = unwind_code_rule(w, unwind_code_address(frame), &frame->rule);
}

/* Look up the current frame. The innermost may be at a uprobe or in clone(). */
static void look_up_current(struct unwind_walk *w)
{
	const struct unwind_user_regs *regs = w->regs;
	struct unwind_frame *frame = &w->frame;

	look_up(w, frame);
	if (w->nr > 1)
		return;
	/* glibc's FDE for clone() ends before the system call, to protect the child. */
	if (frame->answer == UNWIND_NO_ENTRY && regs->clone_rewind)
		frame->answer = unwind_code_rule(w, frame->ip - regs->clone_rewind - 1,
						 &frame->rule);
	if (frame->answer != UNWIND_HAS_RULE && regs->at_entry) {
		frame->answer = UNWIND_HAS_RULE;
		frame->rule = unwind_rule_entry(unwind_walk_abi(w), 0);
	}
}

/* As unwind_step(), and look the caller up. */
enum unwind_user_end unwind_step_to(struct unwind_walk *w, const struct unwind_rule *rule,
				    struct unwind_frame *caller)
{
	enum unwind_user_end end = unwind_step(w, rule, caller);

	if (end == UNWIND_CONTINUE)
		look_up(w, caller);
	return end;
}

static bool has_missed(const struct unwind_walk *w)
{
	return w->reason == UNWIND_REASON_NOT_COMPILED;
}

/* Has a second frame record led to @caller, after one that was guessed? It vouches for that. */
static bool follows_record(struct unwind_walk *w, const struct unwind_frame *caller)
{
	if (!unwind_came_by_fp(&w->frame) || !(caller->flags & UNWIND_FRAME_RECORD))
		return false;
	if (w->doubt_nr == w->nr - 1)
		w->doubt_nr = 0;
	return true;
}

/*
 * The step to @caller is a guess, which is in doubt unless it is @certain. A frame pointer in
 * generated code is nothing to report.
 */
enum unwind_user_end unwind_take_guess(struct unwind_walk *w, struct unwind_frame *caller,
				       bool certain)
{
	const struct unwind_frame *frame = &w->frame;

	caller->flags |= UNWIND_FRAME_GUESSED;
	w->guess_nr = w->guess_nr ?: w->nr;
	if (!w->reason && (frame->answer != UNWIND_NO_TABLE || !unwind_came_by_fp(caller))) {
		w->reason = UNWIND_REASON_HEURISTIC;
		w->reason_nr = w->nr;
		unwind_count(UNWIND_STAT_HEURISTIC_WALKS);
	}

	if (!follows_record(w, caller) && !w->doubt_nr && !certain &&
	    !unwind_call_vouches(w, caller)) {
		w->doubt_nr = w->nr;
		w->doubt_answer = frame->answer;
	}
	return UNWIND_CONTINUE;
}

/* Is there more than its value to say that the frame pointer of @frame is one? */
static bool keeps_fp(const struct unwind_walk *w, const struct unwind_frame *frame)
{
	if (unwind_came_by_fp(frame))
		return true;
	return frame->answer == UNWIND_NO_ENTRY &&
	       (frame->flags & UNWIND_FRAME_RECORD || unwind_has_derived_record(w));
}

/*
 * Guess by the frame pointer. The evidence for a frame record is that it links to another
 * on the same stack, and that its return address follows a call. Interpreters push return
 * addresses that follow no call, and the last record links to nothing, so one of the two
 * is enough. If @refuted, the frame's own rule has failed, which takes more evidence.
 */
enum unwind_user_end unwind_guess_by_fp(struct unwind_walk *w, struct unwind_frame *caller,
					bool refuted)
{
	const struct unwind_rule rule = unwind_rule_fp(unwind_walk_abi(w));
	const struct unwind_frame *frame = &w->frame;
	bool near = unwind_is_near(frame->fp, frame->sp), links, plausible;
	enum unwind_user_end end;

	if (unwind_at_signal_record(w))
		return UNWIND_END_BAD_FRAME;
	end = unwind_step_to(w, &rule, caller);
	if (end == UNWIND_END_OUTERMOST && (refuted || !keeps_fp(w, frame) || has_missed(w)))
		return UNWIND_END_BAD_FRAME;
	if (end != UNWIND_CONTINUE)
		return end;

	/* The last record may be on another stack, which a runtime has left for a call. */
	if (caller->fp)
		links = near && unwind_is_near(caller->fp, caller->sp);
	else
		links = unwind_came_by_fp(frame) || (near && keeps_fp(w, frame));
	if (!unwind_is_in_code(w, caller))
		plausible = links && near && !has_missed(w) && unwind_in_writable_code(w, caller);
	else if (refuted)
		plausible = (links || (near && frame->answer == UNWIND_HAS_RULE)) &&
			    unwind_is_return_address(w, caller);
	else
		plausible = links || unwind_is_return_address(w, caller);
	return plausible ? unwind_take_guess(w, caller, false) : UNWIND_END_BAD_FRAME;
}

/* Guess by a rule that no table vouches for, or else by the frame pointer. */
static enum unwind_user_end by_guessed_rule(struct unwind_walk *w, const struct unwind_rule *rule,
					    struct unwind_frame *caller)
{
	enum unwind_user_end end = unwind_step_to(w, rule, caller);

	if (rule->ra_base == UNWIND_BASE_NONE)
		return end;
	if (end == UNWIND_CONTINUE && caller->answer != UNWIND_NOT_CODE &&
	    (rule->flags & UNWIND_RULE_SIGNAL || unwind_is_return_address(w, caller) > 0))
		return unwind_take_guess(w, caller, false);
	/* A runtime may have pushed an interrupted address. The frame pointer would skip that. */
	if (end == UNWIND_CONTINUE && caller->answer == UNWIND_NO_ENTRY &&
	    rule->flags & UNWIND_RULE_START)
		return UNWIND_END_BAD_FRAME;
	return unwind_guess_by_fp(w, caller, w->frame.rule.flags & UNWIND_RULE_DERIVED);
}

static enum unwind_user_end by_table(struct unwind_walk *w, struct unwind_frame *caller)
{
	enum unwind_user_end end = unwind_step_to(w, &w->frame.rule, caller);

	if (end == UNWIND_CONTINUE) {
		/* A signal can interrupt a task at any address. */
		if (caller->answer != UNWIND_NOT_CODE || caller->flags & UNWIND_FRAME_INTERRUPTED ||
		    unwind_in_writable_code(w, caller)) {
			follows_record(w, caller);
			return end;
		}
		end = UNWIND_END_BAD_FRAME;
	}
	if (end == UNWIND_END_OUTERMOST || unwind_stack_is_absent(w, end))
		return end;

	/* After a guess that is in doubt, it is that guess which is wrong, and not the table. */
	if (w->doubt_nr)
		return end;
	/* A uretprobe replaces the return address a moment before it records it. */
	if (unwind_is_uretprobe_trampoline(w->mm, caller->ip))
		return end;
	/*
	 * A fiber may end in a zero, and have the frame pointer that its creator had. The zero
	 * in a signal frame is that of a call through a null pointer.
	 */
	if (!unwind_is_near(w->frame.fp, w->frame.sp) ||
	    (!caller->ip && !(w->frame.rule.flags & UNWIND_RULE_SIGNAL) &&
	     !unwind_table_omits_fp(w)))
		return end;
	return unwind_guess_by_fp(w, caller, true) == UNWIND_CONTINUE ? UNWIND_CONTINUE : end;
}

/* Is @base known in @frame? Otherwise the step assumes that the callees have left it alone. */
static bool base_is_known(const struct unwind_frame *frame, u8 base)
{
	base &= ~UNWIND_LOAD;
	if (base == UNWIND_BASE_AUX)
		return IS_ALIGNED(frame->aux_at, 2);
	return base >= ARCH_UNWIND_USER_NR_REGS || frame->flags & UNWIND_FRAME_INTERRUPTED;
}

bool unwind_registers_are_known(const struct unwind_frame *frame, const struct unwind_rule *rule)
{
	return base_is_known(frame, rule->cfa_base) && base_is_known(frame, rule->ra_base) &&
	       (!(rule->flags & UNWIND_RULE_INDEXED) || base_is_known(frame, rule->cfa_operand));
}

/*
 * Where a frame record can be anywhere in its frame, a step by the frame pointer leaves only
 * a lower bound of sp. If the frame has a record of its own, then fp points there, and sp
 * follows from its rule. Returns false if sp is needed and is still not known.
 */
static bool recover_sp(struct unwind_walk *w)
{
	struct unwind_frame *frame = &w->frame;
	const struct unwind_rule *rule = &frame->rule;
	unsigned long sp = frame->fp - rule->fp_offset, saved, recorded;

	if (!unwind_walk_abi(w)->record_varies || !unwind_came_by_fp(frame) ||
	    (rule->cfa_base & ~UNWIND_LOAD) != UNWIND_BASE_SP)
		return true;
	/* A signal frame holds the interrupted fp twice, which tells whether the bound is exact. */
	if (rule->flags & UNWIND_RULE_SIGNAL)
		return unwind_stack_read(w, frame->fp, &recorded) == UNWIND_CONTINUE &&
		       unwind_stack_read(w, frame->sp + rule->fp_offset, &saved) ==
		       UNWIND_CONTINUE && saved == recorded;

	if (rule->fp_base == (UNWIND_BASE_CFA | UNWIND_LOAD))
		sp -= rule->cfa_offset;
	if (rule->ra_base != rule->fp_base || sp < frame->sp ||
	    rule->ra_offset - rule->fp_offset != unwind_walk_abi(w)->record_ra)
		return false;
	frame->sp = sp;
	return true;
}

static enum unwind_user_end with_rule(struct unwind_walk *w, struct unwind_frame *caller)
{
	const struct unwind_rule *rule = &w->frame.rule;

	if (!unwind_registers_are_known(&w->frame, rule))
		return unwind_derives_tables() ? by_guessed_rule(w, rule, caller) :
						 unwind_guess_by_fp(w, caller, false);
	if (recover_sp(w))
		return by_table(w, caller);
	/* Most JITs put the record at the top of the frame, which makes the bound exact. */
	return rule->flags & UNWIND_RULE_SIGNAL ? UNWIND_END_BAD_FRAME :
						  by_guessed_rule(w, rule, caller);
}

static unsigned long initial_sp(const struct unwind_walk *w)
{
	/* This read races with prctl(PR_SET_MM). */
	return data_race(w->mm->start_stack);
}

static enum unwind_user_end without_rule(struct unwind_walk *w, struct unwind_frame *caller)
{
	if (unwind_starts_coroutine(w))
		return UNWIND_END_OUTERMOST;
	if (w->frame.rule.flags & UNWIND_RULE_DERIVED && !unwind_has_derived_record(w))
		return by_guessed_rule(w, &w->frame.rule, caller);
	/* The program's entry point has cleared fp, and pushed arguments. */
	if (!w->frame.fp && initial_sp(w) - w->frame.sp <= UNWIND_ENTRY_FRAME_SIZE)
		return UNWIND_END_OUTERMOST;
	if (w->frame.answer == UNWIND_NO_TABLE && unwind_derives_on_demand(w))
		return unwind_generated_caller(w, caller);
	return unwind_guess_by_fp(w, caller, false);
}

/**
 * unwind_find_caller - find and check the caller of the current frame
 * @w: a walk by tables, which stays at that frame
 * @caller: where to put the caller, with its rule
 *
 * Context: That of @w.
 * Return: UNWIND_CONTINUE, or why there is no caller.
 */
enum unwind_user_end unwind_find_caller(struct unwind_walk *w, struct unwind_frame *caller)
{
	const struct unwind_frame *frame = &w->frame;

	if (frame->answer == UNWIND_NOT_ASKED)
		look_up_current(w);
	if (has_missed(w))
		return unwind_guess_by_fp(w, caller, false);
	if (frame->answer == UNWIND_HAS_RULE)
		return frame->rule.ra_base == UNWIND_BASE_NONE ? UNWIND_END_OUTERMOST :
								 with_rule(w, caller);

	/* The dynamic loader's entry point has no table. */
	if (frame->sp == initial_sp(w))
		return UNWIND_END_OUTERMOST;
	if (frame->answer != UNWIND_NOT_KNOWN_YET)
		return without_rule(w, caller);

	w->reason = UNWIND_REASON_NOT_COMPILED;
	w->reason_nr = w->nr;
	if (!unwind_fp_is_on_chain(w))
		return UNWIND_END_BAD_FRAME;
	return unwind_guess_by_fp(w, caller, false);
}
