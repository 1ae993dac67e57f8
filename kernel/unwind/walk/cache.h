/* SPDX-License-Identifier: GPL-2.0 */
/* The per-thread VMA cache. */
#ifndef _UNWIND_VMA_H
#define _UNWIND_VMA_H

#include <linux/jiffies.h>
#include <linux/page_peek.h>
#include <linux/vma_peek.h>

#include "../wait.h"

struct unwind_table;

/**
 * struct unwind_code - an executable mapping in the VMA cache
 * @start: its first address
 * @size: its size
 * @bias: an address in it, minus the file offset that is mapped there
 * @nr_chunks: the number of chunks in @table, or 0 without one
 * @table: the compiled table of the file, or NULL if it has none that may be
 *	used. No reference is held: see unwind_code_check().
 * @refused: as in &struct unwind_origin
 */
struct unwind_code {
	unsigned long		start;
	unsigned long		size;
	unsigned long		bias;
	unsigned long		nr_chunks;
	struct unwind_table	*table;
	bool			refused;
};

/**
 * struct unwind_cached_rule - the simple rule for one address in a cached mapping
 * @key: the address plus one, which for a caller is the return address; or 0
 * @cfa_offset: as in &struct unwind_rule
 * @fp_offset: likewise
 * @ra_slot: unwind_rule::ra_offset, in words
 * @from_fp: the base of the CFA is fp and not sp
 */
struct unwind_cached_rule {
	unsigned long	key;
	s32		cfa_offset;
	s16		fp_offset;
	s8		ra_slot;
	bool		from_fp;
};

/**
 * struct unwind_vma_cache - the mappings that one thread's walks have looked up
 * @seq: mm_exec_seq_read() from before any of the lookups
 * @stack_start: the start of the mapping that last held a frame
 * @stack_size: its size. The range may have been unmapped since, but while @seq
 *	is unchanged no device is mapped in it. @seq is checked when a walk starts and
 *	after it waits for I/O, so a thread that maps a device there can still race.
 * @generation: unwind_table_generation from before @codes were looked up
 * @queued_seq: identifies the mappings whose files were last queued for compiling
 * @nr_codes: the number of valid @codes
 * @oldest: which of @codes to replace next, once all are valid
 * @word_size: the ABI for which @codes were looked up
 * @way: which neighbour in @rules was replaced last
 * @busy: a walk is using the cache, so an interrupt on top of it must not
 * @rules_valid: no mapping has left @codes since @rules was emptied
 * @rules: a hash table of UNWIND_CACHED_RULES recent rules, or NULL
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
	unsigned long		queued_seq;
	unsigned int		nr_codes;
	u8			oldest;
	u8			word_size;
	u8			way;
	bool			busy;
	bool			rules_valid;
	struct unwind_cached_rule *rules;
	struct unwind_code	codes[UNWIND_MIN_CACHED_CODE];
};

static __always_inline void unwind_vma_cache_drop_code(struct unwind_vma_cache *vmas)
{
	vmas->nr_codes = 0;
	vmas->rules_valid = false;
}

/* Mark the current task's cache as in use or free. Pairs with a walk in an interrupt. */
static __always_inline void unwind_vma_cache_set_busy(struct unwind_vma_cache *vmas, bool busy)
{
	barrier();
	WRITE_ONCE(vmas->busy, busy);
	barrier();
}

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
	vmas->stack_size = 0;
	unwind_vma_cache_drop_code(vmas);
}

int unwind_vma_peek(struct mm_struct *mm, unsigned long addr, bool atomic, struct vma_peek *peek);

#endif /* _UNWIND_VMA_H */
