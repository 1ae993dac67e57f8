/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _UNWIND_COMPILE_H
#define _UNWIND_COMPILE_H

#include "chunk.h"
#include "formats.h"

/**
 * struct unwind_compiler - the temporary memory for compiling one chunk
 * @rows: the rows. In the end, &unwind_rows.rule_at holds them in their packed form.
 * @rows_before: for each 64 positions and for the end, the packed rows that start earlier
 * @block_shift: see &struct unwind_chunk
 */
struct unwind_compiler {
	struct unwind_rows	rows;
	u16			rows_before[UNWIND_ROWS_WORDS];
	unsigned int		block_shift;
};

size_t unwind_compile_chunk(struct unwind_compiler *comp, struct unwind_image *image,
			    unsigned int nr, const struct unwind_fde_range *range, bool derive);
void unwind_write_chunk(const struct unwind_compiler *comp, struct unwind_chunk *chunk);
bool unwind_entries_extent(struct unwind_image *image, const struct unwind_fde_range *ranges,
			   unsigned int nr_chunks, u64 *start, u64 *end);

#endif /* _UNWIND_COMPILE_H */
