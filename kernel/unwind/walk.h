/* SPDX-License-Identifier: GPL-2.0 */
/* The state of one walk, and what its parts offer each other. */
#ifndef _UNWIND_WALK_H
#define _UNWIND_WALK_H

#include <linux/nospec.h>
#include <linux/uaccess.h>
#include <asm/unwind_user.h>

#include "vma.h"
#include "rule.h"

/* Not an end: the walk goes on. */
#define UNWIND_GO_ON		UNWIND_NR_ENDS

/* Stands for a register whose value is not known. No stack slot has this address. */
#define UNWIND_UNKNOWN		1UL

/**
 * struct unwind_walk - a walk, standing at the frame that it stored last
 * @ip: that frame's instruction pointer or return address
 * @sp: its stack pointer
 * @fp: its frame pointer, or UNWIND_UNKNOWN
 * @aux_at: where its unwind_user_abi::aux is saved; 0 while that is still in
 *	@regs; or an odd number if it is lost
 * @entries: the frames so far. The caller may move them between unwind_walk_run()s.
 * @nr: their number
 * @max: how many fit
 * @signal_nr: what @nr was at the last frame that a signal interrupted
 * @signal_at: where the signal frame holds that frame's instruction pointer
 * @descents: how many callers were not above their callee
 * @loop_nr: what @nr was at @loop_sp
 * @loop_sp: the stack pointer after one of those; to meet it again is a loop
 * @trampoline: the uretprobe trampoline, or 0 if no return is probed
 * @deadline: when to stop waiting for anything, in jiffies
 * @regs: where the walk began
 * @task: whose stack this is
 * @mm: its address space
 * @memo: what is known about @mm
 * @remote: @task is not the current one
 * @atomic: the walk may not sleep
 * @tables: use unwind tables
 */
struct unwind_walk {
	unsigned long			ip;
	unsigned long			sp;
	unsigned long			fp;
	unsigned long			aux_at;
	unsigned long			*entries;
	unsigned int			nr;
	unsigned int			max;
	unsigned int			signal_nr;
	unsigned long			signal_at;
	unsigned int			descents;
	unsigned int			loop_nr;
	unsigned long			loop_sp;
	unsigned long			trampoline;
	unsigned long			deadline;
	const struct unwind_user_regs	*regs;
	struct task_struct		*task;
	struct mm_struct		*mm;
	struct unwind_vma_cache		*memo;
	bool				remote;
	bool				atomic;
	bool				tables;
};

/* walk.c */
void unwind_walk_start(struct unwind_walk *w, struct task_struct *task, struct mm_struct *mm,
		       const struct unwind_user_regs *regs, struct unwind_vma_cache *memo);
enum unwind_user_end unwind_walk_run(struct unwind_walk *w, unsigned long *entries,
				     unsigned int max);
enum unwind_user_end unwind_walk_step(struct unwind_walk *w, const struct unwind_rule *rule);

/* stack.c */
enum unwind_user_end unwind_stack_read(struct unwind_walk *w, unsigned long addr,
				       unsigned long *word);

/* The frame pointer that is saved at @addr. If it cannot be read, a caller may do without. */
static inline unsigned long unwind_saved_fp(struct unwind_walk *w, unsigned long addr)
{
	unsigned long fp;

	return unwind_stack_read(w, addr, &fp) == UNWIND_GO_ON ? fp : UNWIND_UNKNOWN;
}

/* uretprobe.c */
#ifdef CONFIG_UPROBES
unsigned long unwind_uretprobe_trampoline(struct task_struct *task, struct mm_struct *mm);
unsigned long unwind_uretprobe_return(struct task_struct *task, unsigned long slot);
#else
static inline unsigned long unwind_uretprobe_trampoline(struct task_struct *task,
							struct mm_struct *mm)
{
	return 0;
}

static inline unsigned long unwind_uretprobe_return(struct task_struct *task, unsigned long slot)
{
	return 0;
}
#endif

/* tables.c */
#ifdef CONFIG_UNWIND_USER_TABLES
bool unwind_tables_start(struct unwind_walk *w);
void unwind_tables_sprint(struct unwind_walk *w, struct unwind_rule *rule);
#else
static inline bool unwind_tables_start(struct unwind_walk *w)
{
	return false;
}

static inline void unwind_tables_sprint(struct unwind_walk *w, struct unwind_rule *rule) { }
#endif

/*
 * A sprint takes many ordinary frames of the current task in one user access
 * window, with no call. It stays inside the stack mapping that the memo knows,
 * and stops short of anything unusual, which unwind_walk_step() then takes.
 */

/* Open the window. Returns the number of words in it, or 0 if it stays shut. */
static __always_inline unsigned long unwind_sprint_begin(const struct unwind_walk *w,
							 unsigned int word_size)
{
	unsigned long size = w->memo->stack_size;

	if (w->remote || w->trampoline || size < PAGE_SIZE)
		return 0;
	pagefault_disable();
	if (user_read_access_begin((void __user *)w->memo->stack_start, size))
		return size / word_size;
	pagefault_enable();
	return 0;
}

static __always_inline void unwind_sprint_end(void)
{
	user_read_access_end();
	pagefault_enable();
}

/* Which word of the window is at @addr? A misaligned address gives a huge answer. */
static __always_inline unsigned long unwind_sprint_slot(unsigned long start, unsigned long addr,
							unsigned int word_size)
{
	unsigned int shift = word_size == 8 ? 3 : 2;

	/* Not ror64(), which may be a call. */
	return (addr - start) >> shift | (addr - start) << (64 - shift);
}

/* Word @slot of the window, or 0 if its page is absent. */
static __always_inline unsigned long unwind_sprint_peek(unsigned long start, unsigned long slot,
							unsigned int word_size)
{
	return arch_unwind_user_peek((void __user *)start + slot * word_size, word_size);
}

/* Anything is reported that is neither 0 nor in the kernel's half, as perf's own walker does. */
static __always_inline bool unwind_is_return_address(unsigned long word)
{
	return (long)word > 0;
}

#endif /* _UNWIND_WALK_H */
