/* SPDX-License-Identifier: GPL-2.0 */
/* What one thread's walks have looked up: its stack mapping, its code mappings, and rules. */
#ifndef _UNWIND_CACHE_H
#define _UNWIND_CACHE_H

#include <linux/vma_peek.h>

#include "../wait.h"

struct unwind_table;

/**
 * struct unwind_code - an executable mapping in the cache
 * @start: its first address
 * @size: its size
 * @bias: an address in it, minus the file offset that is mapped there
 * @table: the compiled table of the file, or NULL if it has none that may be
 *	used. No reference is held: see unwind_code_check().
 * @nr_chunks: the number of chunks in @table, or 0 without one
 * @readable: as in &struct unwind_mapping
 */
struct unwind_code {
	unsigned long		start;
	unsigned long		size;
	unsigned long		bias;
	struct unwind_table	*table;
	unsigned int		nr_chunks;
	bool			readable;
};

/**
 * struct unwind_cached_rule - the simple rule for one address in a cached mapping
 * @key: the address plus one, which for a caller is the return address; or 0
 * @cfa_offset: as in &struct unwind_simple_rule
 * @fp_offset: likewise
 * @aux_offset: likewise
 * @ra_words: how far below the CFA the return address is, unless a call pushes it
 * @from_fp: as in &struct unwind_simple_rule
 */
struct unwind_cached_rule {
	unsigned long	key;
	s32		cfa_offset;
	s16		fp_offset;
	s8		aux_offset;
	u8		ra_words:7;
	u8		from_fp:1;
};

/**
 * struct unwind_cache - what one thread's walks have looked up
 * @seq: mm_exec_seq_read() from before any of the lookups
 * @stack_start: the start of the mapping that last held a frame
 * @stack_size: its size. The range may have been unmapped since, but while @seq
 *	is unchanged no device is mapped in it. @seq is checked when a walk starts and
 *	after it waits for I/O, so a thread that maps a device there can still race.
 * @generation: unwind_table_generation from before @codes were looked up
 * @nr_codes: the number of valid @codes
 * @capacity: how many fit
 * @age: the walks that have found more than UNWIND_MIN_CACHED_CODE of them
 * @word_size: the ABI for which @codes were looked up
 * @way: which neighbour in @rules was replaced last
 * @busy: an immediate walk must not use the cache, because it has interrupted its user
 * @too_small: @codes has overflowed, and can grow
 * @has_private: a walk with this cache has looked up a private file. It is never cleared.
 * @rules_valid: no mapping has left @codes since @rules was emptied
 * @rules: a hash table of UNWIND_CACHED_RULES recent rules, or NULL
 * @generated: the table for the generated code of the mm, or NULL. It is valid as @codes are.
 * @codes: executable mappings. At first this is @first_codes.
 * @first_codes: see @codes
 *
 * A walk that hits in this cache takes no lock and writes no shared memory.
 * Without CONFIG_PER_VMA_LOCK changes are not counted, so the cache lasts for
 * one walk.
 */
struct unwind_cache {
	unsigned long			seq;
	unsigned long			stack_start;
	unsigned long			stack_size;
	unsigned long			generation;
	unsigned int			nr_codes;
	u16				capacity;
	u16				age;
	u8				word_size;
	u8				way;
	bool				busy;
	bool				too_small;
	bool				has_private;
	bool				rules_valid;
	struct unwind_cached_rule	*rules;
	struct unwind_table		*generated;
	struct unwind_code		*codes;
	struct unwind_code		first_codes[UNWIND_MIN_CACHED_CODE];
};

/* Make an empty cache, which can be on the stack. */
static inline void unwind_cache_init(struct unwind_cache *cache)
{
	memset(cache, 0, offsetof(struct unwind_cache, first_codes));
	cache->codes = cache->first_codes;
	cache->capacity = ARRAY_SIZE(cache->first_codes);
}

static __always_inline void unwind_cache_drop_code(struct unwind_cache *cache)
{
	cache->nr_codes = 0;
	cache->rules_valid = false;
	cache->generated = NULL;
}

/**
 * unwind_cache_check - empty a cache if the mappings may have changed
 * @cache: the cache
 * @mm: the address space that it describes
 */
static inline void unwind_cache_check(struct unwind_cache *cache, struct mm_struct *mm)
{
	if (likely(mm_exec_seq_unchanged(mm, cache->seq)))
		return;
	cache->seq = mm_exec_seq_read(mm);
	cache->stack_size = 0;
	unwind_cache_drop_code(cache);
}

struct unwind_cache *unwind_cache_alloc(void);
bool unwind_cache_grow(struct unwind_cache *cache);
void unwind_cache_destroy(struct unwind_cache *cache);

#endif /* _UNWIND_CACHE_H */
