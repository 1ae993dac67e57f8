// SPDX-License-Identifier: GPL-2.0
/*
 * The immediate walk, which runs while a sample is taken.
 *
 * It reads compiled tables and present pages only, takes no lock and allocates
 * nothing. What it lacks, the task provides in task work: its cache, and by a walk
 * that may sleep, the chunks and the pages of its stack.
 */
#include <linux/sched/mm.h>
#include <linux/slab.h>
#include <linux/task_work.h>
#include <linux/unwind_immediate.h>
#include <linux/unwind_user.h>

#include "ahead.h"
#include "walk/regs.h"
#include "walk/report.h"

/* Stands for the address of a miss if the thread lacks only a cache, or a larger one. */
#define NO_MISS		ULONG_MAX

/**
 * unwind_immediate_enabled - do the sysctls allow the immediate walk?
 *
 * Context: Any.
 * Return: false if samples get exactly the architecture's own walk.
 */
bool unwind_immediate_enabled(void)
{
	return READ_ONCE(sysctl_unwind_user_immediate) && unwind_tables_enabled();
}

/* The barriers pair with a walk in an interrupt, which reads the flag and then the cache. */
static __always_inline void set_busy(struct unwind_cache *cache, bool busy)
{
	barrier();
	WRITE_ONCE(cache->busy, busy);
	barrier();
}

/* Give the current task a cache that is large enough. Returns false if there is no memory. */
static bool provide_cache(struct unwind_immediate_info *info)
{
	struct unwind_cache *cache = info->cache;
	bool enough;

	if (!cache) {
		cache = unwind_cache_alloc();
		/* A sleepable tracer of the allocator may have been faster. */
		if (cmpxchg(&info->cache, NULL, cache))
			unwind_cache_destroy(cache);
		return info->cache;
	}
	set_busy(cache, true);
	enough = !cache->too_small || unwind_cache_grow(cache);
	set_busy(cache, false);
	return enough;
}

/* Where would an atomic walk have gone on, had it been able to sleep? Returns 0 if nowhere. */
static __always_inline unsigned long what_it_lacks(const struct unwind_walk *w,
						   enum unwind_user_end end)
{
	/* NUMA balancing hides pages, and the outer ones of a stack are not touched again. */
	if (end == UNWIND_END_UNREADABLE && w->frame.answer == UNWIND_HAS_RULE)
		return w->missed ?: w->frame.ip;
	return w->missed;
}

/* Walk on behalf of the task itself. Returns as what_it_lacks(). */
static unsigned long rehearse(struct unwind_cache *cache, unsigned long *entries,
			      enum unwind_context context, unsigned long deadline)
{
	struct pt_regs *user = unwind_user_pt_regs();
	struct unwind_user_regs regs;
	enum unwind_user_end end;
	struct unwind_walk w;

	if (!user)
		return 0;
	unwind_regs_save(&regs, user, current);
	unwind_walk_start(&w, current, current->mm, &regs, cache, context);
	w.deadline = deadline;
	end = unwind_walk_finish(&w, unwind_walk_run(&w, entries, UNWIND_MISS_DEPTH));
	return what_it_lacks(&w, end);
}

/* Compile and map what the current stack needs. Returns false if the next walk will miss too. */
static bool mend(struct unwind_immediate_info *info, unsigned long addr)
{
	unsigned long deadline = unwind_wait_begin(info->backoff_until);
	unsigned long *entries;
	bool mended;

	/* At a cap of 0, nothing could be kept. */
	if (!unwind_immediate_enabled() || !READ_ONCE(sysctl_unwind_user_tables_kb))
		return false;
	entries = kmalloc_array(UNWIND_MISS_DEPTH, sizeof(*entries), UNWIND_GFP);
	if (!entries)
		return false;

	set_busy(info->cache, true);
	rehearse(info->cache, entries, UNWIND_SLEEPING, deadline);
	unwind_ahead_after_miss(addr, deadline);
	mended = !rehearse(info->cache, entries, UNWIND_ATOMIC, deadline);
	set_busy(info->cache, false);
	/* Otherwise the time has gone to other tasks, or to compiling ahead. */
	if (!mended)
		unwind_wait_end(deadline, &info->backoff_until);
	kfree(entries);
	return mended;
}

/*
 * When may the work run again, which has run since @start? At a small cap every sample may miss,
 * so after a burst it gets half of the task's time. If it has failed, a tracer of the return to
 * user mode would queue it again for ever.
 */
static unsigned long next_work(unsigned long last, unsigned long start, bool mended)
{
	unsigned long now = jiffies;

	if (!mended)
		return now + max(UNWIND_MISS_INTERVAL, min(now - start, UNWIND_MISS_BURST));
	if (time_before(last, start - UNWIND_MISS_BURST))
		last = start - UNWIND_MISS_BURST;
	return last + 2 * min(now - start, UNWIND_MISS_BURST / 2);
}

