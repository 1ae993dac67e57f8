// SPDX-License-Identifier: GPL-2.0
/* Checking a guess against the rules that have been derived for a file. */
#include <asm/unwind_walk.h>

#include "code.h"
#include "heuristics.h"

/* Is @addr in the function that starts at @start? Only one chunk is searched. */
static bool in_function(struct unwind_walk *w, unsigned long start, unsigned long addr)
{
	unsigned int left = UNWIND_MAX_FUNCTION_ROWS;
	const struct unwind_chunk *chunk;
	const struct unwind_code *code;
	const u16 *first, *row;

	guard(rcu)();
	unwind_code_check(w->cache);
	code = unwind_code_find(w->cache, addr);
	if (!code || !unwind_code_has_chunks(code, addr) || start > addr ||
	    addr - start > (addr - code->bias) % UNWIND_CHUNK_SIZE)
		return false;
	chunk = unwind_code_chunk(code, addr);
	if (!chunk)
		return false;

	first = unwind_chunk_row(chunk, start - code->bias);
	for (row = unwind_chunk_row(chunk, addr - code->bias); row != first; row--) {
		const struct unwind_rule *rule = unwind_chunk_rule(chunk, row);

		/* Another function may start wherever no rule could be derived. */
		if (!left-- || rule->flags != UNWIND_RULE_DERIVED ||
		    rule->cfa_base == UNWIND_BASE_NONE)
			return false;
	}
	return unwind_chunk_rule(chunk, first)->flags & UNWIND_RULE_START;
}

/**
 * unwind_call_vouches - has a caller called the function of the current frame?
 * @w: the walk
 * @caller: the caller that a guess has found
 *
 * A stale return address is nearly always that of a call of another function.
 *
 * Return: true if @caller follows a direct call, and the derived rules say that its
 * target is the start of that function.
 */
bool unwind_call_vouches(struct unwind_walk *w, const struct unwind_frame *caller)
{
	u8 code[ARCH_UNWIND_USER_DIRECT_CALL];
	unsigned long target;

	if (!(w->frame.rule.flags & UNWIND_RULE_DERIVED) ||
	    !unwind_code_read_before(w, caller->ip, code, sizeof(code)))
		return false;
	target = arch_unwind_user_call_target(code, caller->ip);
	return target && in_function(w, target, unwind_code_address(&w->frame));
}
