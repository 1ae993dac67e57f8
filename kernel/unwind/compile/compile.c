// SPDX-License-Identifier: GPL-2.0
/*
 * Compiling a piece of a file: collect its rows from all sources, and pack them.
 *
 * .eh_frame comes first, because it can express the most, and because some
 * releases of binutils emit wrong SFrame. SFrame fills the gaps that .eh_frame
 * leaves. What remains is searched for linker stubs, and the last resort is to
 * derive rules from the instructions.
 */
#include <linux/minmax.h>
#include <linux/string.h>
#include <asm/unwind_user_plt.h>

#include "compile.h"
#include "elf.h"
#include "plt.h"

/* Most gaps only align the next function. */
static bool is_padding(u64 address, unsigned int size)
{
	unsigned int into_slot = address % ARCH_UNWIND_USER_PLT_SLOT;

	return into_slot && size < ARCH_UNWIND_USER_PLT_LEAST &&
	       into_slot + size <= ARCH_UNWIND_USER_PLT_SLOT;
}

/*
 * Narrow @rows to the first range without a rule in positions *@pos to @end, and skip it.
 * Padding after position @first is passed over, so that its code is not read.
 */
static noinline bool next_gap(struct unwind_rows *rows, unsigned int *pos, unsigned int first,
			      unsigned int end)
{
	unsigned long i = *pos / 64, start, next;
	u64 gaps = rows->gaps[i] & U64_MAX << *pos % 64;

	/* The bit after the last position ends this. */
	for (;; gaps &= gaps - 1) {
		while (!gaps)
			gaps = rows->gaps[++i];
		start = i * 64 + __ffs64(gaps);
		if (start >= end)
			return false;
		if (rows->rule_at[start] != UNWIND_NO_ROW)
			continue;
		next = min_t(u32, unwind_rows_next(rows, start), end);
		if (!is_padding(rows->base + start, next - start) || start <= first)
			break;
	}
	*pos = next;
	rows->start = rows->base + start;
	rows->end = rows->base + next;
	return true;
}

/* Does the gap in @rows have only zeroes or only int3, with which linkers pad? */
static bool is_filler(struct unwind_cursor code, const struct unwind_rows *rows)
{
	u8 filler;

	code.pos = rows->start;
	filler = unwind_get_u8(&code);
	if (filler && filler != 0xcc)
		return false;
	while (code.pos < rows->end && !code.failed) {
		if (unwind_get_u8(&code) != filler)
			return false;
	}
	return true;
}

/* As next_gap(), and also pass over larger padding between two functions. */
static bool next_code_gap(struct unwind_rows *rows, struct unwind_cursor code, unsigned int *pos,
			  unsigned int first, unsigned int end)
{
	while (next_gap(rows, pos, first, end)) {
		if (rows->start == rows->base + first || *pos == end || !is_filler(code, rows))
			return true;
	}
	return false;
}

/*
 * Read-only data may share a segment with the code. The section headers are at the end of
 * the file, so they are read only for a large piece for which no table has any row.
 */
static bool is_data(const struct unwind_rows *rows, unsigned int first, unsigned int end)
{
	return end - first >= UNWIND_MIN_DATA_SIZE && rows->rule_at[first] == UNWIND_NO_ROW &&
	       unwind_rows_next(rows, first) >= end &&
	       unwind_elf_is_data(rows->image, rows->base + first, rows->base + end);
}

/* Derive rules for the gap in @rows. If that is cut off at @first or @end, look beyond. */
static void derive(struct unwind_rows *rows, struct unwind_cursor code, unsigned int first,
		   unsigned int end)
{
	u64 before = rows->start == rows->base + first ? UNWIND_DERIVE_MARGIN : 0;
	u64 after = rows->end == rows->base + end ? UNWIND_DERIVE_MARGIN : 0;

	before = min_t(u64, before, rows->start - code.start);
	after = min_t(u64, after, code.end - rows->end);
	rows->failed |= !unwind_derive_rows(code, rows->start - before, rows->end + after, rows);
}

static struct unwind_cursor sframe_section(struct unwind_image *image)
{
	struct unwind_cursor section = unwind_elf_cursor(image, image->sframe);

	unwind_narrow(&section, image->sframe_size);
	return section;
}

