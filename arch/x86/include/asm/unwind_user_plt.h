/* SPDX-License-Identifier: GPL-2.0 */
/* The stubs that x86 linkers write. This is also built on the host, for tests. */
#ifndef _ASM_X86_UNWIND_USER_PLT_H
#define _ASM_X86_UNWIND_USER_PLT_H

#include <linux/string.h>
#include <linux/types.h>

/* A PLT is made of aligned slots of this size. */
#define ARCH_UNWIND_USER_PLT_SLOT	16
/* The alignment of instructions. */
#define ARCH_UNWIND_USER_PLT_STEP	1
/* A stub starts at the beginning or in the middle of a slot, and does not reach out of it. */
#define ARCH_UNWIND_USER_PLT_ALIGN	8
#define ARCH_UNWIND_USER_PLT_MARGIN	0
/* The size of the shortest PLT. */
#define ARCH_UNWIND_USER_PLT_LEAST	16
/* The signal trampoline is not among the stubs. Without a table, its rule is derived. */
#define ARCH_UNWIND_USER_PLT_SIGRETURN	0

static inline bool arch_unwind_user_plt_sigreturn(const u8 *code)
{
	return false;
}

static inline const u8 *x86_plt_skip_bnd(const u8 *insn)
{
	return *insn == 0xf2 ? insn + 1 : insn;
}

/* A jump through the GOT, by address or by %ebx: six bytes. */
static inline bool x86_plt_jump(const u8 *insn)
{
	return insn[0] == 0xff && (insn[1] == 0x25 || insn[1] == 0xa3);
}

/* mold's entry, which pushes nothing: mov $n, %r11d or %ecx; jmp *GOT[n] */
static inline bool x86_plt_mold_entry(const u8 *insn)
{
	return (insn[0] == 0x41 && insn[1] == 0xbb && x86_plt_jump(insn + 6)) ||
	       (insn[0] == 0xb9 && x86_plt_jump(insn + 5));
}

/* mold's 32-bit header after endbr32: push %ecx; lea or mov to %ecx; push (%ecx); jmp *4(%ecx) */
static inline int x86_plt_mold_header(const u8 *slot, unsigned int at)
{
	unsigned int push = slot[5] == 0x8d ? 11 : 10;

	if (slot[4] != 0x51 || memcmp(slot + push, "\xff\x31\xff\x61\x04", 5))
		return -1;
	return (at >= 5) + (at >= push + 2);
}

/* The slots of lld's -z retpolineplt, in which an entry calls a thunk that returns to %r11. */
static inline int x86_plt_retpoline(const u8 *slot, unsigned int at)
{
	/* An entry: mov GOT[n], %r11; call or jmp. The header of -z now: call; pause; lfence */
	if ((!memcmp(slot, "\x4c\x8b\x1d", 3) && (slot[7] & 0xfe) == 0xe8 && slot[11] == 0xff &&
	     (slot[12] == 0xe9 || slot[12] == 0xcc)) ||
	    !memcmp(slot, "\xe8\x0b\0\0\0\xf3\x90\x0f\xae\xe8", 10))
		return 0;
	/* The rest of a lazy entry: push n; jmp header */
	if (slot[1] == 0x68 && slot[6] == 0xe9 && !memcmp(slot + 10, "\xff\xcc\xcc\xcc\xcc\xcc", 6))
		return at >= 6;
	/* The lazy header: push GOT[1]; mov GOT[2], %r11; call; pause; lfence */
	if (!memcmp(slot, "\xff\x35", 2) && !memcmp(slot + 6, "\x4c\x8b\x1d", 3) &&
	    slot[13] == 0xe8)
		return at < 6 ? 1 : 2;
	if (!memcmp(slot, "\0\0\xf3\x90\x0f\xae\xe8", 7))
		return 2;
	/* The thunk: mov %r11, (%rsp); ret. It overwrites the return address into the entry. */
	return memcmp(slot, "\x4c\x89\x1c\x24\xc3\xcc", 6) ? -1 : at >= 4;
}

/**
 * arch_unwind_user_plt_depth - recognize a PLT slot that no table describes
 * @slot: the ARCH_UNWIND_USER_PLT_SLOT bytes of code around an address
 * @at: the position of that address in @slot
 *
 * lld and mold emit no unwind information for a PLT. Nor does ld in a static program.
 *
 * Return: The number of words pushed since the call, or -1 if this is no PLT.
 */
static inline int arch_unwind_user_plt_depth(const u8 *slot, unsigned int at)
{
	const u8 *half = slot + (at & 8);

	/* push GOT[1]; jmp *GOT[2], with or without a bnd prefix */
	if (slot[0] == 0xff && (slot[1] == 0x35 || slot[1] == 0xb3) &&
	    x86_plt_jump(x86_plt_skip_bnd(slot + 6)))
		return at < 6 ? 1 : 2;
	/* jmp *GOT[n]; push n; jmp first */
	if (x86_plt_jump(slot) && slot[6] == 0x68 && slot[11] == 0xe9)
		return at >= 11;
	/* jmp *GOT[n]; a nop or two int3, in half a slot */
	if (x86_plt_jump(half) &&
	    (!memcmp(half + 6, "\x66\x90", 2) || !memcmp(half + 6, "\xcc\xcc", 2)))
		return 0;
	if (x86_plt_mold_entry(slot))
		return 0;
	/* mov (%esp), %reg; ret: the start-up files' __x86.get_pc_thunk has no table either */
	if (at < 4 && slot[0] == 0x8b && (slot[1] & 0xc7) == 0x04 && slot[2] == 0x24 &&
	    slot[3] == 0xc3)
		return 0;

	/* With IBT each slot starts with endbr64 or endbr32. */
	if (memcmp(slot, "\xf3\x0f\x1e", 3) || (slot[3] & 0xfe) != 0xfa)
		return x86_plt_retpoline(slot, at);
	if (slot[4] == 0x68 && *x86_plt_skip_bnd(slot + 9) == 0xe9)
		return at >= 9;
	/* mold's PLT header: push %r11; push GOT[1]; jmp *GOT[2] */
	if (!memcmp(slot + 4, "\x41\x53\xff\x35", 4) && x86_plt_jump(slot + 12))
		return (at >= 6) + (at >= 12);
	if (x86_plt_mold_entry(slot + 4) || x86_plt_jump(x86_plt_skip_bnd(slot + 4)))
		return 0;
	return x86_plt_mold_header(slot, at);
}

#endif /* _ASM_X86_UNWIND_USER_PLT_H */
