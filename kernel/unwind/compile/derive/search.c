// SPDX-License-Identifier: GPL-2.0
/*
 * Searching the code that follows an address for what tells its rule: a return, the setup
 * of a frame record, or the alignment of the stack at a call.
 *
 * The search is depth first, and can go anywhere in the segment. So it also finds the rule
 * for the cold part of a function, and for the middle of one that is larger than a chunk.
 */
#include <linux/minmax.h>
#include <linux/string.h>
#include <asm/unwind_user_insn.h>

#include "search.h"

/* Where the caller's fp is at the start of a path, if the frame were to end here. */
enum { FP_SAME, FP_LOADED, FP_LOST };

/* What one instruction means for a path. */
enum step {
	STEP_ON,
	STEP_DEAD_END,	/* it cannot return */
	STEP_LOST,	/* it cannot be followed */
	STEP_BODY,
	STEP_FOUND,
};

/* The path has found that the CFA is @cfa. */
static enum step found(const struct unwind_path *p, s64 cfa, struct unwind_rule *rule)
{
	const struct unwind_user_abi *abi = unwind_derive_abi();
	s64 slot = p->fp_at - cfa;

	/* If the frame was empty at a call, then that did not return, and a function followed. */
	if (p->called && cfa - p->call_sp <= abi->call_size)
		return p->call_sp ? STEP_DEAD_END : STEP_LOST;
	if (cfa < abi->call_size || cfa != (s32)cfa)
		return STEP_LOST;

	*rule = unwind_derived_entry();
	rule->cfa_base = p->base;
	rule->cfa_offset = cfa;
	if (p->fp == FP_LOADED && slot < 0 && slot == (s16)slot) {
		rule->fp_base = UNWIND_BASE_CFA | UNWIND_LOAD;
		rule->fp_offset = slot;
	} else if (p->fp != FP_SAME) {
		return STEP_LOST;
	}
	return STEP_FOUND;
}

static enum step write_sp(struct unwind_path *p, const struct unwind_op *op)
{
	const struct unwind_user_abi *abi = unwind_derive_abi();
	s64 sp = op->offset;

	if (op->kind != UNWIND_OP_MOVE)
		return STEP_LOST;

	if (op->src == abi->sp) {
		sp += p->sp;
		/* This is an epilogue that follows a call by chance. */
		if (p->unpopped && sp > p->top)
			return STEP_LOST;
		p->grown = op->offset < 0;
		p->unpopped &= op->offset < 0;
	} else if (op->src == abi->fp && p->fp == FP_SAME && !p->pushed) {
		p->base = UNWIND_BASE_FP;
		p->called = false;
		p->unpopped = false;
	} else {
		return STEP_LOST;
	}
	p->sp = sp;
	p->top = p->base == UNWIND_BASE_SP ? max_t(s32, p->top, sp) : 0;
	return p->sp == sp ? STEP_ON : STEP_LOST;
}

static enum step apply(struct unwind_path *p, const struct unwind_op *op, enum unwind_goal goal,
		       struct unwind_rule *rule)
{
	const struct unwind_user_abi *abi = unwind_derive_abi();
	s32 at = (u32)p->sp + op->offset;
	bool own_slot;

	if (op->kind == UNWIND_OP_NONE)
		return STEP_ON;
	/* No function starts by using its caller's frame pointer as an address. */
	if (op->kind <= UNWIND_OP_MOVE && p->fp == FP_SAME && !p->pushed &&
	    (op->kind == UNWIND_OP_STORE ? op->dst : op->src) == abi->fp)
		p->in_body = true;

	if (op->kind == UNWIND_OP_STORE) {
		/* A prologue saves fp in a slot that it has just made. */
		if (op->src == abi->fp && op->dst == abi->sp && p->grown && !p->pushed) {
			p->pushed = true;
			p->pushed_at = at;
		}
		return STEP_ON;
	}
	/* An entry point clears fp, and then aligns the stack. */
	if (op->dst == abi->sp && op->kind == UNWIND_OP_ALIGN && goal == UNWIND_GOAL_START &&
	    p->fp == FP_LOST && !p->in_body) {
		*rule = unwind_derived_entry();
		return STEP_FOUND;
	}
	if (op->dst == abi->sp)
		return write_sp(p, op);
	if (op->dst != abi->fp)
		return STEP_ON;

	own_slot = p->pushed && op->src == abi->sp && at == p->pushed_at;
	if (own_slot && op->kind == UNWIND_OP_MOVE && goal != UNWIND_GOAL_RETURN)
		return found(p, (s64)at + abi->record_cfa, rule);
	if (own_slot && op->kind == UNWIND_OP_LOAD) {
		p->pushed = false;
	} else if (!p->pushed || p->sp > p->pushed_at) {
		/* If fp was pushed, then as an argument. */
		p->pushed = false;
		p->fp = op->kind == UNWIND_OP_LOAD && op->src == abi->sp ? FP_LOADED : FP_LOST;
		p->fp_at = at;
	}
	return STEP_ON;
}

/* Has the path made a frame? It may have removed one before, and made a tail call. */
static bool has_grown(const struct unwind_path *p)
{
	return p->base == UNWIND_BASE_SP && p->sp < p->top && !p->called && (p->top || !p->in_body);
}

static enum step found_prologue(const struct unwind_path *p, struct unwind_rule *rule)
{
	return found(p, (s64)p->top + unwind_derive_abi()->call_size, rule);
}

