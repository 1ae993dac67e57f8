/* SPDX-License-Identifier: GPL-2.0 */
/* Registers and instructions. The judge is built for the architecture that it judges. */
#ifndef JUDGE_ARCH_H
#define JUDGE_ARCH_H

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#ifdef __aarch64__

/* DWARF's numbers, which are also perf's. DWARF_RA is the column of the return address. */
enum { DWARF_FP = 29, DWARF_RA = 30, DWARF_SP = 31, DWARF_IP = 32, NR_REGS };

#define PERF_REGS	0x1ffffffffULL
#define CALL_PUSHES	false
#define LONGEST_CALL	4
#define SIGRETURN_CODE	"\x68\x11\x80\xd2\x01\x00\x00\xd4"

static inline int dwarf_register(unsigned int perf)
{
	return perf < NR_REGS ? (int)perf : -1;
}

static inline uint64_t strip_signature(uint64_t address)
{
	return address & ((1ULL << 48) - 1);
}

/* Do the LONGEST_CALL bytes at @code end in bl, blr, or a blr that authenticates? */
static inline bool ends_in_call(const uint8_t *code)
{
	uint32_t insn;

	memcpy(&insn, code, sizeof(insn));
	return (insn & 0xfc000000) == 0x94000000 || (insn & 0xfefff000) == 0xd63f0000;
}

#else

enum { DWARF_FP = 6, DWARF_SP = 7, DWARF_RA = 16, DWARF_IP = 16, NR_REGS };

#define PERF_REGS	0xff01ffULL
#define CALL_PUSHES	true
#define LONGEST_CALL	7
#define SIGRETURN_CODE	"\x48\xc7\xc0\x0f\x00\x00\x00\x0f\x05"

static inline int dwarf_register(unsigned int perf)
{
	static const int first[] = { 0, 3, 2, 1, 4, 5, DWARF_FP, DWARF_SP, DWARF_IP };

	if (perf < 9)
		return first[perf];
	return perf >= 16 && perf < 24 ? (int)perf - 8 : -1;
}

static inline uint64_t strip_signature(uint64_t address)
{
	return address;
}

/* The length of an instruction with a one-byte opcode and a ModRM byte. */
static inline unsigned int length_with_modrm(uint8_t modrm, uint8_t sib)
{
	unsigned int mod = modrm >> 6, rm = modrm & 7, length = 2 + (rm == 4);

	if (mod == 3)
		return 2;
	if (mod == 1)
		return length + 1;
	return mod == 2 || (rm == 4 ? sib & 7 : rm) == 5 ? length + 4 : length;
}

/* Do the LONGEST_CALL bytes at @code end in a direct or an indirect call? */
static inline bool ends_in_call(const uint8_t *code)
{
	for (unsigned int length = 2; length <= LONGEST_CALL; length++) {
		const uint8_t *insn = code + LONGEST_CALL - length;

		if (insn[0] == 0xff && (insn[1] & 0x38) == 0x10 &&
		    length_with_modrm(insn[1], length > 2 ? insn[2] : 0) == length)
			return true;
	}
	return code[LONGEST_CALL - 5] == 0xe8;
}

#endif
#endif /* JUDGE_ARCH_H */
