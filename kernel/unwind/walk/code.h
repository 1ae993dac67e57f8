/* SPDX-License-Identifier: GPL-2.0 */
/* From a code address to its rule, through the thread's cache. The inline parts call nothing. */
#ifndef _UNWIND_CODE_H
#define _UNWIND_CODE_H

#include <linux/nospec.h>

#include "../store/table.h"
#include "mapping.h"
#include "walk.h"

/*
 * Drop the cached code mappings if any table has been removed since they were
 * looked up. The tables of those that remain are valid until the caller's RCU
 * read-side section ends.
 */
static __always_inline void unwind_code_check(struct unwind_cache *cache)
{
	/* Pairs with the release in remove_table(). */
	unsigned long generation = smp_load_acquire(&unwind_table_generation);

	if (unlikely(cache->generation != generation)) {
		cache->generation = generation;
		unwind_cache_drop_code(cache);
	}
}

static __always_inline const struct unwind_code *unwind_code_find(const struct unwind_cache *cache,
								  unsigned long addr)
{
	const struct unwind_code *code, *end = cache->codes + cache->nr_codes;

	for (code = cache->codes; code < end; code++) {
		if (addr - code->start < code->size)
			return code;
	}
	return NULL;
}

/* Is @addr in the part of @code that has a table? */
static __always_inline bool unwind_code_has_chunks(const struct unwind_code *code,
						   unsigned long addr)
{
	return (addr - code->bias) / UNWIND_CHUNK_SIZE < code->nr_chunks;
}

/* The chunk for such an address, which is valid under RCU; or NULL if it is not compiled. */
static __always_inline const struct unwind_chunk *unwind_code_chunk(const struct unwind_code *code,
								    unsigned long addr)
{
	unsigned long i = (addr - code->bias) / UNWIND_CHUNK_SIZE, nr = code->nr_chunks;
	const struct unwind_chunk *chunk;

	/* The caller is under RCU. The lockdep check would be a call in a user access window. */
	chunk = rcu_dereference_raw(code->table->chunks[array_index_nospec(i, nr)]);
	if (likely(chunk))
		unwind_entry_use(unwind_chunk_entry(chunk));
	return chunk;
}

/*
 * The address whose rule applies to @frame. For a return address it is a byte of the call
 * instruction. If the call never returns, the byte after it belongs to another function.
 */
static __always_inline unsigned long unwind_code_address(const struct unwind_frame *frame)
{
	return frame->ip - !(frame->flags & UNWIND_FRAME_EXACT);
}

const struct unwind_code *unwind_code_get(struct unwind_walk *w, unsigned long addr,
					  struct unwind_mapping *map);
enum unwind_answer unwind_code_rule(struct unwind_walk *w, unsigned long addr,
				    struct unwind_rule *rule);
bool unwind_code_read(struct unwind_walk *w, unsigned long addr, int offset, u8 *to,
		      unsigned int size);

/* Read the @size bytes of code that end at @addr. */
static inline bool unwind_code_read_before(struct unwind_walk *w, unsigned long addr, u8 *to,
					   unsigned int size)
{
	return unwind_code_read(w, addr - 1, 1 - size, to, size);
}

#endif /* _UNWIND_CODE_H */
