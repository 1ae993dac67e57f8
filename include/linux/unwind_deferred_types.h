/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _LINUX_UNWIND_DEFERRED_TYPES_H
#define _LINUX_UNWIND_DEFERRED_TYPES_H

#include <linux/atomic.h>
#include <linux/unwind_buffer.h>

#ifdef CONFIG_UNWIND_USER

/**
 * struct unwind_task_info - a task's deferred unwinding state
 * @state: flags, and which works are pending or served; see kernel/unwind/deferred.h
 * @cookie: identifies @regs. A retired cookie stays here until the next replaces it.
 * @work: the task work that walks the stack and runs the callbacks
 * @buffer: the stack that belongs to @cookie
 * @regs: the user registers at the first request for @cookie
 *
 * Only the task, and interrupts on top of it, write these. The exception is
 * unwind_deferred_cancel(), which clears its work's bits in @state.
 */
struct unwind_task_info {
	atomic_long_t			state;
	u64				cookie;
	struct callback_head		work;
	struct unwind_buffer		buffer;
	struct unwind_user_regs		regs;
};

#endif /* CONFIG_UNWIND_USER */

#endif /* _LINUX_UNWIND_DEFERRED_TYPES_H */
