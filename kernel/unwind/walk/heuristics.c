// SPDX-License-Identifier: GPL-2.0
/*
 * Steps that no table vouches for: by a derived rule, through a stub in generated code,
 * or with a register that the callees are assumed to have left alone.
 *
 * A stack is full of stale return addresses, so such a step is checked twice. Its return
 * address must follow a call instruction, or the step is undone here. The walk must
 * then reach the outermost frame, or unwind_tables_advance() repeats it without heuristics.
 */
#include <linux/sysctl.h>
#include <asm/unwind_user.h>
#include <asm/unwind_user_insn.h>

#include "code.h"
#include "../stats.h"
#include "../compile/derive/effect.h"

static int sysctl_unwind_user_heuristics __read_mostly = 1;

/* Returns 1 if @addr follows a call instruction, 0 if it does not, or -EFAULT. */
static int follows_call(struct unwind_walk *w, unsigned long addr)
{
	u8 code[ARCH_UNWIND_USER_MAX_CALL];

	if (!unwind_code_read(w, addr - sizeof(code), code, sizeof(code)))
		return -EFAULT;
	return arch_unwind_user_ends_in_call(code);
}

/*
 * makecontext() and its like give the first function of a new stack a return address
 * that is the start of another function. No call leads there, so it has no caller.
 */
static bool is_planted(struct unwind_walk *w)
{
	const struct unwind_user_abi *abi = unwind_walk_abi(w);
	struct unwind_rule rule;

	return !unwind_frame_was_interrupted(w) && unwind_code_rule(w, w->frame.ip, &rule) &&
	       !(rule.flags & UNWIND_RULE_UNLISTED) && rule.cfa_base == UNWIND_BASE_SP &&
	       rule.cfa_offset == abi->call_size && !follows_call(w, w->frame.ip);
}

/* Derive the rule for code that returns within a few instructions, without a branch. */
static bool derive_stub(struct unwind_walk *w, struct unwind_rule *rule)
{
	unsigned int size = min(UNWIND_STUB_SIZE, PAGE_SIZE - offset_in_page(w->frame.ip));
	struct unwind_op ops[UNWIND_STUB_INSNS][UNWIND_INSN_OPS];
	unsigned int pos = 0, nr = 0;
	struct unwind_insn insn;
	u8 code[UNWIND_STUB_SIZE];

	if (w->regs->word_size != unwind_derive_abi()->word_size ||
	    !unwind_code_read(w, w->frame.ip, code, size))
		return false;
	do {
		arch_unwind_user_decode(code + pos, size - pos, &insn);
		memcpy(ops[nr++], insn.ops, sizeof(insn.ops));
		pos += insn.size;
	} while (insn.flow <= UNWIND_FLOW_CALL && pos < size && nr < UNWIND_STUB_INSNS);
	if (insn.flow != UNWIND_FLOW_RETURN)
		return false;

	*rule = unwind_derived_entry();
	while (nr--) {
		if (!unwind_rule_before(rule, ops[nr]))
			return false;
	}
	/* A stub that restores fp may well have a frame record. */
	return rule->cfa_base == UNWIND_BASE_SP && rule->fp_base == UNWIND_BASE_FP;
}

static bool checked_step(struct unwind_walk *w, const struct unwind_rule *rule)
{
	typeof(w->position) before = w->position;
	enum unwind_user_end end;
	struct unwind_rule next;

	w->assume_regs = true;
	end = unwind_walk_step(w, rule);
	w->assume_regs = false;

	/* The kernel, and not a call, makes a signal handler return to its trampoline. */
	if (end == UNWIND_CONTINUE && unwind_code_rule(w, unwind_code_address(w), &next) &&
	    ((rule->flags | next.flags) & UNWIND_RULE_SIGNAL || follows_call(w, w->frame.ip) > 0))
		return true;
	w->position = before;
	return false;
}

/**
 * unwind_heuristic_step - try to take a step that no table vouches for
 * @w: a walk with room for another frame, whose current frame is in code
 * @rule: the frame pointer fallback, a derived rule, or one that needs an unknown register
 *
 * Return: UNWIND_CONTINUE; UNWIND_END_OUTERMOST; or UNWIND_END_BAD_FRAME, with the walk
 * unchanged, if the frame pointer must do.
 */
enum unwind_user_end unwind_heuristic_step(struct unwind_walk *w, const struct unwind_rule *rule)
{
	unsigned int nr = w->nr;
	struct unwind_rule stub;

	/* Pairs with proc_dointvec_minmax(). */
	if (w->strict || !READ_ONCE(sysctl_unwind_user_heuristics))
		return UNWIND_END_BAD_FRAME;
	/* The dynamic loader's entry point has no table. This read races with prctl(PR_SET_MM). */
	if (w->frame.sp == data_race(w->mm->start_stack))
		return UNWIND_END_OUTERMOST;
	/* The rule says that this code has cleared the frame pointer. */
	if (rule->ra_base == UNWIND_BASE_NONE)
		return w->frame.fp > UNWIND_UNKNOWN ? UNWIND_END_BAD_FRAME : UNWIND_END_OUTERMOST;

	if (rule->flags & UNWIND_RULE_FALLBACK) {
		if (w->missed)
			return UNWIND_END_BAD_FRAME;
		if (is_planted(w))
			return UNWIND_END_OUTERMOST;
		if (!derive_stub(w, &stub))
			return UNWIND_END_BAD_FRAME;
		rule = &stub;
	}
	if (!checked_step(w, rule))
		return UNWIND_END_BAD_FRAME;

	if (!w->heuristic_nr) {
		w->heuristic_nr = nr;
		unwind_count(UNWIND_STAT_HEURISTIC_WALKS);
	}
	return UNWIND_CONTINUE;
}

/**
 * unwind_heuristic_discard - start a walk again, without heuristics
 * @w: a walk that has used one, and has not reached the outermost frame
 */
void unwind_heuristic_discard(struct unwind_walk *w)
{
	unwind_count(UNWIND_STAT_HEURISTIC_DISCARDS);
	unwind_walk_rewind(w);
	w->strict = true;
}

#ifdef CONFIG_SYSCTL
static struct ctl_table heuristics_sysctls[] = {
	{
		.procname	= "unwind_user_heuristics",
		.data		= &sysctl_unwind_user_heuristics,
		.maxlen		= sizeof(sysctl_unwind_user_heuristics),
		.mode		= 0644,
		.proc_handler	= proc_dointvec_minmax,
		.extra1		= SYSCTL_ZERO,
		.extra2		= SYSCTL_ONE,
	},
};

static int __init unwind_heuristics_init(void)
{
	register_sysctl_init("kernel", heuristics_sysctls);
	return 0;
}
subsys_initcall(unwind_heuristics_init);
#endif
