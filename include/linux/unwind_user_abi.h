/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _LINUX_UNWIND_USER_ABI_H
#define _LINUX_UNWIND_USER_ABI_H

#include <linux/types.h>

/**
 * struct unwind_user_abi - the calling convention and DWARF numbers of a user space ABI
 * @word_size: the size of a stack slot
 * @call_size: the bytes that a call instruction pushes; 0 with a link register
 * @record_cfa: the distance from the frame pointer up to the CFA. Where that
 *	varies, it is the least distance, and sp is not exact after such a frame.
 * @record_ra: the distance from the frame pointer up to the saved return address
 * @nr_regs: the number of general registers
 * @sp: DWARF number of the stack pointer
 * @fp: DWARF number of the frame pointer
 * @aux: DWARF number of the one other callee-saved register that is tracked from
 *	frame to frame, because the dynamic loader computes its CFA from it
 * @link: DWARF number of the link register, if @call_size is 0
 * @ip: DWARF number of the instruction pointer
 * @sframe_abi: the SFrame ABI identifier, or 0 if there is none
 * @elf_machine: the ELF machine
 */
struct unwind_user_abi {
	u8	word_size;
	u8	call_size;
	u8	record_cfa;
	u8	record_ra;
	u8	nr_regs;
	u8	sp;
	u8	fp;
	u8	aux;
	u8	link;
	u8	ip;
	u8	sframe_abi;
	u16	elf_machine;
};

#endif /* _LINUX_UNWIND_USER_ABI_H */
