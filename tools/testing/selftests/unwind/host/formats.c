// SPDX-License-Identifier: GPL-2.0
/*
 * formats: build small ELF files with the entries that the installed toolchains do not emit,
 * compile them as the kernel does, and check the rules. The output is TAP.
 */
#include <linux/elf.h>
#include <stdio.h>

#include "memory_image.h"

/* The file is one segment, in which an address is also an offset. */
#define HEADER		0x100
#define TABLE		0x110
#define FUNCTION	0x1000
#define FUNCTION_SIZE	0x40
#define IN_CONTEXT	(UNWIND_BASE_SP | UNWIND_LOAD)

static const struct unwind_user_abi *abi;
static u8 file[16 * UNWIND_CHUNK_SIZE], ra_column;
static unsigned int pos, fde;
static bool failed;

#define PUT(...)	put((const u8[]) { __VA_ARGS__ }, sizeof((const u8[]) { __VA_ARGS__ }))

static void put(const void *bytes, size_t size)
{
	memcpy(file + pos, bytes, size);
	pos += size;
}

static void put32(u32 value)
{
	put(&value, sizeof(value));
}

static void check(bool ok, const char *title)
{
	printf("%sok - %s\n", ok ? "" : "not ", title);
	failed |= !ok;
}

static void start_file(u32 table_type)
{
	struct elf64_hdr header = {
		.e_ident = { 0x7f, 'E', 'L', 'F', ELFCLASS64, ELFDATA2LSB },
		.e_machine = abi->elf_machine, .e_phoff = sizeof(header),
		.e_phentsize = sizeof(struct elf64_phdr), .e_phnum = 2,
	};
	struct elf64_phdr segments[] = {
		{ .p_type = PT_LOAD, .p_flags = PF_X, .p_filesz = sizeof(file) },
		{ .p_type = table_type, .p_vaddr = HEADER, .p_filesz = FUNCTION - HEADER },
	};

	memset(file, 0, sizeof(file));
	pos = 0;
	put(&header, sizeof(header));
	put(segments, sizeof(segments));
	pos = HEADER;
}

/*
 * Write a CIE with "CFA = sp + 16; the return address is at CFA - 8", and start an FDE.
 * @data is the CIE's augmentation data, in which 0x1b is the encoding of addresses.
 */
static void start_entry(u8 version, const char *letters, const char *data, u32 function)
{
	start_file(PT_GNU_EH_FRAME);
	PUT(1, 0x03, 0xff, 0xff);
	put32(TABLE);

	pos = TABLE + 8;
	PUT(version);
	put(letters, strlen(letters) + 1);
	if (version == 4)
		PUT(8, 0);
	PUT(1, 0x78, ra_column, strlen(data));
	put(data, strlen(data));
	PUT(0x0c, abi->sp, 16, 0x80 | ra_column, 1);
	put_unaligned_le32(pos - TABLE - 4, file + TABLE);

	fde = pos;
	put32(0);
	put32(pos - TABLE);
	put32(function - pos);
	put32(FUNCTION_SIZE);
	PUT(0);
}

static void start_plain_entry(void)
{
	start_entry(1, "zR", "\x1b", FUNCTION);
}

static void end_entry(void)
{
	put_unaligned_le32(pos - fde - 4, file + fde);
}

/* The rule from the chunk, or the fallback if the chunk depends on the size of the window. */
static struct unwind_rule rule_at(u32 address)
{
	struct unwind_rule rule;
	struct memory_image m;

	if (!memory_image_open(&m, file, sizeof(file)))
		abort();
	rule = *unwind_chunk_lookup(memory_image_chunk(&m, address), address);
	if (!memory_image_is_stable(&m, address))
		rule = unwind_rule_fp(abi);
	memory_image_close(&m);
	return rule;
}

static bool has_cfa(u32 address, u8 base, s32 offset)
{
	struct unwind_rule rule = rule_at(address);

	return !(rule.flags & UNWIND_RULE_NO_ENTRY) && rule.cfa_base == base &&
	       rule.cfa_offset == offset;
}

static u8 signal_flags(u32 address)
{
	return rule_at(address).flags & (UNWIND_RULE_SIGNAL | UNWIND_RULE_EXACT);
}

static void test_instructions(void)
{
	start_plain_entry();
	PUT(0x0f, 4, 0x50 + abi->sp, 0x06, 0x23, 56);
	end_entry();
	check(has_cfa(FUNCTION, IN_CONTEXT, 0) && rule_at(FUNCTION).cfa_addend == 56,
	      "DW_OP_reg starts an expression");

	start_plain_entry();
	PUT(0x2b, 2, 0xfc, 0x7e, 0x0e, 32);
	end_entry();
	check(has_cfa(FUNCTION, UNWIND_BASE_SP, 32), "DW_CFA_AARCH64_set_ra_state is skipped");

	start_plain_entry();
	PUT(0x01);
	put32(FUNCTION + 8 - pos);
	PUT(0x0e, 32, 0x44, 0x0e, 48, 0x01);
	put32(FUNCTION - pos);
	end_entry();
	check(has_cfa(FUNCTION + 7, UNWIND_BASE_SP, 16) &&
	      has_cfa(FUNCTION + 8, UNWIND_BASE_SP, 32) &&
	      !has_cfa(FUNCTION + 12, UNWIND_BASE_SP, 48), "DW_CFA_set_loc goes only forwards");
}

