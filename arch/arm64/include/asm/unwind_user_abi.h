/* SPDX-License-Identifier: GPL-2.0 */
/* The layout of AArch64 user space frames. This is also built on the host, for tests. */
#ifndef __ASM_UNWIND_USER_ABI_H
#define __ASM_UNWIND_USER_ABI_H

#include <linux/elf-em.h>
#include <linux/unwind_user_abi.h>

/* The bits of a data address that a load ignores. Sanitizers keep a tag there. */
#define ARCH_UNWIND_USER_TAG_MASK	(0xffUL << 56)

/* One instruction can transfer two registers, and change their base. */
#define ARCH_UNWIND_USER_INSN_OPS	3

/**
 * arch_unwind_user_abi - describe the ABI with this word size
 * @word_size: ignored, because AArch32 is left to arch_stack_walk_user()
 *
 * OCaml computes a CFA from x19 while it calls C code, so that register is tracked.
 *
 * Return: A description that stays valid.
 */
static __always_inline const struct unwind_user_abi *arch_unwind_user_abi(unsigned int word_size)
{
	static const struct unwind_user_abi native = {
		.word_size = 8, .record_cfa = 16, .record_ra = 8, .record_varies = true,
		.nr_regs = 32, .sp = 31, .fp = 29, .aux = 19, .link = 30, .ip = 32,
		.sframe_abi = 2, .elf_machine = EM_AARCH64,
		.signal_fp = 544, .signal_sp = 560, .signal_ip = 568,
	};

	return &native;
}

#endif /* __ASM_UNWIND_USER_ABI_H */
