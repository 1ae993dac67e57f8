/* SPDX-License-Identifier: GPL-2.0 */
/* Support for the user stack walker on x86-64 and in its 32-bit compat mode. */
#ifndef _ASM_X86_UNWIND_WALK_H
#define _ASM_X86_UNWIND_WALK_H

#include <linux/mm_types.h>
#include <linux/sched/task_stack.h>
#include <linux/string.h>
#include <linux/unaligned.h>
#include <linux/unwind_user_types.h>
#include <linux/uprobes.h>
#include <asm/asm.h>
#include <asm/cpu_entry_area.h>
#include <asm/insn.h>
#include <asm/proto.h>
#include <asm/ptrace.h>
#include <asm/sections.h>
#include <asm/sigcontext.h>
#include <asm/tlbflush.h>
#include <asm/unistd.h>
#include <asm/unwind_user_abi.h>
#include <asm/vdso.h>

/**
 * arch_unwind_user_supported - can the stack behind these registers be walked?
 * @regs: the user registers
 *
 * Return: false if addresses may be relative to a segment with a base.
 */
static inline bool arch_unwind_user_supported(struct pt_regs *regs)
{
	return user_64bit_mode(regs) || (regs->cs == __USER32_CS && regs->ss == __USER_DS);
}

/* Would a user access reach current->mm? It would not in the middle of a context switch. */
static inline bool arch_unwind_user_mm_is_loaded(void)
{
	return nmi_uaccess_okay();
}

/* Memory has no tags that a load could fail to match. */
static __always_inline bool arch_unwind_user_ignore_tags(void)
{
	return false;
}

static __always_inline void arch_unwind_user_restore_tags(bool checked) { }

/* Labels in entry_64.S that delimit the SYSRET and IRET paths to user mode. */
extern char syscall_return_via_sysret[];
extern char swapgs_restore_regs_and_return_to_usermode[];
extern char restore_regs_and_return_to_kernel[];
extern char native_irq_return_iret[];

static inline bool x86_unwind_returning_to_user(struct pt_regs *regs)
{
	char *ip = (char *)regs->ip;

	/* Returns to the kernel share the IRET. The second word of its frame is CS. */
	if (ip == native_irq_return_iret)
		return ((unsigned long *)regs->sp)[1] & SEGMENT_RPL_MASK;
	return (ip >= syscall_return_via_sysret && ip < (char *)entry_SYSRETQ_end) ||
	       (ip >= swapgs_restore_regs_and_return_to_usermode &&
		ip < restore_regs_and_return_to_kernel);
}

/**
 * arch_unwind_user_regs_saved - is task_pt_regs() complete?
 * @regs: the kernel registers at an interrupt or NMI
 *
 * The entry code is not excluded as a whole, because many samples land in its
 * mitigations.
 *
 * Return: false if task_pt_regs() may still hold values of the previous kernel entry.
 */
static inline bool arch_unwind_user_regs_saved(struct pt_regs *regs)
{
	struct pt_regs *user = task_pt_regs(current);
	bool pushed = (unsigned long)user - regs->sp < THREAD_SIZE;
	char *ip = (char *)regs->ip;

	/*
	 * In the SYSCALL gap, sp still points into user space. The registers of a
	 * fast 32-bit system call are completed later, in C.
	 */
	if (unlikely(ip >= __entry_text_start && ip < __entry_text_end))
		return x86_unwind_returning_to_user(regs) ||
		       (pushed && !ip_within_syscall_gap(regs) && user_64bit_mode(user));
	if (likely(pushed))
		return true;

	/* They are incomplete while they are being pushed, and until sync_regs() has run. */
	return !object_is_on_stack((void *)regs->sp - 1) &&
	       regs->sp - CPU_ENTRY_AREA_BASE >= CPU_ENTRY_AREA_MAP_SIZE;
}

/**
 * arch_unwind_user_at_entry - is a uprobe handler running for a function's start?
 * @regs: the user registers
 *
 * Return: true if the probed instruction is one that starts a function with a
 * frame pointer. perf_callchain_user() uses the same heuristic.
 */
