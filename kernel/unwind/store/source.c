// SPDX-License-Identifier: GPL-2.0
/*
 * Presenting a mapped file or the vDSO to the parsers.
 *
 * Tables are read from the page cache and not through the mapping, which may be
 * a private copy. So what is compiled for one task is right for every other.
 */
#include <linux/pagemap.h>

#include "file_read.h"
#include "source.h"

/* The unwinder depends on 64BIT, so every page has an address. */
static_assert(!IS_ENABLED(CONFIG_HIGHMEM));

static bool move_window(struct unwind_image *image, u64 offset)
{
	struct unwind_reader *reader = container_of(image, struct unwind_reader, image);
	pgoff_t index = offset >> PAGE_SHIFT;
	typeof(reader->pages[0]) *page = &reader->pages[index % UNWIND_READER_PAGES];

	if (offset >= reader->size || reader->failed)
		return false;

	cond_resched();
	if (!page->folio || page->index != index) {
		const struct unwind_source *src = reader->src;
		struct folio *folio = unwind_file_folio(src->file, index, src->deadline,
							src->read_flags);

		if (IS_ERR(folio)) {
			reader->failed = PTR_ERR(folio) == -EAGAIN;
			return false;
		}
		if (page->folio)
			folio_put(page->folio);
		page->folio = folio;
		page->index = index;
	}
	image->window = page_address(folio_file_page(page->folio, index));
	image->window_offset = offset & PAGE_MASK;
	image->window_size = min_t(u64, PAGE_SIZE, reader->size - image->window_offset);
	return true;
}

/**
 * unwind_reader_open - prepare to parse a source
 * @reader: the reader
 * @src: the source, which must stay valid until unwind_reader_close()
 * @size: its size
 */
void unwind_reader_open(struct unwind_reader *reader, const struct unwind_source *src, u64 size)
{
	*reader = (struct unwind_reader) {
		.image.move_window = move_window,
		.image.budget = UNWIND_MAX_PARSE_WORK,
		.src = src,
		.size = size,
	};
	if (src->vdso) {
		reader->image.window = src->vdso;
		reader->image.window_size = src->vdso_size;
	}
}

/**
 * unwind_reader_close - release the pages that a reader holds
 * @reader: the reader
 */
void unwind_reader_close(struct unwind_reader *reader)
{
	unsigned int i;

	for (i = 0; i < UNWIND_READER_PAGES; i++) {
		if (reader->pages[i].folio)
			folio_put(reader->pages[i].folio);
	}
}
