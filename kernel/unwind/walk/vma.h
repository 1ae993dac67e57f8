/* SPDX-License-Identifier: GPL-2.0 */
/* Copying the VMA at an address, by the least means that will do. */
#ifndef _UNWIND_VMA_H
#define _UNWIND_VMA_H

#include <linux/file.h>
#include <linux/page_peek.h>
#include <linux/vma_peek.h>

/**
 * enum unwind_locking - how a VMA is looked up
 * @UNWIND_LOCKLESS: under RCU, from any context
 * @UNWIND_TRY_LOCK: likewise, but in process context, so a lock is tried if that fails
 * @UNWIND_PIN_FILE: likewise, and get a reference on the file of an executable VMA
 * @UNWIND_PIN_FILE_WAIT: likewise, but wait for mmap_lock if the VMA is being changed
 */
enum unwind_locking {
	UNWIND_LOCKLESS,
	UNWIND_TRY_LOCK,
	UNWIND_PIN_FILE,
	UNWIND_PIN_FILE_WAIT,
};

/**
 * unwind_vma_copy - copy the VMA at an address
 * @mm: the address space
 * @addr: the address
 * @how: how to look it up
 * @vma: where to put the copy. If @how pins the file, the caller must put @vma->file
 *	after a success, unless it is NULL.
 *
 * Return: As vma_peek().
 */
static inline int unwind_vma_copy(struct mm_struct *mm, unsigned long addr, enum unwind_locking how,
				  struct vma_peek *vma)
{
	bool pin = how >= UNWIND_PIN_FILE;
	int err = pin ? vma_peek_get_file(mm, addr, vma) : vma_peek(mm, addr, vma);
	struct locked_vma held;

	if (err != -EAGAIN || how == UNWIND_LOCKLESS)
		return err;
	if (!vma_lock_at(&held, mm, addr, how == UNWIND_PIN_FILE_WAIT))
		return mtree_load(&mm->mm_mt, addr) ? -EAGAIN : -ENOENT;
	vma_peek_locked(held.vma, vma);
	if (pin && vma->file)
		get_file(vma->file);
	vma_unlock_at(&held);
	return 0;
}

#endif /* _UNWIND_VMA_H */
