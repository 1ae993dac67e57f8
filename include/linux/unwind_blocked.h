/* SPDX-License-Identifier: GPL-2.0 */
/* The user stack of another task, which is blocked in the kernel. */
#ifndef _LINUX_UNWIND_BLOCKED_H
#define _LINUX_UNWIND_BLOCKED_H

#include <linux/unwind_user.h>

struct mm_struct;
struct task_struct;

int unwind_blocked(struct task_struct *task, struct mm_struct *mm, struct unwind_stacktrace *trace,
		   unsigned int max_entries, bool may_lock);

#endif /* _LINUX_UNWIND_BLOCKED_H */
