/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _LINUX_UNWIND_DEFERRED_TYPES_H
#define _LINUX_UNWIND_DEFERRED_TYPES_H

#include <linux/atomic.h>
#include <linux/unwind_user_types.h>

struct unwind_memo;

/**
 * struct unwind_task_info - a task's deferred unwinding state
 * @state: flags, and which works are pending or served; see kernel/unwind/deferred.h
 * @cookie: names @regs. It stays when it is retired, until the next replaces it.
 * @work: the task work that answers requests
 * @cache: the stack that belongs to @cookie
 * @buffer: room for @cache, from the first walk until exec or exit
 * @capacity: the number of entries in @buffer
 * @memo: what earlier walks learnt about the address space; lives as @buffer does
 * @regs: the user registers at the first request for @cookie
 *
 * Only the task, and interrupts on top of it, write these. The exception is
 * unwind_deferred_cancel(), which clears its work's bits in @state.
 */
struct unwind_task_info {
	atomic_long_t			state;
	u64				cookie;
	struct callback_head		work;
	struct unwind_stacktrace	cache;
	unsigned long			*buffer;
	unsigned int			capacity;
	struct unwind_memo		*memo;
	struct unwind_user_regs		regs;
};

#endif /* _LINUX_UNWIND_DEFERRED_TYPES_H */
