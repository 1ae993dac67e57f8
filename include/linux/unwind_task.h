/* SPDX-License-Identifier: GPL-2.0 */
/* The deferred unwinder's hooks in fork, exec, exit and the return to user mode. */
#ifndef _LINUX_UNWIND_TASK_H
#define _LINUX_UNWIND_TASK_H

#include <linux/atomic.h>
#include <linux/bits.h>
#include <linux/context_tracking_state.h>
#include <linux/instrumentation.h>
#include <linux/sched.h>

#ifdef CONFIG_UNWIND_USER

/*
 * Set in unwind_task_info::state from when the task work is queued until it
 * claims the pending requests. The other bits are in kernel/unwind/deferred.h.
 */
#define UNWIND_QUEUED	BIT(0)

void unwind_task_init(struct task_struct *task);
void unwind_task_leave_program(void);
void unwind_task_enter_program(void);
void unwind_task_self_ipi(void);

/**
 * unwind_task_return_to_user - retire the cookie of this kernel entry
 *
 * If a request was made after the exit path last checked the thread flags, the
 * cookie stays open. A self-IPI then makes the task reenter the kernel and run
 * the task work.
 *
 * Context: The last step before user mode, with interrupts disabled. No
 * traceable code may follow. Otherwise a tracer of the exit path would open a
 * new cookie on every attempt to return, and the task would never make progress.
 */
static __always_inline void unwind_task_return_to_user(void)
{
	atomic_long_t *state = &current->unwind_info.state;
	long old;

	/*
	 * A request from NMI or unwind_deferred_cancel() can change the state at
	 * any point. The first read is a plain one, so that the compiler can
	 * emit a single compare with memory.
	 */
	barrier();
	if (likely(!state->counter))
		return;
	old = raw_atomic_long_read(state);
	while (!(old & UNWIND_QUEUED)) {
		if (raw_atomic_long_try_cmpxchg(state, &old, 0))
			return;
	}

	/*
	 * With context tracking, RCU is no longer watching and irq_work cannot
	 * be used here. In that case the request has raised the IPI already.
	 */
	if (!context_tracking_enabled_this_cpu()) {
		instrumentation_begin();
		unwind_task_self_ipi();
		instrumentation_end();
	}
}

#else

static inline void unwind_task_init(struct task_struct *task) { }
static inline void unwind_task_leave_program(void) { }
static inline void unwind_task_enter_program(void) { }
static __always_inline void unwind_task_return_to_user(void) { }

#endif /* CONFIG_UNWIND_USER */

#endif /* _LINUX_UNWIND_TASK_H */
