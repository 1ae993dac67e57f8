// SPDX-License-Identifier: GPL-2.0
/* Finding the FDEs for a range of code in .eh_frame. The Linux Standard Base gives the format. */
#include <linux/minmax.h>
#include <linux/unaligned.h>

#include "cfi.h"
#include "elf.h"
#include "encoding.h"
#include "formats.h"

/* The one encoding that linkers use for the sorted table in .eh_frame_hdr. */
#define TABLE_ENCODING		(DW_EH_PE_datarel | DW_EH_PE_signed | DW_EH_PE_udata4)

/* The encoding that compilers use for the addresses in an FDE, and the size of its header then. */
#define USUAL_ENCODING		(DW_EH_PE_pcrel | DW_EH_PE_signed | DW_EH_PE_udata4)
#define USUAL_HEADER_SIZE	17

/**
 * struct fde - a frame description entry
 * @start: the address of the function
 * @end: the address after its last byte
 * @instructions: its call frame instructions
 * @cie: its CIE, which is one of @cies
 * @cies: the last two CIEs. C++ alternates between those with and without a personality.
 */
struct fde {
	u64			start;
	u64			end;
	struct unwind_cursor	instructions;
	struct unwind_cie	*cie;
	struct unwind_cie	cies[2];
};

static void init_fde(struct fde *fde)
{
	fde->cie = fde->cies;
	fde->cies[0].address = 0;
	fde->cies[0].usual = false;
	fde->cies[1].address = 0;
}

/* Get a cursor on the CIE or FDE at @c, after its length, and move @c to the next. */
static struct unwind_cursor get_record(struct unwind_cursor *c)
{
	u32 size = unwind_get_uint(c, 4);
	struct unwind_cursor record = *c;

	/* A length of 0 ends the section. U32_MAX starts a 64-bit length, which is too long. */
	if (!size || size == U32_MAX || !unwind_spend(c->image, 4))
		c->failed = true;
	unwind_narrow(&record, size);
	record.failed |= c->failed || size > UNWIND_MAX_RECORD;
	c->pos += size;
	return record;
}

/*
 * An unknown letter is taken to have no data. If the encoding of addresses comes after
 * it, that matters, and the size of the data must confirm it.
 */
static bool read_augmentation(struct unwind_cursor *c, const char *letters, struct unwind_cie *cie)
{
	u64 size = unwind_get_leb(c, false);
	struct unwind_cursor data = *c;
	bool unknown = false, assumed = false;

	unwind_narrow(&data, size);
	c->pos += size;

	for (; *letters; letters++) {
		switch (*letters) {
		case 'R':
			cie->encoding = unwind_get_u8(&data);
			assumed = unknown;
			break;
		case 'S':
			cie->signal = true;
			break;
		case 'B':	/* arm64: the key that signs return addresses, and a tagged frame */
		case 'G':
			break;
		case 'L':	/* these two are for exceptions */
			unwind_get_u8(&data);
			break;
		case 'P':
			unwind_get_number(&data, unwind_get_u8(&data));
			break;
		default:
			unknown = true;
		}
	}
	return assumed ? !data.failed && data.pos == data.end : !data.failed || unknown;
}

static noinline bool read_cie(struct unwind_cursor section, u64 address, struct unwind_cie *cie)
{
	char letters[UNWIND_MAX_AUGMENTATION];
	struct unwind_cursor c;
	unsigned int i = 0;
	u8 version;

	cie->address = 0;
	cie->encoding = DW_EH_PE_absptr;
	cie->usual = false;
	cie->signal = false;
	cie->decoded = false;
	section.pos = address;
	c = get_record(&section);
	if (!unwind_spend(c.image, 8) || unwind_get_uint(&c, 4))
		return false;
	version = unwind_get_u8(&c);
	if (version != 1 && version != 3 && version != 4)
		return false;

	while ((letters[i] = unwind_get_u8(&c))) {
		if (++i == UNWIND_MAX_AUGMENTATION)
			return false;
	}
	/* Version 4 adds the sizes of an address and of a segment selector. */
	if (version == 4 && (unwind_get_u8(&c) != c.image->address_size || unwind_get_u8(&c)))
		return false;
	cie->code_scale = unwind_get_leb(&c, false);
	cie->data_scale = unwind_get_leb(&c, true);
	cie->ra = version == 1 ? unwind_get_u8(&c) : unwind_get_leb(&c, false);
	cie->augmented = letters[0] == 'z';
	if (letters[0] && !(cie->augmented && read_augmentation(&c, letters + 1, cie)))
		return false;
	if (c.failed)
		return false;

	cie->instructions = c;
	cie->address = address;
	cie->usual = cie->augmented && cie->encoding == USUAL_ENCODING;
	return true;
}

