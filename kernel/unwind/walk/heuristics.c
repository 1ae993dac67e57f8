// SPDX-License-Identifier: GPL-2.0
/* The walker's use of instructions: derived rules, and stubs in generated code. */
#include <asm/unwind_walk.h>
#include <asm/unwind_user_insn.h>

#include "../compile/derive/effect.h"
#include "code.h"
#include "heuristics.h"

/* Derive the rule for code that returns within a few instructions, without a branch. */
static bool derive_stub(struct unwind_walk *w, struct unwind_rule *rule)
{
	unsigned int size = min(UNWIND_STUB_SIZE, PAGE_SIZE - offset_in_page(w->frame.ip));
	struct unwind_op ops[UNWIND_STUB_INSNS][UNWIND_INSN_OPS];
	unsigned int pos = 0, nr = 0;
	struct unwind_insn insn;
	u8 code[UNWIND_STUB_SIZE];

	if (w->regs->word_size != unwind_derive_abi()->word_size ||
	    !unwind_code_read(w, w->frame.ip, 0, code, size))
		return false;
	do {
		arch_unwind_user_decode(code + pos, size - pos, &insn);
		memcpy(ops[nr++], insn.ops, sizeof(insn.ops));
		pos += insn.size;
	} while (insn.flow <= UNWIND_FLOW_CALL && pos < size && nr < UNWIND_STUB_INSNS);
	if (insn.flow != UNWIND_FLOW_RETURN)
		return false;

	*rule = unwind_derived_entry();
	while (nr--) {
		if (!unwind_rule_before(rule, ops[nr]))
			return false;
	}
	/* A stub that restores fp may well have a frame record. */
	return rule->cfa_base == UNWIND_BASE_SP && rule->fp_base == UNWIND_BASE_FP;
}

/**
 * unwind_heuristic_rule - get a rule for the current frame from its instructions
 * @w: a walk whose current frame has no rule from a table
 * @rule: where to put the rule
 *
 * Return: false if the frame pointer is the best guess.
 */
bool unwind_heuristic_rule(struct unwind_walk *w, struct unwind_rule *rule)
{
	*rule = w->frame.rule;
	if (rule->flags & UNWIND_RULE_DERIVED)
		return !unwind_has_derived_record(w);
	/* Generated code that keeps frame pointers would pay for a search in each frame. */
	return unwind_heuristics_enabled() && !unwind_came_by_fp(&w->frame) && derive_stub(w, rule);
}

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
