// SPDX-License-Identifier: GPL-2.0
#include "memory_image.h"

#define WINDOW	64

static bool move_window(struct unwind_image *image, u64 offset)
{
	struct memory_image *m = (struct memory_image *)image;

	if (offset >= m->size)
		return false;
	image->window_offset = offset - offset % WINDOW;
	image->window = m->bytes + image->window_offset;
	image->window_size = min_t(u64, WINDOW, m->size - image->window_offset);
	return true;
}

void memory_image_init(struct memory_image *m, const void *bytes, size_t size,
		       unsigned int word_size)
{
	*m = (struct memory_image) {
		.image = { .abi = arch_unwind_user_abi(word_size), .move_window = move_window },
		.bytes = bytes,
		.size = size,
	};
}
