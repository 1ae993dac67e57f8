// SPDX-License-Identifier: GPL-2.0
/* Finding a function in .eh_frame, whose format the Linux Standard Base gives. */
#include "cfi.h"

#define DW_EH_PE_absptr		0x00
#define DW_EH_PE_uleb128	0x01
#define DW_EH_PE_udata2		0x02
#define DW_EH_PE_udata4		0x03
#define DW_EH_PE_udata8		0x04
#define DW_EH_PE_signed		0x08
#define DW_EH_PE_pcrel		0x10
#define DW_EH_PE_datarel	0x30
#define DW_EH_PE_omit		0xff
#define ENCODING_FORMAT		0x0f

#define MAX_AUGMENTATION	8

/* Of empty functions and the one that follows them, lld indexes only the first. */
#define MAX_AT_ONE_ADDRESS	4

/**
 * unwind_get_leb - read a LEB128 number
 * @c: the cursor, which fails if the number has more than ten bytes
 * @is_signed: the number is signed
 *
 * Return: Its low 64 bits.
 */
u64 unwind_get_leb(struct unwind_cursor *c, bool is_signed)
{
	unsigned int shift;
	u64 value = 0;

	for (shift = 0; shift < 64; shift += 7) {
		u8 byte = unwind_get_u8(c);

		value |= (u64)(byte & 0x7f) << shift;
		if (!(byte & 0x80))
			return is_signed && shift < 57 ? sign_extend64(value, shift + 6) : value;
	}
	c->failed = true;
	return 0;
}

/* A number in the format of @encoding. */
static u64 get_number(struct unwind_cursor *c, u8 encoding)
{
	bool is_signed = encoding & DW_EH_PE_signed;
	unsigned int size;

	switch (encoding & ENCODING_FORMAT & ~DW_EH_PE_signed) {
	case DW_EH_PE_absptr:
		size = c->image->address_size;
		break;
	case DW_EH_PE_uleb128:
		return unwind_get_leb(c, is_signed);
	case DW_EH_PE_udata2:
		size = 2;
		break;
	case DW_EH_PE_udata4:
		size = 4;
		break;
	case DW_EH_PE_udata8:
		size = 8;
		break;
	default:
		c->failed = true;
		return 0;
	}
	return is_signed ? unwind_get_int(c, size) : unwind_get_uint(c, size);
}

/* An address, which is absolute or counts from where it is written. */
static u64 get_address(struct unwind_cursor *c, u8 encoding)
{
	u64 address = encoding & DW_EH_PE_pcrel ? c->pos : 0;

	if (encoding & ~(ENCODING_FORMAT | DW_EH_PE_pcrel))
		c->failed = true;
	address += get_number(c, encoding);
	return c->image->address_size == 4 ? (u32)address : address;
}

/* A cursor on the record at @c, after its length. @c moves on to the next. */
static struct unwind_cursor get_record(struct unwind_cursor *c)
{
	u32 size = unwind_get_uint(c, 4);
	struct unwind_cursor record = *c;

	/* 0 ends the section, and 64-bit lengths begin with one that is too big. */
	if (!size || size == U32_MAX)
		c->failed = true;
	unwind_narrow(&record, size);
	record.failed |= size > UNWIND_MAX_RECORD;
	c->pos += size;
	return record;
}

static bool read_augmentation(struct unwind_cursor *c, const char *letters, struct unwind_cie *cie)
{
	u64 size = unwind_get_leb(c, false);
	struct unwind_cursor data = *c;

	unwind_narrow(&data, size);
	c->pos += size;

	for (; *letters; letters++) {
		switch (*letters) {
		case 'R':
			cie->encoding = unwind_get_u8(&data);
			break;
		case 'S':
			cie->signal = true;
			break;
		case 'L':	/* these two are for exceptions */
			unwind_get_u8(&data);
			break;
		case 'P':
			get_number(&data, unwind_get_u8(&data));
			break;
		default:
			return false;
		}
	}
	return !data.failed;
}

