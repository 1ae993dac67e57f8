/* SPDX-License-Identifier: GPL-2.0 */
/* What the core kernel tells the deferred unwinder about a task's life. */
#ifndef _LINUX_UNWIND_TASK_H
#define _LINUX_UNWIND_TASK_H

#include <linux/atomic.h>
#include <linux/bits.h>
#include <linux/context_tracking_state.h>
#include <linux/instrumentation.h>
#include <linux/sched.h>

#ifdef CONFIG_UNWIND_USER

/* In unwind_task_info::state: the task work is queued, and has not yet taken the requests. */
#define UNWIND_QUEUED	BIT(0)

void unwind_task_init(struct task_struct *task);
void unwind_task_leave_program(void);
void unwind_task_enter_program(void);
void unwind_task_come_back(void);

/**
 * unwind_task_return_to_user - retire the cookie of this kernel entry
 *
 * A request that came too late for the exit path keeps its cookie, and an
 * interrupt brings the task back to answer it.
 *
 * Context: The last step before user mode. It must follow all that can be
 * traced, or a tracer of the exit path would start a cookie on every attempt to
 * return, and the task would never get out.
 */
static __always_inline void unwind_task_return_to_user(void)
{
	atomic_long_t *state = &current->unwind_info.state;
	long old;

	/*
	 * All of this races with a request from NMI, and with a cancel. The first
	 * look is not volatile, so that it can be one comparison with memory.
	 */
	barrier();
	if (likely(!state->counter))
		return;
	old = raw_atomic_long_read(state);
	while (!(old & UNWIND_QUEUED)) {
		if (raw_atomic_long_try_cmpxchg(state, &old, 0))
			return;
	}

	/* With context tracking RCU has stopped watching, so the request raised it itself. */
	if (!context_tracking_enabled_this_cpu()) {
		instrumentation_begin();
		unwind_task_come_back();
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
