// SPDX-License-Identifier: GPL-2.0
/* Walking by unwind tables: the warm path, which needs only the memo and the rule cache. */
#include <linux/sysctl.h>

#include "tables/table.h"
#include "tables/rule_cache.h"

static int sysctl_unwind_user_tables __read_mostly = 1;

/**
 * unwind_tables_start - prepare a walk to use tables
 * @w: the walk, whose memo has been checked in this RCU read-side section
 *
 * Return: false if tables are turned off.
 */
bool unwind_tables_start(struct unwind_walk *w)
{
	struct unwind_vma_cache *memo = w->memo;
	unsigned int i;

	/* Pairs with proc_dointvec_minmax(). */
	if (!READ_ONCE(sysctl_unwind_user_tables))
		return false;

	if (memo->word_size != w->regs->word_size) {
		memo->word_size = w->regs->word_size;
		memo->nr_codes = 0;
	}
	for (i = 0; i < memo->nr_codes; i++) {
		const struct unwind_code *code = &memo->codes[i];

		if (code->inode && unwind_file_stamp(code->inode) != code->stamp)
			memo->nr_codes = 0;
	}
	return true;
}

static __always_inline const struct unwind_code *find_code(const struct unwind_vma_cache *memo,
							   unsigned long addr)
{
	const struct unwind_code *code, *end = memo->codes + memo->nr_codes;

	for (code = memo->codes; code < end; code++) {
		if (addr - code->start < code->size)
			return code;
	}
	return NULL;
}

static __always_inline bool warm_rule(const struct unwind_code *code, unsigned long addr,
				      unsigned int word_size, struct unwind_rule *rule)
{
	if (likely(code->key))
		return unwind_cache_find(unwind_rule_cache, code->key + (addr - code->start), rule);
	*rule = unwind_rule_fp(word_size);
	return true;
}

static void find_rule(struct unwind_walk *w, unsigned long addr, struct unwind_rule *rule)
{
	const struct unwind_code *code = find_code(w->memo, addr);

	if (!(code && warm_rule(code, addr, w->regs->word_size, rule)) &&
	    !unwind_code_rule(w, addr, rule))
		*rule = unwind_rule_fp(w->regs->word_size);
}

/*
 * The byte whose rule holds for the frame where @w stands. After a call, that is
 * a byte of the call: if it never returns, the next one is another function's.
 */
static __always_inline unsigned long code_address(const struct unwind_walk *w)
{
	if (w->nr == 1)
		return w->ip - w->regs->in_syscall;
	return w->ip - (w->nr != w->signal_nr);
}

/*
 * unwind_walk_step(), for as long as the rules are cached and plain, and the
 * frames climb. Most functions save the frame pointer only to use its register,
 * so it stays in memory, at fp_at, until a rule needs it.
 */
static __always_inline void sprint(struct unwind_walk *w, const unsigned int word_size)
{
	unsigned long *const full = w->entries + w->max, start = w->memo->stack_start;
	unsigned long addr = code_address(w), sp = w->sp, fp = w->fp, fp_at = 0, slots;
	long out = (long)w->nr - w->max;
	struct unwind_code code = {};
	struct unwind_rule rule;

	slots = unwind_sprint_begin(w, word_size);
	if (!slots)
		return;
	do {
		unsigned long cfa, slot, ra;

		if (unlikely(addr - code.start >= code.size)) {
			const struct unwind_code *found = find_code(w->memo, addr);

			if (!found)
				break;
			code = *found;
		}
		if (!warm_rule(&code, addr, word_size, &rule) || !(rule.flags & UNWIND_RULE_PLAIN))
			break;

		if (rule.cfa_base == UNWIND_BASE_FP) {
			if (fp_at) {
				slot = unwind_sprint_slot(start, fp_at, word_size);
				if (slot >= slots)
					break;
				slot = array_index_nospec(slot, slots);
				fp = unwind_sprint_peek(start, slot, word_size);
			}
			/* A 0 may stand for an absent page. */
			if (!fp)
				break;
			cfa = fp + rule.cfa_offset;
		} else {
			cfa = sp + rule.cfa_offset;
		}
		slot = unwind_sprint_slot(start, cfa - word_size, word_size);
		if (cfa <= sp || slot >= slots)
			break;
		ra = unwind_sprint_peek(start, array_index_nospec(slot, slots), word_size);
		if (!unwind_is_return_address(ra))
			break;

		if (rule.fp_offset)
			fp_at = cfa + rule.fp_offset;
		if (rule.aux_offset != UNWIND_AUX_SAME)
			w->aux_at = cfa + rule.aux_offset;
		full[out] = ra;
		addr = ra - 1;
		sp = cfa;
	} while (++out);
	unwind_sprint_end();

	w->nr = w->max + out;
	w->ip = full[out - 1];
	w->sp = sp;
	if (fp_at)
		w->fp = unwind_saved_fp(w, fp_at);
}

/* Can @base be evaluated in the frame where @w stands? */
static bool base_is_known(const struct unwind_walk *w, u8 base)
{
	base &= ~UNWIND_LOAD;
	if (base == UNWIND_BASE_AUX)
		return IS_ALIGNED(w->aux_at, 2);
	return base >= ARCH_UNWIND_USER_NR_REGS || w->nr == 1 || w->nr == w->signal_nr;
}

/**
 * unwind_tables_sprint - take the frames that are easy, and find the next one's rule
 * @w: a walk with room for another frame
 * @rule: where to put the rule for the frame where @w then stands, unless it is full
 */
void unwind_tables_sprint(struct unwind_walk *w, struct unwind_rule *rule)
{
	const struct unwind_user_regs *regs = w->regs;

	/* A guess about the first frame can be bettered. */
	if (w->nr > 1 || !(regs->at_entry || regs->clone_rewind)) {
		if (regs->word_size == 8)
			sprint(w, 8);
		else if (IS_ENABLED(CONFIG_COMPAT))
			sprint(w, 4);
		if (w->nr == w->max)
			return;
	}

	find_rule(w, code_address(w), rule);
	/* glibc ends clone()'s table before the system call, for the sake of the child. */
	if (rule->flags & UNWIND_RULE_GUESS && w->nr == 1 && regs->clone_rewind)
		find_rule(w, w->ip - regs->clone_rewind - 1, rule);
	if (rule->ra_base != UNWIND_BASE_NONE &&
	    !(base_is_known(w, rule->cfa_base) && base_is_known(w, rule->ra_base)))
		*rule = unwind_rule_fp(regs->word_size);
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
