/* SPDX-License-Identifier: GPL-2.0 */
/* The state of one walk, and the interface of the walker to the rest of the unwinder. */
#ifndef _UNWIND_WALK_H
#define _UNWIND_WALK_H

#include <linux/sched.h>

#include "../rule.h"
#include "../sysctl.h"
#include "cache.h"
#include "vma.h"

struct unwind_loader;

/* Returned in place of a reason to end the walk, if there is none. */
#define UNWIND_CONTINUE		UNWIND_NR_ENDS

/* The value of a register that is not known. No stack slot has this address. */
#define UNWIND_UNKNOWN		1UL

#define UNWIND_FRAME_INTERRUPTED 0x1	/* all of its registers are known */
#define UNWIND_FRAME_EXACT	0x2	/* its rule is that of ip, and not of the byte before */
#define UNWIND_FRAME_RECORD	0x4	/* its ip and fp are from a frame record */
#define UNWIND_FRAME_GUESSED	0x8	/* no table led to it */
#define UNWIND_FRAME_SP_BOUND	0x10	/* its callee may have moved its return address down */

/**
 * struct unwind_frame - a frame, and what is known about its code
 * @ip: the instruction pointer or return address
 * @sp: the stack pointer
 * @fp: the frame pointer, or UNWIND_UNKNOWN
 * @aux_at: the address at which unwind_user_abi::aux is saved. It is 0 while the
 *	register still has its initial value, and odd if the value is lost.
 * @signal_at: where the last signal frame so far holds the interrupted instruction
 *	pointer, or 0
 * @flags: UNWIND_FRAME_*
 * @answer: the result of looking up its address
 * @rule: the rule that the lookup gave
 */
struct unwind_frame {
	unsigned long		ip;
	unsigned long		sp;
	unsigned long		fp;
	unsigned long		aux_at;
	unsigned long		signal_at;
	unsigned int		flags;
	enum unwind_answer	answer;
	struct unwind_rule	rule;
};

/**
 * enum unwind_context - what a walk may do
 * @UNWIND_ATOMIC: it may not sleep or take a lock. Like perf's frame pointer walk, it
 *	then reads any present page.
 * @UNWIND_SLEEPING: it may sleep
 * @UNWIND_REMOTE: it may sleep, and the stack is not that of the current task
 * @UNWIND_REMOTE_LOCKING: likewise, and it waits for mmap_lock if a VMA is being changed
 */
enum unwind_context {
	UNWIND_ATOMIC,
	UNWIND_SLEEPING,
	UNWIND_REMOTE,
	UNWIND_REMOTE_LOCKING,
};

/**
 * struct unwind_walk - the state of a walk
 * @frame: the current frame, which is frame @nr - 1
 * @nr: the number of frames so far. Those beyond @max are not stored.
 * @guess_nr: the value of @nr at the first guess, or 0
 * @doubt_nr: the value of @nr at the first guess that nothing has vouched for, or 0.
 *	The stack is cut there if the walk fails.
 * @sp_drops: the number of callers whose sp was not above their callee's
 * @derive_work: the work that has gone into rules for generated code
 * @hash_work: the blocks of such code that it has hashed, to check rules that are kept
 * @reason: UNWIND_REASON_NOT_COMPILED from the first miss on; or else
 *	UNWIND_REASON_HEURISTIC from the first guess that a user may care about
 * @reason_nr: the value of @nr when @reason was set
 * @doubt_answer: the answer for the frame at @doubt_nr
 * @loop_nr: the value of @nr at @loop_sp
 * @loop_sp: the sp after one of the @sp_drops. Reaching it again is a loop.
 * @entries: the frames so far. The caller may move them between unwind_walk_run()s.
 * @max: how many fit
 * @loader: the file that was last compiled from, until unwind_walk_finish(); or NULL
 * @missed: the first address whose rule an atomic walk found not compiled, or 0
 * @unread_at: the last address of the stack that could not be read
 * @trampoline: the uretprobe trampoline, or 0 if no return is probed
 * @deadline: when to stop waiting for locks and files, in jiffies
 * @parse_until: the CPU time of the task at which it stops parsing tables, or 0 before the first
 * @page: the page that was last read without a load from user space, with a
 *	reference until unwind_walk_finish(); or NULL
 * @page_addr: its user address
 * @regs: the registers of the innermost frame
 * @task: the task whose stack this is
 * @mm: its address space
 * @cache: what has been looked up in @mm
 * @context: what the walk may do
 * @tables: use unwind tables, and not only the frame pointer
 */