static inline bool arch_unwind_user_at_entry(struct pt_regs *regs)
{
#ifdef CONFIG_UPROBES
	struct uprobe_task *utask = current->utask;

	if (unlikely(utask && utask->auprobe)) {
		const u8 *insn = utask->auprobe->insn;

		return insn[0] == 0x55 /* push %rbp */ ||
		       (user_64bit_mode(regs) &&
			!memcmp(insn, "\xf3\x0f\x1e\xfa", 4) /* endbr64 */);
	}
#endif
	return false;
}

/**
 * arch_unwind_user_word_size - get the size of a stack slot
 * @regs: the user registers
 *
 * Return: 4 or 8.
 */
static inline unsigned int arch_unwind_user_word_size(struct pt_regs *regs)
{
	return user_64bit_mode(regs) ? 8 : 4;
}

/**
 * arch_unwind_user_trampoline_depth - describe an instruction of the uretprobe trampoline
 * @regs: the user registers
 * @offset: the offset of the instruction in the trampoline
 *
 * The 64-bit trampoline pushes three registers around a system call, and the
 * 32-bit one is a breakpoint. See uretprobe_trampoline_entry.
 *
 * Return: The number of words that it has pushed by then, or -1 past its end.
 */
static inline int arch_unwind_user_trampoline_depth(struct pt_regs *regs, unsigned long offset)
{
	if (offset > (user_64bit_mode(regs) ? 16 : 0))
		return -1;
	if (offset <= 2)
		return offset;
	return offset <= 13 ? 3 : 17 - offset;
}

#define X86_UNWIND_LOAD(insn)	\
	"1: " insn "\n2:\n" _ASM_EXTABLE_TYPE_REG(1b, 2b, EX_TYPE_EFAULT_REG, %[ra])

/**
 * arch_unwind_user_load_ra - load a return address, in one instruction
 * @slot: its address, inside a user access window, with page faults disabled
 * @word_size: its size, a constant
 *
 * Return: The value, or -EFAULT if the page is absent.
 */
static __always_inline unsigned long arch_unwind_user_load_ra(const void __user *slot,
							      unsigned int word_size)
{
	unsigned long ra;

	if (word_size == 8)
		asm volatile(X86_UNWIND_LOAD("movq %1, %0")
			     : [ra] "=r" (ra) : "m" (*(const u64 __force *)slot));
	else
		asm volatile(X86_UNWIND_LOAD("movl %1, %k0")
			     : [ra] "=r" (ra) : "m" (*(const u32 __force *)slot));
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

	if (word_size == 8)
		asm volatile(X86_UNWIND_LOAD("movq %2, %0")
			     : "=r" (word), [ra] "+r" (*ra) : "m" (*(const u64 __force *)slot));
	else
		asm volatile(X86_UNWIND_LOAD("movl %2, %k0")
			     : "=r" (word), [ra] "+r" (*ra) : "m" (*(const u32 __force *)slot));
	return word;
}

/**
 * arch_unwind_user_strip - remove the bits of a return address that are not address bits
 * @ra: a return address from the stack or from a register
 *
 * Return: The address. A negative value stays negative. x86 has no such bits.
 */
static __always_inline unsigned long arch_unwind_user_strip(unsigned long ra)
{
	return ra;
}

/* The longest call instruction, without its prefixes. */
#define ARCH_UNWIND_USER_MAX_CALL	7

/**
 * arch_unwind_user_ends_in_call - do some bytes end with a call instruction?
 * @code: the ARCH_UNWIND_USER_MAX_CALL bytes before an address, in either ABI
 *
 * Return: true if they can be decoded so that they do.
 */
