/* SPDX-License-Identifier: GPL-2.0 */
/* Looking at an address space, without hanging and without doing it twice. */
#ifndef _UNWIND_VMA_H
#define _UNWIND_VMA_H

#include <linux/jiffies.h>
#include <linux/mm_types.h>

/* All the waits of one walk, for locks and for files, add up to no more than this. */
#define UNWIND_PATIENCE		HZ

/* Short enough that the change count of an address space cannot come round. */
#define UNWIND_MEMO_LIFETIME	(10 * HZ)
#define UNWIND_MEMO_CODES	7

/**
 * struct unwind_code - a mapping that held a frame's code
 * @start: its first address
 * @size: its size
 * @stamp: changes when @inode is written to
 * @key: names the byte at @start in the rule cache; 0 if there are no tables
 * @inode: the mapped file, or NULL. No reference is held: the mapping pins it,
 *	so look only under RCU, after unwind_vma_cache_check().
 */
struct unwind_code {
	unsigned long	start;
	u32		size;
	u32		stamp;
	u64		key;
	struct inode	*inode;
};

/**
 * struct unwind_vma_cache - what one thread's walks have learnt about its mappings
 * @seq: the change count of the address space before any of this was learnt
 * @nr_codes: the number of valid @codes
 * @oldest: which of @codes to replace next, once all are valid
 * @word_size: the ABI that @codes are for
 * @expires: when to forget, in jiffies
 * @stack_start: the start of the mapping that last held a frame
 * @stack_size: its size
 * @codes: mappings of code
 *
 * With it a warm walk takes no lock, and writes nothing that another CPU reads.
 * Without CONFIG_PER_VMA_LOCK nothing counts the changes, so each walk starts
 * afresh. All zeroes is an empty memo.
 */
struct unwind_vma_cache {
	unsigned int		seq;
	u8			nr_codes;
	u8			oldest;
	u8			word_size;
	unsigned long		expires;
	unsigned long		stack_start;
	unsigned long		stack_size;
	struct unwind_code	codes[UNWIND_MEMO_CODES];
};

/**
 * unwind_vma_cache_check - empty a memo if any mapping may have changed
 * @memo: the memo
 * @mm: the address space that it describes
 *
 * Context: Under RCU. The inodes of what is left stay valid for that section.
 */
static inline void unwind_vma_cache_check(struct unwind_vma_cache *memo, struct mm_struct *mm)
{
#ifdef CONFIG_PER_VMA_LOCK
	/* A writer that is still at work may have dropped a file already. */
	bool locked = rwsem_is_locked(&mm->mmap_lock);
	unsigned int seq;

	/* Pairs with vma_end_write_all(), which counts before the writer unlocks. */
	smp_rmb();
	/* Likewise. It is a plain int or a seqcount_t, depending on the point release. */
	seq = smp_load_acquire((unsigned int *)&mm->mm_lock_seq);
	if (likely(!locked && seq == memo->seq && time_before(jiffies, memo->expires)))
		return;
	memo->seq = seq;
	memo->expires = jiffies + UNWIND_MEMO_LIFETIME;
#endif
	memo->nr_codes = 0;
	memo->stack_size = 0;
}

/**
 * struct unwind_vma - a mapping that is held still
 * @vma: the mapping
 * @mmap_locked: it is mmap_lock that holds it, and not its own lock
 */
struct unwind_vma {
	struct vm_area_struct	*vma;
	bool			mmap_locked;
};

bool unwind_may_wait(void);
bool unwind_mmap_lock(struct mm_struct *mm, unsigned long deadline);
bool unwind_vma_lock(struct unwind_vma *held, struct mm_struct *mm, unsigned long addr,
		     unsigned long deadline);
void unwind_vma_unlock(struct unwind_vma *held);

#endif /* _UNWIND_VMA_H */
