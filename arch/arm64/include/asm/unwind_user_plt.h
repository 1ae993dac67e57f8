/* SPDX-License-Identifier: GPL-2.0 */
/* The AArch64 stubs that have no unwind entry. This is also built on the host, for tests. */
#ifndef __ASM_UNWIND_USER_PLT_H
#define __ASM_UNWIND_USER_PLT_H

#include <linux/types.h>
#include <linux/unaligned.h>
#include <linux/unwind_user_abi.h>

/* Code is examined in aligned slots of this size. */
#define ARCH_UNWIND_USER_PLT_SLOT	16
/* The alignment of instructions. */
#define ARCH_UNWIND_USER_PLT_STEP	4
/* A stub can start at any instruction, and reach this far out of a slot. */
#define ARCH_UNWIND_USER_PLT_ALIGN	4
#define ARCH_UNWIND_USER_PLT_MARGIN	32
/* The size of the shortest, which is the signal trampoline. */
#define ARCH_UNWIND_USER_PLT_LEAST	8
/* The signal trampoline is among the stubs. */
#define ARCH_UNWIND_USER_PLT_SIGRETURN	1

#define A64_STUB_NOP		0xd503201f
#define A64_STUB_BTI_C		0xd503245f
#define A64_STUB_PUSH		0xa9bf7bf0	/* stp x16, x30, [sp, #-16]! */
#define A64_STUB_SIGRETURN	0xd2801168	/* mov x8, #__NR_rt_sigreturn */
#define A64_STUB_SVC		0xd4000001

/* The instruction @i places after the one at @code. */
static inline u32 arm64_stub_insn(const u8 *code, int i)
{
	return get_unaligned_le32(code + 4 * i);
}

/*
 * Read-only data shares a segment with the code, so most words that are examined are no
 * instructions. Each one of a stub names x16 or x17 first, or has the top bits of the
 * indirect branches and the system instructions.
 */
static inline bool arm64_stub_may_have(u32 insn)
{
	return (insn & 0x1e) == 0x10 || insn >> 28 == 0xd;
}

/* The procedure call standard leaves x16 and x17 to the linker. A stub writes no others. */
static inline bool arm64_stub_starts(u32 insn)
{
	return (insn & 0x9f00001f) == 0x90000010 ||	/* adrp x16 */
	       (insn & 0xff00001f) == 0x58000010;	/* ldr x16, literal */
}

static inline bool arm64_stub_continues(u32 insn)
{
	return (insn & 0xffc003ff) == 0xf9400211 ||	/* ldr x17, [x16, #n] */
	       (insn & 0xffc003ff) == 0x91000210 ||	/* add x16, x16, #n */
	       insn == 0x10000011 ||			/* adr x17, . */
	       insn == 0x8b110210 ||			/* add x16, x16, x17 */
	       (insn & ~0x40) == 0xd503219f;		/* autia1716 or autib1716 */
}

static inline bool arm64_stub_ends(u32 insn)
{
	return (insn & ~0x20) == 0xd61f0200;		/* br x16 or x17 */
}

/* Is @code the address to which a signal handler returns? */
static inline bool arch_unwind_user_plt_sigreturn(const u8 *code)
{
	return arm64_stub_insn(code, 0) == A64_STUB_SIGRETURN &&
	       arm64_stub_insn(code, 1) == A64_STUB_SVC;
}

/* Is @code one of its two instructions? The nop before the vDSO's trampoline never runs. */
static inline bool arm64_stub_is_sigreturn(const u8 *code)
{
	return arch_unwind_user_plt_sigreturn(code) || arch_unwind_user_plt_sigreturn(code - 4);
}

/**
 * arch_unwind_user_plt_depth - recognize a stub that no table describes
 * @slot: the ARCH_UNWIND_USER_PLT_SLOT bytes of code around an address, with
 *	ARCH_UNWIND_USER_PLT_MARGIN more on either side
 * @at: the position of that address in @slot
 *
 * A PLT entry or a veneer computes an address in x16 or x17, and jumps there. It may
 * follow a landing pad. In the header of a PLT it also follows a push.
 *
 * Return: The number of words pushed since the call; UNWIND_STUB_SIGRETURN; or -1 if
 * this is no stub.
 */
static inline int arch_unwind_user_plt_depth(const u8 *slot, unsigned int at)
{
	const u8 *code = slot + (at & ~3U);
	int first = 0, last;

	if (!arm64_stub_may_have(arm64_stub_insn(code, 0)))
		return -1;
	/* Most of what is examined is the padding between functions. */
	if (arm64_stub_insn(code, 0) == A64_STUB_NOP)
		return -1;
	if (arm64_stub_is_sigreturn(code))
		return UNWIND_STUB_SIGRETURN;

	first += arm64_stub_insn(code, first) == A64_STUB_BTI_C;
	first += arm64_stub_insn(code, first) == A64_STUB_PUSH;
	if (!first && arm64_stub_ends(arm64_stub_insn(code, 0)))
		first--;
	while (first <= 0 && first > -4 && arm64_stub_continues(arm64_stub_insn(code, first)))
		first--;
	if (!arm64_stub_starts(arm64_stub_insn(code, first)))
		return -1;

	for (last = first + 1; last < first + 4; last++) {
		if (!arm64_stub_continues(arm64_stub_insn(code, last)))
			break;
	}
	if (!arm64_stub_ends(arm64_stub_insn(code, last)))
		return -1;
	return first <= 0 && arm64_stub_insn(code, first - 1) == A64_STUB_PUSH ? 2 : 0;
}

#endif /* __ASM_UNWIND_USER_PLT_H */
