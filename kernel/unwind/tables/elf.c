// SPDX-License-Identifier: GPL-2.0
/* Finding the unwind tables of an ELF file, and asking each in turn for a rule. */
#include <linux/elf.h>
#include <linux/minmax.h>
#include <linux/stddef.h>
#include <asm/unwind_user_plt.h>

#include "image.h"

#ifndef PT_GNU_SFRAME
#define PT_GNU_SFRAME	0x6474e554
#endif

/**
 * struct tables - where the linker put a file's tables; 0 for one that it has not
 * @sframe: the SFrame section
 * @sframe_size: the size of its segment, which may be more than its own
 * @eh_frame_hdr: the index of .eh_frame
 */
struct tables {
	u64 sframe;
	u64 sframe_size;
	u64 eh_frame_hdr;
};

static u64 read_field(struct unwind_cursor *c, u64 base, unsigned int offset32,
		      unsigned int size32, unsigned int offset64, unsigned int size64)
{
	bool wide = c->image->address_size == 8;

	c->pos = base + (wide ? offset64 : offset32);
	return unwind_get_uint(c, wide ? size64 : size32);
}

/* A field of the hdr, phdr or shdr at offset @base, in the file's class. */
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

static bool read_headers(struct unwind_cursor *file, struct tables *tables)
{
	struct unwind_image *image = file->image;
	u64 phdr, count;
	u8 class;

	if (!next_bytes_are(file, ELFMAG, SELFMAG))
		return false;
	class = unwind_get_u8(file);
	if ((class != ELFCLASS32 && class != ELFCLASS64) || unwind_get_u8(file) != ELFDATA2LSB)
		return false;
	image->address_size = class == ELFCLASS64 ? 8 : 4;
	if (FIELD(file, 0, hdr, e_machine) != image->abi->elf_machine ||
	    FIELD(file, 0, hdr, e_phentsize) != SIZE(file, phdr))
		return false;

	image->nr_loads = 0;
	phdr = FIELD(file, 0, hdr, e_phoff);
	count = FIELD(file, 0, hdr, e_phnum);
	for (count = min_t(u64, count, UNWIND_MAX_PHDRS); count--; phdr += SIZE(file, phdr)) {
		u32 type = FIELD(file, phdr, phdr, p_type);

		if (type == PT_LOAD && image->nr_loads < UNWIND_MAX_LOADS) {
			image->loads[image->nr_loads].offset = FIELD(file, phdr, phdr, p_offset);
			image->loads[image->nr_loads].address = FIELD(file, phdr, phdr, p_vaddr);
			image->loads[image->nr_loads++].size = FIELD(file, phdr, phdr, p_filesz);
		} else if (type == PT_GNU_SFRAME) {
			tables->sframe = FIELD(file, phdr, phdr, p_vaddr);
			tables->sframe_size = FIELD(file, phdr, phdr, p_filesz);
		} else if (type == PT_GNU_EH_FRAME) {
			tables->eh_frame_hdr = FIELD(file, phdr, phdr, p_vaddr);
		}
	}
	return !file->failed;
}

/**
 * unwind_cursor_at - get a cursor on the loadable segment that holds an address
 * @image: a file whose headers have been read
 * @address: the address, as the linker saw it
 *
 * Return: A cursor at @address, or a failed one.
 */
struct unwind_cursor unwind_cursor_at(struct unwind_image *image, u64 address)
{
	struct unwind_cursor c = { .image = image, .pos = address, .failed = true };
	unsigned int i;

	for (i = 0; i < image->nr_loads && c.failed; i++) {
		c.start = image->loads[i].address;
		c.end = c.start + image->loads[i].size;
		c.bias = c.start - image->loads[i].offset;
		c.failed = address < c.start || address >= c.end;
	}
	return c;
}

