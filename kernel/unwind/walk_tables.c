// SPDX-License-Identifier: GPL-2.0
/* Walking by unwind tables: the fast path, and the slow path with its fallback. */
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
 * A key is in this slot of the rule cache, or in one of the three in the same cache
 * line. Unlike the golden ratio, the factor also spreads keys that are a power of two
 * apart, as aligned functions are.
 */
static __always_inline unsigned int rule_slot(unsigned long key)
{
	return (u32)key * 0x363f065bU >> (32 - ilog2(UNWIND_CACHED_RULES));
}

static __always_inline const struct unwind_cached_rule *
find_cached(const struct unwind_cached_rule *rules, unsigned long key)
{
	unsigned int slot = rule_slot(key), way;

	if (likely(rules[slot].key == key))
		return &rules[slot];
	for (way = 1; way < 4; way++) {
		if (rules[slot ^ way].key == key)
			return &rules[slot ^ way];
	}
	return NULL;
}

static __always_inline void cache_rule(struct unwind_vma_cache *vmas, unsigned long key,
				       const struct unwind_rule *rule)
{
	struct unwind_cached_rule *rules = vmas->rules;
	unsigned int slot = rule_slot(key);

	/* The rule that was in the slot replaces each of the others in turn. */
	vmas->way = vmas->way < 3 ? vmas->way + 1 : 1;
	if (rules[slot].key)
		rules[slot ^ vmas->way] = rules[slot];
	rules[slot] = (struct unwind_cached_rule) {
		.key = key,
		.cfa_offset = rule->cfa_offset,
		.fp_offset = rule->fp_offset,
		.from_fp = rule->cfa_base == UNWIND_BASE_FP,
	};
}

/**
 * struct cursor - the part of a walk that the fast path keeps in registers
 * @frame: the current frame. Its ip is the key of its rule: see code_address().
 * @callee_fp: as in &struct unwind_walk
 * @full: the end of the entries
 * @left: the next entry, relative to @full. It counts up to 0, which saves a compare.
 * @win: the open window
 */
struct cursor {
	struct unwind_frame	frame;
	unsigned long		callee_fp;
	unsigned long		*full;
	long			left;
	struct unwind_window	win;
};

/* Take a step by a simple rule. Returns false if that fails or fills the walk. */
static __always_inline bool take_step(struct unwind_walk *w, const struct unwind_user_abi *abi,
				      struct cursor *c, const struct unwind_rule *rule)
{
	struct unwind_rule simple = unwind_rule_simple(rule, abi);
	unsigned long fp = c->frame.fp;

	if (unlikely(unwind_step(w, abi, &c->frame, &simple, &c->win) != UNWIND_CONTINUE))
		return false;
	c->callee_fp = fp;
	c->full[c->left] = c->frame.ip;
	return likely(++c->left);
}

/* Take frames for as long as their rules are cached. Returns false if take_step() did. */
static __always_inline bool follow_cached(struct unwind_walk *w, const struct unwind_user_abi *abi,
					  struct cursor *c, const struct unwind_cached_rule *rules)
{
	for (;;) {
		const struct unwind_cached_rule *hit = find_cached(rules, c->frame.ip);
		struct unwind_rule rule = { .ra_offset = -abi->call_size };

		if (unlikely(!hit))
			return true;
		rule.cfa_base = hit->from_fp ? UNWIND_BASE_FP : UNWIND_BASE_SP;
		rule.cfa_offset = hit->cfa_offset;
		rule.fp_offset = hit->fp_offset;
		if (!take_step(w, abi, c, &rule))
			return false;
	}
}

/*
 * The fast path for tables. It takes frames for as long as their mappings are
 * cached, and their rules are compiled and simple.
 *
 * Returns the rule of the frame at which it stopped, if it is known and not simple.
 */
static __always_inline const struct unwind_rule *follow_tables(struct unwind_walk *w,
							       const struct unwind_user_abi *abi)
{
	/* The rule cache has no room for the place of the return address. */
	struct unwind_cached_rule *rules = abi->call_size ? w->vmas->rules : NULL;
	unsigned int insertions = UNWIND_CACHED_RULES / 2;
	const struct unwind_rule *rule = NULL;
	struct cursor c __uninitialized;

	if (!unwind_window_open(&c.win, w, abi))
		return NULL;
	c.frame = w->frame;
	c.frame.ip = code_address(w) + 1;
	c.callee_fp = w->callee_fp;
	c.full = w->entries + w->max;
	c.left = (long)w->nr - w->max;
	OPTIMIZER_HIDE_VAR(c.full);

	while (!rules || follow_cached(w, abi, &c, rules)) {
		const struct unwind_code *code = unwind_code_find(w->vmas, c.frame.ip - 1);
		const struct unwind_rule *found;

		if (!code || !unwind_code_lookup(code, c.frame.ip - 1, abi, &found))
			break;
		if (unlikely(!(found->flags & UNWIND_RULE_SIMPLE))) {
			rule = found;
			break;
		}
		/* A deep stack would only evict its own rules. */
		if (rules && insertions--)
			cache_rule(w->vmas, c.frame.ip, found);
		else
			rules = NULL;
		if (!take_step(w, abi, &c, found))
			break;
	}
	unwind_window_close();

	if (w->nr != w->max + c.left)
		w->frame.aux_at = UNWIND_AUX_LOST;
	w->nr = w->max + c.left;
	w->callee_fp = c.callee_fp;
	w->frame.ip = c.full[c.left - 1];
	w->frame.sp = c.frame.sp;
	w->frame.fp = c.frame.fp;
	return rule;
}

