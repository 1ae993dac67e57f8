/* SPDX-License-Identifier: GPL-2.0 */
/* What libelf and libdw know about a mapped file. Positions are offsets in the file. */
#ifndef JUDGE_FILE_H
#define JUDGE_FILE_H

#include <elfutils/libdw.h>
#include <stdbool.h>
#include <stdint.h>

#include "symbols.h"

struct file {
	const char	*path;
	Elf		*elf;		/* NULL for generated code */
	const uint8_t	*bytes;
	size_t		size;
	GElf_Phdr	*segments;
	size_t		nr_segments;
	uint64_t	entry;		/* the address at which a program or a loader starts */
	uint64_t	plt, plt_size;
	Dwarf_CFI	*eh_frame, *debug_frame;
	void		*rules;		/* those that were looked up */
	struct symbols	symbols;
	struct file	*next;
};

/* The directory in which the paths of a recording start. */
extern const char *file_root;

/* Never NULL. The vDSO is that of the running kernel. */
struct file *file_named(const char *path);

/* These return NULL if the file has none. */
const uint8_t *file_bytes(const struct file *file, uint64_t offset, size_t size);
Dwarf_Frame *file_rule(struct file *file, uint64_t offset);
const struct symbol *file_symbol(const struct file *file, uint64_t offset);

bool file_has_name_at(const struct file *file, uint64_t offset, const char *name);
bool file_starts_near(const struct file *file, uint64_t offset);
bool file_same_function(const struct file *file, uint64_t a, uint64_t b);

#endif /* JUDGE_FILE_H */
