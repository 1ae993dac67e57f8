// SPDX-License-Identifier: GPL-2.0
/*
 * The loop of the user space stack walker. It knows no tracer and no table format.
 *
 * A fast path takes as many ordinary frames as it can in one user access window.
 * The slow path then takes one frame, or finds the end of the stack.
 */
#include "step.h"

/**
 * unwind_walk_step - take one step on the slow path, and store the caller
 * @w: a walk with room for another frame
 * @rule: the rule for the current frame
 *
 * Return: UNWIND_CONTINUE, or why there is no further frame.
 */
enum unwind_user_end unwind_walk_step(struct unwind_walk *w, const struct unwind_rule *rule)
{
	enum unwind_user_end end = unwind_step(w, unwind_walk_abi(w), &w->frame, rule, NULL);

	if (end == UNWIND_CONTINUE)
		w->entries[w->nr++] = w->frame.ip;
	return end;
}

/* The fast path for frame pointers. @left counts up to 0, which saves a compare. */
static __always_inline void follow_fp(struct unwind_walk *w, const struct unwind_user_abi *abi)
{
	const struct unwind_rule rule = unwind_rule_fp(abi);
	unsigned long *full = w->entries + w->max;
	struct unwind_frame frame = w->frame;
	long left = (long)w->nr - w->max;
	struct unwind_window win;

	if (!unwind_window_open(&win, w, abi))
		return;
	/* Otherwise gcc computes it again for each frame. */
	OPTIMIZER_HIDE_VAR(full);
	while (unwind_step(w, abi, &frame, &rule, &win) == UNWIND_CONTINUE) {
		full[left] = frame.ip;
		if (!++left)
			break;
	}
	unwind_window_close(&win);

	w->nr = w->max + left;
	w->frame.ip = full[left - 1];
	w->frame.sp = frame.sp;
	w->frame.fp = frame.fp;
}

/* Not inlined, so that the loop has all registers to itself. */
static noinline void fp_fast_path(struct unwind_walk *w)
{
	if (w->regs->word_size == 8)
		follow_fp(w, arch_unwind_user_abi(8));
	else if (IS_ENABLED(CONFIG_COMPAT))
		follow_fp(w, arch_unwind_user_abi(4));
}

/* As unwind_tables_advance(), by frame pointers alone. */
static enum unwind_user_end fp_advance(struct unwind_walk *w)
{
	const struct unwind_user_abi *abi = unwind_walk_abi(w);
	struct unwind_rule rule __uninitialized;

	if (w->nr == 1 && w->regs->at_entry) {
		rule = unwind_rule_entry(abi, 0);
	} else {
		fp_fast_path(w);
		if (w->nr == w->max)
			return UNWIND_END_DEPTH;
		rule = unwind_rule_fp(abi);
	}
	return unwind_walk_step(w, &rule);
}

/**
 * unwind_walk_run - walk until the stack ends or the buffer is full
 * @w: a walk that is new, or whose last run returned UNWIND_END_DEPTH
 * @entries: where to store the frames; it holds the @w->nr frames of earlier runs
 * @max: how many fit, at least one
 *
 * Context: Any if @w->atomic. Otherwise process context, and it may sleep.
 * Return: Why the walk stopped. There are then @w->nr frames.
 */
enum unwind_user_end unwind_walk_run(struct unwind_walk *w, unsigned long *entries,
				     unsigned int max)
{
	enum unwind_user_end end = UNWIND_CONTINUE;

	w->entries = entries;
	w->max = max;
	while (end == UNWIND_CONTINUE) {
		if (!w->nr)
			entries[w->nr++] = w->frame.ip;
		if (w->nr >= max)
			end = UNWIND_END_DEPTH;
		else
			end = w->tables ? unwind_tables_advance(w) : fp_advance(w);
	}

	if (unlikely(w->page)) {
		put_page(w->page);
		w->page = NULL;
	}
	return end;
}
