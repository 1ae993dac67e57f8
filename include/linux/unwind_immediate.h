/* SPDX-License-Identifier: GPL-2.0 */
/* The immediate walk: user stacks by unwind tables, from any context. */
#ifndef _LINUX_UNWIND_IMMEDIATE_H
#define _LINUX_UNWIND_IMMEDIATE_H

struct pt_regs;

#ifdef CONFIG_UNWIND_USER_IMMEDIATE

unsigned int unwind_immediate(struct pt_regs *regs, unsigned long *entries, unsigned int max);
void unwind_immediate_prepare(void);

#else

static inline unsigned int unwind_immediate(struct pt_regs *regs, unsigned long *entries,
					    unsigned int max)
{
	return 0;
}

static inline void unwind_immediate_prepare(void) { }

#endif /* CONFIG_UNWIND_USER_IMMEDIATE */

#endif /* _LINUX_UNWIND_IMMEDIATE_H */
