// SPDX-License-Identifier: GPL-2.0
/* Looking up a VMA without waiting, and deciding when to wait. */
#include <linux/sched/signal.h>

#include "cache.h"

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