/* The stack is aligned at a call, so it is not when a function starts. */
static enum step call(const struct unwind_search *s, struct unwind_path *p, enum unwind_goal goal,
		      struct unwind_rule *rule)
{
	/* A runtime's own code may push anything, and its callees may pop it. */
	if (s->keeps_fp && goal == UNWIND_GOAL_START)
		return STEP_BODY;
	if (p->base != UNWIND_BASE_SP)
		return STEP_LOST;
	/* The last call has not returned, and this one is in the function that follows it. */
	if (p->called && (p->sp ^ p->call_sp) % ARCH_UNWIND_USER_STACK_ALIGN)
		return STEP_DEAD_END;
	if (!p->called && goal != UNWIND_GOAL_RETURN && !s->keeps_fp) {
		if (has_grown(p) && (p->sp ^ p->top) % ARCH_UNWIND_USER_STACK_ALIGN)
			return found_prologue(p, rule);
		if (p->sp % ARCH_UNWIND_USER_STACK_ALIGN)
			return STEP_LOST;
		if (goal == UNWIND_GOAL_START)
			return STEP_BODY;
	}
	p->call_sp = p->called ? max_t(s32, p->call_sp, p->sp) : p->sp;
	p->called = true;
	p->unpopped |= p->grown && goal == UNWIND_GOAL_RULE;
	return STEP_ON;
}

static enum step jump(struct unwind_search *s, struct unwind_path *p, u64 from,
		      const struct unwind_insn *insn)
{
	u32 hash = (u32)from * 0x61c88647U >> 16, bit = hash % (8 * sizeof(s->seen));
	/*
	 * Cold parts of different functions follow each other, often after a call that does
	 * not return. A jump back from the next one would lead into the wrong function.
	 */
	bool follow = insn->direct && (!p->called || (insn->target > -UNWIND_SEARCH_REACH &&
						      insn->target < UNWIND_SEARCH_REACH));

	if (s->seen[bit / 64] & BIT_ULL(bit % 64))
		return STEP_DEAD_END;
	s->seen[bit / 64] |= BIT_ULL(bit % 64);

	if (insn->flow == UNWIND_FLOW_JUMP) {
		p->address = from + insn->target;
		return follow ? STEP_ON : STEP_LOST;
	}
	if (follow && s->nr_pending < UNWIND_SEARCH_BRANCHES) {
		s->pending[s->nr_pending] = *p;
		s->pending[s->nr_pending++].address = from + insn->target;
	} else {
		s->complete = false;
	}
	return STEP_ON;
}

static enum step step(struct unwind_search *s, struct unwind_path *p, enum unwind_goal goal,
		      struct unwind_rule *rule)
{
	enum step result = STEP_ON;
	struct unwind_insn insn;
	u64 from = p->address;
	unsigned int i;

	if (!unwind_text_decode(s->text, from, &insn))
		return STEP_LOST;
	p->address += insn.size;

	switch (insn.flow) {
	case UNWIND_FLOW_NEXT:
		for (i = 0; i < UNWIND_INSN_OPS && result == STEP_ON; i++)
			result = apply(p, &insn.ops[i], goal, rule);
		return result;
	case UNWIND_FLOW_CALL:
		return call(s, p, goal, rule);
	case UNWIND_FLOW_BRANCH:
	case UNWIND_FLOW_JUMP:
		/* Compilers do not branch while arguments are on the stack. */
		if (p->unpopped)
			return STEP_LOST;
		if ((insn.flow == UNWIND_FLOW_BRANCH || !insn.direct) &&
		    goal != UNWIND_GOAL_RETURN && !s->keeps_fp && has_grown(p))
			return found_prologue(p, rule);
		/* A jump through the GOT is a tail call, which may or may not return. */
		if (!insn.by_got || goal == UNWIND_GOAL_RETURN)
			return jump(s, p, from, &insn);
		fallthrough;
	case UNWIND_FLOW_RETURN:
		return found(p, (s64)p->sp + unwind_derive_abi()->call_size, rule);
	}
	return STEP_DEAD_END;
}

/**
 * unwind_search - follow the code from an address until it tells its rule
 * @s: the segment, and the work that is left
 * @address: the link-time address of an instruction
 * @goal: what the caller wants to know
 * @rule: where to put the rule at @address, if that is found
 *
 * It decodes at most UNWIND_SEARCH_INSNS instructions.
 *
 * Return: What it has found.
 */
enum unwind_found unwind_search(struct unwind_search *s, u64 address, enum unwind_goal goal,
				struct unwind_rule *rule)
{
	struct unwind_path p = { .address = address, .base = UNWIND_BASE_SP };
	unsigned int i = goal == UNWIND_GOAL_START ? UNWIND_SEARCH_PROLOGUE : UNWIND_SEARCH_INSNS;

	s->nr_pending = 0;
	memset(s->seen, 0, sizeof(s->seen));
	s->complete = true;
	for (; i && s->left; i--) {
		s->left--;
		switch (step(s, &p, goal, rule)) {
		case STEP_ON:
			break;
		case STEP_LOST:
			s->complete = false;
			fallthrough;
		case STEP_DEAD_END:
			if (!s->nr_pending)
				return s->complete ? UNWIND_FOUND_NO_WAY_OUT : UNWIND_FOUND_NOTHING;
			p = s->pending[--s->nr_pending];
			break;
		case STEP_BODY:
			return UNWIND_FOUND_BODY;
		case STEP_FOUND:
			return UNWIND_FOUND_RULE;
		}
	}
	/* Arguments are not pushed this long before their call. */
	if (!i && goal == UNWIND_GOAL_START && !s->keeps_fp && has_grown(&p) &&
	    found_prologue(&p, rule) == STEP_FOUND)
		return UNWIND_FOUND_RULE;
	return UNWIND_FOUND_NOTHING;
}
