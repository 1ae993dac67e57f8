/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _LINUX_UNWIND_USER_TYPES_H
#define _LINUX_UNWIND_USER_TYPES_H

#include <linux/types.h>

/* No walk goes deeper than this. */
#define UNWIND_USER_MAX_ENTRIES	8192U

/* How many DWARF registers, counted from 0, a rule may name. */
#define UNWIND_USER_NR_REGS	16

/**
 * enum unwind_user_end - why a walk ended
 * @UNWIND_END_OUTERMOST: the last frame says that it has no caller
 * @UNWIND_END_DEPTH: there was no room for another frame
 * @UNWIND_END_BAD_FRAME: a misaligned address, or one outside user space
 * @UNWIND_END_LOOP: the frames go round in a circle
 * @UNWIND_END_UNREADABLE: the next frame is in memory that may not be read, or
 *	that could not be read without harm to the task
 * @UNWIND_END_NO_MEMORY: room for more frames could not be allocated
 * @UNWIND_END_MOVED: the task ran user code between the request and the walk
 * @UNWIND_NR_ENDS: the number of reasons; inside the walker, "not ended yet"
 */
enum unwind_user_end {
	UNWIND_END_OUTERMOST,
	UNWIND_END_DEPTH,
	UNWIND_END_BAD_FRAME,
	UNWIND_END_LOOP,
	UNWIND_END_UNREADABLE,
	UNWIND_END_NO_MEMORY,
	UNWIND_END_MOVED,
	UNWIND_NR_ENDS
};

/**
 * struct unwind_stacktrace - a user space stack
 * @nr: the number of @entries
 * @end: why there are no more
 * @entries: the instruction pointer, then the return addresses, innermost first
 */
struct unwind_stacktrace {
	unsigned int		nr;
	enum unwind_user_end	end;
	unsigned long		*entries;
};

/**
 * struct unwind_user_regs - the user registers that a walk starts from
 * @ip: instruction pointer
 * @sp: stack pointer
 * @fp: frame pointer
 * @word_size: the size of a stack slot, 4 or 8
 * @at_entry: a uprobe has hit before the function set up its frame
 * @in_syscall: @ip follows a system call, which may be the end of its function
 * @clone_rewind: in the parent's side of clone(), the size of the system call
 *	instruction; else 0
 * @gpr: the general registers by DWARF number, for unwind tables only
 */
struct unwind_user_regs {
	unsigned long	ip;
	unsigned long	sp;
	unsigned long	fp;
	u8		word_size;
	bool		at_entry;
	bool		in_syscall;
	u8		clone_rewind;
	unsigned long	gpr[UNWIND_USER_NR_REGS];
};

/**
 * struct unwind_user_abi - what unwind tables mean on one user space ABI
 * @word_size: the size of a stack slot
 * @nr_regs: the number of general registers
 * @sp: DWARF number of the stack pointer
 * @fp: DWARF number of the frame pointer
 * @aux: DWARF number of the one other callee-saved register that is followed
 *	from frame to frame, because the dynamic loader keeps its frame in it
 * @ip: DWARF number of the instruction pointer
 * @sframe_abi: the SFrame ABI identifier, or 0 if there is none
 * @elf_machine: the ELF machine
 */
struct unwind_user_abi {
	u8	word_size;
	u8	nr_regs;
	u8	sp;
	u8	fp;
	u8	aux;
	u8	ip;
	u8	sframe_abi;
	u16	elf_machine;
};

#endif /* _LINUX_UNWIND_USER_TYPES_H */
