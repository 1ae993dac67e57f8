/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A chunk is the compiled table for UNWIND_CHUNK_SIZE bytes of a file. It never
 * changes once it is published. The kernel wrote all of it, so a lookup needs no
 * checks.
 */
#ifndef _UNWIND_CHUNK_H
#define _UNWIND_CHUNK_H

#include <linux/log2.h>
#include <linux/math.h>

#include "../rule.h"

/*
 * The code of a chunk is divided into blocks. A row is 16 bits: the offset in
 * its block at which it starts, and below that the number of its rule.
 */
#define UNWIND_BLOCK_SIZE	(BIT(16) / UNWIND_MAX_CHUNK_RULES)
#define UNWIND_CHUNK_BLOCKS	(UNWIND_CHUNK_SIZE / UNWIND_BLOCK_SIZE)

/**
 * struct unwind_chunk - the compiled rows for a piece of a file
 * @index: for each block, the position of the first row that starts in it or
 *	after it. Positions count 16-bit words from the start of this structure.
 * @rules: the distinct rules. The rows follow them, sorted by address. The first
 *	row starts at offset 0, and each lasts until the next.
 */
struct unwind_chunk {
	u16			index[UNWIND_CHUNK_BLOCKS + 1];
	struct unwind_rule	rules[];
};

/* The memory that a chunk of @size bytes takes. */
static inline size_t unwind_chunk_alloc_size(size_t size)
{
	return size > UNWIND_MAX_CACHED_CHUNK ? roundup_pow_of_two(size) :
						round_up(size, UNWIND_CHUNK_STEP);
}

/**
 * unwind_chunk_lookup - find the rule for a byte of code
 * @chunk: the chunk that covers the byte
 * @offset: the file offset of the byte
 *
 * Context: Any, also inside a user access window.
 * Return: A rule in @chunk. Where no table has one, it is the frame pointer rule.
 */
static __always_inline const struct unwind_rule *
unwind_chunk_lookup(const struct unwind_chunk *chunk, unsigned long offset)
{
	unsigned long block = offset / UNWIND_BLOCK_SIZE % UNWIND_CHUNK_BLOCKS;
	const u16 *first = (const u16 *)chunk + chunk->index[block];
	const u16 *after = (const u16 *)chunk + chunk->index[block + 1];
	u16 key = offset * UNWIND_MAX_CHUNK_RULES + UNWIND_MAX_CHUNK_RULES - 1;

	/*
	 * A block has two or three rows on average, so a linear search is fastest.
	 * If none starts early enough, it ends at the last row of an earlier block.
	 */
	while (after != first && after[-1] > key)
		after--;
	return &chunk->rules[after[-1] % UNWIND_MAX_CHUNK_RULES];
}

#endif /* _UNWIND_CHUNK_H */
