// SPDX-License-Identifier: GPL-2.0
/* Looking up a VMA without waiting, and deciding when to wait. */
#include <linux/sched/signal.h>

#include "vma.h"

/**
 * unwind_may_wait - may the current task start to wait for a lock or a page?
 * @deadline: when its time for waiting is up, in jiffies
 *
 * Return: false after @deadline, and if the task has been killed. In do_exit()
 * SIGKILL is no longer pending, so a killable wait could not be interrupted there.
 */
bool unwind_may_wait(unsigned long deadline)
{
	/* group_exit_code was set under siglock before this task took the signal. */
	return time_before(jiffies, deadline) && !fatal_signal_pending(current) &&
	       !(current->flags & PF_SIGNALED && current->signal->group_exit_code == SIGKILL);
}

/**
 * unwind_vma_peek - vma_peek(), but try a lock if that has no answer
 * @mm: the address space
 * @addr: the address
 * @atomic: the caller may be in an interrupt, so no lock may be tried
 * @peek: where to put the copy
 *
 * Context: Under RCU.
 * Return: As vma_peek().
 */
int unwind_vma_peek(struct mm_struct *mm, unsigned long addr, bool atomic, struct vma_peek *peek)
{
	int err = vma_peek(mm, addr, peek);
	struct locked_vma held;

	if (err != -EAGAIN || atomic)
		return err;
	if (!vma_lock_at(&held, mm, addr, false))
		return mtree_load(&mm->mm_mt, addr) ? -EAGAIN : -ENOENT;
	vma_peek_locked(held.vma, peek);
	vma_unlock_at(&held);
	return 0;
}
