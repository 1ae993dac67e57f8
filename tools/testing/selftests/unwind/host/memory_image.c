// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>

#include "memory_image.h"

#define WINDOW	64

static bool move_window(struct unwind_image *image, u64 offset)
{
	struct memory_image *m = (struct memory_image *)image;

	if (offset >= m->size)
		return false;
	image->window_offset = offset - offset % m->window;
	image->window = m->bytes + image->window_offset;
	image->window_size = min_t(u64, m->window, m->size - image->window_offset);
	return true;
}

static size_t kmalloc_size(size_t size)
{
	if ((size > 64 && size <= 96) || (size > 128 && size <= 192))
		return round_up(size, size <= 96 ? 32 : 64);
	return roundup_pow_of_two(max_t(size_t, size, 8));
}

/* Returns false if this is not an ELF file for x86. */
bool memory_image_open(struct memory_image *m, const void *bytes, size_t size)
{
	*m = (struct memory_image) {
		.image = { .move_window = move_window, .budget = UNWIND_MAX_PARSE_WORK },
		.bytes = bytes,
		.size = size,
		.window = WINDOW,
	};
	if (!unwind_elf_open(&m->image))
		return false;

	m->nr_chunks = min_t(u64, m->image.load_size, size) / UNWIND_CHUNK_SIZE + 1;
	m->chunks = calloc(m->nr_chunks, sizeof(*m->chunks));
	m->compiled_size = m->nr_chunks * sizeof(*m->chunks);
	if (unwind_eh_frame_is_unsorted(&m->image)) {
		m->ranges = calloc(m->nr_chunks, sizeof(*m->ranges));
		m->compiled_size += m->nr_chunks * sizeof(*m->ranges);
		unwind_eh_frame_scan(&m->image, m->ranges, m->nr_chunks);
	}
	m->allocated_size = kmalloc_size(m->compiled_size);
	return true;
}

void memory_image_close(struct memory_image *m)
{
	for (unsigned int i = 0; i < m->nr_chunks; i++)
		free(m->chunks[i]);
	free(m->chunks);
	free(m->ranges);
}

static const struct unwind_fde_range *start_parse(struct memory_image *m, u64 offset)
{
	m->image.budget = UNWIND_MAX_PARSE_WORK;
	return m->ranges ? &m->ranges[offset / UNWIND_CHUNK_SIZE] : NULL;
}

static struct unwind_compiler compiler;

/* The chunk for a file offset, which is compiled at its first use; NULL beyond the last. */
struct unwind_chunk *memory_image_chunk(struct memory_image *m, u64 offset)
{
	u64 nr = offset / UNWIND_CHUNK_SIZE;
	size_t size;

	if (nr >= m->nr_chunks)
		return NULL;
	if (!m->chunks[nr]) {
		size = unwind_compile_chunk(&compiler, &m->image, nr, start_parse(m, offset), true);
		/* The exact size, so that AddressSanitizer sees a lookup that overruns. */
		m->chunks[nr] = malloc(size);
		unwind_write_chunk(&compiler, m->chunks[nr]);
		m->compiled_size += size;
		m->allocated_size += kmalloc_size(size);
	}
	return m->chunks[nr];
}

/*
 * The compiler takes short paths for what lies inside the window. Is the chunk for @offset
 * the same through a window of one byte? It need not be if the budget runs out.
 */
bool memory_image_is_stable(struct memory_image *m, u64 offset)
{
	const struct unwind_chunk *chunk = memory_image_chunk(m, offset);
	struct unwind_chunk *again;
	size_t size;
	bool same;

	m->window = 1;
	m->image.window_size = 0;
	size = unwind_compile_chunk(&compiler, &m->image, offset / UNWIND_CHUNK_SIZE,
				    start_parse(m, offset), true);
	m->window = WINDOW;
	again = malloc(size);
	unwind_write_chunk(&compiler, again);
	same = again->index == chunk->index && again->block_shift == chunk->block_shift &&
	       !memcmp(again, chunk, size);
	free(again);
	return same || m->image.budget < 0;
}
