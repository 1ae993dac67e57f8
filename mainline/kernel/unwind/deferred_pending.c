// SPDX-License-Identifier: GPL-2.0
/* Deferred unwinding: looking at the pending request of another task. */
#include <linux/smp.h>
#include <linux/unwind_deferred.h>
#include <linux/wait.h>

#include "limits.h"
#include "walk/regs.h"

/**
 * unwind_deferred_pending - get the cookie that a task has not yet delivered to a work
 * @work: a registered work
 * @task: any task
 *
 * If two calls return the same cookie, then between them the task had the
 * registers and the address space that belong to it, and no later cookie.
 *
 * Context: Any.
 * Return: The cookie for which the callback of @work may not have finished, or 0.
 */
u64 unwind_deferred_pending(struct unwind_work *work, struct task_struct *task)
{
	struct unwind_task_info *info = &task->unwind_info;
	unsigned long bits;
	u64 cookie;

	/*
	 * These pair with the fully ordered changes of the mask. The task clears the
	 * flags, forgets the cookie, makes the next and sets the flags, in that order.
	 */
	smp_rmb();
	cookie = READ_ONCE(info->id.id);
	smp_rmb();	/* as above */
	bits = atomic_long_read_acquire(&info->unwind_mask);
	if (READ_ONCE(info->id.id) != cookie)
		return 0;

	return bits & BIT(work->bit) && bits & (UNWIND_PENDING | UNWIND_DELIVERING) ? cookie : 0;
}

struct snapshot {
	struct task_struct	*task;
	struct unwind_user_regs	*regs;
	bool			taken;
};

/* The task does not run meanwhile. While it has a request, it still has its mm and its stack. */
static void take(struct snapshot *s)
{
	if (atomic_long_read(&s->task->unwind_info.unwind_mask) &
	    (UNWIND_PENDING | UNWIND_DELIVERING) &&
	    arch_unwind_user_supported(task_pt_regs(s->task))) {
		unwind_regs_save(s->regs, task_pt_regs(s->task), s->task);
		s->taken = true;
	}
}

static int take_if_off_cpu(struct task_struct *task, void *data)
{
	if (task != current && task_curr(task))
		return -EBUSY;
	take(data);
	return 0;
}

static void take_if_current(void *data)
{
	struct snapshot *s = data;

	if (s->task == current)
		take(s);
}

/**
 * unwind_deferred_regs - get the user registers for a task's pending cookie
 * @task: any task
 * @regs: where to put them. They are valid only if unwind_deferred_pending() returns the
 *	same cookie before and after this call.
 *
 * Context: Process context.
 * Return: false if the task has no request, or keeps changing its CPU.
 */
bool unwind_deferred_regs(struct task_struct *task, struct unwind_user_regs *regs)
{
	struct snapshot s = { .task = task, .regs = regs };
	int tries;

	for (tries = 0; tries < UNWIND_PERF_MAX_RETRIES && !s.taken; tries++) {
		if (!task_call_func(task, take_if_off_cpu, &s))
			break;
		smp_call_function_single(task_cpu(task), take_if_current, &s, 1);
	}
	return s.taken;
}
