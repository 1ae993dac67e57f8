// SPDX-License-Identifier: GPL-2.0
/*
 * Compiling a piece of a file: collect its rows from all sources, and pack them.
 *
 * .eh_frame comes first, because it can express the most, and because some
 * releases of binutils emit wrong SFrame. SFrame fills the gaps that .eh_frame
 * leaves. What remains is searched for linker stubs.
 */
#include <linux/minmax.h>
#include <linux/string.h>
#include <asm/unwind_user_plt.h>

#include "compile.h"
#include "elf.h"
#include "plt.h"

/* Narrow @rows to the first range without a rule in positions *@pos to @end, and skip it. */
static bool next_gap(struct unwind_rows *rows, unsigned int *pos, unsigned int end)
{
	while (*pos < end) {
		unsigned int start = *pos;

		*pos = unwind_rows_next(rows, start);
		if (rows->rule_at[start] == UNWIND_NO_ROW) {
			rows->start = rows->base + start;
			rows->end = rows->base + min_t(u32, *pos, end);
			return true;
		}
	}
	return false;
}

/* Most gaps only align the next function. Skip them, so that their code is not read. */
static bool gap_is_padding(const struct unwind_rows *rows, unsigned int first)
{
	u64 into_slot = rows->start % ARCH_UNWIND_USER_PLT_SLOT;

	return into_slot && rows->start != rows->base + first &&
	       into_slot + (rows->end - rows->start) <= ARCH_UNWIND_USER_PLT_SLOT;
}

/* Add the rows for positions @first to @end, which are all in the segment @code. */
static void add_segment(struct unwind_rows *rows, struct unwind_cursor code, unsigned int first,
			unsigned int end, const struct unwind_fde_range *range)
{
	struct unwind_image *image = code.image;
	unsigned int pos;

	unwind_rows_split(rows, first);
	rows->start = rows->base + first;
	rows->end = rows->base + end;
	unwind_eh_frame_rows(image, range, rows);

	if (IS_ENABLED(CONFIG_UNWIND_USER_SFRAME) && image->sframe) {
		struct unwind_cursor section = unwind_elf_cursor(image, image->sframe);

		unwind_narrow(&section, image->sframe_size);
		for (pos = first; next_gap(rows, &pos, end);)
			unwind_sframe_rows(section, code, rows);
	}

	for (pos = first; next_gap(rows, &pos, end);) {
		if (!gap_is_padding(rows, first))
			unwind_plt_rows(code, rows);
	}
}

/* Collect the rows for @size bytes at file offset @offset. */
static void collect(struct unwind_rows *rows, struct unwind_image *image, u64 offset,
		    unsigned int size, const struct unwind_fde_range *range)
{
	struct unwind_cursor code;
	unsigned int i;

	rows->abi = image->abi;
	unwind_rows_init(rows, size);
	for (i = 0; i < image->nr_phdrs; i++) {
		u64 first, end;

		if (!unwind_elf_segment(image, i, true, &code))
			continue;
		first = max_t(u64, code.start - code.bias, offset);
		end = min_t(u64, code.end - code.bias, offset + size);
		if (first < end && unwind_spend(image, (end - first) / 512)) {
			rows->base = offset + code.bias;
			add_segment(rows, code, first - offset, end - offset, range);
		}
	}
}

/**
 * unwind_compile_chunk - compile one chunk into temporary memory
 * @comp: the temporary memory, which need not be initialized
 * @image: an open file. Rows are left out once its budget is spent.
 * @nr: the number of the chunk
 * @range: what unwind_eh_frame_scan() found for the chunk, or NULL
 *
 * Return: The size that unwind_write_chunk() needs.
 */
size_t unwind_compile_chunk(struct unwind_compiler *comp, struct unwind_image *image,
			    unsigned int nr, const struct unwind_fde_range *range)
{
	struct unwind_rows rows = {
		.starts = comp->starts, .rule_at = comp->rule_at, .rules = comp->rules,
		.hash = comp->hash, .max_rules = UNWIND_MAX_CHUNK_RULES,
	};
	unsigned int pos, block = 0, nr_rows = 0, last = UINT_MAX;

	collect(&rows, image, (u64)nr * UNWIND_CHUNK_SIZE, UNWIND_CHUNK_SIZE, range);

	/* Packing in place is safe, because row n starts at position n or later. */
	for (pos = 0; pos < UNWIND_CHUNK_SIZE; pos = unwind_rows_next(&rows, pos)) {
		if (comp->rule_at[pos] == last)
			continue;
		last = comp->rule_at[pos];
		while (block <= pos / UNWIND_BLOCK_SIZE)
			comp->index[block++] = nr_rows;
		comp->rule_at[nr_rows++] = pos % UNWIND_BLOCK_SIZE * UNWIND_MAX_CHUNK_RULES + last;
	}
	while (block <= UNWIND_CHUNK_BLOCKS)
		comp->index[block++] = nr_rows;

	comp->nr_rules = rows.nr_rules;
	return sizeof(struct unwind_chunk) + rows.nr_rules * sizeof(struct unwind_rule) +
	       nr_rows * sizeof(u16);
}

/**
 * unwind_write_chunk - copy a compiled chunk to its final place
 * @comp: the result of unwind_compile_chunk()
 * @chunk: memory of the size that it returned
 */
void unwind_write_chunk(const struct unwind_compiler *comp, struct unwind_chunk *chunk)
{
	size_t rules_size = comp->nr_rules * sizeof(struct unwind_rule);
	unsigned int block, first_row = (sizeof(*chunk) + rules_size) / sizeof(u16);

	for (block = 0; block <= UNWIND_CHUNK_BLOCKS; block++)
		chunk->index[block] = first_row + comp->index[block];
	memcpy(chunk->rules, comp->rules, rules_size);
	memcpy(chunk->rules + comp->nr_rules, comp->rule_at,
	       comp->index[UNWIND_CHUNK_BLOCKS] * sizeof(u16));
}

/**
 * unwind_decode_rule - find the rule for one byte, without allocating memory
 * @image: an open file
 * @offset: the file offset of the byte
 * @range: what unwind_eh_frame_scan() found for its chunk, or NULL
 *
 * Return: The rule, or the frame pointer rule if no source has one.
 */
struct unwind_rule unwind_decode_rule(struct unwind_image *image, u64 offset,
				      const struct unwind_fde_range *range)
{
	struct unwind_rule rules[2];
	u16 rule_at[2], hash[4];
	u64 starts;
	struct unwind_rows rows = {
		.starts = &starts, .rule_at = rule_at, .rules = rules, .hash = hash, .max_rules = 2,
	};

	collect(&rows, image, offset, 1, range);
	return rules[rule_at[0]];
}
