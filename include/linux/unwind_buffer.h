/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _LINUX_UNWIND_BUFFER_H
#define _LINUX_UNWIND_BUFFER_H

#include <linux/unwind_user_types.h>

struct unwind_cache;

/**
 * struct unwind_buffer - the last deferred stack of a task, and what its walks keep
 * @trace: the stack
 * @entries: holds its entries, from the first walk until exec or exit
 * @capacity: how many fit
 * @no_wait: the walk for @trace was told not to wait, so another may find more
 * @ip: the only entry of a stack that could not be walked
 * @lookups: what earlier walks have looked up, or NULL; kept until exec or exit
 * @deadline: when the walk and its callbacks must stop waiting, in jiffies
 * @backoff_until: walks do not wait at all until then, because one has timed out
 *
 * Only the task writes these, in process context.
 */
struct unwind_buffer {
	struct unwind_stacktrace	trace;
	unsigned long			*entries;
	unsigned int			capacity;
	bool				no_wait;
	unsigned long			ip;
	struct unwind_cache		*lookups;
	unsigned long			deadline;
	unsigned long			backoff_until;
};

#endif /* _LINUX_UNWIND_BUFFER_H */
