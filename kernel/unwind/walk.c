// SPDX-License-Identifier: GPL-2.0
/*
 * The user space stack walker: one state, one step, one loop.
 *
 * It knows no tracer and no table format. Every word that it reads is hostile,
 * and may change while it looks: each is read once, and only the copy is used.
 */
#include <linux/log2.h>
#include <linux/sched.h>

#include "walk.h"

/* The value of a rule's base in the frame where @w stands. */
static enum unwind_user_end base_value(struct unwind_walk *w, u8 base, unsigned long cfa,
				       unsigned long *value)
{
	unsigned int word_size = w->regs->word_size;

	switch (base) {
	case UNWIND_BASE_SP:
		*value = w->sp;
		return UNWIND_GO_ON;
	case UNWIND_BASE_FP:
		*value = w->fp;
		return UNWIND_GO_ON;
	case UNWIND_BASE_CFA:
		*value = cfa;
		return UNWIND_GO_ON;
	case UNWIND_BASE_AUX:
		if (w->aux_at)
			return unwind_stack_read(w, w->aux_at, value);
		*value = w->regs->gpr[arch_unwind_user_abi(word_size)->aux];
		return UNWIND_GO_ON;
	}

	/* Any other register is known only where all of them were saved. */
	if (base >= arch_unwind_user_abi(word_size)->nr_regs)
		return UNWIND_END_BAD_FRAME;
	base = array_index_nospec(base, arch_unwind_user_abi(word_size)->nr_regs);
	if (w->nr == 1) {
		*value = w->regs->gpr[base];
		return UNWIND_GO_ON;
	}
	if (w->nr != w->signal_nr)
		return UNWIND_END_BAD_FRAME;
	return unwind_stack_read(w, w->signal_at + arch_unwind_user_signal_reg(word_size, base),
				 value);
}

/* Work out one of a rule's three values. *@at is where it was, if it was in memory. */
static enum unwind_user_end evaluate(struct unwind_walk *w, u8 base, s32 offset,
				     unsigned long cfa, unsigned long *value, unsigned long *at)
{
	enum unwind_user_end end = base_value(w, base & ~UNWIND_LOAD, cfa, value);

	if (end != UNWIND_GO_ON)
		return end;
	*value += offset;
	*at = *value;
	return base & UNWIND_LOAD ? unwind_stack_read(w, *at, value) : UNWIND_GO_ON;
}

/*
 * A caller may lie anywhere: signal handlers and coroutines have stacks of
 * their own. But a loop has to step down somewhere, so Brent's cycle finding
 * need only look at those steps. The frames of the last lap are dropped.
 */
