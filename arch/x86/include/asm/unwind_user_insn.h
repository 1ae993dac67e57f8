/* SPDX-License-Identifier: GPL-2.0 */
/* Decoding x86-64 user code that has no unwind table. This is also built on the host, for tests. */
#ifndef _ASM_X86_UNWIND_USER_INSN_H
#define _ASM_X86_UNWIND_USER_INSN_H

#include <linux/minmax.h>
#include <linux/string.h>
#include <linux/unaligned.h>
#include <linux/unwind_user_insn.h>
#include <asm/insn.h>

#define ARCH_UNWIND_USER_MAX_INSN	MAX_INSN_SIZE

/* Compilers align functions and the targets of jumps to at least these, with nops. */
#define ARCH_UNWIND_USER_FUNCTION_ALIGN	16
#define ARCH_UNWIND_USER_LABEL_ALIGN	8

/* The ABI aligns the stack pointer to this before a call. */
#define ARCH_UNWIND_USER_STACK_ALIGN	16

/* Registers as instructions number them. */
enum { X86_UNWIND_SP = 4, X86_UNWIND_BP, X86_UNWIND_NO_REG = -1 };

static inline struct unwind_op x86_unwind_op(u8 kind, int dst, int src, s32 offset)
{
	static const u8 dwarf[] = { 0, 2, 1, 3, 7, 6, 4, 5, 8, 9, 10, 11, 12, 13, 14, 15 };

	return (struct unwind_op) { kind, dwarf[dst], dwarf[src], offset };
}

static inline struct unwind_op x86_unwind_clobber(int reg)
{
	return x86_unwind_op(UNWIND_OP_CLOBBER, reg, reg, 0);
}

/* The register of a memory operand that is a register plus a displacement. */
static inline int x86_unwind_base(const struct insn *insn, u8 rex)
{
	u8 modrm = insn->modrm.bytes[0], sib = insn->sib.bytes[0];
	int base = insn->sib.nbytes ? X86_SIB_BASE(sib) : X86_MODRM_RM(modrm);

	if (insn->prefixes.nbytes || (!X86_MODRM_MOD(modrm) && base == X86_UNWIND_BP) ||
	    (insn->sib.nbytes && (X86_SIB_INDEX(sib) != X86_UNWIND_SP || X86_REX_X(rex))))
		return X86_UNWIND_NO_REG;
	return base + 8 * X86_REX_B(rex);
}

/* The operation of an instruction with a ModRM byte. */
static inline struct unwind_op x86_unwind_modrm_op(const struct insn *insn, u8 opcode, u8 rex)
{
	u8 modrm = insn->modrm.bytes[0], extension = X86_MODRM_REG(modrm);
	int reg = extension + 2 * X86_REX_R(rex), rm = X86_MODRM_RM(modrm) + 8 * X86_REX_B(rex);
	bool memory = X86_MODRM_MOD(modrm) != 3, wide = X86_REX_W(rex);
	int base = memory && wide ? x86_unwind_base(insn, rex) : X86_UNWIND_NO_REG;
	s32 offset = insn->displacement.value, value = insn->immediate.value;
	/* The operations from add to xor, but not cmp. Bit 1 makes reg the destination. */
	bool arithmetic = opcode < 0x38 && (opcode & 5) == 1;

	if (base != X86_UNWIND_NO_REG && opcode == 0x89)
		return x86_unwind_op(UNWIND_OP_STORE, base, reg, offset);
	if (base != X86_UNWIND_NO_REG && (opcode == 0x8b || opcode == 0x8d))
		return x86_unwind_op(opcode == 0x8b ? UNWIND_OP_LOAD : UNWIND_OP_MOVE, reg, base,
				     offset);
	if (!memory && wide && (opcode == 0x89 || opcode == 0x8b))
		return x86_unwind_op(UNWIND_OP_MOVE, opcode & 2 ? reg : rm,
				     opcode & 2 ? rm : reg, 0);
	if (!memory && (opcode == 0x31 || opcode == 0x33) && reg == rm)
		return x86_unwind_op(UNWIND_OP_ZERO, reg, reg, 0);
	if (opcode == 0x8b || opcode == 0x8d || (arithmetic && opcode & 2))
		return x86_unwind_clobber(reg);
	if (opcode == 0x87)
		return x86_unwind_clobber(!memory && rm == X86_UNWIND_SP ? rm : reg);

	if (!memory && (opcode == 0x81 || opcode == 0x83)) {
		/* add and sub */
		if (wide && (extension == 0 || extension == 5))
			return x86_unwind_op(UNWIND_OP_MOVE, rm, rm,
					     extension ? -(u32)value : value);
		/* and */
		if (wide && extension == 4 && value < 0)
			return x86_unwind_op(UNWIND_OP_ALIGN, rm, rm, 0);
		arithmetic = extension != 7;
	}
	if (!memory && opcode == 0xc7 && !value)
		return x86_unwind_op(UNWIND_OP_ZERO, rm, rm, 0);
	if (!memory && (arithmetic || opcode == 0x89 || opcode == 0xc7))
		return x86_unwind_clobber(rm);
	return (struct unwind_op) {};
}

