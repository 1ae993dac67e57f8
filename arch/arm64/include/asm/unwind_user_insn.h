/* SPDX-License-Identifier: GPL-2.0 */
/* Decoding A64 user code that has no unwind table. This is also built on the host, for tests. */
#ifndef __ASM_UNWIND_USER_INSN_H
#define __ASM_UNWIND_USER_INSN_H

#include <linux/bitops.h>
#include <linux/unaligned.h>
#include <linux/unwind_user_insn.h>
#include <asm/insn.h>

#define ARCH_UNWIND_USER_MAX_INSN	AARCH64_INSN_SIZE
#define ARCH_UNWIND_USER_STACK_ALIGN	16

/* Instructions number the registers as DWARF does. Where 31 is not sp, it is the zero register. */
static inline u8 a64_unwind_reg(u32 insn, unsigned int shift)
{
	return insn >> shift & 31;
}

static inline s64 a64_unwind_signed(u32 insn, unsigned int shift, unsigned int bits)
{
	return sign_extend64(insn >> shift, bits - 1);
}

static inline struct unwind_op a64_unwind_write(u8 kind, u8 reg)
{
	return (struct unwind_op) { reg == AARCH64_INSN_REG_ZR ? UNWIND_OP_NONE : kind, reg, reg };
}

/* The transfer of one register, which is a @whole X register or a part of one. */
static inline struct unwind_op a64_unwind_transfer(u32 insn, u8 reg, s32 offset, bool load,
						   bool whole)
{
	u8 base = a64_unwind_reg(insn, 5);

	/* This bit selects the vector registers. */
	if (insn & BIT(26) || reg == AARCH64_INSN_REG_ZR)
		return (struct unwind_op) {};
	if (!whole)
		return a64_unwind_write(load ? UNWIND_OP_CLOBBER : UNWIND_OP_NONE, reg);
	return load ? (struct unwind_op) { UNWIND_OP_LOAD, reg, base, offset } :
		      (struct unwind_op) { UNWIND_OP_STORE, base, reg, offset };
}

static inline void a64_unwind_load_store(u32 insn, struct unwind_op *ops)
{
	bool pair = (insn & 0x3a000000) == 0x28000000, load, whole, post, pre;
	u8 base = a64_unwind_reg(insn, 5), size = insn >> 30;
	s32 offset = a64_unwind_signed(insn, 12, 9);

	if (pair) {
		load = insn & BIT(22);
		whole = size == 2;
		offset = a64_unwind_signed(insn, 15, 7) * (4 << (insn & BIT(26) ? size : size / 2));
		/* stgp also stores a tag. */
		offset *= size == 1 && !(insn & (BIT(22) | BIT(26))) ? 4 : 1;
		post = (insn >> 23 & 3) == 1;
		pre = (insn >> 23 & 3) == 3;
	} else {
		bool scaled = (insn & 0x3b000000) == 0x39000000;
		bool unscaled = (insn & 0x3b200000) == 0x38000000;

		/* A prefetch names no register. */
		load = insn & (BIT(22) | BIT(23)) && (insn & 0xfcc00000) != 0xf8800000;
		whole = size == 3 && (scaled || unscaled) && !(insn & BIT(23));
		offset = scaled ? (insn >> 10 & 0xfff) * 8 : offset;
		post = unscaled && (insn >> 10 & 3) == 1;
		pre = unscaled && (insn >> 10 & 3) == 3;
	}

	/* As for a push or a pop, the base changes first. */
	if (pre || post) {
		*ops++ = (struct unwind_op) { UNWIND_OP_MOVE, base, base, offset };
		offset = pre ? 0 : -offset;
	}
	/* The first register comes last, because it is fp and the base in some epilogues. */
	if (pair)
		*ops++ = a64_unwind_transfer(insn, a64_unwind_reg(insn, 10), offset + 8, load,
					     whole);
	*ops = a64_unwind_transfer(insn, a64_unwind_reg(insn, 0), offset, load, whole);
}

