// SPDX-License-Identifier: GPL-2.0
#include <inttypes.h>
#include <search.h>
#include <string.h>
#include <unistd.h>

#include "process.h"
#include "util.h"

struct file *original;

static int by_pid(const void *a, const void *b)
{
	return compare(((const struct process *)a)->pid, ((const struct process *)b)->pid);
}

struct process *process_of(pid_t pid)
{
	static void *processes;
	struct process key = { pid, "" }, *process, **found = tfind(&key, &processes, by_pid);

	if (found)
		return *found;
	process = zalloc(sizeof(*process));
	*process = key;
	tsearch(process, &processes, by_pid);
	return process;
}

void add_mapping(struct process *process, struct mapping mapping)
{
	mapping.older = process->mappings;
	process->mappings = zalloc(sizeof(mapping));
	*process->mappings = mapping;
}

static void open_file(struct mapping *m)
{
	uint64_t page = getpagesize();

	m->file = file_named(m->path);
	for (size_t i = 0; original && !m->file->elf && i < original->nr_segments; i++) {
		const GElf_Phdr *text = &original->segments[i];
		uint64_t start = text->p_offset & -page;
		uint64_t end = (text->p_offset + text->p_filesz + page - 1) & -page;

		if (text->p_flags & PF_X && m->end - m->start == end - start) {
			m->file = original;
			m->offset = start;
		}
	}
}

struct place place_of(struct mapping *mappings, uint64_t address)
{
	for (struct mapping *m = mappings; m; m = m->older) {
		if (address < m->start || address >= m->end)
			continue;
		if (!m->file)
			open_file(m);
		return (struct place){ m->file, address - m->start + m->offset };
	}
	return (struct place){};
}

void print_name(FILE *to, struct mapping *mappings, uint64_t address)
{
	struct place place = place_of(mappings, address);
	const struct symbol *symbol = place.file ? file_symbol(place.file, place.offset) : NULL;

	/* The perf map of a stripped node also names the builtins in its file. */
	symbol = symbol ?: perf_map_symbol(address);
	for (const char *c = symbol ? symbol->name : "[unknown]"; *c && *c != '@'; c++)
		fputc(*c == ' ' ? '_' : *c, to);
	fputc('@', to);
	for (const char *c = place.file ? basename(place.file->path) : "[unknown]"; *c; c++)
		fputc(*c == ' ' ? '_' : *c, to);
}

void print_place(FILE *to, struct mapping *mappings, uint64_t address)
{
	struct place place = place_of(mappings, address);
	const struct symbol *symbol = place.file ? file_symbol(place.file, place.offset) : NULL;

	if (!place.file || !place.file->elf)
		fprintf(to, "%#" PRIx64 " (%s)", address, place.file ? "generated" : "not code");
	else
		fprintf(to, "%s+%#" PRIx64, basename(place.file->path), place.offset);
	if (symbol)
		fprintf(to, " (%s)", symbol->name);
}