struct unwind_walk {
	struct unwind_frame		frame;
	unsigned int			nr;
	unsigned int			guess_nr;
	unsigned int			doubt_nr;
	unsigned int			sp_drops;
	int				derive_work;
	unsigned int			hash_work;
	enum unwind_user_reason		reason;
	unsigned int			reason_nr;
	enum unwind_answer		doubt_answer;
	unsigned int			loop_nr;
	unsigned long			loop_sp;
	unsigned long			*entries;
	unsigned int			max;
	struct unwind_loader		*loader;
	unsigned long			missed;
	unsigned long			unread_at;
	unsigned long			trampoline;
	unsigned long			deadline;
	u64				parse_until;
	struct page			*page;
	unsigned long			page_addr;
	const struct unwind_user_regs	*regs;
	struct task_struct		*task;
	struct mm_struct		*mm;
	struct unwind_cache		*cache;
	enum unwind_context		context;
	bool				tables;
};

static __always_inline const struct unwind_user_abi *unwind_walk_abi(const struct unwind_walk *w)
{
	return arch_unwind_user_abi(w->regs->word_size);
}

static __always_inline enum unwind_locking unwind_walk_locking(const struct unwind_walk *w)
{
	return w->context == UNWIND_ATOMIC ? UNWIND_LOCKLESS : UNWIND_TRY_LOCK;
}

static __always_inline bool unwind_walk_is_remote(const struct unwind_walk *w)
{
	return w->context >= UNWIND_REMOTE;
}

/* The walker keeps and compares stack addresses without their tags. */
static __always_inline unsigned long unwind_untag(unsigned long addr)
{
	return addr & ~ARCH_UNWIND_USER_TAG_MASK;
}

/* Did the frame pointer lead to @frame, without a table that said it would? */
static __always_inline bool unwind_came_by_fp(const struct unwind_frame *frame)
{
	return frame->flags & UNWIND_FRAME_RECORD && frame->flags & UNWIND_FRAME_GUESSED;
}

/* Is @addr at @below or a little above, and so most likely on the same stack? */
static __always_inline bool unwind_is_near(unsigned long addr, unsigned long below)
{
	return addr - below < UNWIND_FRAME_REACH;
}

/* walk.c */
enum unwind_user_end unwind_walk_run(struct unwind_walk *w, unsigned long *entries,
				     unsigned int max);
enum unwind_user_end unwind_walk_settle(struct unwind_walk *w, enum unwind_user_end end);

/* step.c */
enum unwind_user_end unwind_step(struct unwind_walk *w, const struct unwind_rule *rule,
				 struct unwind_frame *caller);

/* memory.c */
enum unwind_user_end unwind_stack_read(struct unwind_walk *w, unsigned long addr,
				       unsigned long *word);
bool unwind_stack_cache(struct unwind_walk *w, unsigned long addr);
bool unwind_copy_from_user(struct unwind_walk *w, unsigned long addr, void *to, unsigned int size);
int unwind_memory_at(struct unwind_walk *w, unsigned long addr, struct vma_peek *vma);

/* Is @end due to an absent page, and not to an address at which no stack can be? */
static inline bool unwind_stack_is_absent(struct unwind_walk *w, enum unwind_user_end end)
{
	struct vma_peek vma;

	return end == UNWIND_END_UNREADABLE && unwind_memory_at(w, w->unread_at, &vma) != -ENOENT;
}

