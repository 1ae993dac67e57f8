// SPDX-License-Identifier: GPL-2.0
/*
 * The headers of an ELF file. They are read again when they are needed, so the
 * number of segments costs no memory.
 */
#include <linux/elf.h>
#include <linux/minmax.h>
#include <linux/stddef.h>
#include <linux/string.h>

#include "elf.h"

#ifndef PT_GNU_SFRAME
#define PT_GNU_SFRAME	0x6474e554
#endif

static struct unwind_cursor whole_file(struct unwind_image *image)
{
	return (struct unwind_cursor) { .image = image, .end = U64_MAX };
}

static u64 read_field(struct unwind_cursor *c, u64 base, unsigned int offset32,
		      unsigned int size32, unsigned int offset64, unsigned int size64)
{
	bool class64 = c->image->address_size == 8;

	c->pos = base + (class64 ? offset64 : offset32);
	return unwind_get_uint(c, class64 ? size64 : size32);
}

/* Read a field of the hdr, phdr or shdr at offset @base, in the file's class. */
#define FIELD(c, base, type, ...)							\
	read_field(c, base, offsetof(struct elf32_##type, __VA_ARGS__),			\
		   sizeof_field(struct elf32_##type, __VA_ARGS__),			\
		   offsetof(struct elf64_##type, __VA_ARGS__),				\
		   sizeof_field(struct elf64_##type, __VA_ARGS__))

#define SIZE(c, type) \
	((c)->image->address_size == 8 ? sizeof(struct elf64_##type) : sizeof(struct elf32_##type))

static bool next_bytes_are(struct unwind_cursor *c, const char *bytes, unsigned int size)
{
	while (size--) {
		if (unwind_get_u8(c) != (u8)*bytes++)
			return false;
	}
	return !c->failed;
}

static bool read_ident(struct unwind_cursor *file)
{
	struct unwind_image *image = file->image;
	u16 machine;
	u8 class;

	if (!next_bytes_are(file, ELFMAG, SELFMAG))
		return false;
	class = unwind_get_u8(file);
	if ((class != ELFCLASS32 && class != ELFCLASS64) || unwind_get_u8(file) != ELFDATA2LSB)
		return false;
	image->address_size = class == ELFCLASS64 ? 8 : 4;

	machine = FIELD(file, 0, hdr, e_machine);
	image->abi = arch_unwind_user_abi(8);
	if (machine != image->abi->elf_machine)
		image->abi = arch_unwind_user_abi(4);
	return machine == image->abi->elf_machine;
}

/**
 * unwind_elf_open - read the ELF header and the program headers
 * @image: a file with only its window and budget set up
 *
 * Return: false if this is no ELF file for this machine.
 */
bool unwind_elf_open(struct unwind_image *image)
{
	struct unwind_cursor file = whole_file(image), *c = &file;
	unsigned int i;

	if (!read_ident(c) || FIELD(c, 0, hdr, e_phentsize) != SIZE(c, phdr))
		return false;

	image->phdrs = FIELD(c, 0, hdr, e_phoff);
	image->nr_phdrs = min_t(u64, FIELD(c, 0, hdr, e_phnum), UNWIND_MAX_PHDRS);
	image->first_code = image->nr_phdrs;
	image->end_code = 0;
	image->load_size = 0;
	image->sframe = 0;
	image->eh_frame_hdr = 0;
	for (i = 0; i < image->nr_phdrs; i++) {
		u64 phdr = image->phdrs + i * SIZE(c, phdr), end;
		u32 type = FIELD(c, phdr, phdr, p_type);

		if (type == PT_LOAD) {
			end = FIELD(c, phdr, phdr, p_offset);
			end += FIELD(c, phdr, phdr, p_filesz);
			image->load_size = max_t(u64, image->load_size, end);
			if (FIELD(c, phdr, phdr, p_flags) & PF_X) {
				image->first_code = min_t(u32, image->first_code, i);
				image->end_code = i + 1;
			}
		} else if (type == PT_GNU_SFRAME) {
			image->sframe = FIELD(c, phdr, phdr, p_vaddr);
			image->sframe_size = FIELD(c, phdr, phdr, p_filesz);
		} else if (type == PT_GNU_EH_FRAME) {
			image->eh_frame_hdr = FIELD(c, phdr, phdr, p_vaddr);
		}
	}
	image->tables = (struct unwind_cursor) { .image = image, .failed = true };
	if (image->eh_frame_hdr)
		image->tables = unwind_elf_cursor(image, image->eh_frame_hdr);
	return !c->failed;
}

/**
 * unwind_open_as_code - treat a file that is not ELF as native code without tables
 * @image: a file for which unwind_elf_open() has failed
 * @size: its size
 *
 * It may be an archive, from which a loader has mapped a library.
 */
void unwind_open_as_code(struct unwind_image *image, u64 size)
{
	image->abi = arch_unwind_user_abi(8);
	image->address_size = 8;
	image->nr_phdrs = 0;
	image->first_code = 0;
	image->end_code = 1;
	image->load_size = size;
	image->sframe = 0;
	image->eh_frame_hdr = 0;
}

/**
 * unwind_elf_segment - get a cursor on a loadable segment
 * @image: an open file
 * @i: the number of a program header
 * @code: the segment must be executable
 * @segment: where to put the cursor
 *
 * Return: false if header @i is not a valid PT_LOAD of that kind.
 */
bool unwind_elf_segment(struct unwind_image *image, unsigned int i, bool code,
			struct unwind_cursor *segment)
{
	struct unwind_cursor file = whole_file(image), *c = &file;
	u64 phdr = image->phdrs + i * SIZE(c, phdr), address;

	if (!unwind_spend(image, 4) || FIELD(c, phdr, phdr, p_type) != PT_LOAD ||
	    (code && !(FIELD(c, phdr, phdr, p_flags) & PF_X)))
		return false;
	address = FIELD(c, phdr, phdr, p_vaddr);
	*segment = (struct unwind_cursor) { .image = image, .pos = address, .start = address };
	segment->end = address + FIELD(c, phdr, phdr, p_filesz);
	segment->bias = address - FIELD(c, phdr, phdr, p_offset);
	return !c->failed && segment->end > address;
}

/**
 * unwind_elf_cursor - get a cursor on the loadable segment that holds an address
 * @image: an open file
 * @address: a link-time address
 *
 * Return: A cursor at @address, or a failed one.
 */
struct unwind_cursor unwind_elf_cursor(struct unwind_image *image, u64 address)
{
	struct unwind_cursor c;
	unsigned int i;

	for (i = 0; i < image->nr_phdrs; i++) {
		if (unwind_elf_segment(image, i, false, &c) && unwind_cursor_holds(&c, address)) {
			c.pos = address;
			return c;
		}
	}
	return (struct unwind_cursor) { .image = image, .failed = true };
}

/**
 * unwind_elf_section - get a cursor on a loadable section
 * @image: an open file
 * @name: the name of the section
 *
 * Return: A cursor at its start, or a failed one.
 */
struct unwind_cursor unwind_elf_section(struct unwind_image *image, const char *name)
{
	struct unwind_cursor file = whole_file(image), *c = &file, section;
	u64 shdr = FIELD(c, 0, hdr, e_shoff), count = FIELD(c, 0, hdr, e_shnum);
	u64 strings = shdr + FIELD(c, 0, hdr, e_shstrndx) * SIZE(c, shdr);

	strings = FIELD(c, strings, shdr, sh_offset);
	count = image->nr_phdrs ? min_t(u64, count, UNWIND_MAX_SHDRS) : 0;
	for (; count--; shdr += SIZE(c, shdr)) {
		u64 at = strings + FIELD(c, shdr, shdr, sh_name);

		c->pos = at;
		if (next_bytes_are(c, name, strlen(name) + 1)) {
			section = unwind_elf_cursor(image, FIELD(c, shdr, shdr, sh_addr));
			unwind_narrow(&section, FIELD(c, shdr, shdr, sh_size));
			return section;
		}
	}
	return (struct unwind_cursor) { .image = image, .failed = true };
}

/*
 * The addresses from the first to the last executable section that overlaps @within. If
 * the section headers name no executable section at all, any address may be code.
 */
static struct unwind_span code_sections(struct unwind_image *image, struct unwind_span within)
{
	struct unwind_cursor file = whole_file(image), *c = &file;
	struct unwind_span span = {};
	bool has_code = false;
	u64 shdr, count;

	if (!image->nr_phdrs)
		return within;
	shdr = FIELD(c, 0, hdr, e_shoff);
	count = FIELD(c, 0, hdr, e_shnum);
	if (count > UNWIND_MAX_SHDRS || !unwind_spend(image, 4 * count))
		return within;

	for (; count--; shdr += SIZE(c, shdr)) {
		u64 start, end;

		if (!(FIELD(c, shdr, shdr, sh_flags) & SHF_EXECINSTR))
			continue;
		start = FIELD(c, shdr, shdr, sh_addr);
		end = start + FIELD(c, shdr, shdr, sh_size);
		if (start < within.end && end > within.start)
			unwind_span_add(&span, start, end);
		has_code = true;
	}
	return has_code && !c->failed ? span : within;
}

/**
 * unwind_elf_code_span - find the first and the last executable section
 * @image: an open file
 *
 * Return: Their link-time addresses, or all addresses if the file names no such section.
 */
struct unwind_span unwind_elf_code_span(struct unwind_image *image)
{
	return code_sections(image, (struct unwind_span) { 0, U64_MAX });
}

/**
 * unwind_elf_is_data - do the section headers say that a range has no instructions?
 * @image: an open file
 * @start: the first link-time address of the range
 * @end: the address after its last
 *
 * Return: true if the file has executable sections, and none overlaps the range.
 */
bool unwind_elf_is_data(struct unwind_image *image, u64 start, u64 end)
{
	return !code_sections(image, (struct unwind_span) { start, end }).end;
}
