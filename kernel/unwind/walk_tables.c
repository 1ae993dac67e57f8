// SPDX-License-Identifier: GPL-2.0
/* Walking by unwind tables: the fast path, and the choice of a rule for the slow path. */
#include <linux/sysctl.h>

#include "code.h"
#include "step.h"

static int sysctl_unwind_user_tables __read_mostly = 1;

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

/*
 * The address whose rule applies to the current frame. For a return address it
 * is a byte of the call instruction. If the call never returns, the byte after
 * it belongs to another function.
 */
static __always_inline unsigned long code_address(const struct unwind_walk *w)
{
	if (w->nr == 1)
		return w->frame.ip - w->regs->in_syscall;
	return w->frame.ip - (w->nr != w->signal_nr);
}

/*
 * The fast path for tables. It takes frames for as long as their mappings are
 * cached, and their rules are compiled and simple.
 *
 * Returns the rule of the frame at which it stopped, or NULL if it has none.
 */
static __always_inline const struct unwind_rule *follow_tables(struct unwind_walk *w,
							       const struct unwind_user_abi *abi)
{
	unsigned long *next = w->entries + w->nr, *full = w->entries + w->max;
	unsigned long addr = code_address(w);
	const struct unwind_code *code = unwind_code_find(w->vmas, addr);
	struct unwind_frame frame = w->frame;
	const struct unwind_rule *rule = NULL;
	struct unwind_window win;

	if (!code || !unwind_window_open(&win, w, abi))
		return NULL;
	for (;;) {
		struct unwind_rule simple;

		if (!unwind_code_lookup(code, addr, abi, &rule) ||
		    unlikely(!(rule->flags & UNWIND_RULE_SIMPLE)))
			break;
		simple = unwind_rule_simple(rule, abi);
		if (unlikely(unwind_step(w, abi, &frame, &simple, &win) != UNWIND_CONTINUE))
			break;

		rule = NULL;
		*next++ = frame.ip;
		if (unlikely(next == full))
			break;
		addr = frame.ip - 1;
		if (unlikely(addr - code->start >= code->size)) {
			code = unwind_code_find(w->vmas, addr);
			if (!code)
				break;
		}
	}
	unwind_window_close();

	w->nr = next - w->entries;
	frame.ip = next[-1];
	w->frame = frame;
	return rule;
}

static noinline bool fast_path(struct unwind_walk *w, struct unwind_rule *rule)
{
	const struct unwind_rule *found = NULL;

	guard(rcu)();
	unwind_code_check(w->vmas);
	if (w->regs->word_size == 8)
		found = follow_tables(w, arch_unwind_user_abi(8));
	else if (IS_ENABLED(CONFIG_COMPAT))
		found = follow_tables(w, arch_unwind_user_abi(4));
	if (found)
		*rule = *found;
	return found;
}

/* Can @base be evaluated in the current frame? */
static bool base_is_known(const struct unwind_walk *w, u8 base)
{
	base &= ~UNWIND_LOAD;
	if (base == UNWIND_BASE_AUX)
		return IS_ALIGNED(w->frame.aux_at, 2);
	return base >= ARCH_UNWIND_USER_NR_REGS || unwind_frame_was_interrupted(w);
}

/**
 * unwind_tables_advance - run the fast path, then find the rule for the slow path
 * @w: a walk with room for another frame
 * @rule: where to put the rule for the frame at which the fast path stopped. It
 *	is not set if the walk is full by then.
 */
void unwind_tables_advance(struct unwind_walk *w, struct unwind_rule *rule)
{
	const struct unwind_user_regs *regs = w->regs;

	/* The first frame needs the slow path at a uprobe or in clone(). */
	if (w->nr == 1 && (regs->at_entry || regs->clone_rewind)) {
		unwind_code_rule(w, code_address(w), rule);
		/* glibc's FDE for clone() ends before the system call, to protect the child. */
		if (rule->flags & UNWIND_RULE_FALLBACK && regs->clone_rewind)
			unwind_code_rule(w, w->frame.ip - regs->clone_rewind - 1, rule);
	} else if (!fast_path(w, rule)) {
		if (w->nr == w->max)
			return;
		unwind_code_rule(w, code_address(w), rule);
	}

	if (rule->ra_base != UNWIND_BASE_NONE &&
	    !(base_is_known(w, rule->cfa_base) && base_is_known(w, rule->ra_base)))
		*rule = unwind_rule_fp(unwind_walk_abi(w));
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
