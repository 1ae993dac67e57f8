// SPDX-License-Identifier: GPL-2.0
/*
 * The loop of the user space stack walker. It only goes forwards: a caller is stored once
 * it has been checked, and no frame is ever replaced. All that can happen afterwards is
 * that the stack is cut at its end.
 *
 * A fast path takes as many ordinary frames as it can in one user access window.
 * The slow path then takes one frame, or finds the end of the stack.
 */
#include <linux/log2.h>

#include "../stats.h"
#include "window.h"

/* @left counts up to 0, which saves a compare. */
static __always_inline void follow_fp(struct unwind_walk *w, const struct unwind_user_abi *abi)
{
	struct unwind_frame frame __uninitialized;
	unsigned long *full = w->entries + w->max;
	long left = (long)w->nr - w->max;
	struct unwind_window win;

	if (!unwind_window_open(&win, w, abi))
		return;
	frame.sp = w->frame.sp;
	frame.fp = w->frame.fp;
	/* Otherwise gcc computes it again for each frame. */
	OPTIMIZER_HIDE_VAR(full);
	while (unwind_window_step(&win, abi, &frame, unwind_simple_record(abi))) {
		full[left] = frame.ip;
		if (!++left)
			break;
	}
	unwind_window_close(&win);

	if (w->nr == w->max + left)
		return;
	w->nr = w->max + left;
	w->frame.ip = full[left - 1];
	w->frame.sp = frame.sp;
	w->frame.fp = frame.fp;
	w->frame.flags = UNWIND_FRAME_RECORD | UNWIND_FRAME_GUESSED;
}

/* The fast path without tables. It is not inlined, so that the loop has all registers. */
static noinline void fp_fast_path(struct unwind_walk *w)
{
	if (w->nr == 1 && w->regs->at_entry)
		return;
	if (w->regs->word_size == 8)
		follow_fp(w, arch_unwind_user_abi(8));
	else if (IS_ENABLED(CONFIG_COMPAT))
		follow_fp(w, arch_unwind_user_abi(4));
}

/* It loads from user space, so it cannot walk another task. */
static __always_inline void fast_path(struct unwind_walk *w)
{
	if (unwind_walk_uses_tables(w))
		unwind_tables_fast_path(w);
	else
		fp_fast_path(w);
}

/* Without tables, the caller is the one that the architecture's walker would find. */
static enum unwind_user_end fp_caller(struct unwind_walk *w, struct unwind_frame *caller)
{
	const struct unwind_user_abi *abi = unwind_walk_abi(w);
	struct unwind_rule rule = unwind_rule_fp(abi);
	enum unwind_user_end end;

	if (w->nr == 1 && w->regs->at_entry)
		rule = unwind_rule_entry(abi, 0);
	end = unwind_step(w, &rule, caller);
	if (end == UNWIND_END_OUTERMOST && !unwind_came_by_fp(&w->frame))
		return UNWIND_END_BAD_FRAME;
	return end;
}

/*
 * A caller's frame may be anywhere, because signal handlers and coroutines have
 * their own stacks. A loop must contain a step that does not raise sp, so
 * Brent's cycle detection need only see those steps.
 */
static bool closes_loop(struct unwind_walk *w, const struct unwind_frame *caller)
{
	/* A leaf without a frame shares its sp with its caller. */
	if (caller->sp > w->frame.sp ||
	    (caller->sp == w->frame.sp && w->frame.flags & UNWIND_FRAME_INTERRUPTED &&
	     !(caller->flags & UNWIND_FRAME_INTERRUPTED)))
		return false;
	if (w->sp_drops && caller->sp == w->loop_sp)
		return true;
	if (is_power_of_2(++w->sp_drops)) {
		w->loop_sp = caller->sp;
		w->loop_nr = w->nr;
	}
	return false;
}

/* The slow path. It stores the caller if there is room. */
static enum unwind_user_end advance(struct unwind_walk *w)
{
	struct unwind_frame caller __uninitialized;
	enum unwind_user_end end;

	end = unwind_walk_uses_tables(w) ? unwind_find_caller(w, &caller) : fp_caller(w, &caller);
	if (end != UNWIND_CONTINUE)
		return end;
	if (closes_loop(w, &caller)) {
		/* The frames from there on are a repetition. */
		w->nr = w->loop_nr;
		return UNWIND_END_LOOP;
	}

	if (w->nr < w->max)
		w->entries[w->nr] = caller.ip;
	w->nr++;
	w->frame = caller;
	return UNWIND_CONTINUE;
}

/**
 * unwind_walk_run - walk until the stack ends or the buffer is full
 * @w: a walk that is new, or whose last run returned UNWIND_END_DEPTH
 * @entries: where to store the frames; it holds the @w->nr frames of earlier runs
 * @max: how many fit, at least one
 *
 * Context: That of @w.
 * Return: Why the walk stopped, for unwind_walk_finish().
 */
enum unwind_user_end unwind_walk_run(struct unwind_walk *w, unsigned long *entries,
				     unsigned int max)
{
	enum unwind_user_end end;

	w->entries = entries;
	w->max = max;
	if (!w->nr)
		entries[w->nr++] = w->frame.ip;

	while (w->nr < max) {
		if (!unwind_walk_is_remote(w))
			fast_path(w);
		if (w->nr == max)
			break;
		end = advance(w);
		if (end != UNWIND_CONTINUE)
			return end;
	}
	return UNWIND_END_DEPTH;
}

/**
 * unwind_walk_settle - decide on a guess that nothing has vouched for so far
 * @w: a walk with such a guess, after its last run
 * @end: as for unwind_walk_finish()
 *
 * The guess stands if the walk reaches the outermost frame. A full buffer is no proof,
 * so the walk then goes on without storing, and must not fail within UNWIND_LOOKAHEAD
 * frames. Otherwise the stack is cut at the guess.
 *
 * Return: As unwind_walk_finish().
 */
enum unwind_user_end unwind_walk_settle(struct unwind_walk *w, enum unwind_user_end end)
{
	if (end == UNWIND_END_DEPTH || end == UNWIND_END_NO_MEMORY) {
		enum unwind_user_end later = UNWIND_CONTINUE;

		while (later == UNWIND_CONTINUE && w->nr < w->max + UNWIND_LOOKAHEAD &&
		       w->doubt_nr && w->doubt_nr < w->max)
			later = advance(w);
		if (later == UNWIND_CONTINUE ||
		    (w->nr > w->max && (later == UNWIND_END_OUTERMOST || !w->doubt_nr))) {
			w->nr = w->max;
			return end;
		}
		end = later;
	}
	if (end == UNWIND_END_OUTERMOST || !w->doubt_nr || w->doubt_nr >= w->nr)
		return end;

	if (w->reason == UNWIND_REASON_HEURISTIC)
		unwind_count(UNWIND_STAT_HEURISTIC_DISCARDS);
	w->nr = w->doubt_nr;
	w->frame.answer = w->doubt_answer;
	return UNWIND_END_BAD_FRAME;
}