/* Add the rows for positions @first to @end, which are all in the segment @code. */
static void add_segment(struct unwind_rows *rows, struct unwind_cursor code, unsigned int first,
			unsigned int end, const struct unwind_fde_range *range)
{
	struct unwind_image *image = code.image;
	unsigned int pos, from = end, to = first;

	unwind_rows_split(rows, first);
	rows->start = rows->base + first;
	rows->end = rows->base + end;
	rows->continues = false;
	unwind_eh_frame_rows(image, range, rows);

	if (IS_ENABLED(CONFIG_UNWIND_USER_SFRAME) && image->sframe) {
		struct unwind_cursor section = sframe_section(image);

		for (pos = first; next_gap(rows, &pos, end, end);)
			unwind_sframe_rows(section, code, rows);
	}

	if (is_data(rows, first, end))
		return;
	for (pos = first; next_code_gap(rows, code, &pos, first, end);) {
		from = min_t(u32, from, rows->start - rows->base);
		to = pos;
		unwind_plt_rows(code, rows);
	}
	if (!rows->continues)
		unwind_plt_last_byte(code, rows->base + end, rows);
	for (pos = from; rows->derive && pos < to && next_code_gap(rows, code, &pos, first, end);)
		derive(rows, code, first, end);
}

/* Collect the rows for the chunk at file offset @offset. */
static void collect(struct unwind_rows *rows, u64 offset, const struct unwind_fde_range *range)
{
	struct unwind_image *image = rows->image;
	struct unwind_cursor code = { .image = image, .end = image->load_size };
	unsigned int i;

	for (i = image->first_code; i < image->end_code; i++) {
		u64 first, end;

		/* A file that is not ELF is a single segment. */
		if (image->nr_phdrs && !unwind_elf_segment(image, i, true, &code))
			continue;
		first = max_t(u64, code.start - code.bias, offset);
		end = min_t(u64, code.end - code.bias, offset + UNWIND_CHUNK_SIZE);
		if (first < end && unwind_spend(image, (end - first) / 512)) {
			rows->base = offset + code.bias;
			add_segment(rows, code, first - offset, end - offset, range);
		}
	}
}

/*
 * Put the rows in the form of a chunk, and drop those that repeat the rule before them.
 * Doing so in place is safe, because row n starts at position n or later.
 */
static unsigned int pack(struct unwind_compiler *comp)
{
	struct unwind_rows *rows = &comp->rows;
	unsigned long i, nr = 0;
	u16 last = U16_MAX;

	for (i = 0; i < UNWIND_CHUNK_SIZE / 64; i++) {
		u64 starts = rows->starts[i];

		comp->rows_before[i] = nr;
		for (; starts; starts &= starts - 1) {
			unsigned long pos = i * 64 + __ffs64(starts);

			if (unlikely(rows->rule_at[pos] == last))
				continue;
			last = rows->rule_at[pos];
			rows->rule_at[nr++] = pos * UNWIND_MAX_CHUNK_RULES + last;
		}
	}
	comp->rows_before[i] = nr;
	return nr;
}

/**
 * unwind_compile_chunk - compile one chunk into temporary memory
 * @comp: the temporary memory, which need not be initialized
 * @image: an open file. Rows are left out once its budget is spent.
 * @nr: the number of the chunk
 * @range: what unwind_eh_frame_scan() found for the chunk, or NULL
 * @derive: derive rules from the instructions where no table has any
 *
 * Return: The size that unwind_write_chunk() needs, or 0 if there is no memory.
 */
size_t unwind_compile_chunk(struct unwind_compiler *comp, struct unwind_image *image,
			    unsigned int nr, const struct unwind_fde_range *range, bool derive)
{
	unsigned int nr_rows, shift = __ffs64(UNWIND_MAX_BLOCK_SIZE);
	struct unwind_rows *rows = &comp->rows;

	unwind_rows_init(rows, image);
	rows->derive = IS_ENABLED(CONFIG_UNWIND_USER_DERIVED_TABLES) && derive;
	collect(rows, (u64)nr * UNWIND_CHUNK_SIZE, range);
	if (rows->failed)
		return 0;

	nr_rows = pack(comp);
	while (nr_rows > UNWIND_ROWS_PER_BLOCK * (UNWIND_CHUNK_SIZE >> shift))
		shift--;
	comp->block_shift = shift;
	return sizeof(struct unwind_chunk) + rows->nr_rules * sizeof(struct unwind_rule) +
	       (nr_rows + (UNWIND_CHUNK_SIZE >> shift) + 1) * sizeof(u16);
}

