// SPDX-License-Identifier: GPL-2.0
/*
 * The loop of the user space stack walker. It knows no tracer and no table format.
 *
 * A fast path takes as many ordinary frames as it can in one user access window.
 * The slow path then takes one frame, or finds the end of the stack.
 */
#include <linux/sched.h>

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
	unwind_window_close();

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

/**
 * unwind_walk_start - set up a walk
 * @w: the walk
 * @task: the task whose stack to walk
 * @mm: its address space, which the caller keeps alive
 * @regs: its registers, which must not change until the walk is over
 * @vmas: the VMA cache for @mm. It is NULL for a walk of the current task that
 *	may not sleep; the caller then sets @w->vmas to cover all that may be read.
 */
void unwind_walk_start(struct unwind_walk *w, struct task_struct *task, struct mm_struct *mm,
		       const struct unwind_user_regs *regs, struct unwind_vma_cache *vmas)
{
	w->frame = (struct unwind_frame) { .ip = regs->ip, .sp = regs->sp, .fp = regs->fp };
	w->nr = 0;
	w->signal_nr = 0;
	w->descents = 0;
	w->trampoline = unwind_uretprobe_trampoline(task, mm);
	w->deadline = jiffies + UNWIND_WALK_TIMEOUT;
	w->regs = regs;
	w->task = task;
	w->mm = mm;
	w->vmas = vmas;
	w->remote = task != current;
	w->atomic = !vmas;
	w->tables = vmas && unwind_tables_start(w);
	if (vmas && !w->tables)
		unwind_vma_cache_check(vmas, mm);
}

/**
 * unwind_walk_run - walk until the stack ends or the buffer is full
 * @w: a walk that is new, or whose last run returned UNWIND_END_DEPTH
 * @entries: where to store the frames; it holds the @w->nr frames of earlier runs
 * @max: how many fit, at least one
 *
 * Context: Process context; it may sleep unless @w->atomic.
 * Return: Why the walk stopped. There are then @w->nr frames.
 */
enum unwind_user_end unwind_walk_run(struct unwind_walk *w, unsigned long *entries,
				     unsigned int max)
{
	const struct unwind_user_abi *abi = unwind_walk_abi(w);
	enum unwind_user_end end = UNWIND_CONTINUE;
	struct unwind_frame *frame = &w->frame;

	w->entries = entries;
	w->max = max;
	if (!w->nr) {
		/* A function with a uretprobe has just returned to the trampoline. */
		if (unlikely(w->trampoline && frame->ip == w->trampoline))
			frame->ip = unwind_uretprobe_return(w->task, frame->sp - abi->call_size) ?:
				    frame->ip;
		entries[w->nr++] = frame->ip;
	}

	while (end == UNWIND_CONTINUE) {
		bool at_entry = w->nr == 1 && w->regs->at_entry;
		struct unwind_rule rule __uninitialized;

		if (w->nr >= max)
			return UNWIND_END_DEPTH;

		if (w->tables) {
			unwind_tables_advance(w, &rule);
		} else {
			if (!at_entry)
				fp_fast_path(w);
			rule = unwind_rule_fp(abi);
		}
		if (w->nr >= max)
			return UNWIND_END_DEPTH;

		if (at_entry && rule.flags & UNWIND_RULE_FALLBACK)
			rule = unwind_rule_entry(abi, 0);
		end = unwind_walk_step(w, &rule);
	}
	return end;
}
