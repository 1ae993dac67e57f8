/* SPDX-License-Identifier: GPL-2.0 */
/* The names of functions, from ELF files and from the perf maps of generated code. */
#ifndef JUDGE_SYMBOLS_H
#define JUDGE_SYMBOLS_H

#include <gelf.h>
#include <stdint.h>

struct symbol {
	uint64_t	start, end;
	const char	*name;
};

struct symbols {
	struct symbol	*all;
	size_t		nr;
};

/* This includes those of a separate debug file. */
void symbols_from_elf(struct symbols *symbols, Elf *elf);

/* The last of the symbols that start where the function at @address does; or NULL. */
const struct symbol *symbol_at(const struct symbols *symbols, uint64_t address);

void read_perf_map(const char *path);
const struct symbol *perf_map_symbol(uint64_t address);

#endif /* JUDGE_SYMBOLS_H */
