/* SPDX-License-Identifier: GPL-2.0 */
/* What the fast paths of a walk by tables share. */
#ifndef _UNWIND_FAST_H
#define _UNWIND_FAST_H

#include "code.h"
#include "window.h"

/**
 * struct fast_walk - the part of a walk that a fast path keeps in registers
 * @next: the frame that is to be looked up. Its ip is the key of its rule.
 * @full: the end of the entries
 * @left: the entry for @next, relative to @full. It counts up to 0, which saves a compare.
 * @win: the open window
 */
struct fast_walk {
	struct unwind_frame	next;
	unsigned long		*full;
	long			left;
	struct unwind_window	win;
};

/* Start with the current frame as the one to look up. Returns false if no fast path can run. */
static __always_inline bool begin(struct fast_walk *f, struct unwind_walk *w,
				  const struct unwind_user_abi *abi)
{
	/* A key of 0 would match every empty slot. */
	f->next.ip = unwind_code_address(&w->frame) + 1;
	if (!f->next.ip || !w->cache->nr_codes || !unwind_window_open(&f->win, w, abi))
		return false;
	f->next.sp = w->frame.sp;
	f->next.fp = w->frame.fp;
	f->next.aux_at = w->frame.aux_at;
	f->full = w->entries + w->max;
	f->left = (long)w->nr - 1 - w->max;
	/* Otherwise gcc computes it again for each frame. */
	OPTIMIZER_HIDE_VAR(f->full);
	return true;
}

/* Make the next frame the current one. Returns false if that fills the walk. */
static __always_inline bool take_frame(struct fast_walk *f, struct unwind_walk *w)
{
	f->full[f->left] = f->next.ip;
	w->frame.sp = f->next.sp;
	w->frame.fp = f->next.fp;
	w->frame.aux_at = f->next.aux_at;
	return likely(++f->left);
}

/* If the walk has moved on, its frame gets @flags. */
static __always_inline void finish(struct fast_walk *f, struct unwind_walk *w, unsigned int flags)
{
	unwind_window_close(&f->win);
	/* That entry may have been overwritten with its key. */
	w->entries[w->nr - 1] = w->frame.ip;
	if (w->max + f->left <= w->nr)
		return;
	w->nr = w->max + f->left;
	w->frame.ip = f->full[f->left - 1];
	w->frame.flags = flags;
	w->frame.answer = UNWIND_NOT_ASKED;
}

/* Make *@code the cached mapping of the next frame. Returns false if there is none. */
static __always_inline bool find_mapping(const struct fast_walk *f, struct unwind_walk *w,
					 const struct unwind_code **code)
{
	if (likely(f->next.ip - 1 - (*code)->start < (*code)->size))
		return true;
	*code = unwind_code_find(w->cache, f->next.ip - 1);
	return *code;
}

/* Find the rule of the next frame in the chunks of @code. Returns false if it is not compiled. */
static __always_inline bool find_rule(const struct fast_walk *f, const struct unwind_code *code,
				      const struct unwind_rule **rule)
{
	const struct unwind_chunk *chunk = unwind_code_chunk(code, f->next.ip - 1);

	if (unlikely(!chunk))
		return false;
	*rule = unwind_chunk_lookup(chunk, f->next.ip - 1 - code->bias);
	return true;
}

/* Has the next frame, which is in the chunks of @code, no rule but the frame pointer? */
static __always_inline bool has_only_record(const struct fast_walk *f, const struct unwind_walk *w,
					    const struct unwind_code *code,
					    const struct unwind_user_abi *abi)
{
	const struct unwind_rule *rule;

	/* The slow path must see the first guess in a file, to give it as the reason. */
	return w->reason && find_rule(f, code, &rule) && rule->flags & UNWIND_RULE_NO_ENTRY &&
	       unwind_rule_uses_record(rule, abi);
}

#endif /* _UNWIND_FAST_H */
