/* SPDX-License-Identifier: GPL-2.0 */
/* The per-thread VMA cache, and locking of VMAs with a timeout. */
#ifndef _UNWIND_VMA_H
#define _UNWIND_VMA_H

#include <linux/jiffies.h>
#include <linux/vma_peek.h>

#include "limits.h"

struct unwind_table;

/**
 * struct unwind_code - an executable mapping in the VMA cache
 * @start: its first address
 * @size: its size
 * @bias: an address in it, minus the file offset that is mapped there
 * @nr_chunks: the number of chunks in @table, or 0 without one
 * @table: the compiled table of the file, or NULL if it has none that may be
 *	used. No reference is held: see unwind_code_check().
 */
struct unwind_code {
	unsigned long		start;
	unsigned long		size;
	unsigned long		bias;
	unsigned long		nr_chunks;
	struct unwind_table	*table;
};

/**
 * struct unwind_vma_cache - the mappings that one thread's walks have looked up
 * @seq: mm_exec_seq_read() from before any of the lookups
 * @stack_start: the start of the mapping that last held a frame
 * @stack_size: its size. The range may have been unmapped since, but while @seq
 *	is unchanged no device is mapped in it. @seq is checked when a walk starts and
 *	after it waits for I/O, so a thread that maps a device there can still race.
 * @generation: unwind_table_generation from before @codes were looked up
 * @nr_codes: the number of valid @codes
 * @oldest: which of @codes to replace next, once all are valid
 * @word_size: the ABI for which @codes were looked up
 * @codes: executable mappings
 *
 * A walk that hits in this cache takes no lock and writes no shared memory.
 * Without CONFIG_PER_VMA_LOCK changes are not counted, so the cache lasts for
 * one walk. All zeroes is an empty cache.
 */
struct unwind_vma_cache {
	unsigned long		seq;
	unsigned long		stack_start;
	unsigned long		stack_size;
	unsigned long		generation;
	unsigned int		nr_codes;
	u8			oldest;
	u8			word_size;
	struct unwind_code	codes[UNWIND_VMA_CACHE_SIZE];
};

/**
 * unwind_vma_cache_check - empty a VMA cache if it may be out of date
 * @vmas: the cache
 * @mm: the address space that it describes
 */
static inline void unwind_vma_cache_check(struct unwind_vma_cache *vmas, struct mm_struct *mm)
{
	if (likely(mm_exec_seq_unchanged(mm, vmas->seq)))
		return;
	vmas->seq = mm_exec_seq_read(mm);
	vmas->nr_codes = 0;
	vmas->stack_size = 0;
}

/**
 * struct unwind_vma - a locked VMA
 * @vma: the VMA
 * @mmap_locked: mmap_lock is held, and not the lock of the VMA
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
