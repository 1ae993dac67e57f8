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

/* Get the rule for the next frame, which has @flags. Returns the flags of its caller, or 0. */
static __always_inline unsigned int next_rule(const struct fast_walk *f, struct unwind_walk *w,
					      const struct unwind_code *code, unsigned int flags,
					      struct unwind_simple_rule *rule, bool *known)
{
	const struct unwind_user_abi *abi = unwind_derive_abi();
	unsigned long key = unwind_key_of(&f->next, flags), seq;
	const struct unwind_slot *slot = unwind_slot_find(w->cache->generated, key, &seq);
	const struct unwind_derived *derived = &slot->derived;
	bool certain;

	*known = false;
	if (!slot || !unwind_code_is_unchanged(w, code, derived, f->next.ip))
		return 0;
	/* These reads race with a writer. The count is checked afterwards. */
	certain = READ_ONCE(derived->certain);
	if (READ_ONCE(derived->kind) == UNWIND_DERIVED_RECORD) {
		*rule = unwind_simple_record(abi);
		flags = BY_RECORD | (certain ? 0 : UNWIND_FRAME_SP_BOUND);
		flags = key & UNWIND_KEY_NEAR_FP ? flags : 0;
	} else if (READ_ONCE(derived->kind) == UNWIND_DERIVED_SIMPLE && certain &&
		   !(flags & UNWIND_FRAME_SP_BOUND)) {
		*rule = data_race(unwind_simple_of(&derived->rule));
		flags = UNWIND_FRAME_GUESSED;
	} else {
		flags = 0;
	}
	*known = unwind_slot_is_intact(slot, seq);
	return flags;
}

/* Returns the number of frames before the first step that was not by a frame record, or 0. */
static noinline unsigned int follow(struct unwind_walk *w)
{
	const struct unwind_user_abi *abi = unwind_derive_abi();
	unsigned int flags = 0, next_flags = w->frame.flags, first_derived = 0;
	const struct unwind_code *code = w->cache->codes;
	struct fast_walk f __uninitialized;
	struct unwind_simple_rule rule;

	if (!begin(&f, w, abi))
		return 0;
	f.next.ip = w->frame.ip;
	while (find_mapping(&f, w, &code)) {
		unsigned int caller_flags = BY_RECORD;
		bool known;

		/* A frame record counts only if it links to the next. */
		if (next_flags & UNWIND_FRAME_RECORD && flags &&
		    !unwind_is_near(f.next.fp, f.next.sp))
			break;
		if (unwind_code_has_chunks(code, f.next.ip - 1)) {
			known = flags && next_flags & UNWIND_FRAME_RECORD &&
				has_only_record(&f, w, code, abi);
			rule = unwind_simple_record(abi);
		} else {
			caller_flags = next_rule(&f, w, code, next_flags, &rule, &known);
		}
		if (!known)
			break;
		flags = next_flags | UNWIND_FRAME_GUESSED;
		next_flags = caller_flags;
		if (!take_frame(&f, w) || !next_flags ||
		    !unwind_window_step(&f.win, abi, &f.next, rule))
			break;
		if (next_flags == UNWIND_FRAME_GUESSED && !first_derived)
			first_derived = w->max + f.left;
	}
	finish(&f, w, flags);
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
