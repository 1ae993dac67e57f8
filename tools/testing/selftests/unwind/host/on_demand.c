// SPDX-License-Identifier: GPL-2.0
/*
 * on_demand [-l] MISSING WRONG FILE: treat FILE as generated code, and compare the rule that is
 * derived for each return address with that of its table. Fail if more than these percentages
 * have no rule that leads to a return, or a wrong one. With -l, list the wrong ones.
 */
#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include <asm/unwind_user_insn.h>

#include "memory_code.h"
#include "memory_image.h"

static struct memory_image file;
static unsigned long calls, missing, wrong;
static bool list;

static bool agree(const struct unwind_rule *a, const struct unwind_rule *b)
{
	return a->cfa_offset == b->cfa_offset && a->ra_base == b->ra_base &&
	       a->ra_offset == b->ra_offset && a->fp_base == b->fp_base &&
	       a->fp_offset == b->fp_offset;
}

static void compare_segment(const struct unwind_cursor *code)
{
	u64 end = min_t(u64, code->end - code->bias, file.size);
	struct unwind_insn insn;

	for (u64 at = code->start - code->bias; at < end; at += insn.size) {
		const struct unwind_rule *table;
		struct unwind_demand request = { .returned_to = true, .left = UNWIND_DEMAND_WORK };
		struct unwind_derived derived;

		insn.size = 1;
		table = unwind_chunk_lookup(memory_image_chunk(&file, at), at);
		if (table->flags & UNWIND_RULE_NO_ENTRY)
			continue;
		arch_unwind_user_decode(file.bytes + at, min_t(u64, end - at, INT_MAX), &insn);
		if (insn.flow != UNWIND_FLOW_CALL || !(table->flags & UNWIND_RULE_SIMPLE) ||
		    table->cfa_base != UNWIND_BASE_SP)
			continue;

		request.address = CODE_BASE + at + insn.size;
		derive_in_memory(file.bytes, file.size, request, &derived);
		calls++;
		if (!derived.certain || derived.rule.cfa_base != UNWIND_BASE_SP) {
			missing++;
		} else if (!agree(table, &derived.rule)) {
			wrong++;
			if (list)
				printf("%llx: sp+%d for sp+%d\n", at + code->bias,
				       derived.rule.cfa_offset, table->cfa_offset);
		}
	}
}

int main(int argc, char **argv)
{
	struct unwind_cursor code;
	struct stat status;
	void *bytes;
	int fd;

	list = argc == 5 && !strcmp(argv[1], "-l");
	fd = argc == 4 + list ? open(argv[argc - 1], O_RDONLY) : -1;
	bytes = fstat(fd, &status) ? MAP_FAILED :
				     mmap(NULL, status.st_size, PROT_READ, MAP_PRIVATE, fd, 0);
	if (bytes == MAP_FAILED || !memory_image_open(&file, bytes, status.st_size)) {
		fprintf(stderr, "usage: on_demand [-l] MISSING WRONG ELF-FILE\n");
		return 2;
	}
	for (unsigned int i = 0; i < file.image.nr_phdrs; i++) {
		file.image.budget = UNWIND_MAX_PARSE_WORK;
		if (unwind_elf_segment(&file.image, i, true, &code))
			compare_segment(&code);
	}
	printf("# %s: %lu calls, %.2f%% missing, %.2f%% wrong\n", basename(argv[argc - 1]), calls,
	       100.0 * missing / calls, 100.0 * wrong / calls);
	return !calls || 100 * missing > atof(argv[argc - 3]) * calls ||
	       100 * wrong > atof(argv[argc - 2]) * calls;
}