/**
 * unwind_write_chunk - copy a compiled chunk to its final place
 * @comp: the result of unwind_compile_chunk()
 * @chunk: memory of the size that it returned
 */
void unwind_write_chunk(const struct unwind_compiler *comp, struct unwind_chunk *chunk)
{
	unsigned long i, nr_rows = comp->rows_before[UNWIND_CHUNK_SIZE / 64];
	unsigned long nr_rules = comp->rows.nr_rules, block = BIT(comp->block_shift);
	u16 *words = (u16 *)chunk, *rows = (u16 *)(chunk->rules + nr_rules);
	u16 *index = rows + nr_rows, first = rows - words;
	const struct unwind_user_abi abi = *comp->rows.abi;

	chunk->index = index - words;
	chunk->block_shift = comp->block_shift;
	memcpy(chunk->rules, comp->rows.rules, nr_rules * sizeof(*chunk->rules));
	memcpy(rows, comp->rows.rule_at, nr_rows * sizeof(*rows));
	for (i = 0; i < nr_rules; i++) {
		if (unwind_rule_is_simple(&chunk->rules[i], &abi))
			chunk->rules[i].flags |= UNWIND_RULE_SIMPLE;
	}

	if (block >= 64) {
		for (i = 0; i < UNWIND_CHUNK_SIZE / 64; i += block / 64)
			*index++ = first + comp->rows_before[i];
	} else {
		unsigned long pos, row = 0;

		for (pos = 0; pos < UNWIND_CHUNK_SIZE; pos += block) {
			*index++ = first + row;
			while (row < comp->rows_before[pos / 64 + 1] &&
			       rows[row] / UNWIND_MAX_CHUNK_RULES % 64 < pos % 64 + block)
				row++;
		}
	}
	*index = first + nr_rows;
}

/* Widen @span, which is in file offsets, by the part of @addresses that is in the file's code. */
static void add_code(struct unwind_image *image, struct unwind_span *span,
		     struct unwind_span addresses)
{
	struct unwind_cursor code;
	unsigned int i;

	for (i = image->first_code; i < image->end_code; i++) {
		if (unwind_elf_segment(image, i, true, &code) &&
		    addresses.start < code.end && addresses.end > code.start)
			unwind_span_add(span, max_t(u64, addresses.start, code.start) - code.bias,
					min_t(u64, addresses.end, code.end) - code.bias);
	}
}

/**
 * unwind_entries_extent - find the part of a file that is worth compiling ahead
 * @image: an open file
 * @ranges: the result of unwind_eh_frame_scan(), or NULL if the file needs none
 * @nr_chunks: the number of @ranges
 * @start: where to put the first file offset of the part
 * @end: where to put the offset after its last, which is at most @image->load_size
 *
 * The part reaches from the first to the last code that has an unwind entry, and takes
 * in a PLT before that. If there are no entries, it is all of the code. The code is the
 * executable sections or, without section headers, the executable segments.
 *
 * Return: false if the file is not ELF, or has no code.
 */
bool unwind_entries_extent(struct unwind_image *image, const struct unwind_fde_range *ranges,
			   unsigned int nr_chunks, u64 *start, u64 *end)
{
	struct unwind_span entries = {}, code = {}, span = {};
	unsigned int i;

	if (!image->nr_phdrs)
		return false;
	unwind_eh_frame_span(image, &entries);
	if (IS_ENABLED(CONFIG_UNWIND_USER_SFRAME) && image->sframe)
		unwind_sframe_span(sframe_section(image), &entries);
	add_code(image, &span, entries);
	for (i = 0; ranges && i < nr_chunks; i++) {
		if (ranges[i].end)
			unwind_span_add(&span, i * UNWIND_CHUNK_SIZE, (i + 1) * UNWIND_CHUNK_SIZE);
	}

	add_code(image, &code, unwind_elf_code_span(image));
	if (!span.end)
		span = code;
	*start = span.start > code.start + UNWIND_MAX_PLT_SIZE ? span.start : code.start;
	*end = min_t(u64, min_t(u64, span.end, code.end), image->load_size);
	return *start < *end;
}
