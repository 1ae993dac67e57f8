// SPDX-License-Identifier: GPL-2.0
/*
 * compare eh_frame|sframe FILE: compile FILE as the kernel does. Look up the first
 * and the last byte of every row that binutils prints on standard input, and compare.
 *
 * Each rule is put in binutils' notation, and the texts are compared. readelf
 * prints only "exp" for an expression, so for those that is all that is checked.
 * The summary ends with the size of the tables: exact, and as kmalloc() rounds it.
 */
#include <fcntl.h>
#include <linux/elf.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include <asm/unwind_user_plt.h>

#include "memory_image.h"

#define MAX_COLUMNS	64

struct row {
	u64	start;
	char	cfa[32], ra[32], fp[32], aux[32];
};

static struct memory_image file;
static const struct unwind_user_abi *abi;
static bool sframe;
/* This function is entered with its link register pushed, which its table leaves out of the CFA. */
static bool entered_from_plt;
static unsigned long nr_rows, nr_unsupported, nr_wrong;

static const char *register_name(unsigned int reg)
{
	static const char * const native[] = {
		"rax", "rdx", "rcx", "rbx", "rsi", "rdi", "rbp", "rsp",
		"r8", "r9", "r10", "r11", "r12", "r13", "r14", "r15"
	};
	static const char * const compat[] = {
		"eax", "ecx", "edx", "ebx", "esp", "ebp", "esi", "edi"
	};
	static char name[8];

	if (abi->elf_machine == EM_AARCH64) {
		sprintf(name, reg == abi->sp ? "sp" : "x%u", reg);
		return name;
	}
	return abi->word_size == 8 ? native[reg] : compat[reg];
}

static unsigned int register_of(u8 base)
{
	base &= ~UNWIND_LOAD;
	return base == UNWIND_BASE_SP ? abi->sp : base == UNWIND_BASE_FP ? abi->fp :
	       base == UNWIND_BASE_AUX ? abi->aux : base;
}

/* As objdump --sframe: "sp+8", "(fp-8)", "r10+0", "c-16". */
static void sframe_text(char *to, u8 base, s32 offset)
{
	unsigned int reg = register_of(base);
	bool load = base & UNWIND_LOAD;
	char name[8];

	if (base == (UNWIND_BASE_CFA | UNWIND_LOAD)) {
		sprintf(to, "c%+d", offset);
		return;
	}
	sprintf(name, reg == abi->sp ? "sp" : reg == abi->fp ? "fp" : "r%u", reg);
	sprintf(to, "%s%s%+d%s", load ? "(" : "", name, offset, load ? ")" : "");
}

/* A slot that is far from the CFA is compiled relative to the CFA's register. */
static bool is_far_slot(const struct unwind_rule *rule, u8 base, s32 offset)
{
	return base == (rule->cfa_base | UNWIND_LOAD) && offset - rule->cfa_offset < -S16_MAX;
}

static void sframe_column(char *to, const struct unwind_rule *rule, u8 base, s32 offset)
{
	if (is_far_slot(rule, base, offset))
		sprintf(to, "c%+d", offset - rule->cfa_offset);
	else
		sframe_text(to, base, offset);
}

/* As readelf, for a register's column: "c-8", "v+0", "r5", "exp", "u". */
static void column_text(char *to, const struct unwind_rule *rule, u8 base, s32 offset)
{
	/* A link register that still holds the return address has no rule. */
	if (base == UNWIND_BASE_NONE || (!abi->call_size && base == abi->link && !offset))
		sprintf(to, "u");
	else if (is_far_slot(rule, base, offset))
		sprintf(to, "c%+d", offset - rule->cfa_offset);
	else if ((base & ~UNWIND_LOAD) == UNWIND_BASE_CFA)
		sprintf(to, "%c%+d", base & UNWIND_LOAD ? 'c' : 'v', offset);
	else if (base & UNWIND_LOAD || offset)
		sprintf(to, "exp");
	else
		sprintf(to, "r%u", register_of(base));
}

