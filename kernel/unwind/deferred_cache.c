// SPDX-License-Identifier: GPL-2.0
/* Deferred unwinding: the per-task cache of the open cookie's stack. */
#include <linux/slab.h>

#include "deferred.h"
#include "stats.h"
#include "walk.h"

/* Change to a buffer of @capacity entries, and keep the first @nr. */
static bool resize(struct unwind_task_info *info, unsigned int capacity, unsigned int nr)
{
	unsigned long *buffer = kmalloc_array(capacity, sizeof(*buffer), UNWIND_GFP);

	if (!buffer)
		return false;
	if (nr)
		memcpy(buffer, info->buffer, nr * sizeof(*buffer));
	kfree(info->buffer);
	info->buffer = buffer;
	info->capacity = capacity;
	return true;
}

static bool allocate(struct unwind_task_info *info)
{
	if (!info->vmas)
		info->vmas = kzalloc(sizeof(*info->vmas), UNWIND_GFP);
	return info->vmas && resize(info, UNWIND_MIN_CAPACITY, 0);
}

static void walk_into_cache(struct unwind_task_info *info, unsigned int depth)
{
	struct unwind_walk w __uninitialized;
	enum unwind_user_end end;

	unwind_walk_start(&w, current, current->mm, &info->regs, info->vmas);
	for (;;) {
		end = unwind_walk_run(&w, info->buffer, min(depth, info->capacity));
		if (end != UNWIND_END_DEPTH || w.nr >= depth)
			break;
		if (!resize(info, 2 * info->capacity, w.nr)) {
			end = UNWIND_END_NO_MEMORY;
			break;
		}
	}
	if (unlikely(info->capacity > UNWIND_MIN_CAPACITY && w.nr < UNWIND_MIN_CAPACITY))
		resize(info, UNWIND_MIN_CAPACITY, w.nr);

	info->cache = (struct unwind_stacktrace) { w.nr, end, info->buffer };
}

/**
 * unwind_cache_fill - walk the open cookie's stack, unless it is cached
 * @info: the current task's state. The caller keeps its cookie from being retired.
 * @state: the value of @info->state
 * @depth: how many frames are wanted
 *
 * On return UNWIND_CACHED is set, and the cache has at least the innermost frame.
 */
void unwind_cache_fill(struct unwind_task_info *info, unsigned long state, unsigned int depth)
{
	struct unwind_stacktrace *cache = &info->cache;

	/* The barriers in this function pair with the one in unwind_deferred_peek(). */
	if (state & UNWIND_CACHED) {
		if (cache->end != UNWIND_END_DEPTH || cache->nr >= depth || state & UNWIND_STALE)
			return;
		atomic_long_andnot(UNWIND_CACHED, &info->state);
		barrier();
	}

	if (state & UNWIND_STALE)
		*cache = (struct unwind_stacktrace) { 1, UNWIND_END_MOVED, &info->regs.ip };
	else if (!info->buffer && !allocate(info))
		*cache = (struct unwind_stacktrace) { 1, UNWIND_END_NO_MEMORY, &info->regs.ip };
	else
		walk_into_cache(info, depth);
	unwind_count(cache->end);

	barrier();
	atomic_long_or(UNWIND_CACHED, &info->state);
}

/**
 * unwind_cache_free - free the memory that a task's walks have allocated
 * @info: the current task's state, with no cookie open
 */
void unwind_cache_free(struct unwind_task_info *info)
{
	kfree(info->buffer);
	kfree(info->vmas);
	info->buffer = NULL;
	info->capacity = 0;
	info->vmas = NULL;
}
