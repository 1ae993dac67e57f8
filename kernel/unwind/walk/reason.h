/* SPDX-License-Identifier: GPL-2.0 */
/* The result of a walk, with the reason why it may be short or wrong. */
#ifndef _UNWIND_REASON_H
#define _UNWIND_REASON_H

#include <linux/minmax.h>
#include <linux/tracepoint-defs.h>

#include "../stats.h"
#include "walk.h"

DECLARE_TRACEPOINT(user_unwind_reason);

enum unwind_user_reason unwind_walk_explain(struct unwind_walk *w, enum unwind_user_end end);
void unwind_trace_ip_only(struct unwind_stacktrace *trace, enum unwind_user_end end);

/* Describe a finished walk in @trace, and count it. */
static __always_inline void unwind_walk_finish(struct unwind_walk *w, enum unwind_user_end end,
					       struct unwind_stacktrace *trace)
{
	unsigned int doubt = w->tables ? min_not_zero(w->fallback_nr, w->heuristic_nr) : 1;

	trace->nr = w->nr;
	trace->end = end;
	trace->entries = w->entries;
	trace->nr_certain = min_not_zero(doubt, w->nr);
	if (end == UNWIND_END_OUTERMOST && !w->fallback_nr && !w->heuristic_nr)
		trace->reason = UNWIND_REASON_NONE;
	else
		trace->reason = unwind_walk_explain(w, end);
	unwind_count(end);
}

#endif /* _UNWIND_REASON_H */
