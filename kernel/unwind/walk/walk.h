/* SPDX-License-Identifier: GPL-2.0 */
/* The state of one walk, and the interface of the walker to the rest of the unwinder. */
#ifndef _UNWIND_WALK_H
#define _UNWIND_WALK_H

#include <linux/sched.h>

#include "../rule.h"
#include "cache.h"

/* Returned in place of a reason to end the walk, if there is none. */
#define UNWIND_CONTINUE		UNWIND_NR_ENDS

/* The value of a register that is not known. No stack slot has this address. */
#define UNWIND_UNKNOWN		1UL

/**
 * struct unwind_frame - the registers that the walker tracks from frame to frame
 * @ip: the instruction pointer or return address
 * @sp: the stack pointer
 * @fp: the frame pointer, or UNWIND_UNKNOWN
 * @aux_at: the address at which unwind_user_abi::aux is saved. It is 0 while the
 *	register still has its initial value, and odd if the value is lost.
 */
struct unwind_frame {
	unsigned long	ip;
	unsigned long	sp;
	unsigned long	fp;
	unsigned long	aux_at;
};

/**
 * struct unwind_walk - the state of a walk
 * @frame: the current frame, which is the last one in @entries
 * @nr: the number of @entries
 * @signal_nr: the value of @nr at the last frame that a signal interrupted, or 0
 * @descents: the number of callers whose sp was not above their callee's
 * @strays: how many of the last @entries are known not to be in code
 * @fallback_nr: the value of @nr when the frame pointer first stood in for a table, or 0
 * @heuristic_nr: the value of @nr when a heuristic first took a step, or 0
 * @missed_nr: the value of @nr when a rule was first missed, or 0
 * @inexact_nr: the value of @nr at the last frame whose sp is only a lower bound, or 0
 * @loop_nr: the value of @nr at @loop_sp
 * @loop_sp: the sp after one of the @descents. Reaching it again is a loop.
 * @signal_at: where the signal frame holds the interrupted instruction pointer
 * @entries: the frames so far. The caller may move them between unwind_walk_run()s.
 * @max: how many fit
 * @callee_fp: the frame pointer of the frame before the current one
 * @missed: an address whose rule an atomic walk found not compiled, or 0
 * @compile_budget: how much more of the unwind tables this walk may compile
 * @trampoline: the uretprobe trampoline, or 0 if no return is probed
 * @deadline: when to stop waiting for locks and files, in jiffies
 * @page: the stack page that was last read without a load from user space, with a
 *	reference until the end of unwind_walk_run(); or NULL
 * @page_addr: its user address
 * @regs: the registers of the innermost frame
 * @task: the task whose stack this is
 * @mm: its address space
 * @vmas: the VMA cache for @mm
 * @remote: @task is not the current task
 * @atomic: the walk may not sleep or take a lock. Like perf's frame pointer walk, it
 *	then reads any present page.
 * @slow: take every step on the slow path
 * @tables: use unwind tables
 * @strict: use no heuristic
 * @assume_regs: let an outer frame have the registers of the last interrupted one
 * @stray_end: the walk has ended at a zero that no table or frame record led to
 *
 * The group "position" has the fields that a step may change.
 */
struct unwind_walk {
	struct_group(position,
		struct unwind_frame	frame;
		unsigned int		nr;
		unsigned int		signal_nr;
		unsigned int		descents;
		unsigned int		strays;
		unsigned int		fallback_nr;
		unsigned int		heuristic_nr;
		unsigned int		missed_nr;
		unsigned int		inexact_nr;
		unsigned int		loop_nr;
		unsigned long		loop_sp;
		unsigned long		signal_at;
	);
	unsigned long			*entries;
	unsigned long			callee_fp;
	unsigned long			missed;
	unsigned int			max;
	int				compile_budget;
	unsigned long			trampoline;
	unsigned long			deadline;
	struct page			*page;
	unsigned long			page_addr;
	const struct unwind_user_regs	*regs;
	struct task_struct		*task;
	struct mm_struct		*mm;
	struct unwind_vma_cache		*vmas;
	bool				remote;
	bool				atomic;
	bool				slow;
	bool				tables;
	bool				strict;
	bool				assume_regs;
	bool				stray_end;
};

/**
 * struct unwind_cause - the frame that made a stack short or doubtful
 * @frame: its index
 * @address: its address
 * @offset: its offset in @file
 * @file: the name of its file, which is valid under RCU; or an empty string
 */
struct unwind_cause {
	unsigned int	frame;
	unsigned long	address;
	u64		offset;
	const char	*file;
};

static __always_inline const struct unwind_user_abi *unwind_walk_abi(const struct unwind_walk *w)
{
	return arch_unwind_user_abi(w->regs->word_size);
}

/* The walker keeps and compares stack addresses without their tags. */
static __always_inline unsigned long unwind_untag(unsigned long addr)
{
	return addr & ~ARCH_UNWIND_USER_TAG_MASK;
}

