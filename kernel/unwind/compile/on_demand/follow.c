// SPDX-License-Identifier: GPL-2.0
/* Following code, depth first, to a point where its frame is known, such as a return. */
#include "state.h"

/* The frame has nothing but a return address, and @arguments bytes for the code that comes next. */
static void conclude_empty(struct search *s, const struct path *p, int arguments, enum evidence by)
{
	const struct unwind_user_abi *abi = unwind_derive_abi();

	unwind_conclude_frame(s, p, abi->sp, abi->call_size + arguments, -abi->call_size, 0, by);
}

static void conclude_record(struct search *s, const struct path *p, enum evidence by)
{
	const struct unwind_user_abi *abi = unwind_derive_abi();

	unwind_conclude_frame(s, p, abi->fp, abi->record_cfa, abi->record_ra - abi->record_cfa,
			      -abi->record_cfa, by);
}

static void conclude_new_record(struct search *s, const struct path *p)
{
	bool pushes = unwind_derive_abi()->call_size;
	struct unwind_insn next;

	/* A push moves sp first. Of a pair of registers, the upper comes first. */
	if (unwind_demand_decode(s, p->address, &next) && next.ops[pushes].kind == UNWIND_OP_STORE)
		s->saved_sp = next.ops[pushes].src;
	/* This may be inside a frame, where no check could tell that a link register is stale. */
	conclude_record(s, p, pushes ? BY_FRAME : BY_INDIRECT_JUMP);
	s->saved_sp = UNWIND_BASE_NONE;
}

/* Has the current path stored fp at this distance from sp, and not changed it since? */
static bool has_saved_fp(const struct search *s, const struct path *p, s64 offset)
{
	const struct unwind_user_abi *abi = unwind_derive_abi();
	u32 changed = p->changed;

	for (unsigned int i = p->nr_ops; i-- && !(changed & (BIT(abi->sp) | BIT(abi->fp)));) {
		const struct unwind_op *op = &s->log[i].op;

		if (op->kind == UNWIND_OP_STORE && op->dst == abi->sp && op->offset == offset)
			return op->src == abi->fp;
		if (op->kind == UNWIND_OP_MOVE && op->dst == abi->sp && op->src == abi->sp)
			offset += op->offset;
		else if (op->kind != UNWIND_OP_STORE)
			changed |= BIT(op->dst);
		changed |= s->log[i].changed;
	}
	return false;
}

static bool has_moved_sp(const struct search *s, const struct path *p)
{
	const struct unwind_user_abi *abi = unwind_derive_abi();

	for (unsigned int i = 0; i < p->nr_ops; i++) {
		if (s->log[i].op.kind != UNWIND_OP_STORE && s->log[i].op.dst == abi->sp)
			return true;
	}
	return false;
}

/* If @op sets sp from a copy that this path has made, all in between is taken to be undone. */
static void restore_sp(struct search *s, struct path *p, struct unwind_op *op)
{
	const struct unwind_user_abi *abi = unwind_derive_abi();

	for (unsigned int i = p->nr_ops; i-- && op->src != abi->sp && op->src != abi->fp;) {
		const struct unwind_op *copy = &s->log[i].op;

		if (copy->kind != UNWIND_OP_MOVE || copy->dst != op->src || copy->src != abi->sp)
			continue;
		/* The log is about to be overwritten from there on. */
		while (s->nr_pending && s->pending[s->nr_pending - 1].nr_ops > i)
			s->nr_pending--;
		p->nr_ops = i;
		p->changed = s->log[i].changed | (CHANGED_BY_CALL & ~BIT(op->src));
		op->src = abi->sp;
		op->offset += (u32)copy->offset;
	}
}

/*
 * A stub that deoptimizes its caller never returns there. After its call it pops its own frame,
 * which starts like a record, and then the caller's, whose size it has in a register.
 */
static void conclude_deoptimizing(struct search *s, const struct path *p)
{
	const struct unwind_user_abi *abi = unwind_derive_abi();
	const struct unwind_op *pop = &s->log[0].op;

	if (s->d->returned_to && p->nr_ops == 1 && pop->kind == UNWIND_OP_MOVE &&
	    pop->dst == abi->sp && pop->src == abi->sp)
		unwind_conclude_frame(s, p, abi->sp, abi->call_size,
				      abi->record_ra - abi->record_cfa, -abi->record_cfa, BY_START);
}