static bool read_cie(struct unwind_cursor section, u64 address, struct unwind_cie *cie)
{
	char letters[MAX_AUGMENTATION];
	struct unwind_cursor c;
	unsigned int i = 0;
	u8 version;

	*cie = (struct unwind_cie) { .encoding = DW_EH_PE_absptr };
	section.pos = address;
	c = get_record(&section);
	if (unwind_get_uint(&c, 4))
		return false;
	version = unwind_get_u8(&c);
	if (version != 1 && version != 3)
		return false;

	while ((letters[i] = unwind_get_u8(&c))) {
		if (++i == MAX_AUGMENTATION)
			return false;
	}
	cie->code_scale = unwind_get_leb(&c, false);
	cie->data_scale = unwind_get_leb(&c, true);
	cie->ra = version == 1 ? unwind_get_u8(&c) : unwind_get_leb(&c, false);
	cie->augmented = letters[0] == 'z';
	if (letters[0] && !(cie->augmented && read_augmentation(&c, letters + 1, cie)))
		return false;

	cie->rows = c;
	if (!c.failed)
		cie->address = address;
	return !c.failed;
}

/*
 * If the next record of @section is for the function that holds @pc, leave @rows
 * on its rows. @cie is read only if it is not the right one already.
 */
static bool next_fde_holds(struct unwind_cursor *section, u64 pc, struct unwind_cie *cie,
			   struct unwind_cursor *rows, u64 *start)
{
	u64 cie_address;
	u32 back;

	*rows = get_record(section);
	cie_address = rows->pos;
	back = unwind_get_uint(rows, 4);
	cie_address -= back;
	if (!back || !cie_address ||
	    (cie->address != cie_address && !read_cie(*section, cie_address, cie)))
		return false;

	*start = get_address(rows, cie->encoding);
	if (pc - *start >= get_number(rows, cie->encoding))
		return false;
	if (cie->augmented) {
		u64 size = unwind_get_leb(rows, false);

		rows->failed |= size > UNWIND_MAX_RECORD;
		rows->pos += size;
	}
	return !rows->failed;
}

/*
 * Turn @c, which is on .eh_frame_hdr, into a cursor on the records that may hold
 * @pc. Returns how many to look at.
 */
static unsigned int search_index(struct unwind_cursor *c, u64 pc)
{
	u8 version, section_encoding, count_encoding, table_encoding;
	u64 header = c->pos, table, found, low = 0, high;

	version = unwind_get_u8(c);
	section_encoding = unwind_get_u8(c);
	count_encoding = unwind_get_u8(c);
	table_encoding = unwind_get_u8(c);
	found = get_address(c, section_encoding);
	if (version != 1 || c->failed)
		return 0;

	/* A linker that could not sort the functions leaves the table out. */
	if (count_encoding == DW_EH_PE_omit ||
	    table_encoding != (DW_EH_PE_datarel | DW_EH_PE_signed | DW_EH_PE_udata4)) {
		*c = unwind_cursor_at(c->image, found);
		return UNWIND_MAX_UNSORTED;
	}

	high = (u32)get_number(c, count_encoding);
	table = c->pos;
	while (low < high) {
		u64 middle = (low + high) / 2;

		c->pos = table + 8 * middle;
		if (header + unwind_get_int(c, 4) <= pc)
			low = middle + 1;
		else
			high = middle;
	}
	if (!low)
		return 0;

	c->pos = table + 8 * low - 4;
	found = header + unwind_get_int(c, 4);
	if (c->failed)
		return 0;
	*c = unwind_cursor_at(c->image, found);
	return MAX_AT_ONE_ADDRESS;
}

/**
 * unwind_eh_frame_rule - find the rule for an address in .eh_frame
 * @c: a cursor on .eh_frame_hdr if @indexed, else on .eh_frame
 * @indexed: see @c
 * @pc: the address, as the linker saw it
 * @rule: where to put the rule
 *
 * Return: true if there is a rule.
 */
bool unwind_eh_frame_rule(struct unwind_cursor c, bool indexed, u64 pc, struct unwind_rule *rule)
{
	unsigned int records = indexed ? search_index(&c, pc) : UNWIND_MAX_UNSORTED;
	struct unwind_cie cie = {};
	struct unwind_cursor rows;
	u64 start;

	while (records-- && !c.failed) {
		if (next_fde_holds(&c, pc, &cie, &rows, &start))
			return unwind_eh_frame_row(&cie, rows, start, pc, rule);
	}
	return false;
}