static noinline bool fast_path(struct unwind_walk *w, struct unwind_rule *rule)
{
	struct unwind_vma_cache *vmas = w->vmas;
	const struct unwind_rule *found = NULL;

	guard(rcu)();
	unwind_code_check(vmas);
	if (unlikely(!vmas->rules_valid) && vmas->rules) {
		memset(vmas->rules, 0, UNWIND_CACHED_RULES * sizeof(*vmas->rules));
		vmas->rules_valid = true;
	}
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
		return true;
	}
	w->frame = frame;
	return false;
}

/* Take a step by @rule, or else by the frame pointer. */
static enum unwind_user_end slow_path(struct unwind_walk *w, struct unwind_rule *rule)
{
	enum unwind_user_end end;

	if (!base_is_known(w, rule->cfa_base) || !base_is_known(w, rule->ra_base)) {
		/* Few rules need the register that the fast path does not track. Start again. */
		if (!w->slow && (rule->cfa_base & ~UNWIND_LOAD) == UNWIND_BASE_AUX) {
			unwind_walk_rewind(w);
			w->slow = true;
			return UNWIND_CONTINUE;
		}
		*rule = unwind_rule_fp(unwind_walk_abi(w));
	}
	if (w->nr == 1 && w->regs->at_entry && rule->flags & UNWIND_RULE_FALLBACK)
		*rule = unwind_rule_entry(unwind_walk_abi(w), 0);

	w->callee_fp = w->frame.fp;
	end = unwind_walk_step(w, rule);
	if (end == UNWIND_CONTINUE || end == UNWIND_END_LOOP || rule->flags & UNWIND_RULE_FALLBACK)
		return end;
	/* A frame pointer outside this frame is data, or is left over from another stack. */
	if (w->frame.fp - w->frame.sp > UNWIND_RETRY_REACH)
		return end;
	return retry_by_fp(w, w->nr, w->frame.fp) ? UNWIND_CONTINUE : end;
}

static enum unwind_user_end drop_unlikely_frames(struct unwind_walk *w, enum unwind_user_end end)
{
	w->nr -= w->strays;
	/*
	 * The code that missed may use the frame pointer for data, and that can point at
	 * a stale return address. A real frame record is nearly always followed by another.
	 */
	if (w->missed && w->nr == w->missed_nr + 1)
		w->nr--;
	return w->strays ? UNWIND_END_BAD_FRAME : end;
}

/**
 * unwind_tables_advance - run the fast path, then take one step on the slow path
 * @w: a walk with room for another frame
 *
 * A walk goes on through a frame that is not in code, because a JIT makes its code
 * writable at times. Such frames are dropped if no frame in code follows them.
 *
 * Return: UNWIND_CONTINUE, or why there is no further frame.
 */
enum unwind_user_end unwind_tables_advance(struct unwind_walk *w)
{
	const struct unwind_user_regs *regs = w->regs;
	struct unwind_rule rule __uninitialized;
	unsigned int strays = w->strays, nr = w->nr;
	enum unwind_user_end end;
	bool in_code = true;

	w->strays = 0;
	/* The first frame needs the slow path at a uprobe or in clone(). */
	if (nr == 1 && (regs->at_entry || regs->clone_rewind)) {
		unwind_code_rule(w, code_address(w), &rule);
		/* glibc's FDE for clone() ends before the system call, to protect the child. */
		if (rule.flags & UNWIND_RULE_FALLBACK && regs->clone_rewind)
			unwind_code_rule(w, w->frame.ip - regs->clone_rewind - 1, &rule);
	} else if (!fast_path(w, &rule)) {
		if (w->nr == w->max)
			return UNWIND_END_DEPTH;
		in_code = unwind_code_rule(w, code_address(w), &rule);
	}
	if (rule.ra_base == UNWIND_BASE_NONE)
		return UNWIND_END_OUTERMOST;

	/* A signal can interrupt a task at any address. */
	if (!in_code && !unwind_frame_was_interrupted(w)) {
		strays = w->nr == nr ? strays : 0;
		if (!strays && retry_by_fp(w, w->nr - 1, w->callee_fp))
			return UNWIND_CONTINUE;
		w->strays = strays + 1;
	}

	end = slow_path(w, &rule);
	if (end == UNWIND_CONTINUE || end == UNWIND_END_LOOP)
		return end;
	return drop_unlikely_frames(w, end);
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
