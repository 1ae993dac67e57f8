/* SPDX-License-Identifier: GPL-2.0 */
/* The immediate walk: user stacks by unwind tables, from any context. */
#ifndef _LINUX_UNWIND_IMMEDIATE_H
#define _LINUX_UNWIND_IMMEDIATE_H

#include <linux/types.h>

struct perf_callchain_entry;
struct perf_event;
struct pt_regs;

/* An architecture's last word on a call chain, for an event that samples user registers. */
void perf_callchain_adjust(struct perf_event *event, struct perf_callchain_entry *entry);

#ifdef CONFIG_UNWIND_USER_IMMEDIATE

bool unwind_immediate_enabled(void);
unsigned int unwind_immediate(struct pt_regs *regs, unsigned long *entries, unsigned int max);
unsigned int unwind_immediate_save(unsigned long *entries, unsigned int size);
void unwind_immediate_prepare(bool may_wait);

#else

static inline unsigned int unwind_immediate(struct pt_regs *regs, unsigned long *entries,
					    unsigned int max)
{
	return 0;
}

static inline unsigned int unwind_immediate_save(unsigned long *entries, unsigned int size)
{
	return 0;
}

static inline void unwind_immediate_prepare(bool may_wait) { }

#endif /* CONFIG_UNWIND_USER_IMMEDIATE */

#endif /* _LINUX_UNWIND_IMMEDIATE_H */