static bool is_slot(const char *column)
{
	return !strncmp(column, "c-", 2);
}

/* The offset from the CFA to which unwind_rule::aux_offset is relative. */
static int aux_origin(const struct row *row)
{
	return row->ra[0] == 'c' ? atoi(row->ra + 1) : 0;
}

/* Must a rule be able to say where aux is saved? */
static bool aux_is_near(const struct row *row)
{
	int offset = is_slot(row->aux) ? atoi(row->aux + 1) - aux_origin(row) : 0;

	return offset && offset == (s8)offset && strcmp(row->ra, "exp") && !entered_from_plt;
}

static struct row as_text(const struct unwind_rule *rule, const struct row *want)
{
	bool same_fp = rule->fp_base == UNWIND_BASE_FP && !rule->fp_offset;
	struct row got = { .fp = "u", .aux = "u" };

	if (rule->ra_base == UNWIND_BASE_NONE) {
		got = *want;
		sprintf(got.ra, "u");
	} else if (sframe) {
		sframe_text(got.cfa, rule->cfa_base, rule->cfa_offset);
		sframe_column(got.ra, rule, rule->ra_base, rule->ra_offset);
		if (!same_fp)
			sframe_column(got.fp, rule, rule->fp_base, rule->fp_offset);
	} else {
		/* The PLT's expression is compiled to ordinary rules. */
		if (rule->cfa_base & UNWIND_LOAD || !strcmp(want->cfa, "exp"))
			sprintf(got.cfa, "exp");
		else
			sprintf(got.cfa, "%s%+d", register_name(register_of(rule->cfa_base)),
				rule->cfa_offset);
		column_text(got.ra, rule, rule->ra_base, rule->ra_offset);
		/* A rule may drop a register that it cannot express. */
		if (rule->fp_base == UNWIND_BASE_NONE)
			memcpy(got.fp, want->fp, sizeof(got.fp));
		else if (!same_fp)
			column_text(got.fp, rule, rule->fp_base, rule->fp_offset);
		if (rule->aux_offset == UNWIND_AUX_LOST)
			sprintf(got.aux, "%s", aux_is_near(want) ? "lost" : want->aux);
		else if (rule->aux_offset && !strcmp(got.ra, "exp"))
			sprintf(got.aux, "exp");
		else if (rule->aux_offset)
			sprintf(got.aux, "c%+d", aux_origin(&got) + rule->aux_offset);
	}
	return got;
}

static bool find_rule(u64 pc, struct unwind_rule *rule)
{
	static struct unwind_cursor code;
	static const struct unwind_chunk *checked;
	const struct unwind_chunk *chunk;

	file.image.budget = UNWIND_MAX_PARSE_WORK;
	if (!unwind_cursor_holds(&code, pc))
		code = unwind_elf_cursor(&file.image, pc);
	chunk = code.failed ? NULL : memory_image_chunk(&file, pc - code.bias);
	if (!chunk)
		return false;
	/* Compiling through a small window is slow, so check it for one row in 256. */
	if (nr_rows % 256 == 1 && chunk != checked) {
		checked = chunk;
		if (!memory_image_is_stable(&file, pc - code.bias) && nr_wrong++ < 10)
			printf("# %llx: the chunk depends on the size of the window\n", pc);
	}
	*rule = *unwind_chunk_lookup(chunk, pc - code.bias);
	return !(rule->flags & UNWIND_RULE_NO_ENTRY);
}

static bool is_jump(u64 pc)
{
	struct unwind_cursor code = unwind_elf_cursor(&file.image, pc);

	return unwind_get_uint(&code, 2) == 0x25ff;
}

