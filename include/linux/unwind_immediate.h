/* SPDX-License-Identifier: GPL-2.0 */
/* The immediate walk: user stacks by unwind tables, from any context. */
#ifndef _LINUX_UNWIND_IMMEDIATE_H
#define _LINUX_UNWIND_IMMEDIATE_H

#include <linux/errno.h>
#include <linux/types.h>

struct perf_callchain_entry;
struct perf_event;
struct pt_regs;
struct task_struct;

/* An architecture's last word on a call chain, for an event that samples user registers. */
void perf_callchain_adjust(struct perf_event *event, struct perf_callchain_entry *entry);

#ifdef CONFIG_UNWIND_USER_IMMEDIATE

bool unwind_immediate_enabled(void);
bool unwind_may_sleep(void);
int unwind_immediate(struct pt_regs *regs, unsigned long *entries, unsigned int max,
		     bool public_only);
int unwind_immediate_save(unsigned long *entries, unsigned int size);
int unwind_immediate_sleeping(unsigned long **entries, unsigned int max, bool may_wait);

void unwind_immediate_init_task(struct task_struct *task);
void unwind_immediate_leave_program(void);
void unwind_immediate_enter_program(void);

#else

static inline int unwind_immediate(struct pt_regs *regs, unsigned long *entries, unsigned int max,
				   bool public_only)
{
	return -EOPNOTSUPP;
}

static inline int unwind_immediate_save(unsigned long *entries, unsigned int size)
{
	return -EOPNOTSUPP;
}

static inline int unwind_immediate_sleeping(unsigned long **entries, unsigned int max,
					    bool may_wait)
{
	return -EOPNOTSUPP;
}

static inline void unwind_immediate_init_task(struct task_struct *task) { }
static inline void unwind_immediate_leave_program(void) { }
static inline void unwind_immediate_enter_program(void) { }

#endif /* CONFIG_UNWIND_USER_IMMEDIATE */

#endif /* _LINUX_UNWIND_IMMEDIATE_H */