static inline bool arch_unwind_user_ends_in_call(const u8 *code)
{
	const u8 *end = code + ARCH_UNWIND_USER_MAX_CALL;

	if (end[-5] == 0xe8)
		return true;
	for (; end - code >= 2; code++) {
		u8 mod = X86_MODRM_MOD(code[1]), base = X86_MODRM_RM(code[1]);
		int size = 2;

		if (code[0] != 0xff || X86_MODRM_REG(code[1]) != 2)
			continue;
		/* Register 4 stands for a SIB byte, and 5 without a displacement for an address. */
		if (mod != 3 && base == 4 && end - code > size++)
			base = X86_SIB_BASE(code[2]);
		if (mod == 1)
			size += 1;
		else if (mod == 2 || (!mod && base == 5))
			size += 4;
		if (size == end - code)
			return true;
	}
	return false;
}

/* The size of a direct call. */
#define ARCH_UNWIND_USER_DIRECT_CALL	5

/**
 * arch_unwind_user_call_target - get the target of the direct call before a return address
 * @code: the ARCH_UNWIND_USER_DIRECT_CALL bytes before that
 * @ra: the return address
 *
 * Return: The target, or 0 if @code is no direct call.
 */
static inline unsigned long arch_unwind_user_call_target(const u8 *code, unsigned long ra)
{
	return code[0] == 0xe8 ? ra + (s32)get_unaligned_le32(code + 1) : 0;
}

#define ARCH_UNWIND_USER_SETS_FP_SIZE	3

/**
 * arch_unwind_user_sets_fp - do some bytes set up a frame pointer?
 * @code: the ARCH_UNWIND_USER_SETS_FP_SIZE bytes before an address
 * @addr: the address
 *
 * Return: true for "mov %rsp, %rbp", and for "push %ebp; mov %esp, %ebp".
 */
static inline bool arch_unwind_user_sets_fp(const u8 *code, unsigned long addr)
{
	return (code[0] == 0x48 || code[0] == 0x55) &&
	       ((code[1] == 0x89 && code[2] == 0xe5) || (code[1] == 0x8b && code[2] == 0xec));
}

#define ARCH_UNWIND_USER_MAX_SIGRETURN	9

/**
 * arch_unwind_user_is_sigreturn - is there a signal trampoline at an address?
 * @mm: the address space
 * @ip: the address
 * @code: the ARCH_UNWIND_USER_MAX_SIGRETURN bytes there, or zeroes if they cannot be read
 *
 * Return: true if they make one of the sigreturn system calls, in either ABI.
 */
static inline bool arch_unwind_user_is_sigreturn(struct mm_struct *mm, unsigned long ip,
						 const u8 *code)
{
	return !memcmp(code, "\x48\xc7\xc0\x0f\0\0\0\x0f\x05", 9) ||
	       !memcmp(code, "\xb8\x0f\0\0\0\x0f\x05", 7) ||
	       !memcmp(code, "\xb8\xad\0\0\0\xcd\x80", 7) ||
	       !memcmp(code, "\x58\xb8\x77\0\0\0\xcd\x80", 8);
}

/* x32 has a flag in all of its system call numbers, and its own number for rt_sigreturn(). */
#define X86_UNWIND_X32_RT_SIGRETURN	513

static inline bool x86_unwind_no_return_64(int nr)
{
	return nr == __NR_rt_sigreturn || nr == X86_UNWIND_X32_RT_SIGRETURN || nr == __NR_exit;
}

static inline bool x86_unwind_no_return_32(int nr)
{
#ifdef CONFIG_IA32_EMULATION
	return nr == __NR_ia32_sigreturn || nr == __NR_ia32_rt_sigreturn || nr == __NR_ia32_exit;
#else
	return false;
#endif
}

static inline void x86_unwind_save_64(struct unwind_user_regs *to, struct pt_regs *regs)
{
	to->gpr[0] = regs->ax;
	to->gpr[1] = regs->dx;
	to->gpr[2] = regs->cx;
	to->gpr[3] = regs->bx;
	to->gpr[4] = regs->si;
	to->gpr[5] = regs->di;
	to->gpr[8] = regs->r8;
	to->gpr[9] = regs->r9;
	to->gpr[10] = regs->r10;
	to->gpr[11] = regs->r11;
	to->gpr[12] = regs->r12;
	to->gpr[13] = regs->r13;
	to->gpr[14] = regs->r14;
	to->gpr[15] = regs->r15;
}

