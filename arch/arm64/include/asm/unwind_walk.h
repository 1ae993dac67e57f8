/* SPDX-License-Identifier: GPL-2.0 */
/* Support for the user stack walker on arm64. */
#ifndef __ASM_UNWIND_WALK_H
#define __ASM_UNWIND_WALK_H

#include <linux/cpufeature.h>
#include <linux/mm_types.h>
#include <linux/pgtable.h>
#include <linux/sched/signal.h>
#include <linux/string.h>
#include <linux/uaccess.h>
#include <linux/unaligned.h>
#include <linux/unwind_user_types.h>
#include <linux/uprobes.h>
#include <asm/compiler.h>
#include <asm/mmu.h>
#include <asm/ptrace.h>
#include <asm/sysreg.h>
#include <asm/unistd.h>
#include <asm/unwind_user_abi.h>
#include <asm/vdso.h>

/**
 * arch_unwind_user_supported - can the stack behind these registers be walked?
 * @regs: the user registers
 *
 * Return: false for AArch32, which has neither one frame layout nor .eh_frame.
 */
static inline bool arch_unwind_user_supported(struct pt_regs *regs)
{
	return !compat_user_mode(regs);
}

/**
 * arch_unwind_user_regs_saved - is task_pt_regs() complete?
 * @regs: the kernel registers at an interrupt or NMI
 *
 * Return: true. The entry code saves the registers with DAIF masked, and that keeps
 * out pseudo-NMIs and debug exceptions too.
 */
static inline bool arch_unwind_user_regs_saved(struct pt_regs *regs)
{
	return true;
}

/**
 * arch_unwind_user_at_entry - is a uprobe handler running for a function's start?
 * @regs: the user registers
 *
 * Return: true if the probed instruction signs the return address, is the landing
 * pad of a call, or pushes a frame record. The return address is then still in x30.
 */
static inline bool arch_unwind_user_at_entry(struct pt_regs *regs)
{
#ifdef CONFIG_UPROBES
	struct uprobe_task *utask = current->utask;

	if (unlikely(utask && utask->auprobe)) {
		u32 insn = le32_to_cpu(utask->auprobe->insn);

		return (insn & ~0x40) == 0xd503233f ||		/* paciasp or pacibsp */
		       insn == 0xd503245f ||			/* bti c */
		       (insn & 0xffc07fff) == 0xa9807bfd;	/* stp x29, x30, [sp, #n]! */
	}
#endif
	return false;
}

/**
 * arch_unwind_user_word_size - get the size of a stack slot
 * @regs: the user registers
 *
 * Return: 8.
 */
static inline unsigned int arch_unwind_user_word_size(struct pt_regs *regs)
{
	return 8;
}

/**
 * arch_unwind_user_trampoline_depth - describe an instruction of the uretprobe trampoline
 * @regs: the user registers
 * @offset: the offset of the instruction in the trampoline, which is one breakpoint
 *
 * Return: The number of words that it has pushed by then, or -1 past its end.
 */
static inline int arch_unwind_user_trampoline_depth(struct pt_regs *regs, unsigned long offset)
{
	return offset ? -1 : 0;
}

/**
 * arch_unwind_user_mm_is_loaded - would a user access reach current->mm?
 *
 * Return: false in a context switch or an exec, while TTBR0 is another address space's.
 */
static inline bool arch_unwind_user_mm_is_loaded(void)
{
	/* Each access then loads TTBR0 from the task. */
	if (system_uses_ttbr0_pan())
		return true;
	return (read_sysreg(ttbr0_el1) & TTBRx_EL1_BADDR_MASK) ==
	       phys_to_ttbr(virt_to_phys(current->mm->pgd));
}

#define ARM64_UNWIND_SYS_TCO	sys_reg(3, 3, 4, 2, 7)

