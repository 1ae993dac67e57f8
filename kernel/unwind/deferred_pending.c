// SPDX-License-Identifier: GPL-2.0
/* Deferred unwinding: looking at the pending request of another task. */
#include <linux/unwind_base.h>

#include "deferred.h"

/**
 * unwind_deferred_pending - get the cookie that a task has not yet delivered to a work
 * @work: a registered work
 * @task: any task
 *
 * If two calls return the same cookie, then between them the task had the
 * registers and the address space that belong to it, and no later cookie.
 *
 * Context: Any.
 * Return: The cookie for which the callback of @work has not finished, or 0.
 */
u64 unwind_deferred_pending(struct unwind_work *work, struct task_struct *task)
{
	struct unwind_task_info *info = &task->unwind_info;
	/* Pairs with unwind_deferred_cancel(). */
	unsigned long pending = READ_ONCE(work->pending), state;
	u64 cookie;

	/*
	 * These pair with the exchanges in open_cookie(), which close the state,
	 * write the registers and the cookie, and open the state, in that order.
	 */
	smp_rmb();
	cookie = READ_ONCE(info->cookie);
	smp_rmb();	/* as above */
	state = atomic_long_read_acquire(&info->state);
	if (READ_ONCE(info->cookie) != cookie)
		return 0;

	if (state & pending)
		return cookie;
	return state & UNWIND_DELIVERING && state & UNWIND_SERVED(pending) ? cookie : 0;
}

/**
 * unwind_deferred_regs - get the user registers for a task's pending cookie
 * @task: any task
 * @regs: where to put them. They are valid only if unwind_deferred_pending() returns the
 *	same cookie before and after this call.
 *
 * Return: true.
 */
bool unwind_deferred_regs(struct task_struct *task, struct unwind_user_regs *regs)
{
	/* This copy races with open_cookie(). The caller's check detects that. */
	data_race(memcpy(regs, &task->unwind_info.regs, sizeof(*regs)));
	return true;
}

/**
 * unwind_deferred_is_stale - has a task run user code since its pending request?
 * @task: any task
 *
 * Return: true if its stack no longer fits what unwind_deferred_regs() gives.
 */
bool unwind_deferred_is_stale(struct task_struct *task)
{
	return atomic_long_read(&task->unwind_info.state) & UNWIND_STALE;
}
