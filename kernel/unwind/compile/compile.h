/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _UNWIND_COMPILE_H
#define _UNWIND_COMPILE_H

#include "chunk.h"
#include "formats.h"

/**
 * struct unwind_compiler - the temporary memory for compiling one chunk
 * @starts: see &struct unwind_rows. In the end it has a bit for each packed row.
 * @rules: see &struct unwind_rows
 * @hash: see &struct unwind_rows
 * @rule_at: see &struct unwind_rows. In the end it holds the packed rows.
 * @abi: the ABI of the file
 * @nr_rules: the number of @rules
 * @nr_rows: the number of packed rows
 * @block_shift: see &struct unwind_chunk
 */
struct unwind_compiler {
	u64			starts[UNWIND_CHUNK_SIZE / 64 + 1];
	struct unwind_rule	rules[UNWIND_MAX_CHUNK_RULES];
	u16			hash[2 * UNWIND_MAX_CHUNK_RULES];
	u16			rule_at[UNWIND_CHUNK_SIZE + 1];
	const struct unwind_user_abi *abi;
	unsigned int		nr_rules;
	unsigned int		nr_rows;
	unsigned int		block_shift;
};

size_t unwind_compile_chunk(struct unwind_compiler *comp, struct unwind_image *image,
			    unsigned int nr, const struct unwind_fde_range *range, bool derive);
void unwind_write_chunk(const struct unwind_compiler *comp, struct unwind_chunk *chunk);
bool unwind_entries_extent(struct unwind_image *image, const struct unwind_fde_range *ranges,
			   unsigned int nr_chunks, u64 *start, u64 *end);

#endif /* _UNWIND_COMPILE_H */
