// SPDX-License-Identifier: GPL-2.0
/* The reads through a cursor that are too large to inline. */
#include <linux/minmax.h>
#include <linux/string.h>
#include <linux/unaligned.h>

#include "image.h"

/**
 * unwind_get_uint - read a little-endian number
 * @c: the cursor
 * @size: the size of the number, 1 to 8 bytes
 *
 * Return: The number, or 0 if the read fails.
 */
u64 unwind_get_uint(struct unwind_cursor *c, unsigned int size)
{
	struct unwind_image *image = c->image;
	u64 value = 0, offset = c->pos - c->bias, at;
	unsigned int shift = 0;

	if (c->failed || c->pos > c->end || size > c->end - c->pos)
		goto fail;
	c->pos += size;

	/* Most fields have four bytes, and are inside the window. */
	at = offset - image->window_offset;
	if (size == 4 && at < image->window_size && image->window_size - at >= 4)
		return unwind_fetch_u32(image->window + at);

	for (; shift < 8 * size; shift += 8, offset++) {
		if (unlikely(offset - image->window_offset >= image->window_size) &&
		    !image->move_window(image, offset))
			goto fail;
		/* Races with writers of the file. */
		value |= (u64)READ_ONCE(image->window[offset - image->window_offset]) << shift;
	}
	return value;
fail:
	c->failed = true;
	return 0;
}

/**
 * unwind_get_bytes - copy bytes
 * @c: the cursor
 * @to: where to put them. Its contents are undefined if the read fails.
 * @size: how many
 */
void unwind_get_bytes(struct unwind_cursor *c, u8 *to, unsigned int size)
{
	c->failed |= c->pos > c->end || size > c->end - c->pos;
	while (size) {
		const u8 *from;
		unsigned int part = min_t(u64, size, unwind_expose(c, &from));

		if (!part)
			return;
		/* Races with writers of the file. */
		data_race(memcpy(to, from, part));
		c->pos += part;
		to += part;
		size -= part;
	}
}

/**
 * unwind_get_long_leb - read the rest of a LEB128 number
 * @c: the cursor, which fails if the number has more than ten bytes
 * @first: the first byte, which has been read
 * @is_signed: the number is signed
 *
 * Return: Its low 64 bits.
 */
u64 unwind_get_long_leb(struct unwind_cursor *c, u8 first, bool is_signed)
{
	u64 value = first & 0x7f;
	unsigned int shift;

	for (shift = 7; shift < 64; shift += 7) {
		u8 byte = unwind_get_u8(c);

		value |= (u64)(byte & 0x7f) << shift;
		if (!(byte & 0x80))
			return is_signed && shift < 57 ? sign_extend64(value, shift + 6) : value;
	}
	c->failed = true;
	return 0;
}
