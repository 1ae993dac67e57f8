// SPDX-License-Identifier: GPL-2.0
/* Deferred unwinding: the per-task cache of the open cookie's stack. */
#include <linux/sched/clock.h>
#include <linux/slab.h>

#include "deferred.h"
#include "walk/report.h"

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
	info->lookups = info->lookups ?: unwind_cache_alloc();
	return info->lookups && resize(info, UNWIND_MIN_CAPACITY, 0);
}

static void walk_into_cache(struct unwind_task_info *info, unsigned int depth)
{
	struct unwind_walk w __uninitialized;
	enum unwind_user_end end;

	if (unlikely(info->lookups->too_small))
		unwind_cache_grow(info->lookups);
	unwind_walk_start(&w, current, current->mm, &info->regs, info->lookups, UNWIND_SLEEPING);
	w.deadline = info->deadline;
	for (;;) {
		end = unwind_walk_run(&w, info->buffer, min(depth, info->capacity));
		if (end != UNWIND_END_DEPTH || w.nr >= depth)
			break;
		if (!resize(info, 2 * info->capacity, w.nr)) {
			end = UNWIND_END_NO_MEMORY;
			break;
		}
	}
	unwind_walk_describe(&w, unwind_walk_finish(&w, end), &info->cache);
	if (unlikely(info->capacity > UNWIND_MIN_CAPACITY && w.nr < UNWIND_MIN_CAPACITY))
		resize(info, UNWIND_MIN_CAPACITY, w.nr);
	info->cache.entries = info->buffer;
}

static DEFINE_PER_CPU(u64, walk_time);

static noinline void timed_walk(struct unwind_task_info *info, unsigned int depth)
{
	unsigned long switches = current->nvcsw + current->nivcsw;
	u64 start = local_clock();

	walk_into_cache(info, depth);
	guard(preempt)();
	if (switches == current->nvcsw + current->nivcsw)
		this_cpu_add(walk_time, local_clock() - start);
}

/**
 * unwind_deferred_time - get the time that this CPU has spent in deep walks
 *
 * A walk counts if the thread's previous one was deep, and if it kept the CPU.
 *
 * Context: Any, with preemption disabled.
 * Return: Nanoseconds since boot.
 */
u64 unwind_deferred_time(void)
{
	return this_cpu_read(walk_time);
}

/* Might another walk find more of the cached stack? */
static bool can_improve(const struct unwind_task_info *info, unsigned int depth)
{
	const struct unwind_stacktrace *cache = &info->cache;

	if (cache->end == UNWIND_END_DEPTH && cache->nr < depth)
		return true;
	return info->no_wait && time_before(jiffies, info->deadline) &&
	       cache->reason >= UNWIND_REASON_NO_ENTRY;
}

static void cache_ip_only(struct unwind_task_info *info, enum unwind_user_end end)
{
	info->cache.entries = &info->regs.ip;
	unwind_trace_ip_only(&info->cache, end);
}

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
		if (!can_improve(info, depth) || state & UNWIND_STALE)
			return;
		atomic_long_andnot(UNWIND_CACHED, &info->state);
		barrier();
	}

	info->no_wait = !time_before(jiffies, info->deadline);
	if (state & UNWIND_STALE)
		cache_ip_only(info, UNWIND_END_MOVED);
	else if (!info->buffer && !allocate(info))
		cache_ip_only(info, UNWIND_END_NO_MEMORY);
	else if (info->cache.nr >= UNWIND_TIMED_DEPTH)
		timed_walk(info, depth);
	else
		walk_into_cache(info, depth);

	barrier();
	atomic_long_or(UNWIND_CACHED, &info->state);
}

/**
 * unwind_deferred_free_cache - free the memory that a task's walks have allocated
 * @info: the current task's state, with no cookie open
 */
void unwind_deferred_free_cache(struct unwind_task_info *info)
{
	unwind_cache_destroy(info->lookups);
	info->lookups = NULL;
	kfree(info->buffer);
	info->buffer = NULL;
	info->capacity = 0;
	info->cache.is_private = false;
}
