/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A chunk is the compiled table for UNWIND_CHUNK_SIZE bytes of a file. It never
 * changes once it is published. The kernel wrote all of it, so a lookup needs no
 * checks.
 */
#ifndef _UNWIND_CHUNK_H
#define _UNWIND_CHUNK_H

#include <linux/bitops.h>

#include "../rule.h"

/*
 * The code of a chunk is divided into blocks, which are smaller where rows are
 * dense. A row is 16 bits: the low bits of the offset at which it starts, and
 * below them the number of its rule. Those offset bits limit the size of a block.
 */
#define UNWIND_MAX_BLOCK_SIZE	(BIT(16) / UNWIND_MAX_CHUNK_RULES)

/**
 * struct unwind_chunk - the compiled rows for a piece of a file
 * @index: the position of the index. Positions count 16-bit words from the start
 *	of this structure.
 * @block_shift: log2 of the size of a block
 * @rules: the distinct rules
 *
 * The rows follow @rules, sorted by address. The first starts at offset 0, and each
 * lasts until the next. The index follows the rows. For each block, and for the end
 * of the chunk, it has the position of the first row that starts there or later.
 */
struct unwind_chunk {
	u16			index;
	u16			block_shift;
	struct unwind_rule	rules[];
};

/* The row of @chunk for the byte at file offset @offset. */
static __always_inline const u16 *unwind_chunk_row(const struct unwind_chunk *chunk,
						   unsigned long offset)
{
	const u16 *words = (const u16 *)chunk;
	unsigned long block = chunk->index + (offset % UNWIND_CHUNK_SIZE >> chunk->block_shift);
	unsigned long first = words[block], after = words[block + 1];
	u16 key = offset * UNWIND_MAX_CHUNK_RULES + UNWIND_MAX_CHUNK_RULES - 1;

	/*
	 * A block has only a few rows on average, so a linear search is fastest.
	 * If none starts early enough, it ends at the last row of an earlier block.
	 */
	while (after != first && words[after - 1] > key)
		after--;
	return &words[after - 1];
}

static __always_inline const struct unwind_rule *unwind_chunk_rule(const struct unwind_chunk *chunk,
								   const u16 *row)
{
	return &chunk->rules[*row % UNWIND_MAX_CHUNK_RULES];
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
	return unwind_chunk_rule(chunk, unwind_chunk_row(chunk, offset));
}

#endif /* _UNWIND_CHUNK_H */
