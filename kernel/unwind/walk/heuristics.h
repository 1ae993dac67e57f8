/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _UNWIND_HEURISTICS_H
#define _UNWIND_HEURISTICS_H

#include "walk.h"

/* Do the instructions of the current frame say that its frame pointer points at a record? */
static __always_inline bool unwind_has_derived_record(const struct unwind_walk *w)
{
	return w->frame.rule.flags & UNWIND_RULE_DERIVED &&
	       unwind_rule_uses_record(&w->frame.rule, unwind_walk_abi(w));
}

/* Does the walk derive rules for code that has no table? It does for the native ABI. */
static __always_inline bool unwind_derives_on_demand(const struct unwind_walk *w)
{
	return unwind_heuristics_enabled() && w->regs->word_size == 8;
}

/* The callers check unwind_derives_on_demand() or CONFIG_UNWIND_USER_HEURISTICS first. */
enum unwind_user_end unwind_generated_caller(struct unwind_walk *w, struct unwind_frame *caller);
void unwind_generated_fast_path(struct unwind_walk *w);

#ifdef CONFIG_UNWIND_USER_DERIVED_TABLES
bool unwind_call_vouches(struct unwind_walk *w, const struct unwind_frame *caller);
#else
static inline bool unwind_call_vouches(struct unwind_walk *w, const struct unwind_frame *caller)
{
	return false;
}
#endif

#endif /* _UNWIND_HEURISTICS_H */