static bool cie_is_used(u8 version, const char *letters, const char *data)
{
	start_entry(version, letters, data, FUNCTION);
	end_entry();
	return has_cfa(FUNCTION, UNWIND_BASE_SP, 16);
}

static void test_cies(void)
{
	check(cie_is_used(4, "zR", "\x1b") && !cie_is_used(5, "zR", "\x1b"), "CIE version 4");
	check(cie_is_used(1, "zRX", "\x1b\x55\x55"), "an unknown letter with data after R");
	check(cie_is_used(1, "zXR", "\x1b"), "an unknown letter without data before R");
	check(!cie_is_used(1, "zXR", "\x1b\x03"), "unknown data is not taken for the encoding");
}

/* SFrame 3 for one function with the signal flag, and one row of one-byte words. */
static void put_sframe(u8 type, const char *words)
{
	start_file(0x6474e554);
	PUT(0xe2, 0xde, 3, 1, abi->sframe_abi, 0, 0, 0);
	put32(1);
	put32(1);
	put32(7 + strlen(words));
	put32(0);
	put32(16);
	put32(FUNCTION - HEADER);
	put32(0);
	put32(FUNCTION_SIZE);
	put32(0);
	PUT(1, 0, 0x80, type, 0, 0, strlen(words) << 1 | 1);
	put(words, strlen(words));
}

static void test_signal_flag(void)
{
	char from_sp = abi->sp << 3 | 3;

	start_entry(1, "zRS", "\x1b", FUNCTION);
	PUT(0x48, 0x0f, 3, 0x70 + abi->sp, 32, 0x06);
	PUT(0x48, 0x10, ra_column, 2, 0x70 + abi->sp, 40);
	end_entry();
	check(signal_flags(FUNCTION) == UNWIND_RULE_EXACT &&
	      signal_flags(FUNCTION + 8) == UNWIND_RULE_EXACT, "S on an ordinary function");
	check(signal_flags(FUNCTION + 16) == UNWIND_RULE_SIGNAL, "S on a signal trampoline");

	put_sframe(0, "\x20\xf8");
	check(signal_flags(FUNCTION) == UNWIND_RULE_EXACT, "SFrame's flag on an ordinary function");
	put_sframe(1, (char []) { from_sp, 32, from_sp, 40, 0 });
	check(signal_flags(FUNCTION) == UNWIND_RULE_SIGNAL, "SFrame's flag on a signal trampoline");
}

static void test_aux(void)
{
	u8 aux = abi->elf_machine == EM_AARCH64 ? 19 : 3;

	start_plain_entry();
	PUT(0x80 | ra_column, 100, 0x80 | aux, 99);
	PUT(0x48, 0x09, ra_column, 1, 0x80 | aux, 3);
	PUT(0x48, 0x0c, aux, 16);
	end_entry();
	check(rule_at(FUNCTION).aux_offset == 8, "aux is relative to a saved return address");
	check(rule_at(FUNCTION + 8).aux_offset == -24, "aux is otherwise relative to the CFA");
	check(has_cfa(FUNCTION + 16, UNWIND_BASE_AUX, 16), "a CFA in rbx or x19");
}

/* musl's trampoline at @address, after a function whose entry ends @gap bytes earlier. */
static bool trampoline_is_found(u32 address, u32 gap)
{
	u32 end = address - gap;

	start_entry(1, "zR", "\x1b", end - FUNCTION_SIZE);
	end_entry();
	/* The entry of the next function leaves only the trampoline uncovered. */
	fde = pos;
	put32(0);
	put32(pos - TABLE);
	put32(address + 8 - pos);
	put32(FUNCTION_SIZE);
	PUT(0);
	end_entry();
	pos = address;
	put32(0xd2801168);
	put32(0xd4000001);
	return signal_flags(address - 1) == UNWIND_RULE_SIGNAL && !signal_flags(address - 2) &&
	       has_cfa(end - 2, UNWIND_BASE_SP, 16);
}

static void test_trampolines(void)
{
	check(trampoline_is_found(FUNCTION + 4, 0), "a signal trampoline directly after an FDE");
	check(trampoline_is_found(FUNCTION, 32), "a signal trampoline in code without a table");
	check(trampoline_is_found(UNWIND_CHUNK_SIZE, 0), "a signal trampoline that starts a chunk");
}

static bool extent_is(u64 start, u64 end)
{
	u64 got_start, got_end;
	struct memory_image m;
	bool found;

	if (!memory_image_open(&m, file, sizeof(file)))
		abort();
	found = unwind_entries_extent(&m.image, m.ranges, m.nr_chunks, &got_start, &got_end);
	memory_image_close(&m);
	return found ? got_start == start && got_end == end : !end;
}

