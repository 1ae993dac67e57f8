// SPDX-License-Identifier: GPL-2.0
/*
 * The immediate walk, which runs while a sample is taken.
 *
 * It reads compiled tables and present pages only, takes no lock and allocates
 * nothing. What it lacks, it leaves to a task work: the thread's VMA cache, and
 * the compiling of its files.
 */
#include <linux/sched/mm.h>
#include <linux/sysctl.h>
#include <linux/task_work.h>
#include <linux/unwind_immediate.h>

#include "walk/code.h"
#include "deferred.h"
#include "walk/mapping.h"
#include "walk/reason.h"
#include "walk/regs.h"
#include "store/queue.h"

/* Stands for the address of a miss if the thread lacks only its VMA cache. */
#define NO_MISS		ULONG_MAX

static int sysctl_unwind_user_immediate __read_mostly = 1;

/**
 * unwind_immediate_enabled - do the sysctls allow the immediate walk?
 *
 * Context: Any.
 * Return: false if samples get exactly the architecture's own walk.
 */
bool unwind_immediate_enabled(void)
{
	/* Pairs with proc_dointvec_minmax(). */
	return READ_ONCE(sysctl_unwind_user_immediate) && READ_ONCE(sysctl_unwind_user_tables);
}

static void queue(const struct unwind_origin *origin, unsigned long missed)
{
	unwind_queue_file(&origin->src, origin->start - origin->bias, origin->end - origin->bias,
			  (missed ?: origin->start) - origin->bias, missed);
}

/* Queue the other files once for each set of mappings, so that later samples do not miss. */
static void queue_mapped_files(struct unwind_vma_cache *vmas, struct mm_struct *mm)
{
	unsigned long seq = mm_exec_seq_read(mm) + 1;
	unsigned int left = UNWIND_MISS_MAX_VMAS;
	struct unwind_origin origin;
	struct vm_area_struct *vma;
	struct vma_iterator vmi;

	if (vmas->queued_seq == seq || !mmap_read_trylock(mm))
		return;
	vmas->queued_seq = seq;
	vma_iter_init(&vmi, mm, 0);
	for_each_vma(vmi, vma) {
		if (!left--)
			break;
		if (vma->vm_flags & VM_EXEC && unwind_origin_of(current, vma, &origin))
			queue(&origin, 0);
	}
	mmap_read_unlock(mm);
}

/* This waits for no file and no lock of the mm. After an exec, the address is a useless hint. */
static void handle_miss(struct callback_head *work)
{
	struct unwind_task_info *info = container_of(work, struct unwind_task_info, miss.work);
	unsigned long addr = info->miss.addr;
	struct mm_struct *mm = current->mm;
	struct unwind_origin origin;

	/* In exec and exit the VMA cache has been freed, and must stay so. */
	if (!(atomic_long_read(&info->state) & UNWIND_BLOCKED)) {
		unwind_cache_alloc_vmas(info);
		if (addr != NO_MISS && unwind_origin_get(current, mm, addr, false, &origin)) {
			queue(&origin, addr);
			if (info->vmas)
				queue_mapped_files(info->vmas, mm);
		}
	}

	/*
	 * A tracer of this function may miss too. The interval lets the task go on, but
	 * a thread's first real miss need not wait for it. The barrier and the stores
	 * pair with note_miss() in an interrupt.
	 */
	if (addr != NO_MISS || !info->vmas)
		WRITE_ONCE(info->miss.next, jiffies + UNWIND_MISS_INTERVAL);
	barrier();
	WRITE_ONCE(info->miss.addr, 0);
}

/*
 * This only sets a thread flag. If the task has checked that for the last time, the
 * work runs at its next return to user mode.
 */
static noinline void note_miss(unsigned long addr)
{
	struct unwind_miss *miss = &current->unwind_info.miss;

	if (addr != NO_MISS)
		unwind_count(UNWIND_STAT_IMMEDIATE_MISSES);
	/* These pair with handle_miss(), and with a nested call. */
	if (time_before(jiffies, READ_ONCE(miss->next)) || cmpxchg_local(&miss->addr, 0, addr))
		return;
	init_task_work(&miss->work, handle_miss);
	task_work_add(current, &miss->work, TWA_CURRENT);
}

static __always_inline unsigned int walk(struct pt_regs *user, struct unwind_vma_cache *vmas,
					 unsigned long *entries, unsigned int max)
{
	struct unwind_user_regs regs __uninitialized;
	struct unwind_walk w __uninitialized;
	enum unwind_user_end end;

	unwind_regs_save(&regs, user);
	unwind_walk_start(&w, current, current->mm, &regs, vmas, true);
	end = unwind_walk_run(&w, entries, min(max, UNWIND_USER_MAX_ENTRIES));
	if (tracepoint_enabled(user_unwind_reason))
		unwind_walk_explain(&w, end);
	unwind_count(UNWIND_STAT_IMMEDIATE_WALKS);
	if (unlikely(w.missed))
		note_miss(w.missed);
	return w.nr;
}