/* Read any record. Returns false if it is not a valid FDE. */
static noinline bool read_fde(struct unwind_cursor *section, struct fde *fde)
{
	struct unwind_cursor *c = &fde->instructions;
	u64 cie_address;
	u32 back;

	*c = get_record(section);
	cie_address = c->pos;
	back = unwind_get_uint(c, 4);
	cie_address -= back;
	if (!back || !cie_address)
		return false;
	if (fde->cie->address != cie_address)
		fde->cie = &fde->cies[fde->cie == fde->cies];
	if (fde->cie->address != cie_address && !read_cie(*section, cie_address, fde->cie))
		return false;

	fde->start = unwind_get_address(c, fde->cie->encoding);
	fde->end = fde->start + unwind_get_number(c, fde->cie->encoding);
	if (fde->cie->augmented) {
		u64 size = unwind_get_leb(c, false);

		c->failed |= size > UNWIND_MAX_RECORD;
		c->pos += size;
	}
	return !c->failed && fde->end >= fde->start;
}

/*
 * Read the next record of @section. Returns false if it is not a valid FDE. Nearly all have
 * the usual header and the CIE of the one before. read_fde() starts afresh on the others.
 */
static __always_inline bool next_fde(struct unwind_cursor *section, struct fde *fde)
{
	struct unwind_image *image = section->image;
	const struct unwind_cie *cie = fde->cie;
	struct unwind_cursor *c = &fde->instructions;
	u64 pos = section->pos, size, back, data;
	s32 start, length;
	const u8 *p;

	if (unlikely(unwind_expose(section, &p) < USUAL_HEADER_SIZE))
		return read_fde(section, fde);
	size = unwind_fetch_u32(p);
	back = unwind_fetch_u32(p + 4);
	start = unwind_fetch_u32(p + 8);
	length = unwind_fetch_u32(p + 12);
	data = READ_ONCE(p[16]);
	if (unlikely(!cie->usual || cie->address != pos + 4 - back || !back || data & 0x80 ||
		     size < USUAL_HEADER_SIZE - 4 || size > UNWIND_MAX_RECORD ||
		     size + 4 > section->end - pos || pos < section->start ||
		     !unwind_spend(image, 2)))
		return read_fde(section, fde);

	section->pos = pos + 4 + size;
	c->image = image;
	c->pos = pos + USUAL_HEADER_SIZE + data;
	c->start = pos;
	c->end = pos + 4 + size;
	c->bias = section->bias;
	c->failed = false;
	fde->start = pos + 8 + start;
	if (image->address_size == 4)
		fde->start = (u32)fde->start;
	fde->end = fde->start + length;
	return fde->end >= fde->start;
}

static __always_inline void add_fde(struct fde *fde, struct unwind_rows *rows)
{
	if (fde->start >= rows->end || fde->end <= rows->start)
		return;
	if (fde->end > rows->end)
		rows->continues = true;
	unwind_cfi_rows(fde->cie, &fde->instructions, fde->start, fde->end, rows);
}

/*
 * Returns true, with @c on the sorted table in .eh_frame_hdr, if there is one.
 * Otherwise @c is on .eh_frame itself, or has failed.
 */
static bool find_table(struct unwind_image *image, struct unwind_cursor *c, u32 *count)
{
	u8 version, section_encoding, count_encoding, table_encoding;
	u64 section;

	/* gcc links static programs without .eh_frame_hdr. */
	if (!image->eh_frame_hdr) {
		*c = unwind_elf_section(image, ".eh_frame");
		return false;
	}

	*c = image->tables;
	c->pos = image->eh_frame_hdr;
	version = unwind_get_u8(c);
	section_encoding = unwind_get_u8(c);
	count_encoding = unwind_get_u8(c);
	table_encoding = unwind_get_u8(c);
	section = unwind_get_address(c, section_encoding);
	c->failed |= version != 1;
	if (c->failed)
		return false;

	/* A linker that could not sort the FDEs leaves the table out. */
	if (count_encoding == DW_EH_PE_omit || table_encoding != TABLE_ENCODING) {
		*c = unwind_elf_cursor(image, section);
		return false;
	}
	*count = unwind_get_number(c, count_encoding);
	return true;
}

/* Move @table to its last entry at or before @pc. Returns how many entries follow from there. */
static u32 search_table(struct unwind_cursor *table, u32 count, u64 pc)
{
	u64 first = table->pos, low = 0, high = count;

	while (low < high) {
		u64 middle = (low + high) / 2;

		table->pos = first + 8 * middle;
		if (table->image->eh_frame_hdr + unwind_get_int(table, 4) <= pc)
			low = middle + 1;
		else
			high = middle;
	}
	low -= !!low;
	table->pos = first + 8 * low;
	return count - low;
}

/* Add the rows of the FDE at @address, for which the table has the function at @start. */
static __always_inline void add_listed(struct unwind_cursor *section, u64 address, u64 start,
				       struct fde *fde, struct unwind_rows *rows)
{
	unsigned int tries = UNWIND_MAX_AT_ONE_ADDRESS;

	if (unlikely(!unwind_cursor_holds(section, address)))
		*section = unwind_elf_cursor(rows->image, address);
	section->pos = address;
	section->failed = false;

