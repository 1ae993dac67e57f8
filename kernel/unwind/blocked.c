// SPDX-License-Identifier: GPL-2.0
/*
 * Walking the user stack of a task that is blocked, on demand.
 *
 * The task is not stopped, woken or sent a signal. Its registers are copied while it is off
 * the CPU, and the stack is used only if the task has not been on a CPU since.
 */
#include <linux/sched/task_stack.h>
#include <linux/unwind_blocked.h>
#include <linux/wait.h>

#include "walk/regs.h"
#include "walk/report.h"

/**
 * struct snapshot - a task at a moment when it was blocked
 * @mm: the address space that it must have had
 * @switches: how often it had left a CPU
 * @regs: its user registers
 */
struct snapshot {
	const struct mm_struct	*mm;
	unsigned long		switches;
	struct unwind_user_regs	regs;
};

/* task_call_func() keeps the task off the CPU during this, and orders what it has written. */
static int take_snapshot(struct task_struct *task, void *arg)
{
	struct snapshot *s = arg;
	const struct mm_struct *old_mm;
	struct pt_regs *regs;

	if (task_is_running(task) || task_curr(task))
		return -EBUSY;
	/* A task that has an address space has its kernel stack too. */
	old_mm = task->unwind_immediate.old_mm;
	if (task->mm != s->mm || (old_mm && old_mm != s->mm) ||
	    task->flags & (PF_KTHREAD | PF_USER_WORKER))
		return -ENODATA;
	regs = task_pt_regs(task);
	if (!user_mode(regs))
		return -ENODATA;
	if (!arch_unwind_user_supported(regs))
		return -EOPNOTSUPP;

	s->switches = task->nvcsw + task->nivcsw;
	unwind_regs_save(&s->regs, regs, task);
	return 0;
}

/* The scheduler changes the current task and counts the switch under one hold of its lock. */
static int has_run(struct task_struct *task, void *arg)
{
	const struct snapshot *s = arg;

	return task_curr(task) || task->nvcsw + task->nivcsw != s->switches;
}

/**
 * unwind_blocked - walk the user stack of a task that is asleep, stopped or frozen
 * @task: the task, on which the caller has a reference
 * @mm: its address space, likewise. The caller must be allowed to read that.
 * @trace: @trace->entries is the caller's buffer; the other fields are set
 * @max_entries: how many entries fit, at least one
 * @may_lock: wait for mmap_lock if a VMA is being changed. The stack is short otherwise.
 *
 * Context: Process context, outside any I/O. It may wait for swap, and for files for up to
 * UNWIND_WALK_TIMEOUT.
 * Return: 0; -EBUSY if the task is running or runnable, or keeps waking up during the walk;
 * -ENODATA if it has no user stack in @mm; -EOPNOTSUPP if its ABI is not supported; or -EINTR
 * if the caller has been killed.
 */
int unwind_blocked(struct task_struct *task, struct mm_struct *mm, struct unwind_stacktrace *trace,
		   unsigned int max_entries, bool may_lock)
{
	unsigned long *backoff_until = &current->unwind_immediate.backoff_until;
	unsigned long deadline = unwind_wait_begin(*backoff_until);
	struct snapshot s = { .mm = mm };
	struct unwind_cache cache;
	enum unwind_user_end end;
	struct unwind_walk w;
	int tries, err;

	unwind_cache_init(&cache);
	/* The first walk may compile tables, so a second is much quicker. */
	for (tries = 0; tries < UNWIND_BLOCKED_TRIES; tries++) {
		err = fatal_signal_pending(current) ? -EINTR :
						      task_call_func(task, take_snapshot, &s);
		if (err)
			return err;
		unwind_walk_start(&w, task, mm, &s.regs, &cache,
				  may_lock ? UNWIND_REMOTE_LOCKING : UNWIND_REMOTE);
		w.deadline = deadline;
		end = unwind_walk_finish(&w, unwind_walk_run(&w, trace->entries, max_entries));
		unwind_wait_end(deadline, backoff_until);

		/*
		 * Orders the reads of the stack before the check. Pairs with the full barrier
		 * that __schedule() has between setting rq->curr and the return to user mode.
		 */
		smp_rmb();
		if (!task_call_func(task, has_run, &s)) {
			unwind_walk_describe(&w, end, trace);
			return 0;
		}
	}
	return -EBUSY;
}