/* uprobe.c */
#ifdef CONFIG_UPROBES
unsigned long unwind_uretprobe_trampoline(struct task_struct *task, struct mm_struct *mm);
unsigned long unwind_uretprobe_return(struct task_struct *task, unsigned long sp, bool exact);
bool unwind_is_uretprobe_trampoline(struct mm_struct *mm, unsigned long addr);
#else
static inline bool unwind_is_uretprobe_trampoline(struct mm_struct *mm, unsigned long addr)
{
	return false;
}

static inline unsigned long unwind_uretprobe_trampoline(struct task_struct *task,
							struct mm_struct *mm)
{
	return 0;
}

static inline unsigned long unwind_uretprobe_return(struct task_struct *task, unsigned long sp,
						    bool exact)
{
	return 0;
}
#endif

/* code.c, fast.c and caller.c. The callers check unwind_walk_uses_tables() first. */
void unwind_code_revalidate(struct unwind_walk *w);
void unwind_code_close(struct unwind_walk *w);
const char *unwind_code_file(struct unwind_walk *w, unsigned long addr, u64 *offset);
bool unwind_code_is_copied_text(struct unwind_walk *w, unsigned long addr);
void unwind_tables_fast_path(struct unwind_walk *w);
enum unwind_user_end unwind_find_caller(struct unwind_walk *w, struct unwind_frame *caller);

static __always_inline bool unwind_walk_uses_tables(const struct unwind_walk *w)
{
	return IS_ENABLED(CONFIG_UNWIND_USER_TABLES) && w->tables;
}

/**
 * unwind_walk_start - set up a walk
 * @w: the walk. The caller may then change its deadline.
 * @task: the task whose stack to walk
 * @mm: its address space, which the caller keeps alive
 * @regs: its registers, which must not change until the walk is over
 * @cache: a cache for @mm
 * @context: what the walk may do. Unless that is a remote one, @task is the current one.
 */
static __always_inline void unwind_walk_start(struct unwind_walk *w, struct task_struct *task,
					      struct mm_struct *mm,
					      const struct unwind_user_regs *regs,
					      struct unwind_cache *cache,
					      enum unwind_context context)
{
	w->frame.ip = regs->ip;
	w->frame.sp = unwind_untag(regs->sp);
	w->frame.fp = unwind_untag(regs->fp);
	w->frame.aux_at = 0;
	w->frame.signal_at = 0;
	w->frame.flags = UNWIND_FRAME_INTERRUPTED | (regs->in_syscall ? 0 : UNWIND_FRAME_EXACT);
	w->frame.answer = UNWIND_NOT_ASKED;
	w->nr = 0;
	w->guess_nr = 0;
	w->doubt_nr = 0;
	w->sp_drops = 0;
	w->derive_work = 0;
	w->hash_work = 0;
	w->reason = UNWIND_REASON_NONE;
	w->loader = NULL;
	w->missed = 0;
	w->trampoline = unwind_uretprobe_trampoline(task, mm);
	w->deadline = jiffies + UNWIND_WALK_TIMEOUT;
	w->parse_until = 0;
	w->page = NULL;
	w->regs = regs;
	w->task = task;
	w->mm = mm;
	w->cache = cache;
	w->context = context;
	w->tables = unwind_tables_enabled();
	if (unwind_walk_uses_tables(w))
		unwind_code_revalidate(w);
	else
		unwind_cache_check(cache, mm);
}

/**
 * unwind_walk_finish - end a walk, after its last run
 * @w: the walk. Its stack then has @w->nr frames.
 * @end: why the last run stopped, or UNWIND_END_NO_MEMORY
 *
 * Return: Why the stack ends there.
 */
static __always_inline enum unwind_user_end unwind_walk_finish(struct unwind_walk *w,
							       enum unwind_user_end end)
{
	if (unlikely(w->doubt_nr))
		end = unwind_walk_settle(w, end);
	if (unlikely(w->page))
		put_page(w->page);
	if (unwind_walk_uses_tables(w) && unlikely(w->loader))
		unwind_code_close(w);
	return end;
}

#endif /* _UNWIND_WALK_H */
