// SPDX-License-Identifier: GPL-2.0
/*
 * derived [-l] [-m MISSING] [-w WRONG] FILE: compile FILE as the kernel does, with and without
 * its tables, and compare the rules that are derived from its instructions with those of the
 * tables. Fail if more than MISSING or WRONG percent of the calls, or of all instructions, have
 * no rule or a wrong one. Both default to 0. With -l, list those instructions.
 *
 * derived -p FILE: print the derived rule for each hexadecimal address on standard input.
 *
 * Calls are counted apart, because all frames of a stack but the first are at one.
 */
#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <asm/unwind_user_insn.h>

#include "memory_image.h"

#define SAVED	(UNWIND_BASE_CFA | UNWIND_LOAD)

enum verdict { RIGHT, MISSING, WRONG, UNCHECKED, NR_VERDICTS };

static struct memory_image with, without;
static unsigned long calls[NR_VERDICTS], insns[NR_VERDICTS];
static bool list;

static const struct unwind_rule *rule_at(struct memory_image *m, u64 offset)
{
	return unwind_chunk_lookup(memory_image_chunk(m, offset), offset);
}

static const char *base_name(u8 base)
{
	static const char * const names[] = { "sp", "fp", "aux", "cfa", "none" };
	static const char * const loaded[] = { "*sp", "*fp", "*aux", "*cfa", "*none" };
	unsigned int i = (base & ~UNWIND_LOAD) - UNWIND_BASE_SP;

	return i > 4 ? "reg" : base & UNWIND_LOAD ? loaded[i] : names[i];
}

static void print_rule(const struct unwind_rule *rule)
{
	if (rule->flags & UNWIND_RULE_FALLBACK)
		printf("none");
	else if (rule->flags & UNWIND_RULE_SIGNAL)
		printf("signal");
	else if (rule->ra_base == UNWIND_BASE_NONE)
		printf("end");
	else if (rule->cfa_base == UNWIND_BASE_NONE)
		printf("unknown");
	else
		printf("%s%+d,%s%+d%s", base_name(rule->cfa_base), rule->cfa_offset,
		       base_name(rule->fp_base), rule->fp_offset,
		       rule->flags & UNWIND_RULE_START ? ",start" : "");
}

/* Between its push and its first change, and after its pop, fp is in both places. */
static enum verdict judge_fp(const struct unwind_rule *table, const struct unwind_rule *derived,
			     bool is_call)
{
	if (derived->fp_base == UNWIND_BASE_NONE)
		return table->fp_base == UNWIND_BASE_NONE ? RIGHT : MISSING;
	if (derived->fp_base == table->fp_base)
		return derived->fp_offset == table->fp_offset ? RIGHT : WRONG;
	if (derived->fp_base != UNWIND_BASE_FP && table->fp_base != UNWIND_BASE_FP)
		return UNCHECKED;
	if (is_call)
		return WRONG;
	/* gcc's tables keep the slot after the pop. It is then below sp. */
	if (table->fp_base == SAVED && table->cfa_base == UNWIND_BASE_SP)
		return table->cfa_offset + table->fp_offset < 0 ? RIGHT : UNCHECKED;
	return UNCHECKED;
}

/* @record: the function has pointed fp at its saved fp, although the table goes on with sp. */
static enum verdict judge(const struct unwind_rule *table, const struct unwind_rule *derived,
			  bool is_call, bool record)
{
	if (derived->flags & UNWIND_RULE_FALLBACK || derived->cfa_base == UNWIND_BASE_NONE)
		return MISSING;
	if (!(derived->flags & UNWIND_RULE_DERIVED))
		return UNCHECKED;
	/* A table may start to say so before the instruction that ends the stack. */
	if (table->ra_base == UNWIND_BASE_NONE)
		return derived->ra_base == UNWIND_BASE_NONE ? RIGHT : is_call ? WRONG : UNCHECKED;
	if (derived->ra_base == UNWIND_BASE_NONE ||
	    (derived->flags ^ table->flags) & UNWIND_RULE_SIGNAL)
		return WRONG;

	if (derived->cfa_base == table->cfa_base) {
		if (derived->cfa_offset != table->cfa_offset ||
		    derived->cfa_addend != table->cfa_addend)
			return WRONG;
		return judge_fp(table, derived, is_call);
	}
	if (derived->cfa_base == UNWIND_BASE_FP && derived->cfa_offset == 16 &&
	    table->cfa_base == UNWIND_BASE_SP)
		return record ? RIGHT : WRONG;
	/* A realigned frame has no fixed size. */
	if (is_call && table->cfa_base & UNWIND_LOAD && derived->cfa_base == UNWIND_BASE_SP)
		return WRONG;
	/* A function that has a frame record has more than its return address on the stack. */
	if (table->cfa_base == UNWIND_BASE_FP && derived->cfa_base == UNWIND_BASE_SP &&
	    (derived->cfa_offset < table->cfa_offset || judge_fp(table, derived, true) == WRONG))
		return WRONG;
	return UNCHECKED;
}

