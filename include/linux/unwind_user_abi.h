/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _LINUX_UNWIND_USER_ABI_H
#define _LINUX_UNWIND_USER_ABI_H

#include <linux/types.h>

/**
 * struct unwind_user_abi - the calling convention and DWARF numbers of a user space ABI
 * @word_size: the size of a stack slot
 * @call_size: the bytes that a call instruction pushes; 0 with a link register
 * @record_cfa: the distance from the frame pointer up to the CFA
 * @record_ra: the distance from the frame pointer up to the saved return address
 * @record_varies: a frame record can be anywhere in its frame. @record_cfa is then the
 *	least distance, and a step by the frame pointer yields only a lower bound of sp.
 * @nr_regs: the number of general registers
 * @sp: DWARF number of the stack pointer
 * @fp: DWARF number of the frame pointer
 * @aux: DWARF number of the one other callee-saved register that is tracked from
 *	frame to frame, because a dynamic loader or a runtime computes its CFA from it
 * @link: DWARF number of the link register, if @call_size is 0
 * @ip: DWARF number of the instruction pointer
 * @sframe_abi: the SFrame ABI identifier, or 0 if there is none
 * @elf_machine: the ELF machine
 * @signal_fp: the distance from sp up to the saved frame pointer, in the trampoline
 *	for rt_sigreturn(); or 0 if that is not recognized by its instructions
 * @signal_sp: likewise for the saved stack pointer
 * @signal_ip: likewise for the saved instruction pointer
 */
struct unwind_user_abi {
	u8	word_size;
	u8	call_size;
	u8	record_cfa;
	u8	record_ra;
	bool	record_varies;
	u8	nr_regs;
	u8	sp;
	u8	fp;
	u8	aux;
	u8	link;
	u8	ip;
	u8	sframe_abi;
	u16	elf_machine;
	u16	signal_fp;
	u16	signal_sp;
	u16	signal_ip;
};

/* What arch_unwind_user_plt_depth() returns for the trampoline for rt_sigreturn(). */
#define UNWIND_STUB_SIGRETURN	255

#endif /* _LINUX_UNWIND_USER_ABI_H */