/**
 * arch_unwind_user_ignore_tags - let loads from user space ignore memory tags
 *
 * The walker loads through untagged addresses, and a stack may be in tagged memory.
 * The caller must not sleep before arch_unwind_user_restore_tags().
 *
 * Return: true if tags were checked until now.
 */
static __always_inline bool arch_unwind_user_ignore_tags(void)
{
	if (!system_supports_mte() || read_sysreg_s(ARM64_UNWIND_SYS_TCO))
		return false;
	asm volatile(SET_PSTATE_TCO(1) : : : "memory");
	return true;
}

/**
 * arch_unwind_user_restore_tags - undo arch_unwind_user_ignore_tags()
 * @checked: what that returned
 */
static __always_inline void arch_unwind_user_restore_tags(bool checked)
{
	if (checked)
		asm volatile(SET_PSTATE_TCO(0) : : : "memory");
}

#define ARM64_UNWIND_LOAD(to)	\
	"1: ldtr " to ", [%[slot]]\n2:\n" _ASM_EXTABLE_UACCESS_ERR(1b, 2b, %[ra])

/**
 * arch_unwind_user_load_ra - load a return address, in one instruction
 * @slot: its address, inside a user access window, with page faults disabled
 * @word_size: 8
 *
 * Return: The value, or -EFAULT if the page is absent.
 */
static __always_inline unsigned long arch_unwind_user_load_ra(const void __user *slot,
							      unsigned int word_size)
{
	unsigned long ra;

	uaccess_ttbr0_enable();
	asm volatile(ARM64_UNWIND_LOAD("%[ra]") : [ra] "=r" (ra) : [slot] "r" (slot));
	uaccess_ttbr0_disable();
	return ra;
}

/**
 * arch_unwind_user_load - load another slot of a frame, in one instruction
 * @slot: as for arch_unwind_user_load_ra()
 * @word_size: likewise
 * @ra: the frame's return address. It is set to -EFAULT if the page is absent,
 *	so that one test covers both loads.
 *
 * Return: The value, which is undefined after a fault.
 */
static __always_inline unsigned long arch_unwind_user_load(const void __user *slot,
							   unsigned int word_size,
							   unsigned long *ra)
{
	unsigned long word;

	uaccess_ttbr0_enable();
	asm volatile(ARM64_UNWIND_LOAD("%[word]")
		     : [word] "=r" (word), [ra] "+r" (*ra) : [slot] "r" (slot));
	uaccess_ttbr0_disable();
	return word;
}

/**
 * arch_unwind_user_strip - remove the bits of a return address that are not address bits
 * @ra: a return address from the stack or from a register
 *
 * This needs no key, and leaves an address that is not signed as it is. So the
 * tables need not say where a function signs its return address, or with which key.
 *
 * Return: The address. A negative value stays negative.
 */
static __always_inline unsigned long arch_unwind_user_strip(unsigned long ra)
{
	return ptrauth_strip_user_insn_pac(ra);
}

#define ARCH_UNWIND_USER_MAX_CALL	4

/**
 * arch_unwind_user_ends_in_call - do some bytes end with a call instruction?
 * @code: the ARCH_UNWIND_USER_MAX_CALL bytes before an address
 *
 * Return: true for bl and for blr, with or without authentication.
 */
static inline bool arch_unwind_user_ends_in_call(const u8 *code)
{
	u32 insn = get_unaligned_le32(code);

	return (insn & 0xfc000000) == 0x94000000 || (insn & 0xfefff000) == 0xd63f0000;
}

#define ARCH_UNWIND_USER_SETS_FP_SIZE	4

/**
 * arch_unwind_user_sets_fp - do some bytes set up a frame pointer?
 * @code: the ARCH_UNWIND_USER_SETS_FP_SIZE bytes before an address
 * @addr: the address
 *
 * Return: true for "add x29, sp, #n", of which "mov x29, sp" is a form.
 */
static inline bool arch_unwind_user_sets_fp(const u8 *code, unsigned long addr)
{
	return IS_ALIGNED(addr, 4) && (get_unaligned_le32(code) & 0xffc003ff) == 0x910003fd;
}

