// SPDX-License-Identifier: GPL-2.0
#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "symbols.h"
#include "util.h"

#define MAX_BUILD_ID	64

static struct symbols perf_map;

static void add(struct symbols *symbols, uint64_t start, uint64_t size, const char *name)
{
	symbols->all = grow(symbols->all, symbols->nr, sizeof(*symbols->all));
	symbols->all[symbols->nr++] = (struct symbol){ start, start + size, name };
}

static void add_tables(struct symbols *symbols, Elf *elf)
{
	Elf_Scn *section = NULL;
	GElf_Shdr header;
	GElf_Sym sym;

	while ((section = elf_nextscn(elf, section)) && gelf_getshdr(section, &header)) {
		if (header.sh_type != SHT_SYMTAB && header.sh_type != SHT_DYNSYM)
			continue;
		for (int i = 0; gelf_getsym(elf_getdata(section, NULL), i, &sym); i++) {
			const char *name = elf_strptr(elf, header.sh_link, sym.st_name);

			if (name && GELF_ST_TYPE(sym.st_info) == STT_FUNC && sym.st_size)
				add(symbols, sym.st_value, sym.st_size, name);
		}
	}
}

static Elf *open_debug_file(Elf *elf)
{
	char id[2 * MAX_BUILD_ID + 1], path[sizeof(id) + 64];
	const void *bytes;
	ssize_t size = dwelf_elf_gnu_build_id(elf, &bytes);
	int fd;

	if (size < 2 || size > MAX_BUILD_ID)
		return NULL;
	for (ssize_t i = 0; i < size; i++)
		sprintf(id + 2 * i, "%02x", ((const uint8_t *)bytes)[i]);
	sprintf(path, "/usr/lib/debug/.build-id/%.2s/%s.debug", id, id + 2);
	fd = open(path, O_RDONLY);
	return fd < 0 ? NULL : elf_begin(fd, ELF_C_READ_MMAP, NULL);
}

/* The shortest of several names comes last. */
static int by_start(const void *left, const void *right)
{
	const struct symbol *a = left, *b = right;

	return compare(a->start, b->start) ?: compare(strcspn(b->name, "@"), strcspn(a->name, "@"));
}

void symbols_from_elf(struct symbols *symbols, Elf *elf)
{
	Elf *debug = open_debug_file(elf);

	add_tables(symbols, elf);
	if (debug)
		add_tables(symbols, debug);
	if (symbols->nr)
		qsort(symbols->all, symbols->nr, sizeof(*symbols->all), by_start);
}

const struct symbol *symbol_at(const struct symbols *symbols, uint64_t address)
{
	size_t low = 0, high = symbols->nr;

	while (low < high) {
		size_t middle = (low + high) / 2;

		if (symbols->all[middle].start <= address)
			low = middle + 1;
		else
			high = middle;
	}
	return low && address < symbols->all[low - 1].end ? &symbols->all[low - 1] : NULL;
}

void read_perf_map(const char *path)
{
	FILE *file = fopen(path, "r");
	uint64_t start, size;
	char *name;

	if (!file)
		err(2, "%s", path);
	while (fscanf(file, "%" SCNx64 " %" SCNx64 " %m[^\n]", &start, &size, &name) == 3)
		add(&perf_map, start, size, name);
	fclose(file);
}

/* A later line replaces an earlier one. */
const struct symbol *perf_map_symbol(uint64_t address)
{
	for (size_t i = perf_map.nr; i--;) {
		if (address >= perf_map.all[i].start && address < perf_map.all[i].end)
			return &perf_map.all[i];
	}
	return NULL;
}
