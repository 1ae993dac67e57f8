/* SPDX-License-Identifier: GPL-2.0 */
/* Looking at mappings without a lock, from any context. */
#ifndef _LINUX_VMA_PEEK_H
#define _LINUX_VMA_PEEK_H

#include <linux/fs.h>
#include <linux/mm.h>
#include <linux/mm_exec_seq.h>

/**
 * struct vma_peek - a copy of a VMA
 * @start: its first address
 * @end: the address after its last
 * @pgoff: the page of the file that is mapped at @start
 * @flags: its VM_* flags
 * @file: the file of an executable VMA, or NULL. Unless the VMA is locked, or the copy is
 *	from vma_peek_get_file(), it may have been reused already.
 * @inode: the inode that holds its code, or NULL. No reference is held, so it is
 *	valid only until the end of the RCU read-side section.
 * @mode: the mode of the file that was mapped. On a stacked file system that
 *	is not the mode of @inode.
 * @special: the kernel installed the mapping, as it does the vDSO
 */
struct vma_peek {
	unsigned long	start;
	unsigned long	end;
	unsigned long	pgoff;
	vm_flags_t	flags;
	struct file	*file;
	struct inode	*inode;
	umode_t		mode;
	bool		special;
};

/* Copy all but the inode and the mode. */
static inline void vma_peek_fields(struct vm_area_struct *vma, struct vma_peek *peek)
{
	vm_flags_t flags = READ_ONCE(vma->vm_flags);
	struct file *file = flags & VM_EXEC ? READ_ONCE(vma->vm_file) : NULL;

	peek->start = READ_ONCE(vma->vm_start);
	peek->end = READ_ONCE(vma->vm_end);
	peek->pgoff = READ_ONCE(vma->vm_pgoff);
	peek->flags = flags;
	peek->file = file;
	peek->special = !file && READ_ONCE(vma->vm_ops);
}

/**
 * vma_peek_locked - copy a VMA that the caller has locked
 * @vma: the VMA
 * @peek: where to put the copy
 */
static inline void vma_peek_locked(struct vm_area_struct *vma, struct vma_peek *peek)
{
	vma_peek_fields(vma, peek);
	peek->inode = peek->file ? file_inode(peek->file) : NULL;
	peek->mode = peek->file ? file_user_inode(peek->file)->i_mode : 0;
}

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

int vma_peek(struct mm_struct *mm, unsigned long addr, struct vma_peek *peek);
int vma_peek_get_file(struct mm_struct *mm, unsigned long addr, struct vma_peek *peek);

#else

static inline unsigned long mm_exec_seq_read(const struct mm_struct *mm)
{
	return 0;
}

static inline bool mm_exec_seq_unchanged(const struct mm_struct *mm, unsigned long seq)
{
	return false;
}

static inline int vma_peek(struct mm_struct *mm, unsigned long addr, struct vma_peek *peek)
{
	return -EAGAIN;
}

static inline int vma_peek_get_file(struct mm_struct *mm, unsigned long addr, struct vma_peek *peek)
{
	return -EAGAIN;
}

#endif /* CONFIG_VMA_PEEK */

#endif /* _LINUX_VMA_PEEK_H */