static void handle_miss(struct callback_head *work)
{
	struct unwind_immediate_info *info = &current->unwind_immediate;
	unsigned long addr = info->missed, start = jiffies;
	/* In exec and exit the cache has been freed, and must stay so. */
	bool mended = !info->old_mm && provide_cache(info) && (addr == NO_MISS || mend(info, addr));

	/* The barrier and the stores pair with note_miss() in an interrupt. */
	WRITE_ONCE(info->next_work, next_work(info->next_work, start, mended));
	barrier();
	WRITE_ONCE(info->missed, 0);
}

/*
 * If the task has checked its flags for the last time, the work runs at its next return to
 * user mode. An NMI does not check them, and on a nohz_full CPU no interrupt need follow.
 */
static noinline void note_miss(unsigned long addr)
{
	struct unwind_immediate_info *info = &current->unwind_immediate;

	/* These pair with handle_miss(), and with a nested call. */
	if (time_before(jiffies, READ_ONCE(info->next_work)) ||
	    cmpxchg_local(&info->missed, 0, addr))
		return;
	task_work_add(current, &info->work, in_nmi() ? TWA_NMI_CURRENT : TWA_CURRENT);
}

static __always_inline int walk(struct pt_regs *user, struct unwind_cache *cache,
				unsigned long *entries, unsigned int max, bool public_only)
{
	struct unwind_user_regs regs __uninitialized;
	struct unwind_walk w __uninitialized;
	enum unwind_user_end end;

	unwind_regs_save(&regs, user, current);
	unwind_walk_start(&w, current, current->mm, &regs, cache, UNWIND_ATOMIC);
	end = unwind_walk_run(&w, entries, min(max, UNWIND_USER_MAX_ENTRIES));
	end = unwind_walk_finish(&w, end);
	unwind_count(UNWIND_STAT_IMMEDIATE_WALKS);
	if (unlikely(cache->has_private) && public_only) {
		unwind_report_private(regs.ip);
		return -EACCES;
	}
	if (tracepoint_enabled(user_unwind_reason))
		unwind_walk_explain(&w, end);
	if (unlikely(w.missed))
		unwind_count(UNWIND_STAT_IMMEDIATE_MISSES);
	if (unlikely(what_it_lacks(&w, end) || cache->too_small))
		note_miss(what_it_lacks(&w, end) ?: NO_MISS);
	return w.nr;
}

/* The thread has no cache yet, or we have interrupted a walk that is using it. */
static noinline int walk_without_cache(struct pt_regs *user, unsigned long *entries,
				       unsigned int max, bool public_only)
{
	struct unwind_cache cache __uninitialized;
	int nr;

	unwind_cache_init(&cache);
	nr = walk(user, &cache, entries, max, public_only);
	if (!current->unwind_immediate.cache)
		note_miss(NO_MISS);
	return nr;
}

/**
 * unwind_immediate - walk the current task's user stack by compiled tables
 * @regs: the registers of a sample. The walk starts from the task's saved user
 *	registers, because a PMU may have put those of an earlier moment into @regs.
 * @entries: where to store the frames, innermost first
 * @max: how many fit
 * @public_only: the tracer may not read the memory of the process
 *
 * From a frame whose rule is not compiled on, the walk follows frame pointers. The
 * task then compiles what was missing, before it returns to user mode.
 *
 * Context: Any in which RCU is watching, NMI included.
 * Return: The number of frames, which is 0 once exec or exit has taken the task's stack
 * away; or an errno if the caller must use its own walker. That is -EACCES with @public_only,
 * if the thread's walks have passed through a file that not every user can read.
 */
int unwind_immediate(struct pt_regs *regs, unsigned long *entries, unsigned int max,
		     bool public_only)
{
	struct unwind_immediate_info *info = &current->unwind_immediate;
	/* These reads pair with the task itself, which we may have interrupted. */
	const struct mm_struct *old_mm = READ_ONCE(info->old_mm);
	struct unwind_cache *cache = READ_ONCE(info->cache);
	struct pt_regs *user = task_pt_regs(current);
	int nr;

	if (!unwind_immediate_enabled() || current->flags & (PF_KTHREAD | PF_USER_WORKER))
		return -EOPNOTSUPP;
	if (!max || !current->mm || (unlikely(old_mm) && old_mm != current->mm))
		return 0;
	if (regs != user && in_nmi() && !arch_unwind_user_regs_saved(regs))
		return -EOPNOTSUPP;
	if (!user_mode(user) || !arch_unwind_user_supported(user))
		return -EOPNOTSUPP;

	/* The architecture's own walker might read another task's stack. */
	if (unlikely(!arch_unwind_user_mm_is_loaded())) {
		entries[0] = instruction_pointer(user);
		return 1;
	}

	if (unlikely(!cache || READ_ONCE(cache->busy)))
		return walk_without_cache(user, entries, max, public_only);
	set_busy(cache, true);
	nr = walk(user, cache, entries, max, public_only);
	set_busy(cache, false);
	return nr;
}

