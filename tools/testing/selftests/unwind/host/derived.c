// SPDX-License-Identifier: GPL-2.0
/*
 * derived FILE [MOST]: compile FILE as the kernel does, with and without its tables, and
 * compare the rules that are derived from its instructions with those of the tables. Print
 * the first MOST differences.
 *
 * Only bytes for which the table gives the CFA as sp plus an offset are compared.
 */
#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include <asm/insn.h>

#include "memory_image.h"

enum { RIGHT, MISSING, WRONG, OTHER_BASE, NR_VERDICTS };

static int judge(const struct unwind_rule *table, const struct unwind_rule *derived)
{
	if (derived->flags & UNWIND_RULE_FALLBACK)
		return MISSING;
	if (derived->cfa_base != UNWIND_BASE_SP)
		return derived->ra_base == UNWIND_BASE_NONE ? WRONG : OTHER_BASE;
	if (derived->cfa_offset != table->cfa_offset)
		return WRONG;
	/* A table may keep the slot of fp after it is restored, and name it late. */
	return derived->fp_offset && table->fp_offset && derived->fp_offset != table->fp_offset ?
	       WRONG : RIGHT;
}

/* The size of the nop at @code, or 0. Padding has the rule of either neighbour. */
static unsigned int nop_size(const u8 *code)
{
	struct insn insn;

	if (insn_decode(&insn, code, MAX_INSN_SIZE, INSN_MODE_64))
		return 0;
	return insn.opcode.value == 0x90 || insn.opcode.value == 0x1f0f ? insn.length : 0;
}

int main(int argc, char **argv)
{
	int fd = argc > 1 ? open(argv[1], O_RDONLY) : -1, most = argc > 2 ? atoi(argv[2]) : 0;
	unsigned long bytes[NR_VERDICTS] = {}, all = 0;
	struct memory_image with, without;
	struct stat status;
	int last = RIGHT;
	const u8 *file;

	file = fd < 0 || fstat(fd, &status) ? MAP_FAILED :
	       mmap(NULL, status.st_size, PROT_READ, MAP_PRIVATE, fd, 0);
	if (file == MAP_FAILED || !memory_image_open(&with, file, status.st_size)) {
		fprintf(stderr, "usage: derived ELF-FILE [MOST]\n");
		return 2;
	}
	memory_image_open(&without, file, status.st_size);
	without.image.eh_frame_hdr = U64_MAX;
	without.image.sframe = 0;

	for (u64 at = 0; at + MAX_INSN_SIZE < min_t(u64, with.image.load_size, status.st_size);
	     at++) {
		const struct unwind_rule *table, *derived;
		int verdict;

		table = unwind_chunk_lookup(memory_image_chunk(&with, at), at);
		if (table->flags != UNWIND_RULE_SIMPLE || table->cfa_base != UNWIND_BASE_SP)
			continue;
		derived = unwind_chunk_lookup(memory_image_chunk(&without, at), at);
		verdict = judge(table, derived);
		if (verdict == WRONG && nop_size(file + at)) {
			at += nop_size(file + at) - 1;
			continue;
		}
		if (verdict == WRONG && last != WRONG && most-- > 0)
			printf("# %llx: the CFA is sp+%d, not sp+%d\n", at, derived->cfa_offset,
			       table->cfa_offset);
		last = verdict;
		bytes[verdict]++;
		all++;
	}

	printf("# %s: %lu bytes, %.2f%% right, %.2f%% by fp, %.2f%% missing, %.2f%% wrong\n",
	       argv[1], all, 100.0 * bytes[RIGHT] / all, 100.0 * bytes[OTHER_BASE] / all,
	       100.0 * bytes[MISSING] / all, 100.0 * bytes[WRONG] / all);
	return !all || bytes[MISSING] > all / 20 || bytes[WRONG] > all / 40;
}
