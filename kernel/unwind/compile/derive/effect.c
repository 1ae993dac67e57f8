// SPDX-License-Identifier: GPL-2.0
/*
 * Carrying an unwind rule across one instruction, backwards or forwards.
 *
 * Going backwards is a substitution. If the CFA is sp + 8 after "sp = fp + 8", then it
 * is fp + 16 before. That follows any way in which a function restores its stack
 * pointer. Going forwards follows only constant changes of sp, and the setup and the
 * removal of a frame record.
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
	if (rule->fp_base == SAVED)
		return rule->fp_offset == slot_of(rule, base, offset);
	return rule->fp_base == (base | UNWIND_LOAD) && rule->fp_offset == offset;
}

/*
 * The caller's fp is saved at @base + @offset. In a realigned frame, that is at no fixed
 * distance from the CFA.
 */
static void locate_fp(struct unwind_rule *rule, u8 base, s64 offset)
{
	s16 slot = offset == (s32)offset ? slot_of(rule, base, offset) : 0;

	if (slot)
		set_fp(rule, SAVED, slot);
	else if ((base == UNWIND_BASE_SP || base == UNWIND_BASE_FP) && offset == (s16)offset &&
		 base != rule->cfa_base)
		set_fp(rule, base | UNWIND_LOAD, offset);
	else
		set_fp(rule, UNWIND_BASE_NONE, 0);
}

static bool undo(struct unwind_rule *rule, const struct unwind_op *op)
{
	u8 dst = base_of(op->dst), src = base_of(op->src), load = rule->cfa_base & UNWIND_LOAD;
	bool known = true;

	if (op->kind == UNWIND_OP_STORE) {
		if (src == UNWIND_BASE_FP && holds_fp(rule, dst, op->offset))
			set_fp(rule, UNWIND_BASE_FP, 0);
		if (rule->cfa_base == (dst | UNWIND_LOAD) && rule->cfa_offset == op->offset)
			set_cfa(rule, src, rule->cfa_addend, 0);
		return true;
	}

	if (rule->cfa_base == (dst | load)) {
		/* The graph has no node for a change of another register, so load only by these. */
		if (op->kind == UNWIND_OP_LOAD)
			known = !load && (src == UNWIND_BASE_SP || src == UNWIND_BASE_FP) &&
				set_cfa(rule, src | UNWIND_LOAD, op->offset, rule->cfa_offset);
		else
			known = op->kind == UNWIND_OP_MOVE &&
				set_cfa(rule, src | load, (s64)rule->cfa_offset + op->offset,
					rule->cfa_addend);
	}
	/* If fp points at the caller's fp, then that is a frame record. */
	if (op->kind == UNWIND_OP_LOAD && dst == UNWIND_BASE_FP && src == dst && !op->offset &&
	    rule->fp_base == UNWIND_BASE_FP && rule->cfa_base == UNWIND_BASE_SP)
		set_cfa(rule, UNWIND_BASE_FP, unwind_derive_abi()->record_cfa, 0);

	if (rule->fp_base == (dst | UNWIND_LOAD))
		locate_fp(rule, op->kind == UNWIND_OP_MOVE ? src : UNWIND_BASE_NONE,
			  (s64)rule->fp_offset + op->offset);
	else if (dst == UNWIND_BASE_FP && rule->fp_base == UNWIND_BASE_FP)
		locate_fp(rule, op->kind == UNWIND_OP_LOAD ? src : UNWIND_BASE_NONE, op->offset);
	return known;
}

static bool apply_to_fp(struct unwind_rule *rule, const struct unwind_op *op)
{
	const struct unwind_user_abi *abi = unwind_derive_abi();
	u8 src = base_of(op->src);

	/* Code that has a frame record pops fp only from there. That tells where sp is. */
	if (unwind_rule_is_record(rule) && op->kind == UNWIND_OP_LOAD && src == UNWIND_BASE_SP &&
	    op->offset == -abi->word_size)
		set_cfa(rule, src, op->offset + abi->record_cfa, 0);
	if ((rule->cfa_base & ~UNWIND_LOAD) == UNWIND_BASE_FP)
		return false;

	if (op->kind == UNWIND_OP_LOAD && holds_fp(rule, src, op->offset))
		set_fp(rule, UNWIND_BASE_FP, 0);
	else if (op->kind == UNWIND_OP_MOVE && rule->fp_base == SAVED &&
		 rule->fp_offset == -abi->record_cfa && holds_fp(rule, src, op->offset))
		set_cfa(rule, UNWIND_BASE_FP, abi->record_cfa, 0);
	else if ((rule->fp_base & ~UNWIND_LOAD) == UNWIND_BASE_FP)
		set_fp(rule, UNWIND_BASE_NONE, 0);
	return true;
}

static bool apply(struct unwind_rule *rule, const struct unwind_op *op)
{
	u8 dst = base_of(op->dst), src = base_of(op->src);
	bool constant = op->kind == UNWIND_OP_MOVE && src == dst;

	if (op->kind == UNWIND_OP_STORE) {
		if (src == UNWIND_BASE_FP && rule->fp_base == UNWIND_BASE_FP &&
		    slot_of(rule, dst, op->offset))
			locate_fp(rule, dst, op->offset);
		return true;
	}
	if (dst == UNWIND_BASE_FP)
		return apply_to_fp(rule, op);

	if (rule->fp_base == (dst | UNWIND_LOAD))
		locate_fp(rule, constant ? dst : UNWIND_BASE_NONE,
			  (s64)rule->fp_offset - op->offset);
	if ((rule->cfa_base & ~UNWIND_LOAD) != dst)
		return true;
	return constant &&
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
 * @rule: a derived rule. After a failure, it is only partly changed.
 * @ops: the operations of the instruction
 *
 * Return: false if no rule can express the result.
 */
bool unwind_rule_before(struct unwind_rule *rule, const struct unwind_op *ops)
{
	unsigned int i = UNWIND_INSN_OPS;

	while (i--) {
		if (ops[i].kind != UNWIND_OP_NONE && !undo(rule, &ops[i]))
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
	u8 base = rule->cfa_base & ~UNWIND_LOAD;
	unsigned int i;

	/* The decoder does not report every change of the other registers. */
	if (base != UNWIND_BASE_SP && base != UNWIND_BASE_FP)
		return false;
	for (i = 0; i < UNWIND_INSN_OPS; i++) {
		if (ops[i].kind != UNWIND_OP_NONE && !apply(rule, &ops[i]))
			return false;
	}
	return is_possible(rule);
}
