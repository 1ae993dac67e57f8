/* SPDX-License-Identifier: GPL-2.0 */
/* A user space instruction, reduced to what it does to control flow and to the stack. */
#ifndef _LINUX_UNWIND_USER_INSN_H
#define _LINUX_UNWIND_USER_INSN_H

#include <linux/types.h>
#include <asm/unwind_user_abi.h>

/* The first three continue with the next instruction. */
enum unwind_flow {
	UNWIND_FLOW_NEXT,
	UNWIND_FLOW_CALL,
	UNWIND_FLOW_BRANCH,
	UNWIND_FLOW_JUMP,
	UNWIND_FLOW_RETURN,
	UNWIND_FLOW_TRAP,	/* also for an invalid instruction */
	UNWIND_FLOW_SIGRETURN,	/* the whole of a signal trampoline */
};

enum unwind_op_kind {
	UNWIND_OP_NONE,
	UNWIND_OP_STORE,	/* *(dst + offset) = src */
	UNWIND_OP_LOAD,		/* dst = *(src + offset) */
	UNWIND_OP_MOVE,		/* dst = src + offset */
	UNWIND_OP_ZERO,		/* dst = 0 */
	UNWIND_OP_ALIGN,	/* dst is rounded down */
	UNWIND_OP_CLOBBER,	/* dst = any other value */
};

/**
 * struct unwind_op - an operation on whole registers
 * @kind: an &enum unwind_op_kind
 * @dst: the DWARF number of a register
 * @src: likewise; it equals @dst if the operation has no source register
 * @offset: a constant
 */
struct unwind_op {
	u8	kind;
	u8	dst;
	u8	src;
	s32	offset;
};

/* What a scan of bytes can find without decoding them. */
enum unwind_mark {
	UNWIND_MARK_NONE,
	UNWIND_MARK_GROWS,	/* a constant is subtracted from the stack pointer */
	UNWIND_MARK_SHRINKS,	/* one is added */
	UNWIND_MARK_EPILOGUE,	/* the frame is removed from there on */
};

#define UNWIND_INSN_OPS		ARCH_UNWIND_USER_INSN_OPS

/* As the source of a store, this is the word that the same instruction has popped. */
#define UNWIND_POPPED		0xff

/**
 * struct unwind_insn - a decoded instruction
 * @size: its size, at least 1
 * @flow: an &enum unwind_flow
 * @direct: it is a call, a branch or a jump with a @target
 * @by_got: it is a call or a jump through a pointer at a fixed address, as in the GOT
 * @by_reg: it is a jump to the address in a register
 * @reg: the DWARF number of that
 * @nop: it does nothing
 * @zero: its first byte is zero, so it may be padding
 * @target: the distance from its first byte to its target
 * @ops: what it does, in this order. It lists every change of the stack pointer,
 *	and the ways in which code saves and restores a register. It may omit others.
 */
struct unwind_insn {
	u8			size;
	u8			flow;
	bool			direct;
	bool			by_got;
	bool			by_reg;
	u8			reg;
	bool			nop;
	bool			zero;
	s64			target;
	struct unwind_op	ops[UNWIND_INSN_OPS];
};

#endif /* _LINUX_UNWIND_USER_INSN_H */