/**
 * unwind_immediate_save - unwind_immediate() for a caller that looks for a terminating 0
 * @entries: where to store the frames. If there are any, the rest is zeroed.
 * @size: how many fit
 *
 * Context: Any.
 * Return: As unwind_immediate().
 */
int unwind_immediate_save(unsigned long *entries, unsigned int size)
{
	int nr;

	if (!rcu_is_watching())
		return -EOPNOTSUPP;
	nr = unwind_immediate(task_pt_regs(current), entries, size, false);
	/* The walker may have cut the stack. */
	if (nr > 0)
		memset(entries + nr, 0, (size - nr) * sizeof(*entries));
	return nr;
}

static unsigned int walk_sleeping(struct pt_regs *user, struct unwind_cache *cache,
				  unsigned long *entries, unsigned int max, unsigned long deadline)
{
	struct unwind_stacktrace trace;
	struct unwind_user_regs regs;
	struct unwind_walk w;

	unwind_regs_save(&regs, user, current);
	unwind_walk_start(&w, current, current->mm, &regs, cache, UNWIND_SLEEPING);
	w.deadline = deadline;
	unwind_walk_describe(&w, unwind_walk_finish(&w, unwind_walk_run(&w, entries, max)), &trace);
	return trace.nr;
}

/**
 * unwind_may_sleep - is the current context known to allow a walk that sleeps?
 *
 * BPF's verifier lets a sleepable program call its helpers from a timer's callback, and from
 * a global function under rcu_read_lock().
 *
 * Return: true if so. It is always false without CONFIG_PREEMPT_COUNT.
 */
bool unwind_may_sleep(void)
{
	return preemptible() && !rcu_preempt_depth() && !in_interrupt() && !pagefault_disabled();
}

/**
 * unwind_immediate_sleeping - walk the current task's user stack, and sleep if that helps
 * @entries: where to put an array of the frames, for the caller to kfree() after a success
 * @max: the most frames that are wanted
 * @may_wait: the task is not in the middle of any I/O, so it may wait for swap and files
 *
 * Context: Any. It fails unless it is sure that it may sleep. It never waits for
 * mmap_lock, so the caller may hold that.
 * Return: The number of frames; or -EOPNOTSUPP or -ENOMEM if unwind_immediate() must do.
 */
int unwind_immediate_sleeping(unsigned long **entries, unsigned int max, bool may_wait)
{
	struct unwind_immediate_info *info = &current->unwind_immediate;
	unsigned long deadline = may_wait ? unwind_wait_begin(info->backoff_until) : jiffies;
	struct pt_regs *user = unwind_user_pt_regs();
	unsigned int flags;
	int nr = -ENOMEM;

	/* The caller may be a tracer of a walk, or of the reclaim that its allocations cause. */
	if (!unwind_immediate_enabled() || !unwind_may_sleep() || !user || !max ||
	    info->old_mm || (info->cache && info->cache->busy) || current->flags & PF_MEMALLOC)
		return -EOPNOTSUPP;

	flags = memalloc_flags_save(may_wait ? 0 : PF_MEMALLOC_NOIO);
	if (provide_cache(info)) {
		set_busy(info->cache, true);
		max = min(max, UNWIND_USER_MAX_ENTRIES);
		*entries = kmalloc_array(max, sizeof(**entries), UNWIND_GFP);
		if (*entries)
			nr = walk_sleeping(user, info->cache, *entries, max, deadline);
		set_busy(info->cache, false);
	}
	memalloc_flags_restore(flags);
	if (may_wait)
		unwind_wait_end(deadline, &info->backoff_until);
	return nr;
}

/**
 * unwind_immediate_init_task - initialize the state of a new task
 * @task: a copy of its parent, which has not run yet
 */
void unwind_immediate_init_task(struct task_struct *task)
{
	task->unwind_immediate = (struct unwind_immediate_info) {};
	init_task_work(&task->unwind_immediate.work, handle_miss);
}

/**
 * unwind_immediate_leave_program - note that exec or exit is about to take the stack away
 */
void unwind_immediate_leave_program(void)
{
	struct unwind_immediate_info *info = &current->unwind_immediate;

	/* An exec that fails late is followed by an exit. */
	if (info->old_mm)
		return;
	/* The task work would come too late, and the next run of this program would miss again. */
	if (info->missed && info->missed != NO_MISS && current->mm && provide_cache(info))
		mend(info, info->missed);
	/* These pair with unwind_immediate(). */
	WRITE_ONCE(info->old_mm, current->mm);
	unwind_cache_destroy(xchg(&info->cache, NULL));
}

/**
 * unwind_immediate_enter_program - note that exec has set the registers of the new program
 */
void unwind_immediate_enter_program(void)
{
	/* Pairs with unwind_immediate(). */
	WRITE_ONCE(current->unwind_immediate.old_mm, NULL);
}