/* All registers are known in the innermost frame, and in one that a signal interrupted. */
static __always_inline bool unwind_frame_was_interrupted(const struct unwind_walk *w)
{
	return w->nr == 1 || w->nr == w->signal_nr;
}

/* Has a walk that returned @end reached the outermost frame? */
static inline bool unwind_walk_is_whole(const struct unwind_walk *w, enum unwind_user_end end)
{
	return end == UNWIND_END_OUTERMOST && !w->stray_end;
}

/* walk.c */
enum unwind_user_end unwind_walk_run(struct unwind_walk *w, unsigned long *entries,
				unsigned int max);
enum unwind_user_end unwind_walk_step(struct unwind_walk *w, const struct unwind_rule *rule);

/* stack_read.c */
enum unwind_user_end unwind_stack_read(struct unwind_walk *w, unsigned long addr,
				       unsigned long *word);
bool unwind_copy_from_user(struct unwind_walk *w, unsigned long addr, void *to, unsigned int size,
			   bool is_memory);

/* uprobe.c */
#ifdef CONFIG_UPROBES
unsigned long unwind_uretprobe_trampoline(struct task_struct *task, struct mm_struct *mm);
unsigned long unwind_uretprobe_return(struct task_struct *task, unsigned long sp);
#else
static inline unsigned long unwind_uretprobe_trampoline(struct task_struct *task,
							struct mm_struct *mm)
{
	return 0;
}

static inline unsigned long unwind_uretprobe_return(struct task_struct *task, unsigned long sp)
{
	return 0;
}
#endif

/* walk_tables.c and code.c */
#ifdef CONFIG_UNWIND_USER_TABLES
bool unwind_tables_start(struct unwind_walk *w);
enum unwind_user_end unwind_tables_advance(struct unwind_walk *w);
enum unwind_user_reason unwind_code_blame(struct unwind_walk *w, struct unwind_cause *cause);
#else
static inline bool unwind_tables_start(struct unwind_walk *w)
{
	return false;
}

static inline enum unwind_user_end unwind_tables_advance(struct unwind_walk *w)
{
	return UNWIND_END_BAD_FRAME;
}

static inline enum unwind_user_reason unwind_code_blame(struct unwind_walk *w,
							struct unwind_cause *cause)
{
	return UNWIND_REASON_NO_FRAME_POINTER;
}
#endif

/* heuristics.c */
#ifdef CONFIG_UNWIND_USER_HEURISTICS
enum unwind_user_end unwind_heuristic_step(struct unwind_walk *w, const struct unwind_rule *rule);
void unwind_heuristic_discard(struct unwind_walk *w);
#else
static inline enum unwind_user_end unwind_heuristic_step(struct unwind_walk *w,
							 const struct unwind_rule *rule)
{
	return UNWIND_END_BAD_FRAME;
}

static inline void unwind_heuristic_discard(struct unwind_walk *w) { }
#endif

/* Go back to before the first frame. */
static __always_inline void unwind_walk_rewind(struct unwind_walk *w)
{
	const struct unwind_user_regs *regs = w->regs;

	w->frame = (struct unwind_frame) {
		.ip = regs->ip, .sp = unwind_untag(regs->sp), .fp = unwind_untag(regs->fp),
	};
	w->nr = 0;
	w->signal_nr = 0;
	w->descents = 0;
	w->strays = 0;
	w->fallback_nr = 0;
	w->heuristic_nr = 0;
	w->missed_nr = 0;
	w->inexact_nr = 0;
	w->stray_end = false;
}

/**
 * unwind_walk_start - set up a walk
 * @w: the walk. The caller may then change its deadline.
 * @task: the task whose stack to walk
 * @mm: its address space, which the caller keeps alive
 * @regs: its registers, which must not change until the walk is over
 * @vmas: a VMA cache for @mm
 * @atomic: this is a walk of the current task that may not sleep
 */
static __always_inline void unwind_walk_start(struct unwind_walk *w, struct task_struct *task,
					      struct mm_struct *mm,
					      const struct unwind_user_regs *regs,
					      struct unwind_vma_cache *vmas, bool atomic)
{
	w->regs = regs;
	unwind_walk_rewind(w);
	w->missed = 0;
	w->trampoline = unwind_uretprobe_trampoline(task, mm);
	w->deadline = jiffies + UNWIND_WALK_TIMEOUT;
	w->page = NULL;
	w->task = task;
	w->mm = mm;
	w->vmas = vmas;
	w->remote = task != current;
	w->atomic = atomic;
	w->strict = false;
	w->assume_regs = false;
	w->slow = w->remote || w->trampoline;
	w->tables = unwind_tables_start(w);
	if (!w->tables)
		unwind_vma_cache_check(vmas, mm);
}

#endif /* _UNWIND_WALK_H */
