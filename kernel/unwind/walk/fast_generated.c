// SPDX-License-Identifier: GPL-2.0
/*
 * The fast path through generated code.
 *
 * It takes a caller only if that has a rule already, as a return address. That stands in for the
 * checks with which unwind_generated_caller() has taken the same frame before.
 */
#include "../stats.h"
#include "fast.h"
#include "generated.h"
#include "heuristics.h"

#define BY_RECORD	(UNWIND_FRAME_RECORD | UNWIND_FRAME_GUESSED)

/* Is the code of a rule unchanged, and all in @code? Another thread may be writing the rule. */
static __always_inline bool is_unchanged(struct unwind_walk *w, const struct unwind_code *code,
					 const struct unwind_derived *derived, unsigned long ip)
{
	u64 hash = READ_ONCE(derived->hash);
	unsigned long blocks, at;

	for (unsigned long i = 0; i < UNWIND_DEMAND_SPANS; i++) {
		blocks = READ_ONCE(derived->blocks[i]);
		if (!blocks)
			break;
		at = unwind_span_start(ip, READ_ONCE(derived->first[i]));
		if (!unwind_may_hash(w, blocks) ||
		    !unwind_hash_code(&hash, code, at, blocks * UNWIND_BLOCK))
			return false;
	}
	return !hash;
}

/* Make the next frame, which has @flags, the current one. Returns false if that fills the walk. */
static __always_inline bool take(struct fast_walk *f, struct unwind_walk *w, unsigned int flags)
{
	w->frame.flags = flags;
	return take_frame(f, w);
}

/* Returns the number of frames before the first step that was not by a frame record, or 0. */
static noinline unsigned int follow(struct unwind_walk *w)
{
	const struct unwind_user_abi *abi = unwind_derive_abi();
	struct unwind_table *table = w->cache->generated;
	unsigned int flags = w->frame.flags, first_derived = 0;
	const struct unwind_code *code = w->cache->codes;
	struct fast_walk f __uninitialized;

	if (!begin(&f, w, abi))
		return 0;
	f.next.ip = w->frame.ip;
	while (find_mapping(&f, w, &code)) {
		unsigned long key = unwind_key_of(&f.next, flags), seq;
		struct unwind_simple_rule rule = unwind_simple_record(abi);
		const struct unwind_slot *slot;
		bool certain = true;
		u8 kind;

		/* A frame record counts only if it links to the next. */
		if (flags & UNWIND_FRAME_RECORD && !(key & UNWIND_KEY_NEAR_FP))
			break;
		if (unlikely(unwind_code_has_chunks(code, f.next.ip - 1))) {
			if (!(flags & UNWIND_FRAME_RECORD) || f.left + w->max < w->nr ||
			    !has_only_record(&f, w, code, abi))
				break;
		} else {
			slot = unwind_slot_find(table, key, &seq);
			if (!slot || !code->readable ||
			    !is_unchanged(w, code, &slot->derived, f.next.ip))
				break;
			/* These reads race with a writer. The count is checked afterwards. */
			certain = READ_ONCE(slot->derived.certain);
			kind = READ_ONCE(slot->derived.kind);
			if (kind == UNWIND_DERIVED_SIMPLE && certain &&
			    !(flags & UNWIND_FRAME_SP_BOUND)) {
				struct unwind_simple_rule own;

				/* Likewise. */
				own = data_race(unwind_simple_of(&slot->derived.rule));
				own.aux_offset = UNWIND_AUX_LOST;
				if (!unwind_slot_is_intact(slot, seq) || !take(&f, w, flags) ||
				    !unwind_window_step(&f.win, abi, &f.next, own))
					break;
				flags = UNWIND_FRAME_GUESSED;
				if (unlikely(!first_derived))
					first_derived = w->max + f.left;
				continue;
			}
			if (!unwind_slot_is_intact(slot, seq))
				break;
			if (kind != UNWIND_DERIVED_RECORD || !(key & UNWIND_KEY_NEAR_FP)) {
				take(&f, w, flags);
				break;
			}
		}
		if (!take(&f, w, flags) || !unwind_window_step(&f.win, abi, &f.next, rule))
			break;
		flags = BY_RECORD | (certain ? 0 : UNWIND_FRAME_SP_BOUND);
	}
	finish(&f, w, w->frame.flags);
	return first_derived < w->nr ? first_derived : 0;
}

/**
 * unwind_generated_fast_path - take frames for as long as their derived rules are kept
 * @w: a walk by tables, whose cache has the table of the address space
 *
 * Context: That of @w, under RCU, after unwind_code_check().
 */
void unwind_generated_fast_path(struct unwind_walk *w)
{
	unsigned int start = w->nr, first_derived;
	bool by_fp = unwind_came_by_fp(&w->frame);

	if (start == w->max || w->frame.answer == UNWIND_HAS_RULE || !unwind_derives_on_demand(w))
		return;
	first_derived = follow(w);
	if (w->nr == start)
		return;

	unwind_entry_use(&w->cache->generated->entry);
	w->guess_nr = w->guess_nr ?: start;
	if (first_derived && !w->reason) {
		w->reason = UNWIND_REASON_HEURISTIC;
		w->reason_nr = first_derived;
		unwind_count(UNWIND_STAT_HEURISTIC_WALKS);
	}
	if (w->nr - start >= UNWIND_VOUCHING_FRAMES || (by_fp && w->doubt_nr == start - 1))
		w->doubt_nr = 0;
}
