// SPDX-License-Identifier: GPL-2.0
/* Telling tracers and users why a stack is short or doubtful. */
#include <linux/preempt.h>
#include <linux/unwind_user.h>

#include "report.h"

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
	/* The tracepoint's header leaves EM() and EMe() making pairs of a reason and its name. */
	static const struct trace_print_flags names[] = { UNWIND_USER_REASONS };

	static_assert(ARRAY_SIZE(names) == UNWIND_NR_REASONS);
	return reason < UNWIND_NR_REASONS ? names[reason].name : "unknown";
}

/* A tracer of the tracepoint may walk the stack again. That walk is not reported. */
static void report(enum unwind_user_reason reason, unsigned int depth, unsigned int frame,
		   unsigned long address, u64 offset, const char *file)
{
	/* For a task, a softirq, a hardirq and an NMI. */
	static DEFINE_PER_CPU(bool, reporting[4]);
	unsigned int level = interrupt_context_level();

	guard(preempt_notrace)();
	if (this_cpu_xchg(reporting[level], true))
		return;
	trace_user_unwind_reason(reason, depth, frame, address, offset, file);
	this_cpu_write(reporting[level], false);
}

static void report_frame(struct unwind_walk *w, enum unwind_user_reason reason, unsigned int frame)
{
	unsigned long address = w->entries[frame];
	/* A return address can be the end of its mapping. */
	unsigned int back = frame > 0;
	const char *file = "";
	u64 offset = 0;

	guard(rcu)();
	if (unwind_walk_uses_tables(w))
		file = unwind_code_file(w, address - back, &offset);
	report(reason, w->nr, frame, address, *file ? offset + back : 0, file);
}

/* Why has the last frame no caller, although it is not the outermost? */
static enum unwind_user_reason why_short(struct unwind_walk *w, enum unwind_user_end end)
{
	enum unwind_answer answer = w->frame.answer;

	if (end == UNWIND_END_DEPTH)
		return UNWIND_REASON_DEPTH;
	if (end == UNWIND_END_NO_MEMORY)
		return UNWIND_REASON_NO_MEMORY;
	/* A frame pointer that is far from sp is data, so its page need not be a stack's. */
	if ((answer == UNWIND_HAS_RULE || unwind_is_near(w->frame.fp, w->frame.sp)) &&
	    unwind_stack_is_absent(w, end))
		return w->context == UNWIND_ATOMIC ? UNWIND_REASON_STACK_ABSENT :
						     UNWIND_REASON_STACK_UNREADABLE;
	if (answer == UNWIND_HAS_RULE)
		return UNWIND_REASON_BAD_ENTRY;
	if (unwind_walk_uses_tables(w) && unwind_code_is_copied_text(w, w->entries[w->nr - 1]))
		return UNWIND_REASON_COPIED_TEXT;
	return answer == UNWIND_NO_ENTRY ? UNWIND_REASON_NO_ENTRY : UNWIND_REASON_NO_FRAME_POINTER;
}

/**
 * unwind_walk_explain - tell why a stack may be short or wrong, and fire the tracepoint
 * @w: a finished walk
 * @end: what unwind_walk_finish() returned
 *
 * Context: That of the walk, whose cache is still in use.
 * Return: The reason.
 */
enum unwind_user_reason unwind_walk_explain(struct unwind_walk *w, enum unwind_user_end end)
{
	enum unwind_user_reason reason = w->reason;
	unsigned int nr = w->nr;

	if (end != UNWIND_END_OUTERMOST && reason != UNWIND_REASON_NOT_COMPILED)
		reason = why_short(w, end);
	else if (reason)
		nr = min(nr, w->reason_nr);
	if (reason == UNWIND_REASON_NOT_COMPILED && w->context != UNWIND_ATOMIC)
		reason = UNWIND_REASON_NOT_READ;
	if (reason && trace_user_unwind_reason_enabled())
		report_frame(w, reason, nr - 1);
	return reason;
}

/**
 * unwind_report_private - report a stack that its tracer may not see
 * @ip: the innermost frame
 */
void unwind_report_private(unsigned long ip)
{
	report(UNWIND_REASON_PRIVATE_FILE, 1, 0, ip, 0, "");
}

/**
 * unwind_trace_ip_only - describe, count and report a stack that could not be walked
 * @trace: a stack whose first entry is set
 * @end: UNWIND_END_MOVED or UNWIND_END_NO_MEMORY
 */
void unwind_trace_ip_only(struct unwind_stacktrace *trace, enum unwind_user_end end)
{
	trace->nr = 1;
	trace->nr_certain = 1;
	trace->is_private = false;
	trace->end = end;
	trace->reason = end == UNWIND_END_MOVED ? UNWIND_REASON_MOVED : UNWIND_REASON_NO_MEMORY;
	unwind_count(end);
	report(trace->reason, 1, 0, trace->entries[0], 0, "");
}
