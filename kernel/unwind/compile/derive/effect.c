// SPDX-License-Identifier: GPL-2.0
/*
 * Carrying an unwind rule across one instruction, backwards or forwards.
 *
 * Going backwards is a substitution. If the CFA is sp + 8 after "sp = fp + 8", then it
 * is fp + 16 before. That follows any way in which a function restores its stack
 * pointer. Going forwards follows only constant changes of sp.
 */
#include "effect.h"

#define SAVED	(UNWIND_BASE_CFA | UNWIND_LOAD)

static u8 base_of(u8 reg)
{
	return unwind_reg_base(unwind_derive_abi(), reg);
}

static bool set_cfa(struct unwind_rule *rule, u8 base, s64 offset, s64 addend)
{
	rule->cfa_base = base;
	rule->cfa_offset = offset;
	rule->cfa_addend = addend;
	return rule->cfa_offset == offset && rule->cfa_addend == addend;
}

static void set_fp(struct unwind_rule *rule, u8 base, s16 offset)
{
	rule->fp_base = base;
	rule->fp_offset = offset;
}

/* The address @base + @offset relative to the CFA, or 0 if it is no known slot of the frame. */
static s16 slot_of(const struct unwind_rule *rule, u8 base, s32 offset)
{
	s64 slot = (s64)offset - rule->cfa_offset;

	return base == rule->cfa_base && slot < 0 && slot == (s16)slot ? slot : 0;
}

/* Is the caller's fp saved at @base + @offset? */
static bool holds_fp(const struct unwind_rule *rule, u8 base, s32 offset)
{
	return rule->fp_base == SAVED && rule->fp_offset == slot_of(rule, base, offset);
}

static bool undo(struct unwind_rule *rule, const struct unwind_op *op)
{
	u8 dst = base_of(op->dst), src = base_of(op->src), load = rule->cfa_base & UNWIND_LOAD;
	bool known = true;
	s16 slot;

	if (op->kind == UNWIND_OP_NONE)
		return true;
	if (op->kind == UNWIND_OP_STORE) {
		if (src == UNWIND_BASE_FP && holds_fp(rule, dst, op->offset))
			set_fp(rule, UNWIND_BASE_FP, 0);
		if (rule->cfa_base == (dst | UNWIND_LOAD) && rule->cfa_offset == op->offset)
			set_cfa(rule, src, rule->cfa_addend, 0);
		return true;
	}

	if (rule->cfa_base == (dst | load)) {
		if (op->kind == UNWIND_OP_MOVE)
			known = set_cfa(rule, src | load, (s64)rule->cfa_offset + op->offset,
					rule->cfa_addend);
		else
			known = op->kind == UNWIND_OP_LOAD && !load &&
				set_cfa(rule, src | UNWIND_LOAD, op->offset, rule->cfa_offset);
	}
	if (dst == UNWIND_BASE_FP && rule->fp_base == UNWIND_BASE_FP) {
		slot = op->kind == UNWIND_OP_LOAD ? slot_of(rule, src, op->offset) : 0;
		set_fp(rule, slot ? SAVED : UNWIND_BASE_NONE, slot);
	}
	return known;
}

static bool apply(struct unwind_rule *rule, const struct unwind_op *op)
{
	u8 dst = base_of(op->dst), src = base_of(op->src);
	bool unsaved = rule->fp_base == UNWIND_BASE_FP;

	if (op->kind == UNWIND_OP_NONE || rule->ra_base == UNWIND_BASE_NONE)
		return true;
	if (op->kind == UNWIND_OP_STORE) {
		if (src == UNWIND_BASE_FP && unsaved && slot_of(rule, dst, op->offset))
			set_fp(rule, SAVED, slot_of(rule, dst, op->offset));
		return true;
	}

	if (dst == UNWIND_BASE_FP) {
		/* This is how the ABI marks the outermost frame of a process or a thread. */
		if (op->kind == UNWIND_OP_ZERO && unsaved && unwind_rule_is_entry(rule))
			*rule = (struct unwind_rule) { .ra_base = UNWIND_BASE_NONE,
						       .flags = UNWIND_RULE_DERIVED };
		else if (op->kind == UNWIND_OP_LOAD && holds_fp(rule, src, op->offset))
			set_fp(rule, UNWIND_BASE_FP, 0);
		else if (unsaved)
			set_fp(rule, UNWIND_BASE_NONE, 0);
	}
	if (rule->ra_base == UNWIND_BASE_NONE || (rule->cfa_base & ~UNWIND_LOAD) != dst)
		return true;
	return op->kind == UNWIND_OP_MOVE && src == dst &&
	       set_cfa(rule, rule->cfa_base, (s64)rule->cfa_offset - op->offset, rule->cfa_addend);
}

/* A function that has popped its return address is beyond these rules. */
static bool is_possible(const struct unwind_rule *rule)
{
	return rule->cfa_base != UNWIND_BASE_SP ||
	       rule->cfa_offset >= unwind_derive_abi()->call_size;
}

/**
 * unwind_rule_before - turn the rule after an instruction into the rule before it
 * @rule: a derived rule, which is undefined after a failure
 * @ops: the operations of the instruction
 *
 * Return: false if no rule can express the result.
 */
bool unwind_rule_before(struct unwind_rule *rule, const struct unwind_op *ops)
{
	unsigned int i = UNWIND_INSN_OPS;

	if (rule->ra_base == UNWIND_BASE_NONE)
		return false;
	while (i--) {
		if (!undo(rule, &ops[i]))
			return false;
	}
	return is_possible(rule);
}

/**
 * unwind_rule_after - turn the rule before an instruction into the rule after it
 * @rule: as for unwind_rule_before()
 * @ops: likewise
 *
 * Return: false if the result is not known.
 */
bool unwind_rule_after(struct unwind_rule *rule, const struct unwind_op *ops)
{
	unsigned int i;

	/* The decoder does not report every change of the other registers. */
	if (rule->ra_base != UNWIND_BASE_NONE && rule->cfa_base != UNWIND_BASE_SP &&
	    rule->cfa_base != UNWIND_BASE_FP)
		return false;
	for (i = 0; i < UNWIND_INSN_OPS; i++) {
		if (!apply(rule, &ops[i]))
			return false;
	}
	return is_possible(rule);
}