static inline void x86_unwind_ops(const struct insn *insn, struct unwind_op *ops)
{
	u8 opcode = insn->opcode.bytes[0], rex = insn->rex_prefix.bytes[0];
	int reg = (opcode & 7) + 8 * X86_REX_B(rex), sp = X86_UNWIND_SP;

	switch (opcode) {
	case 0x50 ... 0x57:	/* push */
		ops[1] = x86_unwind_op(UNWIND_OP_STORE, sp, reg, 0);
		fallthrough;
	case 0x68: case 0x6a: case 0x9c:
		ops[0] = x86_unwind_op(UNWIND_OP_MOVE, sp, sp, -8);
		break;
	case 0x58 ... 0x5f:	/* pop */
		ops[1] = x86_unwind_op(UNWIND_OP_LOAD, reg, sp, -8);
		fallthrough;
	case 0x9d:
		ops[0] = x86_unwind_op(UNWIND_OP_MOVE, sp, sp, 8);
		break;
	case 0x8f:		/* pop to memory */
		ops[0] = x86_unwind_op(UNWIND_OP_MOVE, sp, sp, 8);
		if (X86_MODRM_MOD(insn->modrm.bytes[0]) != 3 && x86_unwind_base(insn, rex) == sp) {
			ops[1] = x86_unwind_op(UNWIND_OP_STORE, sp, sp, insn->displacement.value);
			ops[1].src = UNWIND_POPPED;
		}
		break;
	case 0xb8 ... 0xbf:	/* mov $n */
		ops[0] = x86_unwind_clobber(reg);
		break;
	case 0xc8:		/* enter */
		ops[0] = x86_unwind_clobber(sp);
		break;
	case 0xc9:		/* leave */
		ops[0] = x86_unwind_op(UNWIND_OP_MOVE, sp, X86_UNWIND_BP, 8);
		ops[1] = x86_unwind_op(UNWIND_OP_LOAD, X86_UNWIND_BP, sp, -8);
		break;
	case 0xff:
		if (X86_MODRM_REG(insn->modrm.bytes[0]) == 6)
			ops[0] = x86_unwind_op(UNWIND_OP_MOVE, sp, sp, -8);
		break;
	default:
		if (insn->modrm.nbytes)
			ops[0] = x86_unwind_modrm_op(insn, opcode, rex);
	}
}

static inline enum unwind_flow x86_unwind_flow(const struct insn *insn)
{
	u8 second = insn->opcode.bytes[1];

	switch (insn->opcode.bytes[0]) {
	case 0x0f:
		if (second == 0x0b)
			return UNWIND_FLOW_TRAP;
		return (second & 0xf0) == 0x80 ? UNWIND_FLOW_BRANCH : UNWIND_FLOW_NEXT;
	case 0x70 ... 0x7f: case 0xe0 ... 0xe3:
		return UNWIND_FLOW_BRANCH;
	case 0xc2: case 0xc3:
		return UNWIND_FLOW_RETURN;
	case 0xcc: case 0xf4:
		return UNWIND_FLOW_TRAP;
	case 0xe8:
		return UNWIND_FLOW_CALL;
	case 0xe9: case 0xeb:
		return UNWIND_FLOW_JUMP;
	case 0xff:
		if (X86_MODRM_REG(insn->modrm.bytes[0]) == 2)
			return UNWIND_FLOW_CALL;
		if (X86_MODRM_REG(insn->modrm.bytes[0]) == 4)
			return UNWIND_FLOW_JUMP;
	}
	return UNWIND_FLOW_NEXT;
}

/* The size of "mov $__NR_rt_sigreturn, %eax or %rax; syscall", or 0 if @code is not that. */
static inline unsigned int x86_unwind_sigreturn(const u8 *code, unsigned int size)
{
	if (size >= 7 && code[0] == 0xb8 && !memcmp(code + 1, "\x0f\0\0\0\x0f\x05", 6))
		return 7;
	return size >= 9 && code[0] == 0x48 && code[1] == 0xc7 &&
	       !memcmp(code + 2, "\xc0\x0f\0\0\0\x0f\x05", 7) ? 9 : 0;
}

/*
 * The size of a VEX instruction that the kernel's decoder lacks, as those of FMA4; or 0. In the
 * maps 0F38 and 0F3A the size does not depend on the opcode, so decode it with a known one.
 */
