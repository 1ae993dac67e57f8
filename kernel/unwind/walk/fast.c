// SPDX-License-Identifier: GPL-2.0
/*
 * The fast paths of a walk by unwind tables, and the per-thread cache of rules.
 *
 * They take only those steps that unwind_find_caller() would take too. As there, a caller
 * becomes the current frame only once it has been looked up.
 */
#include "fast.h"
#include "heuristics.h"

/*
 * A key is in this slot of the rule cache, or in one of the three in the same cache
 * line. Unlike the golden ratio, the factor also spreads keys that are a power of two
 * apart, as aligned functions are.
 */
static __always_inline unsigned int rule_slot(unsigned long key)
{
	return (u32)key * 0x363f065bU >> (32 - ilog2(UNWIND_CACHED_RULES));
}

static __always_inline bool find_cached(const struct unwind_cached_rule *rules, unsigned long key,
					const struct unwind_cached_rule **hit)
{
	unsigned long slot = rule_slot(key), way;

	*hit = &rules[slot];
	for (way = 1; unlikely((*hit)->key != key); way++) {
		if (way == 4)
			return false;
		*hit = &rules[slot ^ way];
	}
	return true;
}

static __always_inline void cache_rule(struct unwind_cache *cache, unsigned long key,
				       const struct unwind_user_abi *abi,
				       const struct unwind_rule *rule)
{
	struct unwind_cached_rule *rules = cache->rules;
	unsigned int slot = rule_slot(key);

	/* The rule that was in the slot replaces each of the others in turn. */
	cache->way = cache->way < 3 ? cache->way + 1 : 1;
	if (rules[slot].key)
		rules[slot ^ cache->way] = rules[slot];
	rules[slot] = (struct unwind_cached_rule) {
		.key = key,
		.cfa_offset = rule->cfa_offset,
		.fp_offset = rule->fp_offset,
		.aux_offset = rule->aux_offset,
		.ra_words = abi->call_size ? 0 : -rule->ra_offset / abi->word_size,
		.from_fp = rule->cfa_base == UNWIND_BASE_FP,
	};
}

static __always_inline struct unwind_simple_rule
simple_of_cached(const struct unwind_cached_rule *rule, const struct unwind_user_abi *abi)
{
	return (struct unwind_simple_rule) {
		rule->from_fp, rule->cfa_offset, -rule->ra_words * abi->word_size, rule->fp_offset,
		rule->aux_offset,
	};
}

/* Take frames for as long as their rules are cached. Returns false if the fast path is over. */
static __always_inline bool follow_cached(struct fast_walk *f, struct unwind_walk *w,
					  const struct unwind_user_abi *abi,
					  const struct unwind_cached_rule *rules)
{
	const struct unwind_cached_rule *hit;

	while (likely(find_cached(rules, f->next.ip, &hit))) {
		if (!take_frame(f, w) ||
		    !unwind_window_step(&f->win, abi, &f->next, simple_of_cached(hit, abi)))
			return false;
	}
	return true;
}

/* Take frames for as long as their mappings are cached, and tables have simple rules for them. */
static __always_inline void follow_tables(struct unwind_walk *w, const struct unwind_user_abi *abi)
{
	const struct unwind_code *code = w->cache->codes;
	struct unwind_cached_rule *rules = w->cache->rules_valid ? w->cache->rules : NULL;
	unsigned int insertions = UNWIND_CACHED_RULES / 2;
	const struct unwind_rule *rule, *last = NULL;
	struct fast_walk f __uninitialized;

	if (!begin(&f, w, abi))
		return;
	while (!rules || follow_cached(&f, w, abi, rules)) {
		if (!find_mapping(&f, w, &code) || !unwind_code_has_chunks(code, f.next.ip - 1) ||
		    !find_rule(&f, code, &rule))
			break;
		if (unlikely(rule->flags != UNWIND_RULE_SIMPLE)) {
			if (!(rule->flags & UNWIND_RULE_NO_ENTRY)) {
				take_frame(&f, w);
				last = rule;
			}
			break;
		}

		/* A deep stack would only evict its own rules. */
		if (rules && insertions--)
			cache_rule(w->cache, f.next.ip, abi, rule);
		else
			rules = NULL;
		if (!take_frame(&f, w) ||
		    !unwind_window_step(&f.win, abi, &f.next, unwind_simple_of(rule)))
			break;
	}
	finish(&f, w, 0);
	if (last) {
		w->frame.answer = UNWIND_HAS_RULE;
		w->frame.rule = *last;
	}
}