/* ld1, st1 and their like, which add to their base afterwards */
static inline struct unwind_op a64_unwind_vectors(u32 insn)
{
	static const u8 registers[16] = { 4, 0, 4, 0, 3, 0, 3, 1, 2, 0, 2 };
	u8 base = a64_unwind_reg(insn, 5);

	if (insn & BIT(24) || a64_unwind_reg(insn, 16) != 31)
		return (struct unwind_op) { UNWIND_OP_CLOBBER, base, base };
	return (struct unwind_op) {
		UNWIND_OP_MOVE, base, base, registers[insn >> 12 & 15] * (insn & BIT(30) ? 16 : 8)
	};
}

/* Is register 31 sp as the destination, in an instruction that is not decoded further? */
static inline bool a64_unwind_may_write_sp(u32 insn)
{
	return aarch64_insn_is_add_imm(insn) || aarch64_insn_is_sub_imm(insn) ||
	       aarch64_insn_is_orr_imm(insn) || aarch64_insn_is_eor_imm(insn) ||
	       (insn & 0x3fe00000) == 0x0b200000 ||	/* add or sub, with an extended register */
	       (insn & 0xffa0f000) == 0x04205000 ||	/* addvl */
	       (insn & 0xffe0fc00) == 0x9ac01000;	/* irg */
}

static inline struct unwind_op a64_unwind_compute(u32 insn)
{
	u8 dst = a64_unwind_reg(insn, 0), src = a64_unwind_reg(insn, 16);
	s32 value = (insn >> 10 & 0xfff) << (insn & BIT(22) ? 12 : 0);
	bool wide = insn & BIT(31), sub = aarch64_insn_is_sub_imm(insn);

	/* Bit 23 makes these the instructions for memory tags. */
	if (wide && (sub || aarch64_insn_is_add_imm(insn)) && !(insn & BIT(23)))
		return (struct unwind_op) {
			UNWIND_OP_MOVE, dst, a64_unwind_reg(insn, 5), sub ? -value : value
		};
	if (wide && aarch64_insn_is_mov_reg(insn) && dst != AARCH64_INSN_REG_ZR &&
	    src != AARCH64_INSN_REG_ZR)
		return (struct unwind_op) { UNWIND_OP_MOVE, dst, src };
	if (aarch64_insn_is_and_imm(insn))
		return (struct unwind_op) { UNWIND_OP_ALIGN, dst, dst };
	/* stg and its like may change their base. */
	if ((insn & 0xff200400) == 0xd9200400)
		dst = a64_unwind_reg(insn, 5);
	if ((insn & 0xff200400) == 0xd9200400 || a64_unwind_may_write_sp(insn))
		return (struct unwind_op) { UNWIND_OP_CLOBBER, dst, dst };
	if ((aarch64_insn_is_movz(insn) && !(insn >> 5 & 0xffff)) ||
	    (aarch64_insn_is_mov_reg(insn) && src == AARCH64_INSN_REG_ZR))
		return a64_unwind_write(UNWIND_OP_ZERO, dst);
	/* The other integer instructions, but for the conditional comparisons */
	if (((insn & 0x1c000000) == 0x10000000 || (insn & 0x0e000000) == 0x0a000000) &&
	    (insn & 0x1fe00000) != 0x1a400000)
		return a64_unwind_write(UNWIND_OP_CLOBBER, dst);
	return (struct unwind_op) {};
}