static bool descent_is_loop(struct unwind_walk *w, unsigned long cfa)
{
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
 * unwind_walk_step - move to the caller's frame, and store its return address
 * @w: a walk with room for another frame
 * @rule: the rule for the frame where @w stands
 *
 * Return: UNWIND_GO_ON, or why there is no further frame.
 */
enum unwind_user_end unwind_walk_step(struct unwind_walk *w, const struct unwind_rule *rule)
{
	unsigned int word_size = w->regs->word_size;
	unsigned long cfa, ra, ra_at, fp, unused;
	enum unwind_user_end end;

	if (rule->ra_base == UNWIND_BASE_NONE)
		return UNWIND_END_OUTERMOST;
	if (rule->cfa_base == UNWIND_BASE_FP && (!w->fp || !IS_ALIGNED(w->fp, word_size)))
		return w->fp ? UNWIND_END_BAD_FRAME : UNWIND_END_OUTERMOST;

	end = evaluate(w, rule->cfa_base, rule->cfa_offset, 0, &cfa, &unused);
	if (end != UNWIND_GO_ON)
		return end;
	cfa += rule->cfa_addend;
	if (cfa <= w->sp && descent_is_loop(w, cfa))
		return UNWIND_END_LOOP;

	end = evaluate(w, rule->ra_base, rule->ra_offset, cfa, &ra, &ra_at);
	if (end != UNWIND_GO_ON)
		return end;
	if (!ra)
		return UNWIND_END_OUTERMOST;
	if (ra == w->trampoline)
		ra = unwind_uretprobe_return(w->task, ra_at);
	if (!unwind_is_return_address(ra))
		return UNWIND_END_BAD_FRAME;

	/*
	 * At the end of a function that realigns its stack, gcc still says that
	 * the caller's is where the frame pointer points, when it is back already.
	 */
	if (rule->fp_base == (UNWIND_BASE_FP | UNWIND_LOAD) && (w->fp < w->sp || w->fp >= cfa))
		fp = w->fp;
	else if (evaluate(w, rule->fp_base, rule->fp_offset, cfa, &fp, &unused) != UNWIND_GO_ON)
		fp = UNWIND_UNKNOWN;	/* the caller may well do without it */

	w->entries[w->nr++] = ra;
	w->ip = ra;
	w->sp = cfa;
	w->fp = fp;
	if (rule->flags & UNWIND_RULE_SIGNAL) {
		w->signal_nr = w->nr;
		w->signal_at = ra_at;
		w->aux_at = ra_at + arch_unwind_user_signal_reg(word_size,
							arch_unwind_user_abi(word_size)->aux);
	} else if (rule->aux_offset != UNWIND_AUX_SAME) {
		w->aux_at = cfa + rule->aux_offset;
	}
	return UNWIND_GO_ON;
}

/* unwind_walk_step() with unwind_rule_fp(), for as long as the frames climb. */
static __always_inline void sprint_fp(struct unwind_walk *w, const unsigned int word_size)
{
	unsigned long *const full = w->entries + w->max, start = w->memo->stack_start;
	unsigned long fp = w->fp, below = w->sp - 2 * word_size;
	unsigned long slots = unwind_sprint_begin(w, word_size);
	long out = (long)w->nr - w->max;

	if (!slots--)
		return;
	do {
		unsigned long slot = unwind_sprint_slot(start, fp, word_size), ra;

		if (slot >= slots || fp <= below)
			break;
		slot = array_index_nospec(slot, slots);
		ra = unwind_sprint_peek(start + word_size, slot, word_size);
		if (!unwind_is_return_address(ra))
			break;
		full[out] = ra;
		below = fp;
		fp = unwind_sprint_peek(start, slot, word_size);
	} while (++out);
	unwind_sprint_end();

	if (w->nr == w->max + out)
		return;
	w->nr = w->max + out;
	w->ip = full[out - 1];
	w->sp = below + 2 * word_size;
	/* A 0 may stand for an absent page. */
	w->fp = fp ?: unwind_saved_fp(w, below);
}

/**
 * unwind_walk_start - set up a walk
 * @w: the walk
 * @task: whose stack to walk
 * @mm: its address space, which the caller keeps alive
 * @regs: its registers, which stay as they are until the walk is over
 * @memo: what earlier walks of @mm left, or NULL for a walk of the current task
 *	that may not sleep; the caller then sets @w->memo to cover all it may read
 */
void unwind_walk_start(struct unwind_walk *w, struct task_struct *task, struct mm_struct *mm,
		       const struct unwind_user_regs *regs, struct unwind_vma_cache *memo)
{
	w->ip = regs->ip;
	w->sp = regs->sp;
	w->fp = regs->fp;
	w->aux_at = 0;
	w->nr = 0;
	w->signal_nr = 0;
	w->descents = 0;
	w->trampoline = unwind_uretprobe_trampoline(task, mm);
	w->deadline = jiffies + UNWIND_PATIENCE;
	w->regs = regs;
	w->task = task;
	w->mm = mm;
	w->memo = memo;
	w->remote = task != current;
	w->atomic = !memo;
	w->tables = false;
	if (memo) {
		guard(rcu)();
		unwind_vma_cache_check(memo, mm);
		w->tables = unwind_tables_start(w);
	}
}

/**
 * unwind_walk_run - walk until the stack or the room ends
 * @w: a walk that is new, or whose last run returned UNWIND_END_DEPTH
 * @entries: where to store the frames; it holds the @w->nr of earlier runs
 * @max: how many fit, at least one
 *
 * Context: Process context; it may sleep unless @w->atomic.
 * Return: Why it stopped. There are then @w->nr frames.
 */
enum unwind_user_end unwind_walk_run(struct unwind_walk *w, unsigned long *entries,
				     unsigned int max)
{
	const unsigned int word_size = w->regs->word_size;
	enum unwind_user_end end = UNWIND_GO_ON;

	w->entries = entries;
	w->max = max;
	if (!w->nr) {
		/* A probed function has just returned. */
		if (unlikely(w->trampoline && w->ip == w->trampoline))
			w->ip = unwind_uretprobe_return(w->task, w->sp - word_size) ?: w->ip;
		entries[w->nr++] = w->ip;
	}

	while (end == UNWIND_GO_ON) {
		struct unwind_rule rule = unwind_rule_fp(word_size);
		bool at_entry = w->nr == 1 && w->regs->at_entry;

		if (w->nr >= max)
			return UNWIND_END_DEPTH;

		if (w->tables)
			unwind_tables_sprint(w, &rule);
		else if (!at_entry && word_size == 8)
			sprint_fp(w, 8);
		else if (!at_entry && IS_ENABLED(CONFIG_COMPAT))
			sprint_fp(w, 4);
		if (w->nr >= max)
			return UNWIND_END_DEPTH;

		if (at_entry && rule.flags & UNWIND_RULE_GUESS)
			rule = unwind_rule_entry(word_size, 0);
		end = unwind_walk_step(w, &rule);
	}
	return end;
}
