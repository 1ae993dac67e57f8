/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _LINUX_UNWIND_USER_ABI_H
#define _LINUX_UNWIND_USER_ABI_H

#include <linux/types.h>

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

#endif /* _LINUX_UNWIND_USER_ABI_H */