static inline void a64_unwind_branch(u32 insn, struct unwind_insn *to)
{
	unsigned int bits = 0;

	to->reg = a64_unwind_reg(insn, 5);
	if (aarch64_insn_is_b(insn) || aarch64_insn_is_bl(insn)) {
		to->flow = aarch64_insn_is_b(insn) ? UNWIND_FLOW_JUMP : UNWIND_FLOW_CALL;
		bits = 26;
	} else if (aarch64_insn_is_tbz(insn) || aarch64_insn_is_tbnz(insn)) {
		to->flow = UNWIND_FLOW_BRANCH;
		bits = 14;
	} else if (aarch64_insn_is_bcond(insn) || aarch64_insn_is_cbz(insn) ||
		   aarch64_insn_is_cbnz(insn)) {
		to->flow = UNWIND_FLOW_BRANCH;
		bits = 19;
	} else if (aarch64_insn_is_blr(insn) || aarch64_insn_is_blr_auth(insn)) {
		to->flow = UNWIND_FLOW_CALL;
	} else if (aarch64_insn_is_ret_auth(insn) ||
		   (aarch64_insn_is_ret(insn) && to->reg == AARCH64_INSN_REG_LR)) {
		to->flow = UNWIND_FLOW_RETURN;
	} else if (aarch64_insn_is_br(insn) || aarch64_insn_is_br_auth(insn) ||
		   aarch64_insn_is_ret(insn)) {
		to->flow = UNWIND_FLOW_JUMP;
		to->by_reg = to->reg != AARCH64_INSN_REG_ZR;
	} else if (aarch64_insn_is_exception(insn) && !aarch64_insn_is_svc(insn)) {
		to->flow = UNWIND_FLOW_TRAP;
	}
	to->nop = insn == 0xd503201f;
	to->direct = bits;
	if (bits)
		to->target = a64_unwind_signed(insn, bits == 26 ? 0 : 5, bits) * AARCH64_INSN_SIZE;
}

/**
 * arch_unwind_user_decode - decode one instruction of the native ABI
 * @code: its bytes
 * @size: how many there are, at least 1
 * @to: where to put the result
 *
 * Context: Any.
 */
static inline void arch_unwind_user_decode(const u8 *code, unsigned int size,
					   struct unwind_insn *to)
{
	u32 insn = size < AARCH64_INSN_SIZE ? 0 : get_unaligned_le32(code);

	*to = (struct unwind_insn) { .size = AARCH64_INSN_SIZE };
	/* udf, and the encodings that are not allocated */
	if (!(insn & 0x9e000000) || (insn & 0x1a000000) == 0x02000000)
		to->flow = UNWIND_FLOW_TRAP;
	else if (aarch64_insn_is_class_branch_sys(insn))
		a64_unwind_branch(insn, to);
	else if ((insn & 0x2a000000) == 0x28000000)
		a64_unwind_load_store(insn, to->ops);
	else if ((insn & 0xbe800000) == 0x0c800000)
		to->ops[0] = a64_unwind_vectors(insn);
	else
		to->ops[0] = a64_unwind_compute(insn);
}

/* Do these 16 bytes end with a nop, a trap, a return or a jump? */
static inline bool arch_unwind_user_may_precede_function(const void *block)
{
	struct unwind_insn insn;

	arch_unwind_user_decode((const u8 *)block + 12, AARCH64_INSN_SIZE, &insn);
	return insn.nop || insn.flow > UNWIND_FLOW_BRANCH;
}

/**
 * arch_unwind_user_find_mark - scan 16 bytes for the start of a prologue or an epilogue
 * @code: the bytes, and those after them
 * @size: how many there are in all
 * @at: the position to start at, and where to put that of the instruction
 *
 * Return: What the first such instruction does.
 */
static inline enum unwind_mark arch_unwind_user_find_mark(const u8 *code, unsigned int size,
							  unsigned int *at)
{
	/* "ldp x29, x30, [sp", in any addressing mode */
	const u32 mask = 0xfe407fff, restores = 0xa8407bfd;

	for (*at &= -AARCH64_INSN_SIZE; *at < 16; *at += AARCH64_INSN_SIZE) {
		u32 insn = get_unaligned_le32(code + *at);
		/* "add sp, sp, #n" or "mov sp, x29" */
		bool shrinks = (insn & 0xff8003bf) == 0x910003bf;

		/* "sub sp, sp, #n", or "stp x29, x30, [sp, #n]!" */
		if ((insn & 0xff8003ff) == 0xd10003ff || (insn & 0xffc07fff) == 0xa9807bfd)
			return UNWIND_MARK_GROWS;
		if (shrinks && *at + 8 <= size)
			insn = get_unaligned_le32(code + *at + 4);
		if ((insn & mask) == restores)
			return UNWIND_MARK_EPILOGUE;
		if (shrinks)
			return UNWIND_MARK_SHRINKS;
	}
	*at = 0;
	return UNWIND_MARK_NONE;
}

#endif /* __ASM_UNWIND_USER_INSN_H */