	/* Of empty functions and the one at the same address, lld lists the first. */
	while (unlikely(!next_fde(section, fde) || fde->end == fde->start)) {
		if (!--tries || section->failed)
			return;
	}
	if (fde->start == start)
		add_fde(fde, rows);
}

/* The entries are copied in batches, so that the window need not move for each of them. */
static void add_sorted(struct unwind_cursor *table, u32 count, struct fde *fde,
		       struct unwind_rows *rows)
{
	struct unwind_image *image = table->image;
	struct unwind_cursor section = image->tables;
	u8 batch[UNWIND_TABLE_BATCH * 8] __uninitialized;
	u64 left = 8ULL * search_table(table, count, rows->start);

	while (left && table->pos < table->end) {
		unsigned int size = min_t(u64, left, sizeof(batch));
		const u8 *entry;

		size = min_t(u64, size, table->end - table->pos) & ~7;
		unwind_get_bytes(table, batch, size);
		if (!size || table->failed || !unwind_spend(image, size / 8))
			return;
		for (entry = batch; entry < batch + size; entry += 8) {
			u64 start = image->eh_frame_hdr + (s32)get_unaligned_le32(entry);
			u64 address = image->eh_frame_hdr + (s32)get_unaligned_le32(entry + 4);

			if (start >= rows->end)
				return;
			add_listed(&section, address, start, fde, rows);
		}
		left -= size;
	}
}

/**
 * unwind_eh_frame_rows - add the rows that .eh_frame has for a range of code
 * @image: an open file
 * @range: the part of an unsorted section to search, or NULL for all of it
 * @rows: the range of code, and where to add the rows
 */
void unwind_eh_frame_rows(struct unwind_image *image, const struct unwind_fde_range *range,
			  struct unwind_rows *rows)
{
	struct fde fde __uninitialized;
	struct unwind_cursor c;
	u64 end = U64_MAX;
	u32 count;

	init_fde(&fde);
	if (find_table(image, &c, &count)) {
		add_sorted(&c, count, &fde, rows);
		return;
	}

	if (range) {
		end = c.pos + range->end;
		c.pos += range->first;
	}
	while (!c.failed && c.pos < end) {
		if (next_fde(&c, &fde))
			add_fde(&fde, rows);
	}
}

/**
 * unwind_eh_frame_span - find the first and the last code that .eh_frame_hdr lists
 * @image: an open file
 * @span: link-time addresses, which are widened to include that code
 */
void unwind_eh_frame_span(struct unwind_image *image, struct unwind_span *span)
{
	struct unwind_cursor table, section;
	struct fde fde;
	u64 first, last;
	u32 count;

	init_fde(&fde);
	if (!find_table(image, &table, &count) || !count)
		return;
	first = image->eh_frame_hdr + unwind_get_int(&table, 4);
	table.pos += 8ULL * (count - 1) - 4;
	last = image->eh_frame_hdr + unwind_get_int(&table, 4);
	section = unwind_elf_cursor(image, image->eh_frame_hdr + unwind_get_int(&table, 4));
	if (!table.failed)
		unwind_span_add(span, first, read_fde(&section, &fde) ? fde.end : last + 1);
}

/**
 * unwind_eh_frame_is_unsorted - does a file need unwind_eh_frame_scan()?
 * @image: an open file
 *
 * Return: true if it has .eh_frame, but no sorted table of the FDEs.
 */
bool unwind_eh_frame_is_unsorted(struct unwind_image *image)
{
	struct unwind_cursor c;
	u32 count;

	return !find_table(image, &c, &count) && !c.failed;
}

/**
 * unwind_eh_frame_scan - find the part of an unsorted .eh_frame for each chunk
 * @image: an open file
 * @ranges: zeroed memory for the results
 * @nr_chunks: the number of @ranges
 *
 * Linkers lay out FDEs and code in much the same order, so most parts are short.
 */
void unwind_eh_frame_scan(struct unwind_image *image, struct unwind_fde_range *ranges,
			  unsigned int nr_chunks)
{
	struct unwind_cursor c, code = {};
	struct fde fde;
	u64 section;
	u32 count;

	init_fde(&fde);
	if (find_table(image, &c, &count))
		return;

	for (section = c.pos; !c.failed;) {
		u64 first = c.pos - section, i, last;

		if (!next_fde(&c, &fde) || fde.start == fde.end)
			continue;
		if (!unwind_cursor_holds(&code, fde.start))
			code = unwind_elf_cursor(image, fde.start);
		if (code.failed)
			continue;

		i = (fde.start - code.bias) / UNWIND_CHUNK_SIZE;
		last = (fde.end - 1 - code.bias) / UNWIND_CHUNK_SIZE;
		for (; i <= last && i < nr_chunks && unwind_spend(image, 1); i++) {
			if (!ranges[i].end)
				ranges[i].first = first;
			ranges[i].end = c.pos - section;
		}
	}
}