/* The byte before a signal trampoline has its rule, whatever the table says. */
static bool is_trampoline(u64 pc)
{
	struct unwind_cursor code = unwind_elf_cursor(&file.image, pc);
	u64 bytes = unwind_get_uint(&code, sizeof(bytes));

	return arch_unwind_user_plt_sigreturn((const u8 *)&bytes);
}

static void check_row(const struct row *want, u64 end)
{
	u64 bytes[] = { want->start, end - 1 };
	struct unwind_rule rule;
	struct row got;

	if (end <= want->start)
		return;
	nr_rows++;
	for (unsigned int i = 0; i < 2; i++) {
		if (!find_rule(bytes[i], &rule)) {
			nr_unsupported++;
			return;
		}
		if (rule.flags & UNWIND_RULE_SIGNAL && is_trampoline(bytes[i] + 1))
			return;
		if (entered_from_plt) {
			rule.cfa_offset -= 16;
			rule.ra_offset += rule.ra_base & UNWIND_LOAD ? 16 : 0;
			rule.fp_offset += rule.fp_base & UNWIND_LOAD ? 16 : 0;
		}
		got = as_text(&rule, want);
		/* ld's SFrame for .plt.got is wrong. tables_test checks the right rule. */
		if (sframe && !strcmp(want->cfa, "sp+16") && !strcmp(got.cfa, "sp+8") &&
		    is_jump(want->start))
			return;
		if (!strcmp(got.cfa, want->cfa) && !strcmp(got.ra, want->ra) &&
		    !strcmp(got.fp, want->fp) && !strcmp(got.aux, want->aux))
			continue;
		if (nr_wrong++ < 10)
			printf("# %llx: cfa, ra, fp and aux are %s %s %s %s, not %s %s %s %s\n",
			       bytes[i], got.cfa, got.ra, got.fp, got.aux,
			       want->cfa, want->ra, want->fp, want->aux);
		return;
	}
}

/* The rows of the function that is being read. Each is checked when the next begins. */
static struct row last;
static u64 function_end;
static bool have_last;

static void next_row(const struct row *row)
{
	if (row && !strcmp(row->cfa, "sp+0") && !strcmp(row->ra, "c+8"))
		entered_from_plt = true;
	if (have_last)
		check_row(&last, row && row->start < function_end ? row->start : function_end);
	entered_from_plt &= !!row;
	have_last = row;
	if (row)
		last = *row;
}

/* Split at spaces. readelf's "r5 (rdi)" is one word, and counts as "r5". */
static unsigned int split(char *line, char **words)
{
	unsigned int nr = 0;
	char *word;

	while (nr < MAX_COLUMNS && (word = strtok(nr ? NULL : line, "\n "))) {
		if (sframe || word[0] != '(')
			words[nr++] = word;
	}
	return nr;
}

static void copy_word(char *to, const char *word)
{
	snprintf(to, 32, "%s", !strcmp(word, "s") ? "u" : !strcmp(word, "vexp") ? "exp" : word);
}