static inline void x86_unwind_save_32(struct unwind_user_regs *to, struct pt_regs *regs)
{
	to->gpr[0] = (u32)regs->ax;
	to->gpr[1] = (u32)regs->cx;
	to->gpr[2] = (u32)regs->dx;
	to->gpr[3] = (u32)regs->bx;
	to->gpr[6] = (u32)regs->si;
	to->gpr[7] = (u32)regs->di;
}

/**
 * arch_unwind_user_save - save what a walk needs besides ip, sp and fp
 * @to: the copy
 * @regs: the user registers
 * @task: the task that has them
 *
 * Context: Any. An NMI may repeat the call half way through, so each field is
 * written once, with its final value.
 */
static inline void arch_unwind_user_save(struct unwind_user_regs *to, struct pt_regs *regs,
					 struct task_struct *task)
{
	int nr = regs->orig_ax & ~__X32_SYSCALL_BIT;
	bool native = user_64bit_mode(regs);

	to->word_size = arch_unwind_user_word_size(regs);
	if (!IS_ENABLED(CONFIG_UNWIND_USER_TABLES)) {
		to->in_syscall = false;
		return;
	}

	/*
	 * Only a system call that does not return can be the last instruction of
	 * a function. Signal delivery changes ip and clears ax, but leaves orig_ax.
	 * Until the call has a result, ax is -ENOSYS. Should it fail, cx still tells
	 * that ip is that of SYSCALL, except under FRED.
	 */
	to->in_syscall = (native ? x86_unwind_no_return_64(nr) : x86_unwind_no_return_32(nr)) &&
			 (regs->ax == -ENOSYS || regs->cx == regs->ip);
	to->clone_rewind = native && (nr == __NR_clone || nr == __NR_clone3) && regs->ax ? 2 : 0;
	if (native)
		x86_unwind_save_64(to, regs);
	else
		x86_unwind_save_32(to, regs);
}

#define X86_SC(bits, reg) \
	((int)offsetof(struct sigcontext_##bits, reg) - (int)offsetof(struct sigcontext_##bits, ip))

/**
 * arch_unwind_user_signal_reg - find a register in a signal frame
 * @abi: the ABI of the task
 * @reg: the DWARF number of a general register
 *
 * Return: Its distance in bytes from the saved instruction pointer.
 */
static inline int arch_unwind_user_signal_reg(const struct unwind_user_abi *abi, unsigned int reg)
{
	static const s16 native[] = {
		X86_SC(64, ax), X86_SC(64, dx), X86_SC(64, cx), X86_SC(64, bx),
		X86_SC(64, si), X86_SC(64, di), X86_SC(64, bp), X86_SC(64, sp),
		X86_SC(64, r8), X86_SC(64, r9), X86_SC(64, r10), X86_SC(64, r11),
		X86_SC(64, r12), X86_SC(64, r13), X86_SC(64, r14), X86_SC(64, r15),
	};
	static const s16 compat[] = {
		X86_SC(32, ax), X86_SC(32, cx), X86_SC(32, dx), X86_SC(32, bx),
		X86_SC(32, sp), X86_SC(32, bp), X86_SC(32, si), X86_SC(32, di),
	};

	return abi->word_size == 8 ? native[reg] : compat[reg];
}

#undef X86_SC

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
	/* Races with map_vdso() and vdso_mremap(). At worst a frame gets no rule. */
	const struct vdso_image *image = data_race(mm->context.vdso_image);
	void __user *vdso = data_race(mm->context.vdso);	/* likewise */

	if (!image || start != (unsigned long)vdso)
		return NULL;
	*size = image->size;
	return image->data;
}

#endif /* _ASM_X86_UNWIND_WALK_H */
