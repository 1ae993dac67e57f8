// SPDX-License-Identifier: GPL-2.0
/* Deferred unwinding: walking into a buffer of the task, which grows with the stack. */
#include <linux/export.h>
#include <linux/sched/clock.h>
#include <linux/slab.h>
#include <linux/unwind_deferred.h>

#include "buffer.h"
#include "walk/report.h"

/* Change to an array of @capacity entries, and keep the first @nr. */
static bool resize(struct unwind_buffer *b, unsigned int capacity, unsigned int nr)
{
	unsigned long *entries = kmalloc_array(capacity, sizeof(*entries), UNWIND_GFP);

	if (!entries)
		return false;
	if (nr)
		memcpy(entries, b->entries, nr * sizeof(*entries));
	kfree(b->entries);
	b->entries = entries;
	b->capacity = capacity;
	return true;
}

static bool allocate(struct unwind_buffer *b)
{
	b->lookups = b->lookups ?: unwind_cache_alloc();
	return b->lookups && resize(b, UNWIND_MIN_CAPACITY, 0);
}

static void walk(struct unwind_buffer *b, const struct unwind_user_regs *regs,
		 unsigned int depth)
{
	struct unwind_walk w __uninitialized;
	enum unwind_user_end end;

	if (unlikely(b->lookups->too_small))
		unwind_cache_grow(b->lookups);
	unwind_walk_start(&w, current, current->mm, regs, b->lookups, UNWIND_SLEEPING);
	w.deadline = b->deadline;
	for (;;) {
		end = unwind_walk_run(&w, b->entries, min(depth, b->capacity));
		if (end != UNWIND_END_DEPTH || w.nr >= depth)
			break;
		if (!resize(b, 2 * b->capacity, w.nr)) {
			end = UNWIND_END_NO_MEMORY;
			break;
		}
	}
	unwind_walk_describe(&w, unwind_walk_finish(&w, end), &b->trace);
	if (unlikely(b->capacity > UNWIND_MIN_CAPACITY && w.nr < UNWIND_MIN_CAPACITY))
		resize(b, UNWIND_MIN_CAPACITY, w.nr);
	b->trace.entries = b->entries;
}

static DEFINE_PER_CPU(u64, walk_time);

static noinline void timed_walk(struct unwind_buffer *b, const struct unwind_user_regs *regs,
				unsigned int depth)
{
	unsigned long switches = current->nvcsw + current->nivcsw;
	u64 start = local_clock();

	walk(b, regs, depth);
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

/**
 * unwind_deferred_deadline - get the time by which a callback should stop waiting
 *
 * The walk and all of its callbacks share one timeout. A task that has hit it backs
 * off, and the deadline of its next walks has passed already when they start.
 *
 * Context: A callback.
 * Return: The deadline, in jiffies.
 */
unsigned long unwind_deferred_deadline(void)
{
	return current->unwind_info.buffer.deadline;
}
EXPORT_SYMBOL_GPL(unwind_deferred_deadline);

/**
 * unwind_buffer_ip_only - store a stack that could not be walked
 * @b: the current task's buffer
 * @ip: the innermost frame
 * @end: as for unwind_trace_ip_only()
 */
void unwind_buffer_ip_only(struct unwind_buffer *b, unsigned long ip, enum unwind_user_end end)
{
	b->ip = ip;
	b->trace.entries = &b->ip;
	unwind_trace_ip_only(&b->trace, end);
}

/**
 * unwind_buffer_fill - walk the current task's stack
 * @b: its buffer, after unwind_buffer_begin(). It gets at least the innermost frame.
 * @regs: the registers to start from
 * @depth: how many frames are wanted
 *
 * Context: Process context; it may sleep.
 */
void unwind_buffer_fill(struct unwind_buffer *b, const struct unwind_user_regs *regs,
			unsigned int depth)
{
	b->no_wait = !time_before(jiffies, b->deadline);
	if (!b->entries && !allocate(b))
		unwind_buffer_ip_only(b, regs->ip, UNWIND_END_NO_MEMORY);
	else if (b->trace.nr >= UNWIND_TIMED_DEPTH)
		timed_walk(b, regs, depth);
	else
		walk(b, regs, depth);
}

/**
 * unwind_buffer_free - free the memory that a task's walks have allocated
 * @b: the current task's buffer, which no cookie refers to
 */
void unwind_buffer_free(struct unwind_buffer *b)
{
	unwind_cache_destroy(b->lookups);
	b->lookups = NULL;
	kfree(b->entries);
	b->entries = NULL;
	b->capacity = 0;
	b->trace.is_private = false;
}
