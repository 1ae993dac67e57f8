/* SPDX-License-Identifier: GPL-2.0 */
#ifndef MEMORY_IMAGE_H
#define MEMORY_IMAGE_H

#include "tables/image.h"

/* A file in memory, seen through a small window so that reads cross its edges. */
struct memory_image {
	struct unwind_image	image;
	const u8		*bytes;
	size_t			size;
};

void memory_image_init(struct memory_image *m, const void *bytes, size_t size,
		       unsigned int word_size);

#endif /* MEMORY_IMAGE_H */