/* A function without rows of its own has its CIE's. */
static void read_eh_frame(void)
{
	static struct { u64 offset; struct row row; } cies[256];
	unsigned int nr_cies = 0, ra = 0, fp = 0, aux = 0, nr, i;
	char line[1024], *words[MAX_COLUMNS], *at;
	bool in_cie = false, own_rows = false;
	struct row row;
	u64 cie;

	while (fgets(line, sizeof(line), stdin) && !strstr(line, ".debug_frame")) {
		at = strstr(line, " FDE cie=");
		if (at || strstr(line, " CIE")) {
			next_row(NULL);
			in_cie = !at;
			own_rows = false;
		}
		if (at && sscanf(at, " FDE cie=%llx pc=%llx..%llx", &cie, &row.start,
				 &function_end) == 3) {
			for (i = 0; i < nr_cies && cies[i].offset != cie; i++)
				;
			last = cies[i].row;
			last.start = row.start;
			have_last = i < nr_cies && last.cfa[0];
			continue;
		}
		if (strstr(line, " CIE") && nr_cies < 255) {
			cies[nr_cies++].offset = strtoull(line, NULL, 16);
			continue;
		}

		nr = split(line, words);
		if (nr > 1 && !strcmp(words[0], "LOC")) {
			ra = 0;
			fp = 0;
			aux = 0;
			for (i = 2; i < nr; i++) {
				ra = strcmp(words[i], "ra") ? ra : i;
				fp = strcmp(words[i], register_name(abi->fp)) ? fp : i;
				aux = strcmp(words[i], register_name(abi->aux)) ? aux : i;
			}
		} else if (nr > 1 && strlen(words[0]) == 2 * file.image.address_size &&
			   strcmp(words[1], "ZERO") && strcmp(words[0], "Contents")) {
			row.start = strtoull(words[0], NULL, 16);
			copy_word(row.cfa, words[1]);
			copy_word(row.ra, ra ? words[ra] : "u");
			copy_word(row.fp, fp ? words[fp] : "u");
			copy_word(row.aux, aux ? words[aux] : "u");
			have_last &= own_rows;
			own_rows = true;
			if (in_cie)
				cies[nr_cies - 1].row = row;
			else
				next_row(&row);
		}
	}
	next_row(NULL);
}

static void read_sframe(void)
{
	char line[1024], *words[MAX_COLUMNS], *at;
	struct row row = { .aux = "u" };
	u64 start = 0, size, base = 0;

	while (fgets(line, sizeof(line), stdin)) {
		at = strstr(line, "pc = ");
		if (at && sscanf(at, "pc = %llx, size = %llu", &start, &size) == 2) {
			next_row(NULL);
			function_end = start + size;
		} else if (strstr(line, "STARTPC")) {
			/* Rows that repeat count from the start. Their first round is checked. */
			base = strstr(line, "[m]") ? start : 0;
			if (base && function_end > start + ARCH_UNWIND_USER_PLT_SLOT)
				function_end = start + ARCH_UNWIND_USER_PLT_SLOT;
		} else if (split(line, words) >= 3 && strlen(words[0]) == 16) {
			bool outermost = !strcmp(words[1], "RA");

			row.start = base + strtoull(words[0], NULL, 16);
			copy_word(row.cfa, words[1]);
			copy_word(row.fp, words[2]);
			/* "f" and "U" stand for the section's fixed offset. */
			copy_word(row.ra, outermost ? "u" : strchr("fU", words[3][0]) ? "c-8" :
					  words[3]);
			next_row(&row);
		}
	}
	next_row(NULL);
}

int main(int argc, char **argv)
{
	int fd = argc == 3 ? open(argv[2], O_RDONLY) : -1;
	struct stat status;
	const u8 *bytes;

	if (fd < 0 || fstat(fd, &status) || status.st_size < EI_NIDENT) {
		fprintf(stderr, "usage: compare eh_frame|sframe ELF-FILE <listing\n");
		return 2;
	}
	bytes = mmap(NULL, status.st_size, PROT_READ, MAP_PRIVATE, fd, 0);
	if (bytes == MAP_FAILED || !memory_image_open(&file, bytes, status.st_size)) {
		fprintf(stderr, "%s is not an ELF file for this architecture\n", argv[2]);
		return 2;
	}
	abi = file.image.abi;

	sframe = !strcmp(argv[1], "sframe");
	if (sframe)
		read_sframe();
	else
		read_eh_frame();

	printf("# %s: %lu rows, %lu wrong, %lu unsupported (%.3f%%), %zu/%zu bytes\n", argv[2],
	       nr_rows, nr_wrong, nr_unsupported, nr_rows ? 100.0 * nr_unsupported / nr_rows : 0,
	       file.compiled_size, file.allocated_size);
	/* A parser that supports nothing would never be wrong. */
	return nr_wrong || !nr_rows || nr_unsupported > nr_rows / 50;
}
