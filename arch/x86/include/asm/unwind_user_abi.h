/* SPDX-License-Identifier: GPL-2.0 */
/* The layout of x86 user space frames. This is also built on the host, for tests. */
#ifndef _ASM_X86_UNWIND_USER_ABI_H
#define _ASM_X86_UNWIND_USER_ABI_H

#include <linux/elf-em.h>
#include <linux/unwind_user_abi.h>

/* The bits of a stack address that a load ignores. */
#define ARCH_UNWIND_USER_TAG_MASK	0UL

/* One instruction can transfer a register, and change the stack pointer. */
#define ARCH_UNWIND_USER_INSN_OPS	2

/**
 * arch_unwind_user_abi - describe the ABI with this word size
 * @word_size: 4 or 8
 *
 * Return: A description that stays valid.
 */
static __always_inline const struct unwind_user_abi *arch_unwind_user_abi(unsigned int word_size)
{
	static const struct unwind_user_abi native = {
		.word_size = 8, .call_size = 8, .record_cfa = 16, .record_ra = 8,
		.nr_regs = 16, .sp = 7, .fp = 6, .aux = 3, .ip = 16,
		.sframe_abi = 3, .elf_machine = EM_X86_64,
		.signal_fp = 120, .signal_sp = 160, .signal_ip = 168,
	};
	static const struct unwind_user_abi compat = {
		.word_size = 4, .call_size = 4, .record_cfa = 8, .record_ra = 4,
		.nr_regs = 8, .sp = 4, .fp = 5, .aux = 3, .ip = 8,
		.elf_machine = EM_386,
	};

	return word_size == 8 ? &native : &compat;
}

#endif /* _ASM_X86_UNWIND_USER_ABI_H */