/* Take frames that have no rule but the frame pointer, for as long as their records link. */
static __always_inline void follow_records(struct unwind_walk *w, const struct unwind_user_abi *abi)
{
	const struct unwind_code *code = w->cache->codes;
	bool on_demand = unwind_derives_on_demand(w);
	struct fast_walk f __uninitialized;

	if (!begin(&f, w, abi))
		return;
	while (unwind_is_near(f.next.fp, f.next.sp) && find_mapping(&f, w, &code)) {
		if (unwind_code_has_chunks(code, f.next.ip - 1) ?
		    !has_only_record(&f, w, code, abi) : on_demand)
			break;
		if (!take_frame(&f, w) ||
		    !unwind_window_step(&f.win, abi, &f.next, unwind_simple_record(abi)))
			break;
	}
	finish(&f, w, UNWIND_FRAME_RECORD | UNWIND_FRAME_GUESSED);
}

/* The frame pointer has led to the current frame. Returns true if tables may take over. */
static noinline bool after_fp(struct unwind_walk *w)
{
	/* The slow path must see the record that vouches for the first. */
	if (w->doubt_nr == w->nr - 1)
		return false;
	/* Where sp is only a lower bound, the slow path must recover it. */
	if (w->frame.answer == UNWIND_HAS_RULE)
		return !unwind_walk_abi(w)->record_varies;
	if (w->regs->word_size == 8)
		follow_records(w, arch_unwind_user_abi(8));
	else if (IS_ENABLED(CONFIG_COMPAT))
		follow_records(w, arch_unwind_user_abi(4));
	return false;
}

/*
 * The cache has been emptied, or has no room for rules. Rules are not cached at once, because
 * that is wasted on a process that maps code between its samples, or has only one.
 */
static noinline void refill(struct unwind_walk *w)
{
	struct unwind_mapping map __uninitialized;
	struct unwind_cache *cache = w->cache;

	if (!cache->nr_codes) {
		unwind_code_get(w, unwind_code_address(&w->frame), &map);
		unwind_stack_cache(w, w->frame.sp);
	} else if (cache->rules) {
		memset(cache->rules, 0, UNWIND_CACHED_RULES * sizeof(*cache->rules));
		cache->rules_valid = true;
	}
}

/**
 * unwind_tables_fast_path - take frames for as long as they are ordinary
 * @w: a walk by tables, with room for another frame
 */
void unwind_tables_fast_path(struct unwind_walk *w)
{
	struct unwind_cache *cache = w->cache;

	if (unlikely(w->reason == UNWIND_REASON_NOT_COMPILED))
		return;

	guard(rcu)();
	unwind_code_check(cache);
	if (unlikely(unwind_came_by_fp(&w->frame)) ? after_fp(w) :
						     w->frame.answer <= UNWIND_HAS_RULE) {
		if (unlikely(!cache->rules_valid))
			refill(w);
		if (w->regs->word_size == 8)
			follow_tables(w, arch_unwind_user_abi(8));
		else if (IS_ENABLED(CONFIG_COMPAT))
			follow_tables(w, arch_unwind_user_abi(4));
	}
	if (IS_ENABLED(CONFIG_UNWIND_USER_HEURISTICS) && unlikely(cache->generated))
		unwind_generated_fast_path(w);
}