/* The thread has no VMA cache yet, or we have interrupted a walk that is using it. */
static noinline unsigned int walk_without_cache(struct pt_regs *user, unsigned long *entries,
						unsigned int max)
{
	struct unwind_vma_cache vmas = {};
	unsigned int nr = walk(user, &vmas, entries, max);

	if (!current->unwind_info.vmas)
		note_miss(NO_MISS);
	return nr;
}

/* Copy the stack of the open cookie, if that is the one for @user. It lacks no absent page. */
static noinline unsigned int copy_cached(struct pt_regs *user, unsigned long *entries,
					 unsigned int max)
{
	const struct unwind_task_info *info = &current->unwind_info;
	const struct unwind_stacktrace *cache = &info->cache;

	if (!unwind_regs_match(&info->regs, user) || cache->end == UNWIND_END_MOVED ||
	    cache->end == UNWIND_END_NO_MEMORY ||
	    (cache->end == UNWIND_END_DEPTH && cache->nr < max))
		return 0;
	max = min(max, cache->nr);
	memcpy(entries, cache->entries, max * sizeof(*entries));
	return max;
}

/**
 * unwind_immediate - walk the current task's user stack by compiled tables
 * @regs: the registers of a sample. If they are the kernel's, the walk starts
 *	from the task's saved user registers.
 * @entries: where to store the frames, innermost first
 * @max: how many fit
 *
 * A frame whose rule is not compiled is taken by its frame pointer, and the
 * files of the process are then compiled in the background.
 *
 * Context: Any in which RCU is watching, NMI included.
 * Return: The number of frames, or 0 if the caller must use its own walker.
 */
unsigned int unwind_immediate(struct pt_regs *regs, unsigned long *entries, unsigned int max)
{
	struct unwind_task_info *info = &current->unwind_info;
	struct unwind_vma_cache *vmas;
	unsigned int nr;

	if (!unwind_immediate_enabled() || !max || !current->mm ||
	    current->flags & (PF_KTHREAD | PF_USER_WORKER))
		return 0;
	if (!user_mode(regs)) {
		if (in_nmi() && !arch_unwind_user_regs_saved(regs))
			return 0;
		regs = task_pt_regs(current);
	}
	if (!user_mode(regs) || !arch_unwind_user_supported(regs))
		return 0;

	/* Pairs with unwind_cache_fill(), which we can only interrupt. */
	if (unlikely(atomic_long_read(&info->state) & UNWIND_CACHED)) {
		nr = copy_cached(regs, entries, max);
		if (nr)
			return nr;
	}

	/* The architecture's own walker might read another task's stack. */
	if (unlikely(!arch_unwind_user_mm_is_loaded())) {
		entries[0] = instruction_pointer(regs);
		return 1;
	}

	/* These pair with unwind_cache_alloc_vmas() and unwind_vma_cache_set_busy(). */
	vmas = READ_ONCE(info->vmas);
	if (unlikely(!vmas || READ_ONCE(vmas->busy)))
		return walk_without_cache(regs, entries, max);
	unwind_vma_cache_set_busy(vmas, true);
	nr = walk(regs, vmas, entries, max);
	unwind_vma_cache_set_busy(vmas, false);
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
unsigned int unwind_immediate_save(unsigned long *entries, unsigned int size)
{
	unsigned int nr = 0;

	if (rcu_is_watching())
		nr = unwind_immediate(task_pt_regs(current), entries, size);
	/* The walker may have taken frames back. */
	if (nr)
		memset(entries + nr, 0, (size - nr) * sizeof(*entries));
	return nr;
}

/**
 * unwind_immediate_prepare - do the walk that may sleep, for unwind_immediate() to return
 * @may_wait: the task is not in the middle of any I/O, so it may wait for swap and files
 *
 * Context: Process context; it may sleep. It never waits for mmap_lock, so the
 * caller may hold that.
 */
void unwind_immediate_prepare(bool may_wait)
{
	const struct unwind_vma_cache *vmas = current->unwind_info.vmas;
	unsigned int flags;

	/* The caller may be a tracer of a walk, or of the reclaim that its allocations cause. */
	if (!unwind_immediate_enabled() || (vmas && vmas->busy) || current->flags & PF_MEMALLOC)
		return;
	flags = memalloc_flags_save(may_wait ? 0 : PF_MEMALLOC_NOIO);
	unwind_deferred_fill(may_wait);
	memalloc_flags_restore(flags);
}

#ifdef CONFIG_SYSCTL
static struct ctl_table immediate_sysctls[] = {
	{
		.procname	= "unwind_user_immediate",
		.data		= &sysctl_unwind_user_immediate,
		.maxlen		= sizeof(sysctl_unwind_user_immediate),
		.mode		= 0644,
		.proc_handler	= proc_dointvec_minmax,
		.extra1		= SYSCTL_ZERO,
		.extra2		= SYSCTL_ONE,
	},
};

static int __init unwind_immediate_init(void)
{
	register_sysctl_init("kernel", immediate_sysctls);
	return 0;
}
subsys_initcall(unwind_immediate_init);
#endif
