/* SPDX-License-Identifier: GPL-2.0 */
/* The result of a walk, with the reason why it may be short or wrong. */
#ifndef _UNWIND_REPORT_H
#define _UNWIND_REPORT_H

#include <linux/minmax.h>
#include <linux/tracepoint-defs.h>

#include "../stats.h"
#include "walk.h"

DECLARE_TRACEPOINT(user_unwind_reason);

enum unwind_user_reason unwind_walk_explain(struct unwind_walk *w, enum unwind_user_end end);
void unwind_report_private(unsigned long ip);
void unwind_trace_ip_only(struct unwind_stacktrace *trace, enum unwind_user_end end);

/* Describe a finished walk in @trace, and count it. */
static __always_inline void unwind_walk_describe(struct unwind_walk *w, enum unwind_user_end end,
						 struct unwind_stacktrace *trace)
{
	trace->nr = w->nr;
	trace->end = end;
	trace->entries = w->entries;
	trace->is_private = w->cache->has_private;
	trace->nr_certain = unwind_walk_uses_tables(w) ? min_not_zero(w->guess_nr, w->nr) : 1;
	if (end == UNWIND_END_OUTERMOST && !w->reason)
		trace->reason = UNWIND_REASON_NONE;
	else
		trace->reason = unwind_walk_explain(w, end);
	unwind_count(end);
}

#endif /* _UNWIND_REPORT_H */
