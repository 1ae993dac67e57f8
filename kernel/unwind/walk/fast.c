// SPDX-License-Identifier: GPL-2.0
/* The fast path of a walk by unwind tables, and the per-thread cache of rules. */
#include "code.h"
#include "step.h"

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
				       const struct unwind_user_abi *abi,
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
		.ra_slot = abi->call_size ? 0 : rule->ra_offset / abi->word_size,
		.from_fp = rule->cfa_base == UNWIND_BASE_FP,
	};
}

/**
 * struct cursor - the part of a walk that the fast path keeps in registers
 * @frame: the current frame. Its ip is the key of its rule: see unwind_code_address().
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
		struct unwind_rule rule = {};

		if (unlikely(!hit))
			return true;
		rule.cfa_base = hit->from_fp ? UNWIND_BASE_FP : UNWIND_BASE_SP;
		rule.cfa_offset = hit->cfa_offset;
		rule.ra_offset = hit->ra_slot * abi->word_size;
		rule.fp_offset = hit->fp_offset;
		if (!take_step(w, abi, c, &rule))
			return false;
	}
}

/*
 * The fast path for tables. It takes frames for as long as their mappings are
 * cached, and their rules are compiled and simple.
 *
 * Returns the rule of the frame at which it stopped, if that is why it stopped.
 */
static __always_inline const struct unwind_rule *follow_tables(struct unwind_walk *w,
							       const struct unwind_user_abi *abi)
{
	struct unwind_cached_rule *rules = w->vmas->rules;
	unsigned int insertions = UNWIND_CACHED_RULES / 2;
	const struct unwind_code *code = w->vmas->codes;
	const struct unwind_rule *rule = NULL;
	struct cursor c __uninitialized;

	if (!w->vmas->nr_codes || !unwind_window_open(&c.win, w, abi))
		return NULL;
	c.frame = w->frame;
	c.frame.ip = unwind_code_address(w) + 1;
	c.callee_fp = w->callee_fp;
	c.full = w->entries + w->max;
	c.left = (long)w->nr - w->max;
	OPTIMIZER_HIDE_VAR(c.full);

	while (!rules || follow_cached(w, abi, &c, rules)) {
		const struct unwind_rule *found;

		if (c.frame.ip - 1 - code->start >= code->size)
			code = unwind_code_find(w->vmas, c.frame.ip - 1);
		if (!code || !unwind_code_lookup(code, c.frame.ip - 1, abi, &found))
			break;

		if (unlikely(found->flags != UNWIND_RULE_SIMPLE)) {
			/*
			 * The slow path must see a walk's first fallback, and each one that
			 * leaves sp inexact. So none is cached.
			 */
			if (!(found->flags & UNWIND_RULE_FALLBACK) || !w->fallback_nr ||
			    abi->record_varies) {
				rule = found;
				break;
			}
		} else if (rules && insertions--) {
			cache_rule(w->vmas, c.frame.ip, abi, found);
		} else {
			/* A deep stack would only evict its own rules. */
			rules = NULL;
		}
		if (!take_step(w, abi, &c, found))
			break;
	}
	unwind_window_close(&c.win);

	if (w->nr != w->max + c.left)
		w->frame.aux_at = UNWIND_AUX_LOST;
	w->nr = w->max + c.left;
	w->callee_fp = c.callee_fp;
	w->frame.ip = c.full[c.left - 1];
	w->frame.sp = c.frame.sp;
	w->frame.fp = c.frame.fp;
	return rule;
}

/**
 * unwind_tables_fast_path - take frames for as long as their rules are compiled and simple
 * @w: a walk with room for another frame
 * @rule: where to put the rule of the frame at which it stops
 *
 * Return: true if @rule is set. Otherwise the walk is full, or the slow path must find it.
 */
bool unwind_tables_fast_path(struct unwind_walk *w, struct unwind_rule *rule)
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