/* Returns false if the log is full, or if @p has left the function. */
static bool note(struct search *s, struct path *p, struct unwind_op *op)
{
	const struct unwind_user_abi *abi = unwind_derive_abi();
	bool store = op->kind == UNWIND_OP_STORE, sets_record, matters;
	u8 base = store ? op->dst : op->src, data = store ? op->src : op->dst;

	if (op->kind <= UNWIND_OP_MOVE && base == abi->fp && op->offset < 0 && s->d->quick &&
	    s->d->near_fp && !p->fp_changed)
		conclude_record(s, p, BY_FRAME);
	if (op->kind == UNWIND_OP_CLOBBER && data == abi->sp)
		conclude_deoptimizing(s, p);
	/* fp is pointed at its saved value, or gets that back. */
	sets_record = !store && op->kind <= UNWIND_OP_MOVE && data == abi->fp && base == abi->sp &&
		      has_saved_fp(s, p, op->offset);
	if (sets_record && op->kind == UNWIND_OP_LOAD)
		return true;
	if (!store)
		p->computed = op->kind == UNWIND_OP_LOAD ? UNWIND_BASE_NONE : data;
	p->has_written |= !store;
	p->fp_changed |= !store && data == abi->fp;
	s->has_locals |= op->kind <= UNWIND_OP_MOVE && base == abi->sp && data != abi->sp &&
			 op->offset > 0 && !has_moved_sp(s, p);

	/* Of the other registers, only those at the top of the stack may hold a return address. */
	if (data == abi->sp)
		matters = op->kind == UNWIND_OP_MOVE || base == abi->sp || base == abi->fp;
	else if (data == abi->fp || (!abi->call_size && data == abi->link))
		matters = base == abi->sp || base == abi->fp;
	else if (data == UNWIND_POPPED)
		matters = true;
	else
		matters = abi->call_size && base == abi->sp &&
			  op->offset <= (op->kind == UNWIND_OP_MOVE ? 16 : 0);
	if (!matters || op->kind > UNWIND_OP_MOVE) {
		p->changed |= store ? 0 : BIT(data);
		return true;
	}

	if (op->kind == UNWIND_OP_MOVE && data == abi->sp)
		restore_sp(s, p, op);
	if (p->nr_ops == UNWIND_DEMAND_OPS)
		return false;
	s->log[p->nr_ops].op = *op;
	s->log[p->nr_ops++].changed = p->changed;
	p->changed = 0;
	if (!sets_record)
		return true;
	conclude_new_record(s, p);
	/* A function that has a frame does not jump to a prologue. */
	s->fell_off_end |= p->jumped;
	return !p->jumped;
}

/* Has @p just restored fp from the stack, and at most popped more since? */
static bool ends_in_epilogue(const struct search *s, const struct path *p)
{
	const struct unwind_user_abi *abi = unwind_derive_abi();

	/* A record that this path has made may be inside the frame. */
	for (unsigned int i = 0; i < p->nr_ops; i++) {
		if (s->log[i].op.kind == UNWIND_OP_STORE && s->log[i].op.src == abi->fp)
			return false;
	}
	for (unsigned int i = p->nr_ops; i-- && !p->changed;) {
		const struct unwind_op *op = &s->log[i].op;

		if (op->kind == UNWIND_OP_LOAD && op->dst == abi->fp)
			return !abi->call_size || op->offset < 0;
		if (op->kind == UNWIND_OP_STORE || s->log[i].changed)
			break;
	}
	return false;
}

/* With a link register, an adapter lowers sp for arguments, and has no return address to move. */
static int room_for_arguments(const struct search *s, const struct path *p)
{
	const struct unwind_user_abi *abi = unwind_derive_abi();

	for (unsigned int i = p->nr_ops; i-- && !abi->call_size;) {
		const struct unwind_op *op = &s->log[i].op;

		if (op->kind != UNWIND_OP_STORE && op->dst == abi->sp)
			return op->kind == UNWIND_OP_MOVE && op->src == abi->sp ?
			       -min_t(s32, op->offset, 0) : 0;
	}
	return 0;
}

/* An indirect jump may be a return, a tail call, or the dispatch of an interpreter. */
static void leave_by_jump(struct search *s, const struct path *p, const struct unwind_insn *insn)
{
	const struct unwind_user_abi *abi = unwind_derive_abi();
	struct value returned[] = { { abi->sp }, { insn->reg }, { abi->fp }, { UNWIND_BASE_NONE } };
	bool popped = abi->call_size && p->nr_ops && s->log[p->nr_ops - 1].op.offset < 0;
	bool may_return = insn->by_reg && abi->call_size, quick = s->d->quick;
	bool likely_exit = quick || popped || ends_in_epilogue(s, p);
	enum evidence before = s->evidence;

	/* The two searches guess in opposite order. */
	if (may_return && quick)
		unwind_conclude(s, p, returned, BY_INDIRECT_JUMP);
	conclude_empty(s, p, room_for_arguments(s, p),
		       likely_exit ? BY_INDIRECT_JUMP : BY_DISPATCH);
	if (may_return && !quick && !s->evidence)
		unwind_conclude(s, p, returned, BY_INDIRECT_JUMP);
	/* A tail call loads its target from a field, and an interpreter from a table. */
	if (s->evidence > before && (!p->has_written || p->computed == insn->reg))
		s->result->kind = UNWIND_DERIVED_AT_DISPATCH;
	s->dispatches = true;
}