static bool sets_up_record(const struct unwind_insn *insn, const struct unwind_rule *table)
{
	const struct unwind_user_abi *abi = with.image.abi;
	const struct unwind_op *op = insn->ops;

	return op->kind == UNWIND_OP_MOVE && op->dst == abi->fp && op->src == abi->sp &&
	       table->cfa_base == UNWIND_BASE_SP && table->cfa_offset == op->offset + 16;
}

static void compare_segment(const struct unwind_cursor *code)
{
	u64 end = min_t(u64, code->end - code->bias, with.size);
	struct unwind_insn insn;
	bool record = false;

	for (u64 at = code->start - code->bias; at < end; at += insn.size) {
		const struct unwind_rule *table = rule_at(&with, at), *derived;
		enum verdict verdict;
		bool is_call;

		insn.size = 1;
		if (table->flags & UNWIND_RULE_NO_ENTRY)
			continue;
		arch_unwind_user_decode(with.bytes + at, min_t(u64, end - at, INT_MAX), &insn);
		/* Padding has the rule of either neighbour. */
		if (insn.nop || insn.flow == UNWIND_FLOW_TRAP)
			continue;

		is_call = insn.flow == UNWIND_FLOW_CALL;
		derived = rule_at(&without, is_call ? at + insn.size - 1 : at);
		verdict = judge(table, derived, is_call, record);
		record = sets_up_record(&insn, table) || (record && table->cfa_offset > 8);
		insns[verdict]++;
		calls[verdict] += is_call;
		if (list && (verdict == MISSING || verdict == WRONG)) {
			printf("%llx %s %s: ", at + code->bias, is_call ? "call" : "insn",
			       verdict == WRONG ? "wrong" : "missing");
			print_rule(derived);
			printf(" for ");
			print_rule(table);
			printf("\n");
		}
	}
}

static bool report(const char *what, const unsigned long *counts, double missing, double wrong)
{
	double all = counts[RIGHT] + counts[MISSING] + counts[WRONG] + counts[UNCHECKED];

	printf(" %.0f %s, %.2f%% right, %.2f%% missing, %.3f%% wrong", all, what,
	       100 * counts[RIGHT] / all, 100 * counts[MISSING] / all, 100 * counts[WRONG] / all);
	return counts[RIGHT] && 100 * counts[MISSING] <= missing * all &&
	       100 * counts[WRONG] <= wrong * all;
}

static int print_rules(void)
{
	u64 address;

	while (scanf("%llx", &address) == 1) {
		struct unwind_cursor code;

		without.image.budget = UNWIND_MAX_PARSE_WORK;
		code = unwind_elf_cursor(&without.image, address);
		if (code.failed || address - code.bias >= without.size)
			return 2;
		print_rule(rule_at(&without, address - code.bias));
		printf("\n");
	}
	return 0;
}

static bool open_file(const char *path)
{
	int fd = open(path, O_RDONLY);
	struct stat status;
	const u8 *file;

	if (fd < 0 || fstat(fd, &status))
		return false;
	file = mmap(NULL, status.st_size, PROT_READ, MAP_PRIVATE, fd, 0);
	if (file == MAP_FAILED || !memory_image_open(&with, file, status.st_size))
		return false;
	memory_image_open(&without, file, status.st_size);
	without.image.eh_frame_hdr = U64_MAX;
	without.image.sframe = 0;
	return true;
}

int main(int argc, char **argv)
{
	double missing = 0, wrong = 0;
	struct unwind_cursor code;
	bool print = false, ok;
	int option;

	while ((option = getopt(argc, argv, "lm:pw:")) != -1 && option != '?') {
		list |= option == 'l';
		print |= option == 'p';
		missing = option == 'm' ? atof(optarg) : missing;
		wrong = option == 'w' ? atof(optarg) : wrong;
	}
	if (option == '?' || optind != argc - 1 || !open_file(argv[optind])) {
		fprintf(stderr, "usage: derived [-l] [-m MISSING] [-w WRONG] [-p] ELF-FILE\n");
		return 2;
	}
	if (print)
		return print_rules();

	for (unsigned int i = 0; i < with.image.nr_phdrs; i++) {
		with.image.budget = UNWIND_MAX_PARSE_WORK;
		if (unwind_elf_segment(&with.image, i, true, &code))
			compare_segment(&code);
	}
	printf("# %s:", basename(argv[optind]));
	ok = report("calls", calls, missing, wrong);
	printf(";");
	ok &= report("instructions", insns, missing, wrong);
	printf("\n");
	return !ok;
}
