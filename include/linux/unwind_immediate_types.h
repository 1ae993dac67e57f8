/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _LINUX_UNWIND_IMMEDIATE_TYPES_H
#define _LINUX_UNWIND_IMMEDIATE_TYPES_H

#include <linux/types.h>

struct mm_struct;
struct unwind_cache;

/**
 * struct unwind_immediate_info - a task's state for the immediate walk
 * @cache: what earlier walks have looked up, or NULL; kept until exec or exit
 * @old_mm: in exec and exit, the address space that the user registers belong to.
 *	It is NULL at other times, and is only compared.
 * @work: the task work that does what a walk could not do in its context
 * @missed: the code address that had no compiled rule; 0 while @work is not queued
 * @next_work: when @work may be queued again, in jiffies
 * @backoff_until: walks that may sleep do not wait until then, because one has timed out
 *
 * Only the task, and interrupts on top of it, access these.
 */
struct unwind_immediate_info {
	struct unwind_cache	*cache;
	const struct mm_struct	*old_mm;
	struct callback_head	work;
	unsigned long		missed;
	unsigned long		next_work;
	unsigned long		backoff_until;
};

#endif /* _LINUX_UNWIND_IMMEDIATE_TYPES_H */
