// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <limits.h>
#include <search.h>
#include <stdio.h>
#include <string.h>
#include <sys/auxv.h>

#include "file.h"
#include "util.h"

/* The code at the ELF entry point has no symbol in a stripped file. */
#define ENTRY_SIZE	64

struct rule {
	uint64_t	offset;
	Dwarf_Frame	*frame;
};

const char *file_root = "";

static Elf *open_vdso(void)
{
	const Elf64_Ehdr *header = (void *)getauxval(AT_SYSINFO_EHDR);
	size_t size;

	if (!header)
		return NULL;
	size = header->e_shoff + header->e_shnum * header->e_shentsize;
	return elf_memory(memcpy(zalloc(size), header, size), size);
}

static Elf *open_elf(const char *path)
{
	char full[2 * PATH_MAX];
	Elf *elf;
	int fd;

	elf_version(EV_CURRENT);
	if (!strcmp(path, "[vdso]"))
		return open_vdso();
	/* perf calls anonymous memory "//anon". */
	if (path[0] != '/' || path[1] == '/' || strstr(path, " (deleted)"))
		return NULL;
	snprintf(full, sizeof(full), "%s%s", file_root, path);
	fd = open(full, O_RDONLY);
	if (fd < 0)
		err(2, "%s", full);
	elf = elf_begin(fd, ELF_C_READ_MMAP, NULL);
	return elf_kind(elf) == ELF_K_ELF ? elf : NULL;
}

/* A library's entry point means nothing, unless it needs no other, as a dynamic loader. */
static bool is_library(const struct file *file, const GElf_Phdr *dynamic)
{
	const Elf64_Dyn *tags = (void *)file_bytes(file, dynamic->p_offset, dynamic->p_filesz);
	bool named = false, needs = false;

	for (size_t i = 0; tags && i < dynamic->p_filesz / sizeof(*tags); i++) {
		named |= tags[i].d_tag == DT_SONAME;
		needs |= tags[i].d_tag == DT_NEEDED;
	}
	return named && needs;
}

static void find_plt(struct file *file, size_t names)
{
	Elf_Scn *section = NULL;
	GElf_Shdr header;

	while ((section = elf_nextscn(file->elf, section)) && gelf_getshdr(section, &header)) {
		if (!strcmp(elf_strptr(file->elf, names, header.sh_name) ?: "", ".plt")) {
			file->plt = header.sh_offset;
			file->plt_size = header.sh_size;
		}
	}
}

static void read_elf(struct file *file)
{
	Dwarf *dwarf = dwarf_begin_elf(file->elf, DWARF_C_READ, NULL);
	GElf_Ehdr header;

	if (!gelf_getehdr(file->elf, &header) || elf_getphdrnum(file->elf, &file->nr_segments))
		errx(2, "%s: %s", file->path, elf_errmsg(-1));
	file->bytes = (uint8_t *)elf_rawfile(file->elf, &file->size);
	file->entry = header.e_entry;
	file->segments = zalloc(file->nr_segments * sizeof(*file->segments));
	for (size_t i = 0; i < file->nr_segments; i++) {
		GElf_Phdr *segment = &file->segments[i];

		gelf_getphdr(file->elf, i, segment);
		if (segment->p_type == PT_DYNAMIC && is_library(file, segment))
			file->entry = 0;
	}
	find_plt(file, header.e_shstrndx);
	file->eh_frame = dwarf_getcfi_elf(file->elf);
	file->debug_frame = dwarf ? dwarf_getcfi(dwarf) : NULL;
	symbols_from_elf(&file->symbols, file->elf);
}

struct file *file_named(const char *path)
{
	static struct file *files;
	struct file *file;

	for (file = files; file; file = file->next) {
		if (!strcmp(file->path, path))
			return file;
	}
	file = zalloc(sizeof(*file));
	file->path = strdup(path);
	file->next = files;
	file->elf = open_elf(path);
	if (file->elf)
		read_elf(file);
	files = file;
	return file;
}

const uint8_t *file_bytes(const struct file *file, uint64_t offset, size_t size)
{
	return offset < file->size && size <= file->size - offset ? file->bytes + offset : NULL;
}

/* The link-time address, or 0. */
static uint64_t address_of(const struct file *file, uint64_t offset)
{
	for (size_t i = 0; i < file->nr_segments; i++) {
		const GElf_Phdr *segment = &file->segments[i];

		if (segment->p_type == PT_LOAD && offset - segment->p_offset < segment->p_filesz)
			return offset - segment->p_offset + segment->p_vaddr;
	}
	return 0;
}

static int by_offset(const void *a, const void *b)
{
	return compare(((const struct rule *)a)->offset, ((const struct rule *)b)->offset);
}

Dwarf_Frame *file_rule(struct file *file, uint64_t offset)
{
	struct rule key = { offset }, *rule, **found = tfind(&key, &file->rules, by_offset);
	uint64_t address = address_of(file, offset);

	if (found)
		return (*found)->frame;
	if (dwarf_cfi_addrframe(file->eh_frame, address, &key.frame) &&
	    dwarf_cfi_addrframe(file->debug_frame, address, &key.frame))
		key.frame = NULL;
	rule = zalloc(sizeof(*rule));
	*rule = key;
	tsearch(rule, &file->rules, by_offset);
	return rule->frame;
}

const struct symbol *file_symbol(const struct file *file, uint64_t offset)
{
	return symbol_at(&file->symbols, address_of(file, offset));
}

/* Versions, which follow an @, are ignored. */
bool file_has_name_at(const struct file *file, uint64_t offset, const char *name)
{
	const struct symbol *last = file_symbol(file, offset);
	size_t length = strcspn(name, "@");

	for (size_t n = last ? last - file->symbols.all + 1 : 0; n--;) {
		const struct symbol *alias = &file->symbols.all[n];

		if (alias->start != last->start)
			break;
		if (strcspn(alias->name, "@") == length && !strncmp(alias->name, name, length))
			return true;
	}
	return false;
}

bool file_starts_near(const struct file *file, uint64_t offset)
{
	return file->entry && address_of(file, offset) - file->entry < ENTRY_SIZE;
}

/* The number of functions in .eh_frame_hdr that start at or before @offset; 0 if unknown. */
static size_t function_number(const struct file *file, uint64_t offset)
{
	for (size_t i = 0; i < file->nr_segments; i++) {
		const GElf_Phdr *segment = &file->segments[i];
		const int32_t *words = (void *)file_bytes(file, segment->p_offset,
							  segment->p_filesz);
		int64_t wanted = address_of(file, offset) - segment->p_vaddr;
		size_t low = 0, high;

		/* The version and the encodings are those that all linkers write. */
		if (segment->p_type != PT_GNU_EH_FRAME || !words || segment->p_filesz < 12 ||
		    memcmp(words, "\x01\x1b\x03\x3b", 4))
			continue;
		for (high = (segment->p_filesz - 12) / 8; low < high;) {
			size_t middle = (low + high) / 2;

			if (words[3 + 2 * middle] <= wanted)
				low = middle + 1;
			else
				high = middle;
		}
		return low;
	}
	return 0;
}

bool file_same_function(const struct file *file, uint64_t a, uint64_t b)
{
	size_t number = function_number(file, a);

	return a == b || (number && number == function_number(file, b));
}