/* Returns false if @p ends at the jump or branch at @from. */
static bool jump(struct search *s, struct path *p, u64 from, const struct unwind_insn *insn)
{
	const struct unwind_user_abi *abi = unwind_derive_abi();
	u16 *seen = &s->seen[(u32)from * 0x61c88647U >> 26];
	struct unwind_rule rule;

	if (!insn->direct) {
		/* An interpreter's table may be wrong where generated code enters, but not here. */
		if (s->d->table(s->d, from, &rule) && rule.flags == UNWIND_RULE_SIMPLE &&
		    rule.cfa_base == UNWIND_BASE_SP)
			unwind_conclude_frame(s, p, abi->sp, rule.cfa_offset, rule.ra_offset,
					      rule.fp_offset, BY_FRAME);
		leave_by_jump(s, p, insn);
		return false;
	}
	if (*seen == (u16)(from | BIT(15)))
		return false;
	*seen = from | BIT(15);

	if (insn->flow == UNWIND_FLOW_BRANCH) {
		/* The later branches are the more likely to lead out of a loop. */
		s->nr_pending -= s->nr_pending == UNWIND_DEMAND_BRANCHES;
		s->pending[s->nr_pending] = *p;
		s->pending[s->nr_pending++].address = from + insn->target;
		return true;
	}
	if (ends_in_epilogue(s, p))
		conclude_empty(s, p, 0, BY_EPILOGUE);
	p->address = from + insn->target;
	p->jumped = s->d->returned_to && !has_moved_sp(s, p);
	return true;
}

/* How much has @p raised sp? Returns S32_MIN if that is no small constant, or in an epilogue. */
static s32 popped_by(const struct search *s, const struct path *p)
{
	const struct unwind_user_abi *abi = unwind_derive_abi();
	s64 popped = 0;

	for (unsigned int i = 0; i < p->nr_ops; i++) {
		const struct unwind_op *op = &s->log[i].op;

		if (op->kind == UNWIND_OP_MOVE && op->dst == abi->sp && op->src == abi->sp)
			popped += op->offset;
		else if (op->kind != UNWIND_OP_STORE && (op->dst == abi->sp || op->dst == abi->fp))
			return S32_MIN;
		if (s->log[i].changed & BIT(abi->sp))
			return S32_MIN;
	}
	return popped > UNWIND_DEMAND_POPPED || popped != (s16)popped ? S32_MIN : popped;
}

/* Returns false if @p ends at its next instruction. */
static bool step(struct search *s, struct path *p)
{
	struct unwind_insn insn;
	u64 from = p->address;

	if (!unwind_demand_decode(s, from, &insn))
		return false;
	p->address += insn.size;
	s->in_stub = insn.nop || p->nr_ops ? 0 : s->in_stub - 1;

	switch (insn.flow) {
	case UNWIND_FLOW_NEXT:
		for (unsigned int i = 0; i < UNWIND_INSN_OPS; i++) {
			if (insn.ops[i].kind != UNWIND_OP_NONE && !note(s, p, &insn.ops[i]))
				return false;
		}
		return true;
	case UNWIND_FLOW_CALL:
		p->changed |= CHANGED_BY_CALL;
		p->jumped = false;
		return !s->avoids_calls;
	case UNWIND_FLOW_BRANCH:
	case UNWIND_FLOW_JUMP:
		s->popped = max_t(s32, s->popped, popped_by(s, p));
		return jump(s, p, from, &insn);
	case UNWIND_FLOW_RETURN:
		conclude_empty(s, p, 0, BY_RETURN);
	}
	return false;
}

/* Search depth first from @p, until there is @enough evidence or only @reserve work is left. */
void unwind_demand_follow(struct search *s, struct path p, enum evidence enough, int reserve)
{
	memset(s->seen, 0, sizeof(s->seen));
	s->nr_pending = 0;
	while (s->evidence < enough && s->d->left > reserve) {
		if (step(s, &p))
			continue;
		if (!s->nr_pending)
			break;
		p = s->pending[--s->nr_pending];
	}
}

/* Advance @p to where it has just the frame that the prologue makes. */
void unwind_demand_leave_call(struct search *s, struct path *p)
{
	struct unwind_op pop = { UNWIND_OP_MOVE, unwind_derive_abi()->sp, unwind_derive_abi()->sp };
	struct unwind_insn insn;
	s32 popped;

	/* Compilers have no arguments pushed at a branch. */
	for (unsigned int i = 0; i < UNWIND_DEMAND_PROLOGUE; i++) {
		if (!unwind_demand_decode(s, p->address, &insn) ||
		    insn.flow > UNWIND_FLOW_NEXT + !i || !step(s, p))
			break;
	}
	/* But an inlined loop may have pushed a register. */
	popped = popped_by(s, p);
	if (popped != S32_MIN && popped < s->popped) {
		pop.offset = s->popped - popped;
		note(s, p, &pop);
	}
}
