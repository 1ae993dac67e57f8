// SPDX-License-Identifier: GPL-2.0
/* Deferred unwinding: keeping the open cookie's stack for all who ask for it. */
#include "deferred.h"

/**
 * unwind_deferred_fill_cache - walk the open cookie's stack, unless it is cached
 * @info: the current task's state. The caller keeps its cookie from being retired,
 *	and has set its deadline.
 * @state: the value of @info->state
 * @depth: how many frames are wanted
 *
 * On return UNWIND_CACHED is set, and the cache has at least the innermost frame.
 */
void unwind_deferred_fill_cache(struct unwind_task_info *info, unsigned long state,
				unsigned int depth)
{
	/* The barriers in this function pair with the one in unwind_deferred_cached(). */
	if (state & UNWIND_CACHED) {
		if (!unwind_buffer_can_improve(&info->buffer, depth) || state & UNWIND_STALE)
			return;
		atomic_long_andnot(UNWIND_CACHED, &info->state);
		barrier();
	}

	if (state & UNWIND_STALE)
		unwind_buffer_ip_only(&info->buffer, info->regs.ip, UNWIND_END_MOVED);
	else
		unwind_buffer_fill(&info->buffer, &info->regs, depth);

	barrier();
	atomic_long_or(UNWIND_CACHED, &info->state);
}
