// SPDX-License-Identifier: GPL-2.0
/*
 * The immediate walk, which runs while a sample is taken.
 *
 * It reads compiled tables and present pages only, takes no lock and allocates
 * nothing. What it lacks, it leaves to a task work: the thread's cache, and the
 * compiling of its files.
 */
#include <linux/sched/mm.h>
#include <linux/slab.h>
#include <linux/task_work.h>
#include <linux/unwind_immediate.h>
#include <linux/unwind_user.h>

#include "store/queue.h"
#include "walk/mapping.h"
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

/* Returns false if there is nothing to compile at @addr. */
static bool queue(unsigned long addr, bool missed)
{
	struct unwind_mapping map;

	if (unwind_mapping_find(current, current->mm, addr, UNWIND_PIN_FILE, &map) ||
	    !unwind_source_key(&map.src))
		return false;
	unwind_queue_file(&map.src, map.start - map.bias, map.end - map.bias, addr - map.bias,
			  missed);
	return true;
}

/* Queue the other files once for each set of mappings, so that later samples do not miss. */
static void queue_mapped_files(struct unwind_cache *cache, struct mm_struct *mm)
{
	unsigned long seq = mm_exec_seq_read(mm) + 1;
	unsigned int left = UNWIND_MISS_MAX_VMAS;
	struct vm_area_struct *vma;
	struct vma_iterator vmi;

	if (cache->queued_seq == seq || !mmap_read_trylock(mm))
		return;
	cache->queued_seq = seq;
	vma_iter_init(&vmi, mm, 0);
	for_each_vma(vmi, vma) {
		if (!left--)
			break;
		if (vma->vm_flags & VM_EXEC)
			queue(vma->vm_start, false);
	}
	mmap_read_unlock(mm);
}

/* This waits for no file and no lock of the mm. After an exec, the address is a useless hint. */
static void handle_miss(struct callback_head *work)
{
	struct unwind_immediate_info *info = &current->unwind_immediate;
	unsigned long addr = info->missed;
	/* In exec and exit the cache has been freed, and must stay so. */
	bool ready = !info->old_mm && provide_cache(info);

	if (ready && addr != NO_MISS && queue(addr, true))
		queue_mapped_files(info->cache, current->mm);

	/*
	 * A tracer of this function may miss too. The interval lets the task go on, but
	 * a thread's first real miss need not wait for it. The barrier and the stores
	 * pair with note_miss() in an interrupt.
	 */
	if (addr != NO_MISS || !ready)
		WRITE_ONCE(info->next_work, jiffies + UNWIND_MISS_INTERVAL);
	barrier();
	WRITE_ONCE(info->missed, 0);
}

/*
 * This only sets a thread flag. If the task has checked that for the last time, the
 * work runs at its next return to user mode.
 */
static noinline void note_miss(unsigned long addr)
{
	struct unwind_immediate_info *info = &current->unwind_immediate;

	if (addr != NO_MISS)
		unwind_count(UNWIND_STAT_IMMEDIATE_MISSES);
	/* These pair with handle_miss(), and with a nested call. */
	if (time_before(jiffies, READ_ONCE(info->next_work)) ||
	    cmpxchg_local(&info->missed, 0, addr))
		return;
	task_work_add(current, &info->work, TWA_CURRENT);
}

static __always_inline unsigned int walk(struct pt_regs *user, struct unwind_cache *cache,
					 unsigned long *entries, unsigned int max)
{
	struct unwind_user_regs regs __uninitialized;
	struct unwind_walk w __uninitialized;
	enum unwind_user_end end;

	unwind_regs_save(&regs, user);
	unwind_walk_start(&w, current, current->mm, &regs, cache, UNWIND_ATOMIC);
	end = unwind_walk_run(&w, entries, min(max, UNWIND_USER_MAX_ENTRIES));
	end = unwind_walk_finish(&w, end);
	if (tracepoint_enabled(user_unwind_reason))
		unwind_walk_explain(&w, end);
	unwind_count(UNWIND_STAT_IMMEDIATE_WALKS);
	if (unlikely(w.missed || cache->too_small))
		note_miss(w.missed ?: NO_MISS);
	return w.nr;
}

/* The thread has no cache yet, or we have interrupted a walk that is using it. */
static noinline unsigned int walk_without_cache(struct pt_regs *user, unsigned long *entries,
						unsigned int max)
{
	struct unwind_cache cache __uninitialized;
	unsigned int nr;

	unwind_cache_init(&cache);
	nr = walk(user, &cache, entries, max);
	if (!current->unwind_immediate.cache)
		note_miss(NO_MISS);
	return nr;
}

/**
 * unwind_immediate - walk the current task's user stack by compiled tables
 * @regs: the registers of a sample. If they are the kernel's, the walk starts
 *	from the task's saved user registers.
 * @entries: where to store the frames, innermost first
 * @max: how many fit
 *
 * From a frame whose rule is not compiled on, the walk follows frame pointers. The
 * files of the process are then compiled in the background.
 *
 * Context: Any in which RCU is watching, NMI included.
 * Return: The number of frames, which is 0 once exec or exit has taken the task's stack
 * away; or -EOPNOTSUPP if the caller must use its own walker.
 */
int unwind_immediate(struct pt_regs *regs, unsigned long *entries, unsigned int max)
{
	struct unwind_immediate_info *info = &current->unwind_immediate;
	/* These reads pair with the task itself, which we may have interrupted. */
	const struct mm_struct *old_mm = READ_ONCE(info->old_mm);
	struct unwind_cache *cache = READ_ONCE(info->cache);
	unsigned int nr;

	if (!unwind_immediate_enabled() || current->flags & (PF_KTHREAD | PF_USER_WORKER))
		return -EOPNOTSUPP;
	if (!max || !current->mm || (unlikely(old_mm) && old_mm != current->mm))
		return 0;
	if (!user_mode(regs)) {
		if (in_nmi() && !arch_unwind_user_regs_saved(regs))
			return -EOPNOTSUPP;
		regs = task_pt_regs(current);
	}
	if (!user_mode(regs) || !arch_unwind_user_supported(regs))
		return -EOPNOTSUPP;

	/* The architecture's own walker might read another task's stack. */
	if (unlikely(!arch_unwind_user_mm_is_loaded())) {
		entries[0] = instruction_pointer(regs);
		return 1;
	}

	if (unlikely(!cache || READ_ONCE(cache->busy)))
		return walk_without_cache(regs, entries, max);
	set_busy(cache, true);
	nr = walk(regs, cache, entries, max);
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
	nr = unwind_immediate(task_pt_regs(current), entries, size);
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

	unwind_regs_save(&regs, user);
	unwind_walk_start(&w, current, current->mm, &regs, cache, UNWIND_SLEEPING);
	w.deadline = deadline;
	unwind_walk_describe(&w, unwind_walk_finish(&w, unwind_walk_run(&w, entries, max)), &trace);
	return trace.nr;
}

/*
 * BPF's verifier lets a sleepable program call its helpers from a timer's callback, and from
 * a global function under rcu_read_lock(). Without CONFIG_PREEMPT_COUNT there is no telling.
 */
static bool may_sleep(void)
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
	if (!unwind_immediate_enabled() || !may_sleep() || !user || !max || info->old_mm ||
	    (info->cache && info->cache->busy) || current->flags & PF_MEMALLOC)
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

	/* An exec that fails late is followed by an exit. These pair with unwind_immediate(). */
	if (!info->old_mm)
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
