/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Reading an ELF file that anyone may have written, and may be writing still.
 *
 * The parsers see a file only through a cursor. It stays within its bounds, and
 * reads each byte once. After any failure it yields zeroes and stays failed, so
 * a parser checks once, before it trusts a result.
 *
 * This header and the parsers use nothing of the kernel but its types, and are
 * built on the host too, for fuzzing and for comparison with binutils.
 */
#ifndef _UNWIND_IMAGE_H
#define _UNWIND_IMAGE_H

#include <linux/bitops.h>
#include <linux/compiler.h>

#include "../rule.h"

/* Limits on the work that a file can cause. What goes past one gets no rule. */
#define UNWIND_MAX_PHDRS	64		/* program headers that are read */
#define UNWIND_MAX_LOADS	12		/* loadable segments that are remembered */
#define UNWIND_MAX_SHDRS	128		/* section headers that are read */
#define UNWIND_MAX_RECORD	(128 * 1024)	/* bytes in one CIE or FDE */
#define UNWIND_MAX_UNSORTED	65536		/* records that are searched without an index */
#define UNWIND_MAX_REMEMBERED	4		/* nested DW_CFA_remember_state */
#define UNWIND_MAX_SFRAME_ROWS	65535		/* rows of one SFrame function */

/**
 * struct unwind_image - an ELF file
 * @abi: what it has to be for
 * @move_window: make @window hold the byte at an offset, or return false
 * @window: a piece of the file
 * @window_offset: where that starts
 * @window_size: its size, 0 at first
 * @address_size: 4 or 8, by the ELF class
 * @nr_loads: the number of @loads
 * @loads: its loadable segments
 * @loads.offset: where one is in the file
 * @loads.address: where the linker put it
 * @loads.size: how much of it the file holds
 */
struct unwind_image {
	const struct unwind_user_abi *abi;
	bool (*move_window)(struct unwind_image *image, u64 offset);
	const u8	*window;
	u64		window_offset;
	u64		window_size;
	unsigned int	address_size;
	unsigned int	nr_loads;
	struct {
		u64	offset;
		u64	address;
		u64	size;
	} loads[UNWIND_MAX_LOADS];
};

/**
 * struct unwind_cursor - a position in a part of a file
 * @image: the file
 * @pos: the address of the next byte, as the linker saw it; it may be set freely
 * @start: the first address that may be read
 * @end: the address after the last
 * @bias: an address less its offset in the file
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

static inline u8 unwind_get_u8(struct unwind_cursor *c)
{
	struct unwind_image *image = c->image;
	u64 offset = c->pos - c->bias;

	if (c->failed || c->pos < c->start || c->pos >= c->end ||
	    (offset - image->window_offset >= image->window_size &&
	     !image->move_window(image, offset))) {
		c->failed = true;
		return 0;
	}
	c->pos++;
	/* Races with whoever writes the file. */
	return READ_ONCE(image->window[offset - image->window_offset]);
}

/* A little-endian number of 1 to 8 bytes. */
static inline u64 unwind_get_uint(struct unwind_cursor *c, unsigned int size)
{
	unsigned int i;
	u64 value = 0;

	for (i = 0; i < size; i++)
		value |= (u64)unwind_get_u8(c) << 8 * i;
	return value;
}

static inline s64 unwind_get_int(struct unwind_cursor *c, unsigned int size)
{
	return sign_extend64(unwind_get_uint(c, size), 8 * size - 1);
}

/* Allow only the next @size bytes. */
static inline void unwind_narrow(struct unwind_cursor *c, u64 size)
{
	if (c->pos < c->start || c->pos > c->end || size > c->end - c->pos)
		c->failed = true;
	c->start = c->pos;
	c->end = c->pos + size;
}

/* elf.c */
struct unwind_cursor unwind_cursor_at(struct unwind_image *image, u64 address);
bool unwind_elf_rule(struct unwind_image *image, u64 offset, struct unwind_rule *rule);

/* The rule sources. Each returns false, and leaves @rule undefined, if it has no rule. */
#ifdef CONFIG_UNWIND_USER_SFRAME
bool unwind_sframe_rule(struct unwind_cursor table, u64 pc, struct unwind_rule *rule);
#else
static inline bool unwind_sframe_rule(struct unwind_cursor table, u64 pc, struct unwind_rule *rule)
{
	return false;
}
#endif

#ifdef CONFIG_UNWIND_USER_EH_FRAME
bool unwind_eh_frame_rule(struct unwind_cursor table, bool indexed, u64 pc,
			  struct unwind_rule *rule);
#else
static inline bool unwind_eh_frame_rule(struct unwind_cursor table, bool indexed, u64 pc,
					struct unwind_rule *rule)
{
	return false;
}
#endif

#endif /* _UNWIND_IMAGE_H */