/* Give the file a section header that says that its code is from @start to @end. */
static void put_text_section(u64 start, u64 end)
{
	struct elf64_shdr text = {
		.sh_flags = SHF_EXECINSTR, .sh_addr = start, .sh_size = end - start,
	};

	pos = sizeof(file) - sizeof(text);
	put_unaligned_le32(pos, file + offsetof(struct elf64_hdr, e_shoff));
	file[offsetof(struct elf64_hdr, e_shnum)] = 1;
	put(&text, sizeof(text));
}

static void test_extent(void)
{
	u32 far = 12 * UNWIND_CHUNK_SIZE + 16;

	start_entry(1, "zR", "\x1b", far);
	end_entry();
	check(extent_is(far - 16, far - 16 + UNWIND_CHUNK_SIZE), "the extent of unsorted entries");

	pos = HEADER + 0x200;
	put_unaligned_le32(pos, file + sizeof(struct elf64_hdr) + sizeof(struct elf64_phdr) +
				offsetof(struct elf64_phdr, p_vaddr));
	PUT(1, 0x03, 0x03, 0x3b);
	put32(TABLE);
	put32(1);
	put32(far - HEADER - 0x200);
	put32(fde - HEADER - 0x200);
	check(extent_is(far, far + FUNCTION_SIZE), "the extent of sorted entries");
	put_text_section(far - 0x1000, far + 0x1000);
	check(extent_is(far - 0x1000, far + FUNCTION_SIZE), "the extent takes in a PLT");

	put_sframe(0, "\x20\xf8");
	put_text_section(FUNCTION, far);
	check(extent_is(FUNCTION, FUNCTION + FUNCTION_SIZE), "the extent of SFrame");

	start_file(PT_NULL);
	check(extent_is(0, sizeof(file)), "without entries or sections, the extent is the segment");
	put_text_section(FUNCTION, far);
	check(extent_is(FUNCTION, far), "without entries, the extent is the executable sections");
	file[sizeof(struct elf64_hdr) + offsetof(struct elf64_phdr, p_flags)] = PF_R;
	check(extent_is(0, 0), "a file without code has no extent");
}

/* Add @nr rules to empty rows, @rounds times. Returns the work that was charged. */
static long add_rules(struct unwind_rows *c, const struct unwind_rule *rules, unsigned int nr,
		      unsigned int rounds, long budget)
{
	struct unwind_image image = { .budget = budget, .abi = abi };

	unwind_rows_init(c, &image);
	c->end = UNWIND_CHUNK_SIZE;
	for (unsigned int i = 0; i < nr * rounds; i++)
		unwind_rows_add(c, i % nr, i % nr + 1, &rules[i % nr]);
	return budget - image.budget;
}

static unsigned int longest_run(const struct unwind_rows *c)
{
	unsigned int run = 0, longest = 0;

	for (unsigned int i = 0; i < 2 * UNWIND_MAX_CHUNK_RULES; i++) {
		run = c->hash[i] ? run + 1 : 0;
		longest = max_t(u32, longest, run);
	}
	return longest;
}

static void test_hash(void)
{
	enum { NR = UNWIND_MAX_CHUNK_RULES - 1 };
	static struct unwind_rows c;
	static struct unwind_rule rules[NR];
	unsigned int longest = 0, i;

	for (unsigned int byte = 0; byte < sizeof(*rules); byte++) {
		memset(rules, 0, sizeof(rules));
		for (i = 0; i < NR; i++) {
			((u8 *)&rules[i])[byte] = i;
			((u8 *)&rules[i])[byte ^ 1] = i >> 8;
		}
		add_rules(&c, rules, NR, 1, UNWIND_MAX_PARSE_WORK);
		longest = max_t(u32, longest, longest_run(&c));
	}
	check(longest < NR / 8, "rules that differ in any one field are spread by the hash");

	/* Search for rules that all hash to the first slot. */
	memset(rules, 0, sizeof(rules));
	for (u32 offset = 0, i = 0; i < NR; i += !!c.hash[0]) {
		rules[i].cfa_offset = offset++;
		add_rules(&c, &rules[i], 1, 1, 0);
	}
	check(add_rules(&c, rules, NR, 1, UNWIND_MAX_PARSE_WORK) >= NR * (NR - 1) / 2 &&
	      add_rules(&c, rules, NR, 64, UNWIND_MAX_PARSE_WORK) <=
	      UNWIND_MAX_PARSE_WORK + 64 * NR,
	      "collisions are charged, and probing ends with the budget");
}

int main(void)
{
	abi = arch_unwind_user_abi(8);
	ra_column = abi->call_size ? abi->ip : abi->link;

	test_instructions();
	test_cies();
	test_signal_flag();
	test_aux();
	if (abi->elf_machine == EM_AARCH64)
		test_trampolines();
	test_extent();
	test_hash();
	return failed;
}
