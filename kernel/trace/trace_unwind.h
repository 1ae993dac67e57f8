/* SPDX-License-Identifier: GPL-2.0 */
/* Deferred user stacks in ftrace: the option userstacktrace_delay, and the triggers. */
#ifndef _TRACE_UNWIND_H
#define _TRACE_UNWIND_H

#include "trace.h"

#ifdef CONFIG_USER_UNWIND_TRACE

int trace_unwind_enable(struct trace_array *tr);
void trace_unwind_remove(struct trace_array *tr);
void trace_unwind_request(struct trace_array *tr, unsigned int trace_ctx);

/* Follow the event that @tr has just recorded with a cookie, if the option is on. */
static __always_inline void trace_unwind_event(struct trace_array *tr, unsigned int trace_ctx)
{
	if (unlikely(tr->trace_flags & TRACE_ITER_USERSTACKTRACE_DELAY))
		trace_unwind_request(tr, trace_ctx);
}

/* Prepare for a change of the option @mask. Returns 0 or an errno. */
static inline int trace_unwind_set_flag(struct trace_array *tr, u64 mask, int enabled)
{
	return mask == TRACE_ITER_USERSTACKTRACE_DELAY && enabled ? trace_unwind_enable(tr) : 0;
}

#else

static inline int trace_unwind_enable(struct trace_array *tr)
{
	return -ENODEV;
}

static inline void trace_unwind_remove(struct trace_array *tr) { }
static inline void trace_unwind_request(struct trace_array *tr, unsigned int trace_ctx) { }
static inline void trace_unwind_event(struct trace_array *tr, unsigned int trace_ctx) { }

static inline int trace_unwind_set_flag(struct trace_array *tr, u64 mask, int enabled)
{
	return 0;
}

#endif /* CONFIG_USER_UNWIND_TRACE */

#endif /* _TRACE_UNWIND_H */
