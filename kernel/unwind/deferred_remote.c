// SPDX-License-Identifier: GPL-2.0
/*
 * Deferred unwinding: walking the stack of another task that is still in the
 * kernel.
 *
 * The task is neither stopped nor woken. Its user stack cannot change while its
 * cookie is pending. So the walk is done first, and the result is used only if
 * the cookie is still pending afterwards.
 */
#include <linux/sched/mm.h>
#include <linux/unwind_base.h>
#include <linux/unwind_deferred.h>

#include "walk/report.h"

/**
 * unwind_deferred_remote - walk the stack for another task's pending cookie
 * @work: a registered work
 * @task: the task, which may be the current one
 * @cookie: what unwind_deferred_pending() returned
 * @trace: @trace->entries is the caller's buffer; the other fields are set
 * @max_entries: how many entries fit, at least one
 * @deadline: when to stop waiting for locks and files, in jiffies
 *
 * The request stays pending, so the callback still comes when the task runs.
 * The caller must be allowed to see the stack.
 *
 * Context: Process context; it may sleep.
 * Return: 0, or -ESRCH if the task has delivered @cookie meanwhile.
 */
int unwind_deferred_remote(struct unwind_work *work, struct task_struct *task, u64 cookie,
			   struct unwind_stacktrace *trace, unsigned int max_entries,
			   unsigned long deadline)
{
	struct mm_struct *mm = get_task_mm(task);
	struct unwind_user_regs regs;
	struct unwind_cache cache;
	enum unwind_user_end end;
	struct unwind_walk w;

	if (!mm)
		return -ESRCH;
	if (!unwind_deferred_regs(task, &regs) || unwind_deferred_pending(work, task) != cookie) {
		mmput(mm);
		return -ESRCH;
	}

	unwind_cache_init(&cache);
	unwind_walk_start(&w, task, mm, &regs, &cache,
			  task == current ? UNWIND_SLEEPING : UNWIND_REMOTE_LOCKING);
	w.deadline = deadline;
	end = unwind_walk_finish(&w, unwind_walk_run(&w, trace->entries, max_entries));
	if (unwind_deferred_is_stale(task))
		unwind_trace_ip_only(trace, UNWIND_END_MOVED);
	else
		unwind_walk_describe(&w, end, trace);
	mmput(mm);

	return unwind_deferred_pending(work, task) == cookie ? 0 : -ESRCH;
}
