// SPDX-License-Identifier: GPL-2.0
/* Deferred unwinding: the stack that a task keeps for its cookie, and the memory for it. */
#include <linux/slab.h>

#include "deferred.h"
#include "stats.h"
#include "walk.h"

/* Enough for perf's default depth. A bigger buffer is kept only while stacks need it. */
#define SMALL_CAPACITY	128U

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
	return info->vmas && resize(info, SMALL_CAPACITY, 0);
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
	if (unlikely(info->capacity > SMALL_CAPACITY && w.nr < SMALL_CAPACITY))
		resize(info, SMALL_CAPACITY, w.nr);

	info->cache = (struct unwind_stacktrace) { w.nr, end, info->buffer };
}

/**
 * unwind_cache_fill - make the cache hold the open cookie's stack
 * @info: the current task's; its cookie cannot be retired meanwhile
 * @state: its state
 * @depth: how many frames are wanted
 *
 * There is always the innermost frame, and afterwards UNWIND_CACHED is set.
 */
void unwind_cache_fill(struct unwind_task_info *info, unsigned long state, unsigned int depth)
{
	struct unwind_stacktrace *cache = &info->cache;

	/* The barriers in this function pair with the one in unwind_deferred_peek(). */
	if (state & UNWIND_CACHED) {
		if (cache->end != UNWIND_END_DEPTH || cache->nr >= depth || state & UNWIND_MOVED)
			return;
		atomic_long_andnot(UNWIND_CACHED, &info->state);
		barrier();
	}

	if (state & UNWIND_MOVED)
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
 * unwind_cache_free - give back all that a task's walks have allocated
 * @info: the current task's, with no cookie open
 */
void unwind_cache_free(struct unwind_task_info *info)
{
	kfree(info->buffer);
	kfree(info->vmas);
	info->buffer = NULL;
	info->capacity = 0;
	info->vmas = NULL;
}
