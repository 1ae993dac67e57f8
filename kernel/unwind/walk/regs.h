/* SPDX-License-Identifier: GPL-2.0 */
/* Saving a task's user registers, from any context. */
#ifndef _UNWIND_REGS_H
#define _UNWIND_REGS_H

#include <linux/ptrace.h>
#include <linux/sched/task_stack.h>
#include <linux/unwind_base.h>
#include <asm/unwind_walk.h>

/* The current task's user registers, or NULL if it has no user stack to walk. */
static __always_inline struct pt_regs *unwind_user_pt_regs(void)
{
	struct pt_regs *regs = task_pt_regs(current);

	if (!current->mm || current->flags & (PF_KTHREAD | PF_USER_WORKER))
		return NULL;
	return user_mode(regs) && arch_unwind_user_supported(regs) ? regs : NULL;
}

/**
 * struct unwind_position - where in its own code and stack a task is
 * @ip: the instruction pointer
 * @sp: the stack pointer
 *
 * These are the task's registers, except while it passes a uprobe.
 */
struct unwind_position {
	unsigned long	ip;
	unsigned long	sp;
};

struct unwind_position unwind_uprobe_position(struct task_struct *task, struct pt_regs *regs);

static __always_inline struct unwind_position unwind_position_of(struct task_struct *task,
								 struct pt_regs *regs)
{
#ifdef CONFIG_UPROBES
	if (unlikely(task->utask || test_tsk_thread_flag(task, TIF_UPROBE) ||
		     unwind_may_call_uprobe(task)))
		return unwind_uprobe_position(task, regs);
#endif
	return (struct unwind_position) { instruction_pointer(regs), user_stack_pointer(regs) };
}

/* @task is the current one, or is kept off the CPU. */
static __always_inline void unwind_regs_save(struct unwind_user_regs *to, struct pt_regs *regs,
					     struct task_struct *task)
{
	struct unwind_position at = unwind_position_of(task, regs);

	to->ip = at.ip;
	to->sp = at.sp;
	to->fp = frame_pointer(regs);
	to->at_entry = task == current && arch_unwind_user_at_entry(regs);
	arch_unwind_user_save(to, regs, task);
}

/* Would a walk from @regs find the stack that one from @saved finds? */
static __always_inline bool unwind_regs_match(const struct unwind_user_regs *saved,
					      struct pt_regs *regs)
{
	struct unwind_position at = unwind_position_of(current, regs);

	return saved->ip == at.ip && saved->sp == at.sp && saved->fp == frame_pointer(regs) &&
	       (!arch_unwind_user_at_entry(regs) || saved->at_entry);
}

#endif /* _UNWIND_REGS_H */