#define ARCH_UNWIND_USER_MAX_SIGRETURN	8

/**
 * arch_unwind_user_is_sigreturn - is there a signal trampoline at an address?
 * @mm: the address space
 * @ip: the address
 * @code: the ARCH_UNWIND_USER_MAX_SIGRETURN bytes there, or zeroes if they cannot be read
 *
 * Return: true for that of the vDSO, whose page is absent until a handler has returned,
 * and for "mov x8, #__NR_rt_sigreturn; svc #0".
 */
static inline bool arch_unwind_user_is_sigreturn(struct mm_struct *mm, unsigned long ip,
						 const u8 *code)
{
	/* Races with vdso_mremap(). At worst the trampoline is not recognized. */
	return ip == (unsigned long)VDSO_SYMBOL(data_race(mm->context.vdso), sigtramp) ||
	       get_unaligned_le64(code) == 0xd4000001d2801168;
}

/*
 * Has a task on a new stack yet to branch away from its creator's code, whose unwind entry would
 * take x30 for its caller? It does that with its first or second instruction. When it later creates
 * a task itself, it passes the same two with flags or an ID in x0.
 */
static inline bool arm64_unwind_is_new_task(struct pt_regs *regs, struct task_struct *task)
{
	return (regs->regs[8] == __NR_clone || regs->regs[8] == __NR_clone3) && !regs->regs[0] &&
	       task->thread.clone_pc && regs->pc - task->thread.clone_pc < 8;
}

/*
 * An interrupt can come before the kernel has noted the number of a system call. Trampolines
 * make theirs with the two instructions to which a function has just returned.
 */
static inline int arm64_unwind_syscall(struct pt_regs *regs)
{
	return !in_syscall(regs) && regs->pc == regs->regs[30] + 8 ? regs->regs[8] :
								     regs->syscallno;
}

/**
 * arch_unwind_user_save - save what a walk needs besides ip, sp and fp
 * @to: the copy
 * @regs: the user registers
 * @task: the task that has them
 *
 * Context: Any. An NMI may repeat the call half way through, so each field is
 * written only with its final value.
 */
static inline void arch_unwind_user_save(struct unwind_user_regs *to, struct pt_regs *regs,
					 struct task_struct *task)
{
	int nr = arm64_unwind_syscall(regs);

	to->word_size = 8;
	/* Only a system call that does not return can be the last instruction of a function. */
	to->in_syscall = nr == __NR_rt_sigreturn || nr == __NR_exit;
	to->clone_rewind = 0;
	memcpy(to->gpr, regs->regs, 30 * sizeof(*regs->regs));
	to->gpr[30] = unlikely(arm64_unwind_is_new_task(regs, task)) ? 0 : regs->regs[30];
}

/**
 * arch_unwind_user_signal_reg - find a register in a signal frame
 * @abi: the ABI of the task
 * @reg: the DWARF number of a general register
 *
 * Return: Its distance in bytes from the saved pc, which follows x0 to x30 and sp.
 */
static inline int arch_unwind_user_signal_reg(const struct unwind_user_abi *abi, unsigned int reg)
{
	return ((int)reg - abi->ip) * abi->word_size;
}

/**
 * arch_unwind_user_vdso - get the ELF image of a vDSO mapping
 * @mm: the address space
 * @start: the first address of a mapping that the kernel installed
 * @size: where to put the size of the image
 *
 * Return: The kernel's own copy, or NULL if the mapping is not the vDSO.
 */
static inline const void *arch_unwind_user_vdso(struct mm_struct *mm, unsigned long start,
						u64 *size)
{
	/* Races with vdso_mremap(). At worst a frame gets no rule. */
	if (start != (unsigned long)data_race(mm->context.vdso))
		return NULL;
	*size = vdso_end - vdso_start;
	return vdso_start;
}

#endif /* __ASM_UNWIND_WALK_H */