/* gcc links a static program without an index, and then only the section's name is left. */
static struct unwind_cursor find_eh_frame_section(struct unwind_cursor *file)
{
	static const char name[] = ".eh_frame";
	u64 shdr = FIELD(file, 0, hdr, e_shoff), count = FIELD(file, 0, hdr, e_shnum);
	u64 strings = shdr + FIELD(file, 0, hdr, e_shstrndx) * SIZE(file, shdr);
	struct unwind_cursor c = { .image = file->image, .failed = true };

	strings = FIELD(file, strings, shdr, sh_offset);
	for (count = min_t(u64, count, UNWIND_MAX_SHDRS); count--; shdr += SIZE(file, shdr)) {
		u64 at = strings + FIELD(file, shdr, shdr, sh_name);

		file->pos = at;
		if (next_bytes_are(file, name, sizeof(name))) {
			c = unwind_cursor_at(file->image, FIELD(file, shdr, shdr, sh_addr));
			unwind_narrow(&c, FIELD(file, shdr, shdr, sh_size));
			break;
		}
	}
	return c;
}

/* If @pc is in a stub that the linker wrote, how many words that has pushed; else -1. */
static int stub_depth(struct unwind_image *image, u64 pc)
{
	unsigned int i, at = pc % ARCH_UNWIND_USER_PLT_SLOT;
	struct unwind_cursor code = unwind_cursor_at(image, pc - at);
	u8 slot[ARCH_UNWIND_USER_PLT_SLOT];

	for (i = 0; i < sizeof(slot); i++) {
		slot[i] = unwind_get_u8(&code);
		/* The last stub may end with its segment. */
		if (code.failed && i <= at)
			return -1;
	}
	return arch_unwind_user_plt_depth(slot, at);
}

static bool ask_sources(struct unwind_cursor *file, const struct tables *tables, u64 pc,
			struct unwind_rule *rule)
{
	struct unwind_image *image = file->image;
	int word_size = image->abi->word_size, pushed;
	struct unwind_cursor table;

	if (tables->sframe) {
		table = unwind_cursor_at(image, tables->sframe);
		unwind_narrow(&table, tables->sframe_size);
		if (unwind_sframe_rule(table, pc, rule)) {
			/* ld 2.45 and 2.46 say that a stub in .plt.got has pushed a word. */
			if (rule->cfa_base == UNWIND_BASE_SP && rule->cfa_offset == 2 * word_size &&
			    !stub_depth(image, pc))
				*rule = unwind_rule_entry(word_size, 0);
			return true;
		}
	}
	if (IS_ENABLED(CONFIG_UNWIND_USER_EH_FRAME)) {
		table = tables->eh_frame_hdr ? unwind_cursor_at(image, tables->eh_frame_hdr) :
					       find_eh_frame_section(file);
		if (unwind_eh_frame_rule(table, tables->eh_frame_hdr, pc, rule))
			return true;
	}

	pushed = stub_depth(image, pc);
	*rule = unwind_rule_entry(word_size, pushed);
	return pushed >= 0;
}

/**
 * unwind_elf_rule - find the rule for a byte of code
 * @image: the file, with @image->abi and @image->move_window set and no window
 * @offset: where that byte is in the file
 * @rule: where to put the rule
 *
 * Return: false if the file has none that can be used; @rule is then undefined.
 */
bool unwind_elf_rule(struct unwind_image *image, u64 offset, struct unwind_rule *rule)
{
	struct unwind_cursor file = { .image = image, .end = U64_MAX };
	struct tables tables = {};
	unsigned int i;

	if (!read_headers(&file, &tables))
		return false;

	for (i = 0; i < image->nr_loads; i++) {
		u64 into = offset - image->loads[i].offset;

		if (into >= image->loads[i].size)
			continue;
		if (!ask_sources(&file, &tables, image->loads[i].address + into, rule))
			return false;
		if (unwind_rule_is_plain(rule, image->abi->word_size))
			rule->flags |= UNWIND_RULE_PLAIN;
		return true;
	}
	return false;
}
