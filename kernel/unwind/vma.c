// SPDX-License-Identifier: GPL-2.0
/* Locking an address space or one of its VMAs, with a timeout. */
#include <linux/mm.h>
#include <linux/sched/signal.h>

#include "vma.h"

/**
 * unwind_may_wait - may the current task wait for a lock or a page?
 *
 * Return: false if it has been killed. In do_exit() SIGKILL is no longer
 * pending, so a killable wait could not be interrupted there.
 */
bool unwind_may_wait(void)
{
	/* group_exit_code was set under siglock before this task took the signal. */
	return !fatal_signal_pending(current) &&
	       !(current->flags & PF_SIGNALED && current->signal->group_exit_code == SIGKILL);
}

static bool wait_one_jiffy(unsigned long deadline)
{
	if (time_after(jiffies, deadline) || !unwind_may_wait())
		return false;
	schedule_timeout_killable(1);
	return true;
}

/**
 * unwind_mmap_lock - take mmap_lock for reading, or give up
 * @mm: the address space
 * @deadline: when to give up, in jiffies
 *
 * Another thread can hold the lock for as long as a file system takes to
 * respond. Being traced must not block a task for that long.
 *
 * Return: true if the lock is held.
 */
bool unwind_mmap_lock(struct mm_struct *mm, unsigned long deadline)
{
	while (!mmap_read_trylock(mm)) {
		if (!wait_one_jiffy(deadline))
			return false;
	}
	return true;
}

/**
 * unwind_vma_lock - find and lock the VMA at an address
 * @held: where to put it, for unwind_vma_unlock()
 * @mm: the address space
 * @addr: the address
 * @deadline: when to give up, in jiffies
 *
 * Return: false if nothing is mapped there, or if it could not be locked.
 */
bool unwind_vma_lock(struct unwind_vma *held, struct mm_struct *mm, unsigned long addr,
		     unsigned long deadline)
{
	/* Take whichever lock is free first. Other threads can keep mmap_lock busy. */
	for (;;) {
		held->vma = lock_vma_under_rcu(mm, addr);
		held->mmap_locked = !held->vma;
		if (held->vma)
			return true;
		/* Walks often end at an unmapped address. Do not wait for a writer then. */
		if (!mtree_load(&mm->mm_mt, addr))
			return false;
		if (mmap_read_trylock(mm))
			break;
		if (!wait_one_jiffy(deadline))
			return false;
	}
	held->vma = vma_lookup(mm, addr);
	if (!held->vma)
		mmap_read_unlock(mm);
	return held->vma;
}

/**
 * unwind_vma_unlock - unlock a VMA
 * @held: what unwind_vma_lock() found
 */
void unwind_vma_unlock(struct unwind_vma *held)
{
	if (held->mmap_locked)
		mmap_read_unlock(held->vma->vm_mm);
	else
		vma_end_read(held->vma);
}
