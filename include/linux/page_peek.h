/* SPDX-License-Identifier: GPL-2.0 */
/* Reading an address space on behalf of a tracer, without disturbing it. */
#ifndef _LINUX_PAGE_PEEK_H
#define _LINUX_PAGE_PEEK_H

#include <linux/mm.h>

/**
 * struct locked_vma - a VMA that is locked for reading
 * @vma: the VMA
 * @mmap_locked: mmap_lock is held, and not the lock of the VMA
 */
struct locked_vma {
	struct vm_area_struct	*vma;
	bool			mmap_locked;
};

/**
 * vma_flags_are_memory - is a mapping readable, and no device?
 * @flags: its VM_* flags
 *
 * Return: true if reading a present page of it has no side effect.
 */
static inline bool vma_flags_are_memory(vm_flags_t flags)
{
	return (flags & (VM_READ | VM_IO | VM_PFNMAP | VM_MIXEDMAP)) == VM_READ;
}

#define PAGE_PEEK_WAIT_PAGE	0x1	/* wait for a page that is in swap or being migrated */
#define PAGE_PEEK_WAIT_LOCK	0x2	/* wait for mmap_lock if the VMA is being changed */
#define PAGE_PEEK_MAP		0x4	/* the current task will load from the page again */

bool vma_lock_at(struct locked_vma *held, struct mm_struct *mm, unsigned long addr, bool wait);
void vma_unlock_at(struct locked_vma *held);
struct page *page_peek(struct mm_struct *mm, unsigned long addr, unsigned int flags);

#endif /* _LINUX_PAGE_PEEK_H */
