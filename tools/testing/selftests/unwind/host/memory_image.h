/* SPDX-License-Identifier: GPL-2.0 */
#ifndef MEMORY_IMAGE_H
#define MEMORY_IMAGE_H

#include "compile/compile.h"
#include "compile/elf.h"

/*
 * A file in memory, and the chunks that have been compiled from it. The parsers
 * see it through a small window, so that reads often cross the window's edge.
 */
struct memory_image {
	struct unwind_image	image;
	const u8		*bytes;
	size_t			size;
	unsigned int		window;
	unsigned int		nr_chunks;
	struct unwind_chunk	**chunks;
	struct unwind_fde_range	*ranges;
	size_t			compiled_size;
	size_t			allocated_size;	/* the same, as kmalloc() rounds it */
};

bool memory_image_open(struct memory_image *m, const void *bytes, size_t size);
void memory_image_close(struct memory_image *m);
struct unwind_chunk *memory_image_chunk(struct memory_image *m, u64 offset);
bool memory_image_is_stable(struct memory_image *m, u64 offset);

#endif /* MEMORY_IMAGE_H */
