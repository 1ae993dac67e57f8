/* SPDX-License-Identifier: GPL-2.0 */
/* The immediate walk: user stacks by unwind tables, from any context. */
#ifndef _LINUX_UNWIND_IMMEDIATE_H
#define _LINUX_UNWIND_IMMEDIATE_H

#include <linux/types.h>

struct pt_regs;

#ifdef CONFIG_UNWIND_USER_IMMEDIATE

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
