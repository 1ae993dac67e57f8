/* SPDX-License-Identifier: GPL-2.0 */
/* The deferred unwinder's hooks in fork, exec, exit and the return to user mode. */
#ifndef _LINUX_UNWIND_TASK_H
#define _LINUX_UNWIND_TASK_H

#include <linux/atomic.h>
#include <linux/bits.h>
#include <linux/sched.h>

#ifdef CONFIG_UNWIND_USER

/*
 * Set in unwind_task_info::state from when the task work is queued until it
 * claims the pending requests. Most other bits are in kernel/unwind/deferred.h.
 */
#define UNWIND_QUEUED	BIT(0)
/* Set there in exec and exit, while requests are refused. */
#define UNWIND_BLOCKED	BIT(5)

void unwind_task_init(struct task_struct *task);
void unwind_task_leave_program(void);
void unwind_task_enter_program(void);
void unwind_task_self_ipi(void);

/**
 * unwind_task_prepare_return - handle a request that came too late for task work
 *
 * If a request was made after the exit path last checked the thread flags, a
 * self-IPI makes the task reenter the kernel and run the task work. A request
 * that comes later still, from an NMI or from context tracking, raises its own.
 *
 * Context: The last instrumentable step before user mode, with interrupts disabled.
 * Return: The argument for unwind_task_return_to_user().
 */
static __always_inline bool unwind_task_prepare_return(void)
{
	atomic_long_t *state = &current->unwind_info.state;

	/* This is a plain read, so that the compiler can emit a single compare with memory. */
	barrier();
	if (likely(!state->counter))
		return false;
	if (raw_atomic_long_read(state) & UNWIND_QUEUED)
		unwind_task_self_ipi();
	return true;
}

/**
 * unwind_task_return_to_user - retire the cookie of this kernel entry, unless it is pending
 * @open: what unwind_task_prepare_return() returned
 *
 * Context: The last step before user mode; it is not instrumented. No traceable
 * code may follow. Otherwise a tracer of the exit path would open a new cookie
 * on every attempt to return, and the task would never make progress.
 */
static __always_inline void unwind_task_return_to_user(bool open)
{
	atomic_long_t *state = &current->unwind_info.state;
	long old;

	if (likely(!open))
		return;
	/* A request from NMI or unwind_deferred_cancel() can change the state at any point. */
	old = raw_atomic_long_read(state);
	while (!(old & UNWIND_QUEUED) && !raw_atomic_long_try_cmpxchg(state, &old, 0))
		;
}

#else

static inline void unwind_task_init(struct task_struct *task) { }
static inline void unwind_task_leave_program(void) { }
static inline void unwind_task_enter_program(void) { }
static __always_inline void unwind_task_return_to_user(bool open) { }

static __always_inline bool unwind_task_prepare_return(void)
{
	return false;
}

#endif /* CONFIG_UNWIND_USER */

#endif /* _LINUX_UNWIND_TASK_H */
