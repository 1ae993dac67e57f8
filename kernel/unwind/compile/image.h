/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Reading an ELF file that anyone may have written, and may still be writing.
 *
 * The parsers see a file only through a cursor, which reads each byte once and
 * never leaves the file. A failed read yields zero and sets a flag that stays
 * set, so a parser checks once, before it uses a result.
 *
 * The parsers use only the kernel's types. They are also built on the host, for
 * fuzzing and for comparison with binutils.
 */
#ifndef _UNWIND_IMAGE_H
#define _UNWIND_IMAGE_H

#include <linux/bitops.h>
#include <linux/compiler.h>
#include <linux/unaligned.h>

#include "../rule.h"

/**
 * struct unwind_cursor - a position in a part of a file
 * @image: the file
 * @pos: the link-time address of the next byte; it may be set freely
 * @start: the first address of the part
 * @end: the address after its last, at which reads fail
 * @bias: an address minus its file offset
 * @failed: a read has failed
 */
struct unwind_cursor {
	struct unwind_image	*image;
	u64			pos;
	u64			start;
	u64			end;
	u64			bias;
	bool			failed;
};

/**
 * struct unwind_image - an ELF file
 * @window: a piece of the file
 * @window_offset: the file offset of @window
 * @window_size: its size, 0 at first
 * @move_window: make @window hold the byte at an offset, or return false
 * @budget: the work that the parsers may still do; see unwind_spend()
 * @abi: the ABI of the file. unwind_elf_open() sets this field and the rest.
 * @address_size: 4 or 8, by the ELF class
 * @nr_phdrs: the number of program headers; 0 if this is no ELF file
 * @first_code: the number of the first header of an executable segment
 * @end_code: the number after that of the last
 * @phdrs: their file offset
 * @load_size: the file offset at which the last loadable segment ends
 * @sframe: the address of the SFrame section, or 0
 * @sframe_size: the size of its segment, which may be more than its own
 * @eh_frame_hdr: the address of .eh_frame_hdr, or 0
 * @tables: the segment that holds @eh_frame_hdr, and nearly always .eh_frame too
 */
struct unwind_image {
	const u8	*window;
	u64		window_offset;
	u64		window_size;
	bool (*move_window)(struct unwind_image *image, u64 offset);
	long		budget;

	const struct unwind_user_abi *abi;
	unsigned int	address_size;
	unsigned int	nr_phdrs;
	unsigned int	first_code;
	unsigned int	end_code;
	u64		phdrs;
	u64		load_size;
	u64		sframe;
	u64		sframe_size;
	u64		eh_frame_hdr;
	struct unwind_cursor tables;
};

/*
 * Account for work, in units of some 30 to 100 instructions. Every loop whose
 * length the file controls calls this, and ends when it returns false.
 */
static inline bool unwind_spend(struct unwind_image *image, unsigned int units)
{
	image->budget -= units;
	return image->budget >= 0;
}

static inline bool unwind_cursor_holds(const struct unwind_cursor *c, u64 address)
{
	return address >= c->start && address < c->end;
}

/* The addresses or file offsets from @start up to @end. It is empty if @end is 0. */
struct unwind_span {
	u64	start;
	u64	end;
};

/* Widen @span so that it includes the range from @start up to @end. */
static inline void unwind_span_add(struct unwind_span *span, u64 start, u64 end)
{
	if (start >= end)
		return;
	if (!span->end || start < span->start)
		span->start = start;
	if (end > span->end)
		span->end = end;
}

/* image.c */
u64 unwind_get_uint(struct unwind_cursor *c, unsigned int size);
void unwind_get_bytes(struct unwind_cursor *c, u8 *to, unsigned int size);
u64 unwind_get_long_leb(struct unwind_cursor *c, u8 first, bool is_signed);

static __always_inline u8 unwind_get_u8(struct unwind_cursor *c)
{
	struct unwind_image *image = c->image;
	u64 at = c->pos - c->bias - image->window_offset;

	if (unlikely(c->pos >= c->end || at >= image->window_size))
		return unwind_get_uint(c, 1);
	c->pos++;
	/* Races with writers of the file. */
	return READ_ONCE(image->window[at]);
}

static inline s64 unwind_get_int(struct unwind_cursor *c, unsigned int size)
{
	return sign_extend64(unwind_get_uint(c, size), 8 * size - 1);
}

/* The low 64 bits of a LEB128 number. */
static __always_inline u64 unwind_get_leb(struct unwind_cursor *c, bool is_signed)
{
	u8 first = unwind_get_u8(c);

	if (unlikely(first & 0x80))
		return unwind_get_long_leb(c, first, is_signed);
	return is_signed ? sign_extend64(first, 6) : first;
}

/**
 * unwind_expose - move the window to a cursor, to read from it directly
 * @c: the cursor, which does not move. It fails if its next byte cannot be read.
 * @bytes: where to put a pointer to that byte, which is valid until the next read
 *	through any cursor. The bytes may change at any time, so read each only once.
 *
 * Return: The number of bytes left in the window, which may reach past the end of @c; or 0.
 */
static __always_inline u64 unwind_expose(struct unwind_cursor *c, const u8 **bytes)
{
	struct unwind_image *image = c->image;
	u64 offset = c->pos - c->bias, at = offset - image->window_offset;

	if (unlikely(c->failed || c->pos >= c->end))
		goto fail;
	if (unlikely(at >= image->window_size)) {
		if (!image->move_window(image, offset))
			goto fail;
		at = offset - image->window_offset;
	}
	*bytes = image->window + at;
	return image->window_size - at;
fail:
	c->failed = true;
	return 0;
}

/* Read a number in the window, once. */
static __always_inline u32 unwind_fetch_u32(const u8 *p)
{
	/* Races with writers of the file. */
	u32 value = data_race(get_unaligned_le32(p));

	/* READ_ONCE() needs alignment. This too keeps the compiler from reading again. */
	OPTIMIZER_HIDE_VAR(value);
	return value;
}

/* Restrict @c to the next @size bytes. */
static inline void unwind_narrow(struct unwind_cursor *c, u64 size)
{
	if (c->pos < c->start || c->pos > c->end || size > c->end - c->pos) {
		c->failed = true;
		size = 0;
	}
	c->start = c->pos;
	c->end = c->pos + size;
}

#endif /* _UNWIND_IMAGE_H */
