/* SPDX-License-Identifier: GPL-2.0 */
/* Searching the code that follows an address for what tells its rule. */
#ifndef _UNWIND_SEARCH_H
#define _UNWIND_SEARCH_H

#include "effect.h"
#include "text.h"

enum unwind_goal {
	UNWIND_GOAL_START,	/* whether a function starts here; the first call ends the search */
	UNWIND_GOAL_RULE,	/* the rule */
	UNWIND_GOAL_RETURN,	/* whether the function that starts here returns */
};

enum unwind_found {
	UNWIND_FOUND_NOTHING,
	UNWIND_FOUND_NO_WAY_OUT,	/* every path ends in a trap, a loop or a last call */
	UNWIND_FOUND_BODY,		/* no rule, but the stack is already aligned for a call */
	UNWIND_FOUND_RULE,
};

/**
 * struct unwind_path - how far one path of a search has come
 * @address: the address of its next instruction
 * @sp: the stack pointer, as a distance from the first value of @base
 * @top: the highest @sp so far
 * @call_sp: with @called, the highest @sp at which it has made a call
 * @fp_at: the slot from which fp was last loaded
 * @pushed_at: with @pushed, the slot that holds fp
 * @base: UNWIND_BASE_SP or UNWIND_BASE_FP
 * @fp: what has become of the first value of fp; see search.c
 * @pushed: it has saved fp, as a prologue does
 * @in_body: it has shown that no function starts where it did
 * @called: it has continued after a call
 * @grown: its last change of sp was downwards
 * @unpopped: the stack still has the arguments of a call, which may not have returned
 */
struct unwind_path {
	u64	address;
	s32	sp;
	s32	top;
	s32	call_sp;
	s32	fp_at;
	s32	pushed_at;
	u8	base;
	u8	fp;
	bool	pushed;
	bool	in_body;
	bool	called;
	bool	grown;
	bool	unpopped;
};

/**
 * struct unwind_search - the memory for searches
 * @text: the segment that is searched
 * @keeps_fp: the code keeps frame pointers, and need not use the stack as the ABI says
 * @left: the instructions that all further searches together may decode
 * @complete: the current search has followed every path so far
 * @nr_pending: the number of @pending
 * @pending: the branches that the current search has not taken yet
 * @seen: a bit for the hash of each branch and jump that it has passed
 */
struct unwind_search {
	struct unwind_text	*text;
	bool			keeps_fp;
	unsigned int		left;
	bool			complete;
	unsigned int		nr_pending;
	struct unwind_path	pending[UNWIND_SEARCH_BRANCHES];
	u64			seen[32];
};

enum unwind_found unwind_search(struct unwind_search *s, u64 address, enum unwind_goal goal,
				struct unwind_rule *rule);

#endif /* _UNWIND_SEARCH_H */
