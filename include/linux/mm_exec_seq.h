/* SPDX-License-Identifier: GPL-2.0 */
/*
 * mm_struct::exec_seq is a sequence count for executable and device mappings.
 *
 * It is odd from the moment that such a VMA is write-locked until mmap_lock is
 * released or downgraded. Changes to other VMAs, which allocators make all the
 * time, do not touch it. Writers may sleep, so a reader must never wait for it
 * to become even. The read side is in <linux/vma_peek.h>.
 */
#ifndef _LINUX_MM_EXEC_SEQ_H
#define _LINUX_MM_EXEC_SEQ_H

#include <linux/mm_types.h>
#include <asm/barrier.h>

#ifdef CONFIG_VMA_PEEK

static inline void mm_exec_seq_init(struct mm_struct *mm)
{
	mm->exec_seq = 0;
}

static inline void mm_exec_seq_write_begin(struct mm_struct *mm)
{
	WRITE_ONCE(mm->exec_seq, mm->exec_seq | 1);
	/* Orders the count and vm_lock_seq before the changes. Pairs with vma_peek(). */
	smp_wmb();
}

static inline void mm_exec_seq_write_end(struct mm_struct *mm)
{
	if (!(mm->exec_seq & 1))
		return;
	/* Orders the changes before the count. Pairs with mm_exec_seq_read(). */
	smp_store_release(&mm->exec_seq, mm->exec_seq + 1);
}

#else

static inline void mm_exec_seq_init(struct mm_struct *mm) { }
static inline void mm_exec_seq_write_begin(struct mm_struct *mm) { }
static inline void mm_exec_seq_write_end(struct mm_struct *mm) { }

#endif /* CONFIG_VMA_PEEK */

#endif /* _LINUX_MM_EXEC_SEQ_H */