static inline unsigned int x86_unwind_vex_size(const u8 *code, unsigned int size)
{
	u8 copy[MAX_INSN_SIZE];
	struct insn insn;

	if (size < 5 || code[0] != 0xc4 || (X86_VEX3_M(code[1]) & ~1) != 2)
		return 0;
	size = min_t(unsigned int, size, sizeof(copy));
	memcpy(copy, code, size);
	/* The prefix 66, and vpshufb or vpalignr */
	copy[2] = (copy[2] & ~3) | 1;
	copy[3] = X86_VEX3_M(code[1]) == 2 ? 0x00 : 0x0f;
	return insn_decode(&insn, copy, size, INSN_MODE_64) ? 0 : insn.length;
}

/* Do these 16 bytes end as a nop, a trap, a return, or a call or a jump with 32 bits does? */
static inline bool arch_unwind_user_may_precede_function(const void *block)
{
	return memchr("\x00\x90\xcc\xc3\xff", ((const u8 *)block)[15], 5);
}

/**
 * arch_unwind_user_find_mark - scan 16 bytes for a change of the stack pointer
 * @code: the bytes, and those after them
 * @size: how many there are in all
 * @at: the position to start at, and where to put that of the instruction
 *
 * A change by one word does not count, because it is common in the middle of a function.
 *
 * Return: What the first such instruction does.
 */
static inline enum unwind_mark arch_unwind_user_find_mark(const u8 *code, unsigned int size,
							  unsigned int *at)
{
	const u8 *insn = code + *at, *end = code + min_t(unsigned int, size - 7, 16);

	for (; insn < end; insn++) {
		u8 next;

		/* "add" or "sub", with 8 or 32 bits */
		if ((get_unaligned_le32(insn) & 0xd7fdff) != 0xc48148 ||
		    (insn[2] != 0xc4 && insn[2] != 0xec) || (insn[1] == 0x83 && insn[3] == 8))
			continue;
		*at = insn - code;
		if (insn[2] == 0xec)
			return UNWIND_MARK_GROWS;
		/* "pop" or "ret" */
		next = insn[insn[1] == 0x83 ? 4 : 7];
		return (next & 0xf8) == 0x58 || next == 0xc3 ? UNWIND_MARK_EPILOGUE :
							       UNWIND_MARK_SHRINKS;
	}
	return UNWIND_MARK_NONE;
}

/**
 * arch_unwind_user_decode - decode one instruction of the native ABI
 * @code: its bytes, which must not change meanwhile
 * @size: how many there are, at least 1
 * @to: where to put the result
 *
 * Context: Any.
 */
static inline void arch_unwind_user_decode(const u8 *code, unsigned int size,
					   struct unwind_insn *to)
{
	struct insn insn;

	*to = (struct unwind_insn) { .size = x86_unwind_sigreturn(code, size) };
	if (to->size) {
		to->flow = UNWIND_FLOW_SIGRETURN;
		return;
	}
	/* Two zeroes are an instruction, but one that no program has. */
	if ((size > 1 && !code[0] && !code[1]) || insn_decode(&insn, code, size, INSN_MODE_64) ||
	    !insn.length) {
		to->size = x86_unwind_vex_size(code, size);
		if (!to->size)
			*to = (struct unwind_insn) { .size = 1, .flow = UNWIND_FLOW_TRAP };
		return;
	}

	to->size = insn.length;
	to->zero = !code[0];
	if (insn.vex_prefix.nbytes || insn.rex_prefix.nbytes > 1)
		return;
	to->flow = x86_unwind_flow(&insn);
	if (to->flow == UNWIND_FLOW_NEXT) {
		to->nop = (insn.opcode.value == 0x90 && !insn.rex_prefix.nbytes) ||
			  insn.opcode.value == 0x1f0f;
		x86_unwind_ops(&insn, to->ops);
	} else if (to->flow <= UNWIND_FLOW_JUMP && !insn.modrm.nbytes) {
		to->direct = true;
		to->target = (s64)insn.length + insn.immediate.value;
	} else if (to->flow <= UNWIND_FLOW_JUMP) {
		u8 modrm = insn.modrm.bytes[0];

		to->by_got = (modrm & 0xc7) == 0x05;
		to->by_reg = to->flow == UNWIND_FLOW_JUMP && X86_MODRM_MOD(modrm) == 3;
		to->reg = x86_unwind_clobber(X86_MODRM_RM(modrm) +
					     8 * X86_REX_B(insn.rex_prefix.bytes[0])).dst;
	}
}

#endif /* _ASM_X86_UNWIND_USER_INSN_H */
