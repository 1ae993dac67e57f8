// SPDX-License-Identifier: GPL-2.0
/* Walking by unwind tables: the slow path, and its fallback to the frame pointer. */
#include <linux/sysctl.h>

#include "code.h"
#include "step.h"

int sysctl_unwind_user_tables __read_mostly = 1;

/**
 * unwind_tables_start - prepare a walk to use tables
 * @w: the walk
 *
 * Return: false if tables are turned off. Otherwise the VMA cache has been checked.
 */
bool unwind_tables_start(struct unwind_walk *w)
{
	/* Pairs with proc_dointvec_minmax(). */
	if (!READ_ONCE(sysctl_unwind_user_tables))
		return false;

	w->compile_budget = UNWIND_WALK_COMPILE_BUDGET;
	unwind_code_revalidate(w->vmas, w->mm, w->regs->word_size);
	return true;
}

/* Is @base known in the current frame? */
static bool base_is_known(const struct unwind_walk *w, u8 base)
{
	base &= ~UNWIND_LOAD;
	if (base == UNWIND_BASE_AUX)
		return IS_ALIGNED(w->frame.aux_at, 2);
	return base >= ARCH_UNWIND_USER_NR_REGS || unwind_frame_was_interrupted(w);
}

/* Is @rule from a table, and are its registers known? */
static bool is_certain(const struct unwind_walk *w, const struct unwind_rule *rule)
{
	return !(rule->flags & UNWIND_RULE_UNLISTED) && base_is_known(w, rule->cfa_base) &&
	       base_is_known(w, rule->ra_base) &&
	       (!(rule->flags & UNWIND_RULE_INDEXED) || base_is_known(w, rule->cfa_operand));
}

/*
 * A table may be wrong. Its rule for frame @nr has failed or led outside the code, so
 * try the frame pointer, which was @fp there. Keep that step only if it leads to code.
 */
static noinline bool retry_by_fp(struct unwind_walk *w, unsigned int nr, unsigned long fp)
{
	struct unwind_rule rule = unwind_rule_fp(unwind_walk_abi(w));
	struct unwind_frame frame = w->frame;

	/* The step may be undone, so it must not count as a descent. It is tried only once. */
	w->callee_fp = UNWIND_UNKNOWN;
	if (fp >= TASK_SIZE_MAX)
		return false;
	w->frame.fp = fp;
	w->frame.sp = 0;
	if (unwind_step(w, unwind_walk_abi(w), &w->frame, &rule, NULL) == UNWIND_CONTINUE &&
	    unwind_code_rule(w, w->frame.ip - 1, &rule)) {
		w->entries[nr] = w->frame.ip;
		w->nr = nr + 1;
		w->fallback_nr = w->fallback_nr ?: nr;
		w->inexact_nr = w->nr;
		return true;
	}
	w->frame = frame;
	return false;
}

static enum unwind_user_end table_step(struct unwind_walk *w, const struct unwind_rule *rule)
{
	enum unwind_user_end end;

	w->callee_fp = w->frame.fp;
	end = unwind_walk_step(w, rule);
	/* A frame pointer outside this frame is data, or is left over from another stack. */
	if (end == UNWIND_CONTINUE || end == UNWIND_END_LOOP ||
	    w->frame.fp - w->frame.sp > UNWIND_FRAME_REACH)
		return end;
	return retry_by_fp(w, w->nr, w->frame.fp) ? UNWIND_CONTINUE : end;
}

static enum unwind_user_end fallback_step(struct unwind_walk *w)
{
	const struct unwind_user_abi *abi = unwind_walk_abi(w);
	bool from_record = w->nr > 1 && w->callee_fp + abi->record_cfa == w->frame.sp;
	struct unwind_rule rule = unwind_rule_fp(abi);
	enum unwind_user_end end;

	w->fallback_nr = w->fallback_nr ?: w->nr;
	w->callee_fp = w->frame.fp;
	end = unwind_walk_step(w, &rule);
	w->stray_end = end == UNWIND_END_OUTERMOST && !from_record;
	if (end == UNWIND_CONTINUE)
		w->inexact_nr = w->nr;
	return end;
}

static __always_inline bool sp_is_inexact(const struct unwind_walk *w)
{
	return unwind_walk_abi(w)->record_varies && w->nr == w->inexact_nr;
}

/*
 * A step by the frame pointer has left only a lower bound of sp. If @rule says where the
 * frame has its own frame record, then fp points there, and sp follows from that.
 *
 * Returns false if @rule must not be applied.
 */
static bool recover_sp(struct unwind_walk *w, const struct unwind_rule *rule)
{
	unsigned long sp = w->frame.fp - rule->fp_offset;

	if ((rule->cfa_base & ~UNWIND_LOAD) != UNWIND_BASE_SP)
		return true;
	if (rule->flags & UNWIND_RULE_SIGNAL)
		return false;

	if (rule->fp_base == (UNWIND_BASE_CFA | UNWIND_LOAD))
		sp -= rule->cfa_offset;
	if (rule->ra_base == rule->fp_base &&
	    rule->ra_offset - rule->fp_offset == unwind_walk_abi(w)->record_ra &&
	    sp - w->frame.sp < LONG_MAX) {
		w->frame.sp = sp;
		return true;
	}
	/* Most JITs put the record at the top, which makes the bound exact. gcc does not. */
	return !w->missed_nr;
}

