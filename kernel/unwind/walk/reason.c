// SPDX-License-Identifier: GPL-2.0
/*
 * Finding the frame that made a stack short or doubtful, and reporting it.
 *
 * This looks back at a finished walk, so that a walk that goes well pays nothing for it.
 */
#include <linux/preempt.h>
#include <linux/unwind_user.h>

#include "reason.h"

#define CREATE_TRACE_POINTS
#include <trace/events/unwind.h>

/**
 * unwind_user_reason_name - name the reason why a stack may be short or wrong
 * @reason: the reason
 *
 * Return: A static string of one word, as the tracepoint user_unwind_reason prints it.
 */
const char *unwind_user_reason_name(enum unwind_user_reason reason)
{
	static const char * const names[UNWIND_NR_REASONS] = {
		[UNWIND_REASON_NONE]		= "none",
		[UNWIND_REASON_HEURISTIC]	= "heuristic",
		[UNWIND_REASON_DEPTH]		= "depth",
		[UNWIND_REASON_NO_ENTRY]	= "no_entry",
		[UNWIND_REASON_BAD_ENTRY]	= "bad_entry",
		[UNWIND_REASON_NO_FRAME_POINTER] = "no_frame_pointer",
		[UNWIND_REASON_NOT_COMPILED]	= "not_compiled",
		[UNWIND_REASON_STACK_ABSENT]	= "stack_absent",
		[UNWIND_REASON_NO_MEMORY]	= "no_memory",
		[UNWIND_REASON_MOVED]		= "moved",
	};

	return reason < UNWIND_NR_REASONS ? names[reason] : "unknown";
}

/* A tracer of the tracepoint may walk the stack again. That walk is not reported. */
static void report(enum unwind_user_reason reason, unsigned int depth,
		   const struct unwind_cause *cause)
{
	/* For a task, a softirq, a hardirq and an NMI. */
	static DEFINE_PER_CPU(bool, reporting[4]);
	unsigned int level = interrupt_context_level();

	guard(preempt_notrace)();
	if (this_cpu_xchg(reporting[level], true))
		return;
	trace_user_unwind_reason(reason, depth, cause->frame, cause->address, cause->offset,
				 cause->file);
	this_cpu_write(reporting[level], false);
}

/* Blame the last of the first @nr frames. Returns the reason that a failed step there has. */
static enum unwind_user_reason blame(struct unwind_walk *w, unsigned int nr,
				     struct unwind_cause *cause)
{
	nr = min(nr, w->nr);
	*cause = (struct unwind_cause) {
		.frame = nr - 1, .address = w->entries[nr - 1], .file = "",
	};
	return w->tables ? unwind_code_blame(w, cause) : UNWIND_REASON_NO_FRAME_POINTER;
}

static enum unwind_user_reason why_doubtful(struct unwind_walk *w, struct unwind_cause *cause)
{
	enum unwind_user_reason reason;

	if (w->heuristic_nr) {
		blame(w, w->heuristic_nr, cause);
		return UNWIND_REASON_HEURISTIC;
	}
	if (!w->fallback_nr || w->fallback_nr >= w->nr)
		return UNWIND_REASON_NONE;

	/* Generated code is meant to be walked by its frame pointer. Code in a file may not be. */
	reason = blame(w, w->fallback_nr, cause);
	if (reason == UNWIND_REASON_NO_FRAME_POINTER)
		return UNWIND_REASON_NONE;
	return reason == UNWIND_REASON_NOT_COMPILED ? reason : UNWIND_REASON_HEURISTIC;
}

static enum unwind_user_reason why_short(struct unwind_walk *w, enum unwind_user_end end,
					 struct unwind_cause *cause)
{
	enum unwind_user_reason reason = blame(w, w->nr, cause);
	bool has_entry = reason == UNWIND_REASON_BAD_ENTRY;

	/* A frame pointer that is far from sp is data, so its page need not be a stack's. */
	if (end == UNWIND_END_UNREADABLE &&
	    (has_entry || w->frame.fp - w->frame.sp < UNWIND_FRAME_REACH))
		return UNWIND_REASON_STACK_ABSENT;
	/* An earlier step by the frame pointer is more likely to be wrong than a table. */
	return has_entry && w->fallback_nr ? blame(w, w->fallback_nr, cause) : reason;
}

/**
 * unwind_walk_explain - find why a stack may be short or wrong, and fire the tracepoint
 * @w: a finished walk
 * @end: why it ended
 *
 * Context: That of the walk, whose VMA cache is still in use.
 * Return: The reason.
 */
enum unwind_user_reason unwind_walk_explain(struct unwind_walk *w, enum unwind_user_end end)
{
	bool traced = trace_user_unwind_reason_enabled();
	enum unwind_user_reason reason;
	struct unwind_cause cause;

	/* This keeps the name of the file valid. */
	guard(rcu)();
	if (w->missed) {
		blame(w, w->missed_nr ?: w->nr, &cause);
		reason = UNWIND_REASON_NOT_COMPILED;
	} else if (end == UNWIND_END_DEPTH || end == UNWIND_END_NO_MEMORY) {
		if (traced)
			blame(w, w->nr, &cause);
		reason = end == UNWIND_END_DEPTH ? UNWIND_REASON_DEPTH : UNWIND_REASON_NO_MEMORY;
	} else if (unwind_walk_is_whole(w, end)) {
		reason = why_doubtful(w, &cause);
	} else {
		reason = why_short(w, end, &cause);
	}

	if (traced && reason != UNWIND_REASON_NONE)
		report(reason, w->nr, &cause);
	return reason;
}

/**
 * unwind_trace_ip_only - describe, count and report a stack that could not be walked
 * @trace: a stack whose first entry is set
 * @end: UNWIND_END_MOVED or UNWIND_END_NO_MEMORY
 */
void unwind_trace_ip_only(struct unwind_stacktrace *trace, enum unwind_user_end end)
{
	struct unwind_cause cause = { .address = trace->entries[0], .file = "" };

	trace->nr = 1;
	trace->nr_certain = 1;
	trace->end = end;
	trace->reason = end == UNWIND_END_MOVED ? UNWIND_REASON_MOVED : UNWIND_REASON_NO_MEMORY;
	unwind_count(end);
	report(trace->reason, 1, &cause);
}
