/* SPDX-License-Identifier: GPL-2.0 */
/* What the unwinder asks of other subsystems, where kernel versions differ. This is for 6.12. */
#ifndef _LINUX_UNWIND_BASE_H
#define _LINUX_UNWIND_BASE_H

#include <linux/sched/coredump.h>
#include <linux/sched.h>

struct perf_event_attr;

/* The deferred core provides these two. */
bool unwind_is_between_programs(void);
bool unwind_deferred_is_stale(struct task_struct *task);

/* May the user of @task, whose address space the caller keeps alive, trace it? */
static inline bool unwind_is_dumpable(struct task_struct *task)
{
	return get_dumpable(task->mm) == SUID_DUMP_USER;
}

/* perf_allow_kernel() lost its argument during 6.12.y. */
static inline int unwind_call_with_attr(int (*allow)(struct perf_event_attr *),
					struct perf_event_attr *attr)
{
	return allow(attr);
}

static inline int unwind_call_without_attr(int (*allow)(void), struct perf_event_attr *attr)
{
	return allow();
}

#define unwind_perf_allow_kernel(attr)							\
	(_Generic(&perf_allow_kernel, typeof(int (*)(void)) : unwind_call_without_attr,	\
		  typeof(int (*)(struct perf_event_attr *)) : unwind_call_with_attr)	\
		 (perf_allow_kernel, attr))

/* The size of the buffer that a BPF helper fills. */
#define UNWIND_BPF_ARG_SIZE	ARG_CONST_SIZE_OR_ZERO

/* Every uprobe is a breakpoint, and none is a call. */
static __always_inline bool unwind_may_call_uprobe(struct task_struct *task)
{
	return false;
}

static inline void unwind_undo_uprobe_call(unsigned long *ip, unsigned long *sp) { }

#ifdef CONFIG_ARM64
#define regs_irqs_disabled(regs)	(!interrupts_enabled(regs))
#endif

#endif /* _LINUX_UNWIND_BASE_H */