/* Take a step by @rule if it is certain, or else by a heuristic or by the frame pointer. */
static enum unwind_user_end slow_path(struct unwind_walk *w, const struct unwind_rule *rule,
				      bool in_code)
{
	enum unwind_user_end end = UNWIND_END_BAD_FRAME;
	unsigned long fp = w->frame.fp;

	if (sp_is_inexact(w) && !recover_sp(w, rule))
		return fallback_step(w);
	if (is_certain(w, rule))
		return table_step(w, rule);

	/* Few rules need the register that the fast path does not track. Start again. */
	if (!w->slow && (rule->cfa_base & ~UNWIND_LOAD) == UNWIND_BASE_AUX &&
	    !base_is_known(w, UNWIND_BASE_AUX)) {
		unwind_walk_rewind(w);
		w->slow = true;
		return UNWIND_CONTINUE;
	}

	if (in_code)
		end = unwind_heuristic_step(w, rule);
	if (end == UNWIND_END_BAD_FRAME)
		return fallback_step(w);
	w->callee_fp = fp;
	return end;
}

/* The rule for the first frame, at a uprobe or in clone(). */
static void special_rule(struct unwind_walk *w, struct unwind_rule *rule)
{
	const struct unwind_user_regs *regs = w->regs;

	unwind_code_rule(w, unwind_code_address(w), rule);
	/* glibc's FDE for clone() ends before the system call, to protect the child. */
	if (rule->flags & UNWIND_RULE_UNLISTED && regs->clone_rewind)
		unwind_code_rule(w, w->frame.ip - regs->clone_rewind - 1, rule);
	if (rule->flags & UNWIND_RULE_UNLISTED && regs->at_entry)
		*rule = unwind_rule_entry(unwind_walk_abi(w), 0);
}

static enum unwind_user_end drop_unlikely_frames(struct unwind_walk *w, enum unwind_user_end end)
{
	w->nr -= w->strays;
	/*
	 * The code that missed may use the frame pointer for data, and that can point at
	 * a stale return address. A real frame record is nearly always followed by another.
	 */
	if (w->missed_nr && w->nr == w->missed_nr + 1)
		w->nr--;
	return w->strays ? UNWIND_END_BAD_FRAME : end;
}

/* Run the fast path, then take one step on the slow path. */
static __always_inline enum unwind_user_end advance(struct unwind_walk *w)
{
	const struct unwind_user_regs *regs = w->regs;
	struct unwind_rule rule __uninitialized;
	unsigned int strays = w->strays, nr = w->nr;
	enum unwind_user_end end;
	bool in_code = true;

	w->strays = 0;
	if (nr == 1 && (regs->at_entry || regs->clone_rewind)) {
		special_rule(w, &rule);
	} else if (sp_is_inexact(w) || !unwind_tables_fast_path(w, &rule)) {
		if (w->nr == w->max)
			return UNWIND_END_DEPTH;
		in_code = unwind_code_rule(w, unwind_code_address(w), &rule);
	}
	if (rule.ra_base == UNWIND_BASE_NONE && !(rule.flags & UNWIND_RULE_DERIVED))
		return UNWIND_END_OUTERMOST;

	/* A signal can interrupt a task at any address. */
	if (!in_code && !unwind_frame_was_interrupted(w)) {
		strays = w->nr == nr ? strays : 0;
		if (!strays && retry_by_fp(w, w->nr - 1, w->callee_fp))
			return UNWIND_CONTINUE;
		w->strays = strays + 1;
	}

	end = slow_path(w, &rule, in_code);
	if (end == UNWIND_CONTINUE || end == UNWIND_END_LOOP)
		return end;
	return drop_unlikely_frames(w, end);
}

/**
 * unwind_tables_advance - take one frame or more, or go back to an earlier one
 * @w: a walk with room for another frame
 *
 * A walk goes on through a frame that is not in code, because a JIT makes its code
 * writable at times. Such frames are dropped if no frame in code follows them.
 *
 * Return: UNWIND_CONTINUE, or why there is no further frame.
 */
enum unwind_user_end unwind_tables_advance(struct unwind_walk *w)
{
	enum unwind_user_end end = advance(w);

	if (likely(!w->heuristic_nr) || end == UNWIND_CONTINUE || end == UNWIND_END_DEPTH ||
	    unwind_walk_is_whole(w, end))
		return end;
	unwind_heuristic_discard(w);
	return UNWIND_CONTINUE;
}

#ifdef CONFIG_SYSCTL
static struct ctl_table unwind_sysctls[] = {
	{
		.procname	= "unwind_user_tables",
		.data		= &sysctl_unwind_user_tables,
		.maxlen		= sizeof(sysctl_unwind_user_tables),
		.mode		= 0644,
		.proc_handler	= proc_dointvec_minmax,
		.extra1		= SYSCTL_ZERO,
		.extra2		= SYSCTL_ONE,
	},
};

static int __init unwind_sysctl_init(void)
{
	register_sysctl_init("kernel", unwind_sysctls);
	return 0;
}
subsys_initcall(unwind_sysctl_init);
#endif
