// SPDX-License-Identifier: GPL-2.0
/*
 * Turning a frame that is known at the end of a path into the rule for its start.
 *
 * The operations on the way are undone, last to first. Unlike derive/effect.c, this does not
 * assume the ABI: a runtime may call with any alignment, and move its return address.
 */
#include "state.h"

static u8 reg_of(const struct value *v)
{
	return v->base & ~UNWIND_LOAD;
}

/* Express the slots that have the same base as the CFA by their distance from that. */
static void rebase(struct value *v)
{
	for (unsigned int i = RA; i <= FP && !(v[CFA].base & UNWIND_LOAD); i++) {
		if (v[i].base == (v[CFA].base | UNWIND_LOAD)) {
			v[i].base = UNWIND_BASE_CFA | UNWIND_LOAD;
			v[i].offset -= v[CFA].offset;
		}
	}
}

/* Turn the values after @op into those before it. */
static void undo(struct value *v, const struct unwind_op *op)
{
	const struct unwind_user_abi *abi = unwind_derive_abi();

	if (op->kind == UNWIND_OP_LOAD && op->dst == v[CFA].base)
		rebase(v);
	for (unsigned int i = 0; i < NR_VALUES; i++, v++) {
		u8 load = v->base & UNWIND_LOAD;

		if (reg_of(v) != op->dst)
			continue;
		if (op->kind == UNWIND_OP_MOVE)
			*v = (struct value) { op->src | load, v->offset + op->offset, v->addend };
		else if (op->kind == UNWIND_OP_LOAD && !load)
			*v = (struct value) { op->src | UNWIND_LOAD, op->offset, v->offset };
		else if (op->kind == UNWIND_OP_LOAD)
			v->base = UNWIND_BASE_NONE;
		else if (load && v->offset == op->offset && op->src == UNWIND_POPPED)
			v->offset = -abi->word_size;
		else if (load && v->offset == op->offset)
			*v = (struct value) { op->src, v->addend };
	}
}

/* Returns false if the path has gone on after a call that does not return. */
static bool forget(const struct search *s, struct value *v, u32 changed)
{
	const struct unwind_user_abi *abi = unwind_derive_abi();

	for (unsigned int i = 0; i < NR_VALUES; i++) {
		if (reg_of(v + i) < abi->nr_regs && changed & BIT(reg_of(v + i)))
			v[i].base = UNWIND_BASE_NONE;
	}
	/* What follows such a call is another function, whose frame is empty at first. */
	return (changed & CHANGED_BY_CALL) != CHANGED_BY_CALL || v[CFA].base != abi->sp ||
	       v[CFA].offset > abi->call_size || s->in_stub > 0;
}

static u8 base_of(const struct value *v)
{
	const struct unwind_user_abi *abi = unwind_derive_abi();

	if (reg_of(v) >= abi->nr_regs)
		return v->base;
	return unwind_reg_base(abi, reg_of(v)) | (v->base & UNWIND_LOAD);
}

static bool is_expressible(const struct value *v)
{
	const struct unwind_user_abi *abi = unwind_derive_abi();

	return v->base != UNWIND_BASE_NONE && !v->addend && v->offset == (s16)v->offset &&
	       (v->base != (abi->sp | UNWIND_LOAD) || v->offset >= 0);
}

/* The values @v hold where @p is now. Keep the rule that follows, if it is the best so far. */
void unwind_conclude(struct search *s, const struct path *p, struct value *v, enum evidence by)
{
	const struct unwind_user_abi *abi = unwind_derive_abi();
	bool returns = by == BY_RETURN || !(v[RA].base & UNWIND_LOAD);
	bool possible = by > s->evidence && forget(s, v, p->changed), moved = false;
	struct unwind_rule rule = unwind_derived_entry();

	for (unsigned int i = p->nr_ops; possible && i--;) {
		undo(v, &s->log[i].op);
		moved |= abi->call_size && !(v[RA].base & UNWIND_LOAD);
		possible = forget(s, v, s->log[i].changed);
	}
	if (!possible || !is_expressible(v + RA) || !is_expressible(v + FP))
		return;
	/* The caller's sp is then only a guess, unless a return restores it. */
	moved &= !returns || v[CFA].base == UNWIND_BASE_NONE;
	moved |= v[CFA].base == UNWIND_BASE_NONE && v[SAVED_SP].base < abi->nr_regs;
	if (moved && v[SAVED_SP].base < abi->nr_regs)
		v[CFA] = v[SAVED_SP];
	else if (moved && base_of(v + CFA) >= abi->nr_regs)
		v[CFA] = v[RA].base & UNWIND_LOAD ?
			 (struct value) { reg_of(v + RA), v[RA].offset + abi->call_size } :
			 (struct value) { abi->sp };
	rebase(v);
	if (v[CFA].base == UNWIND_BASE_NONE || (v[CFA].base == abi->sp && v[CFA].offset < 0) ||
	    v[CFA].offset != (s32)v[CFA].offset || v[CFA].addend != (s16)v[CFA].addend ||
	    !is_expressible(v + RA) || !is_expressible(v + FP))
		return;

	rule.cfa_base = base_of(v + CFA);
	rule.cfa_offset = v[CFA].offset;
	rule.cfa_addend = v[CFA].addend;
	rule.ra_base = base_of(v + RA);
	rule.ra_offset = v[RA].offset;
	rule.fp_base = base_of(v + FP);
	rule.fp_offset = v[FP].offset;
	s->result->rule = rule;
	s->result->certain = (by == BY_RETURN || by == BY_EPILOGUE) && !moved;
	s->result->kind = UNWIND_DERIVED_OTHER;
	s->evidence = by;
}

/* The frame is @size bytes at @base, with the two registers at these distances from its end. */
void unwind_conclude_frame(struct search *s, const struct path *p, u8 base, int size, int ra,
			   int fp, enum evidence by)
{
	const struct unwind_user_abi *abi = unwind_derive_abi();
	struct value v[NR_VALUES] = { { base, size }, { abi->link }, { abi->fp }, { s->saved_sp } };

	if (ra)
		v[RA] = (struct value) { base | UNWIND_LOAD, size + ra };
	if (fp)
		v[FP] = (struct value) { base | UNWIND_LOAD, size + fp };
	unwind_conclude(s, p, v, by);
}
