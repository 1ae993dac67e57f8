/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _LINUX_UNWIND_DEFERRED_TYPES_H
#define _LINUX_UNWIND_DEFERRED_TYPES_H

#include <linux/atomic.h>
#include <linux/unwind_user_types.h>

#ifdef CONFIG_UNWIND_USER

struct unwind_cache;

/**
 * struct unwind_task_info - a task's deferred unwinding state
 * @state: flags, and which works are pending or served; see kernel/unwind/deferred.h
 * @cookie: identifies @regs. A retired cookie stays here until the next replaces it.
 * @work: the task work that walks the stack and runs the callbacks
 * @cache: the stack that belongs to @cookie
 * @buffer: holds the entries of @cache, from the first walk until exec or exit
 * @capacity: the number of entries in @buffer
 * @no_wait: the walk for @cache was told not to wait, so another may find more
 * @lookups: what earlier walks have looked up, or NULL; kept until exec or exit
 * @deadline: when the walk for @cookie and its callbacks must stop waiting, in jiffies
 * @backoff_until: walks do not wait at all until then, because one has timed out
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
	bool				no_wait;
	struct unwind_cache		*lookups;
	unsigned long			deadline;
	unsigned long			backoff_until;
	struct unwind_user_regs		regs;
};

#endif /* CONFIG_UNWIND_USER */

#endif /* _LINUX_UNWIND_DEFERRED_TYPES_H */
