/* SPDX-License-Identifier: GPL-2.0 */
/* Looking at executable mappings without a lock, from any context. */
#ifndef _LINUX_VMA_PEEK_H
#define _LINUX_VMA_PEEK_H

#include <linux/errno.h>
#include <linux/mm_exec_seq.h>

/**
 * struct vma_peek - a consistent copy of an executable VMA
 * @start: its first address
 * @end: the address after its last
 * @pgoff: the page of the file that is mapped at @start
 * @flags: its VM_* flags
 * @inode: the inode that holds the data, or NULL. No reference is held, so it
 *	is valid only until the end of the RCU read-side section.
 * @mode: the mode of the file that was mapped. On a stacked file system that
 *	is not the mode of @inode.
 * @special: the kernel installed the mapping, as it does the vDSO
 */
struct vma_peek {
	unsigned long	start;
	unsigned long	end;
	unsigned long	pgoff;
	vm_flags_t	flags;
	struct inode	*inode;
	umode_t		mode;
	bool		special;
};

#ifdef CONFIG_VMA_PEEK

/**
 * mm_exec_seq_read - start to look at the executable mappings of an mm
 * @mm: the address space
 *
 * Return: A value for mm_exec_seq_unchanged(). If a change is in progress, it
 * is one that never matches.
 */
static inline unsigned long mm_exec_seq_read(const struct mm_struct *mm)
{
	/* Pairs with mm_exec_seq_write_end(). */
	return smp_load_acquire(&mm->exec_seq) & ~1UL;
}

/**
 * mm_exec_seq_unchanged - check that what was seen of an mm is still true
 * @mm: the address space
 * @seq: what mm_exec_seq_read() returned
 *
 * Return: true if no executable or device mapping has been added, changed or
 * removed since. Always false without CONFIG_VMA_PEEK.
 */
static inline bool mm_exec_seq_unchanged(const struct mm_struct *mm, unsigned long seq)
{
	/* Pairs with mm_exec_seq_write_begin(). */
	smp_rmb();
	return READ_ONCE(mm->exec_seq) == seq;
}

int vma_peek_exec(struct mm_struct *mm, unsigned long addr, struct vma_peek *peek);

#else

static inline unsigned long mm_exec_seq_read(const struct mm_struct *mm)
{
	return 0;
}

static inline bool mm_exec_seq_unchanged(const struct mm_struct *mm, unsigned long seq)
{
	return false;
}

static inline int vma_peek_exec(struct mm_struct *mm, unsigned long addr, struct vma_peek *peek)
{
	return -EAGAIN;
}

#endif /* CONFIG_VMA_PEEK */

#endif /* _LINUX_VMA_PEEK_H */
