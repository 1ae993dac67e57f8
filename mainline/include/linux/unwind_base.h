/* SPDX-License-Identifier: GPL-2.0 */
/* What the unwinder asks of other subsystems, where kernel versions differ. */
#ifndef _LINUX_UNWIND_BASE_H
#define _LINUX_UNWIND_BASE_H

#include <linux/mm.h>
#include <linux/sched/coredump.h>
#include <linux/sched.h>
#include <linux/unwind_deferred.h>

/* Has exec begun to replace the current task's address space, but not yet its registers? */
static inline bool unwind_is_between_programs(void)
{
	return current->in_execve &&
	       atomic_long_read(&current->unwind_info.unwind_mask) & UNWIND_PAUSED;
}

/* A request saves no registers, so they cannot become stale. */
static inline bool unwind_deferred_is_stale(struct task_struct *task)
{
	return false;
}

/* May the user of @task trace it? */
static inline bool unwind_is_dumpable(struct task_struct *task)
{
	return task_exec_state_get_dumpable(task) == TASK_DUMPABLE_OWNER;
}

#define unwind_perf_allow_kernel(attr)	({ (void)(attr); perf_allow_kernel(); })

/* The size of the buffer that a BPF helper fills. */
#define UNWIND_BPF_ARG_SIZE	ARG_MEM_SIZE_OR_ZERO

#if defined(CONFIG_X86_64) && defined(CONFIG_UPROBES)
/* A thread can call the trampoline of an optimized uprobe before it has a struct uprobe_task. */
static __always_inline bool unwind_may_call_uprobe(struct task_struct *task)
{
	return mm_flags_test(MMF_HAS_UPROBES, task->mm);
}

/* In arch/x86/kernel/uprobes.c. */
void unwind_undo_uprobe_call(unsigned long *ip, unsigned long *sp);
#else
static __always_inline bool unwind_may_call_uprobe(struct task_struct *task)
{
	return false;
}

static inline void unwind_undo_uprobe_call(unsigned long *ip, unsigned long *sp) { }
#endif

#endif /* _LINUX_UNWIND_BASE_H */
