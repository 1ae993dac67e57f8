// SPDX-License-Identifier: GPL-2.0
/*
 * Deriving the rule for one address in code that can change at any time.
 *
 * The code is followed, depth first, to a point where the caller's frame is known, such as a
 * return. The operations on the way are then undone, last to first. Unlike search.c, this
 * does not assume the ABI: a runtime may call with any alignment, and move its return address.
 *
 * Every block of code is hashed when it is first read. So the result is valid while the hash
 * of its spans is unchanged. That misses only a change which is made during the search, to a
 * block that it then reads again, and which is later undone.
 */
#include <linux/bitops.h>
#include <linux/minmax.h>
#include <linux/string.h>
#include <asm/unwind_user_insn.h>

#include "on_demand.h"

/* What a rule rests on, from the weakest to the strongest. */
enum evidence {
	NO_EVIDENCE,
	BY_DISPATCH,		/* any indirect jump may be a tail call */
	BY_START,		/* a function seems to start before it */
	BY_INDIRECT_JUMP,	/* it is likely to be a return or a tail call */
	BY_EPILOGUE,		/* fp is restored before a jump, or a scan has found the frame */
	BY_FRAME,		/* a frame record is set up or used, or a table takes over */
	BY_RETURN,
};

/* A register plus @offset or, with UNWIND_LOAD, the word at that address plus @addend. */
struct value {
	u8	base;
	s64	offset;
	s64	addend;
};

/* Code that moves its return address may have its caller's sp in a register, as %SAVED_SP. */
enum { CFA, RA, FP, SAVED_SP, NR_VALUES };

/**
 * struct path - how far one path has come
 * @address: its next instruction
 * @changed: a bit for each register that has changed in some other way since the last operation
 * @nr_ops: the number of operations in the log
 * @fp_changed: the frame pointer has been written
 */
struct path {
	u64	address;
	u32	changed;
	u8	nr_ops;
	bool	fp_changed;
};

/**
 * struct search - the state while a rule is derived
 * @d: the request
 * @result: the best rule so far
 * @evidence: what that rests on
 * @in_stub: the instructions for which the code may still be a stub that calls without a frame
 * @saved_sp: the register that is pushed right after the record which is being set up
 * @has_locals: the code addresses memory above sp
 * @dispatches: it has an indirect jump
 * @window_at: the address of @window
 * @window_size: how many of its bytes are valid
 * @window: the block that is being decoded, and the next
 * @nr_pending: the number of @pending
 * @pending: the branches that have not been taken yet
 * @log: the operations on the current path that may affect the rule
 * @log.op: one of them
 * @log.changed: &path.changed before it
 * @seen: a hash table with the low bits of the branches and jumps that have been passed
 */
struct search {
	struct unwind_demand	*d;
	struct unwind_derived	*result;
	enum evidence		evidence;
	int			in_stub;
	u8			saved_sp;
	bool			has_locals;
	bool			dispatches;
	u64			window_at;
	unsigned int		window_size;
	u64			window[2 * UNWIND_BLOCK / sizeof(u64)];
	unsigned int		nr_pending;
	struct path		pending[UNWIND_DEMAND_BRANCHES];
	struct {
		struct unwind_op	op;
		u32			changed;
	} log[UNWIND_DEMAND_OPS];
	u16			seen[64];
};

#define abi	unwind_derive_abi()

/* A call may change every register but these two. */
#define CHANGED_BY_CALL		((u32)~(BIT(abi->sp) | BIT(abi->fp)))

/* Put the block at @address at the start of the window. */
static bool load(struct search *s, u64 address)
{
	if (s->window_size && s->window_at == address)
		return true;
	if (s->window_size > UNWIND_BLOCK && s->window_at + UNWIND_BLOCK == address) {
		memcpy(s->window, s->window + 2, UNWIND_BLOCK);
		s->window_size = UNWIND_BLOCK;
	} else {
		s->window_size = s->d->read(s->d, address, s->window) ? UNWIND_BLOCK : 0;
	}
	s->window_at = address;
	return s->window_size;
}

/* The first span that is at most @gap blocks from @block, or else the first that is not in use. */
static unsigned int find_span(const struct unwind_derived *r, s64 block, s64 gap)
{
	unsigned int i = 0;

	while (i < UNWIND_DEMAND_SPANS && r->blocks[i] &&
	       (block < r->first[i] - gap || block >= r->first[i] + gap + r->blocks[i]))
		i++;
	return i;
}

/* Extend a span to the block of @address, and load that. Returns false if none can reach it. */
static bool cover(struct search *s, u64 address)
{
	u64 origin = s->d->address / UNWIND_BLOCK;
	s64 block = address / UNWIND_BLOCK - origin, next;
	struct unwind_derived *r = s->result;
	unsigned int i = find_span(r, block, 1);

	/* Filling a gap would replace the window, from which an instruction was just decoded. */
	if (i == UNWIND_DEMAND_SPANS || !r->blocks[i])
		i = find_span(r, block, UNWIND_DEMAND_GAP);
	if (i == UNWIND_DEMAND_SPANS)
		i = find_span(r, block, min_t(int, s->d->left, UNWIND_DEMAND_THOROUGH) / 8);
	if (i == UNWIND_DEMAND_SPANS || block != (s32)block)
		return false;
	if (!r->blocks[i])
		r->first[i] = block;

	while (block < r->first[i] || block >= (s64)r->first[i] + r->blocks[i]) {
		next = (s64)r->first[i] + (block < r->first[i] ? -1 : r->blocks[i]);
		if (!load(s, (origin + next) * UNWIND_BLOCK))
			return false;
		r->hash += unwind_block_hash(s->window_at, s->window[0], s->window[1]);
		r->first[i] -= next < r->first[i];
		r->blocks[i]++;
		s->d->left--;
	}
	return load(s, address & -UNWIND_BLOCK);
}

/* As cover(), with room for an instruction after @address in the window if it can be read. */
static bool fetch(struct search *s, u64 address)
{
	if (s->d->left <= 0 || !cover(s, address))
		return false;
	if (s->window_size == UNWIND_BLOCK &&
	    s->d->read(s->d, s->window_at + UNWIND_BLOCK, s->window + 2))
		s->window_size += UNWIND_BLOCK;
	return true;
}

static bool decode(struct search *s, u64 address, struct unwind_insn *insn)
{
	unsigned int at = address % UNWIND_BLOCK;

	if (!fetch(s, address))
		return false;
	s->d->left -= UNWIND_DEMAND_INSN;
	arch_unwind_user_decode((u8 *)s->window + at, s->window_size - at, insn);
	/* What looks like a trap may be a longer instruction that is invalid or unreadable. */
	return cover(s, address + (insn->flow == UNWIND_FLOW_TRAP ? ARCH_UNWIND_USER_MAX_INSN :
								    insn->size) - 1);
}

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
	return reg_of(v) < abi->nr_regs ? unwind_reg_base(abi, reg_of(v)) | (v->base & UNWIND_LOAD) :
					  v->base;
}

static bool is_expressible(const struct value *v)
{
	return v->base != UNWIND_BASE_NONE && !v->addend && v->offset == (s16)v->offset &&
	       (v->base != (abi->sp | UNWIND_LOAD) || v->offset >= 0);
}

/* The values @v hold where @p is now. Keep the rule that follows, if it is the best so far. */
static void conclude(struct search *s, const struct path *p, struct value *v, enum evidence by)
{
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
	if (moved && v[SAVED_SP].base < abi->nr_regs)
		v[CFA] = v[SAVED_SP];
	else if (moved)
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
	s->result->kind = by == BY_DISPATCH || by == BY_INDIRECT_JUMP ? UNWIND_DERIVED_AT_JUMP :
									UNWIND_DERIVED_OTHER;
	s->evidence = by;
}

/* The frame is @size bytes at @base, with the two registers at these distances from its end. */
static void conclude_frame(struct search *s, const struct path *p, u8 base, int size, int ra, int fp,
			   enum evidence by)
{
	struct value v[NR_VALUES] = { { base, size }, { abi->link }, { abi->fp }, { s->saved_sp } };

	if (ra)
		v[RA] = (struct value) { base | UNWIND_LOAD, size + ra };
	if (fp)
		v[FP] = (struct value) { base | UNWIND_LOAD, size + fp };
	conclude(s, p, v, by);
}

static void conclude_empty(struct search *s, const struct path *p, enum evidence by)
{
	conclude_frame(s, p, abi->sp, abi->call_size, -abi->call_size, 0, by);
}

static void conclude_record(struct search *s, const struct path *p)
{
	conclude_frame(s, p, abi->fp, abi->record_cfa, abi->record_ra - abi->record_cfa,
		       -abi->record_cfa, BY_FRAME);
}

static void conclude_new_record(struct search *s, const struct path *p)
{
	struct unwind_insn next;

	if (decode(s, p->address, &next) && next.ops[1].kind == UNWIND_OP_STORE)
		s->saved_sp = next.ops[1].src;
	conclude_record(s, p);
	s->saved_sp = UNWIND_BASE_NONE;
}

/* Has the current path saved fp at this distance from sp, and not moved sp since? */
static bool has_saved_fp(const struct search *s, const struct path *p, s32 offset)
{
	for (unsigned int i = p->nr_ops; i-- && s->log[i].op.kind == UNWIND_OP_STORE;) {
		if (s->log[i].op.src == abi->fp)
			return s->log[i].op.dst == abi->sp && s->log[i].op.offset == offset;
	}
	return false;
}

static bool has_moved_sp(const struct search *s, const struct path *p)
{
	for (unsigned int i = 0; i < p->nr_ops; i++) {
		if (s->log[i].op.kind != UNWIND_OP_STORE && s->log[i].op.dst == abi->sp)
			return true;
	}
	return false;
}

/* If @reg was set from sp on this path, then all that has happened since is taken to be undone. */
static void restore_sp(struct search *s, struct path *p, u8 reg)
{
	for (unsigned int i = p->nr_ops; i-- && reg != abi->sp && reg != abi->fp;) {
		const struct unwind_op *op = &s->log[i].op;

		if (op->kind != UNWIND_OP_MOVE || op->dst != reg || op->src != abi->sp)
			continue;
		/* The log is about to be overwritten from there on. */
		while (s->nr_pending && s->pending[s->nr_pending - 1].nr_ops > i + 1)
			s->nr_pending--;
		p->nr_ops = i + 1;
		p->changed = CHANGED_BY_CALL & ~BIT(reg);
		return;
	}
}

/* Returns false if the log is full. */
static bool note(struct search *s, struct path *p, const struct unwind_op *op)
{
	bool store = op->kind == UNWIND_OP_STORE, sets_record, matters;
	u8 base = store ? op->dst : op->src, data = store ? op->src : op->dst;

	if (op->kind <= UNWIND_OP_MOVE && base == abi->fp && op->offset < 0 && s->d->quick &&
	    s->d->near_fp && !p->fp_changed)
		conclude_record(s, p);
	sets_record = op->kind == UNWIND_OP_MOVE && data == abi->fp && base == abi->sp &&
		      has_saved_fp(s, p, op->offset);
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
		restore_sp(s, p, base);
	if (p->nr_ops == UNWIND_DEMAND_OPS)
		return false;
	s->log[p->nr_ops].op = *op;
	s->log[p->nr_ops++].changed = p->changed;
	p->changed = 0;
	if (sets_record)
		conclude_new_record(s, p);
	return true;
}

/* Has @p just restored fp from the stack, and at most popped more since? */
static bool ends_in_epilogue(const struct search *s, const struct path *p)
{
	for (unsigned int i = p->nr_ops; i-- && !p->changed;) {
		const struct unwind_op *op = &s->log[i].op;

		if (op->kind == UNWIND_OP_LOAD && op->dst == abi->fp)
			return !abi->call_size || op->offset < 0;
		if (op->kind == UNWIND_OP_STORE || s->log[i].changed)
			break;
	}
	return false;
}

/* Returns false if @p ends at the jump or branch at @from. */
static bool jump(struct search *s, struct path *p, u64 from, const struct unwind_insn *insn)
{
	struct value returned[] = { { abi->sp }, { insn->reg }, { abi->fp }, { UNWIND_BASE_NONE } };
	u16 *seen = &s->seen[(u32)from * 0x61c88647U >> 26];
	struct unwind_rule rule;
	bool popped;

	/* At an indirect jump, one path may find a rule where another has not. */
	if (insn->direct && *seen == (u16)(from | BIT(15)))
		return false;
	*seen = from | BIT(15);

	if (insn->flow == UNWIND_FLOW_BRANCH) {
		/* The later branches are the more likely to lead out of a loop. */
		s->nr_pending -= s->nr_pending == UNWIND_DEMAND_BRANCHES;
		s->pending[s->nr_pending] = *p;
		s->pending[s->nr_pending++].address = from + insn->target;
		return true;
	}
	if (insn->direct) {
		if (ends_in_epilogue(s, p))
			conclude_empty(s, p, BY_EPILOGUE);
		p->address = from + insn->target;
		return true;
	}
	/* An interpreter's table may be wrong where generated code enters it, but not by now. */
	if (s->d->table(s->d, from, &rule) && rule.flags == UNWIND_RULE_SIMPLE &&
	    rule.cfa_base == UNWIND_BASE_SP)
		conclude_frame(s, p, abi->sp, rule.cfa_offset, rule.ra_offset, rule.fp_offset,
			       BY_FRAME);
	/* The first guess is that this is a return, and the second that it is a tail call. */
	popped = abi->call_size && p->nr_ops && s->log[p->nr_ops - 1].op.offset < 0;
	if (insn->by_reg && s->d->quick && abi->call_size)
		conclude(s, p, returned, BY_INDIRECT_JUMP);
	conclude_empty(s, p, popped || s->d->quick || ends_in_epilogue(s, p) ? BY_INDIRECT_JUMP :
									      BY_DISPATCH);
	s->dispatches = true;
	return false;
}

/* Returns false if @p ends at its next instruction. */
static bool step(struct search *s, struct path *p)
{
	struct unwind_insn insn;
	u64 from = p->address;

	if (!decode(s, from, &insn))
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
		return true;
	case UNWIND_FLOW_BRANCH:
	case UNWIND_FLOW_JUMP:
		return jump(s, p, from, &insn);
	case UNWIND_FLOW_RETURN:
		conclude_empty(s, p, BY_RETURN);
	}
	return false;
}

/* Search depth first from @p, until there is @enough evidence or only @reserve work is left. */
static void follow(struct search *s, struct path p, enum evidence enough, int reserve)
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

/* Advance @p to its next branch, jump or return. Compilers have no arguments pushed there. */
static void leave_call(struct search *s, struct path *p)
{
	struct unwind_insn insn;

	for (unsigned int i = 0; i < UNWIND_DEMAND_PROLOGUE; i++) {
		if (!decode(s, p->address, &insn) || insn.flow > UNWIND_FLOW_NEXT + !i || !step(s, p))
			break;
	}
}

/*
 * If there is a prologue at @start, take its frame for that at @p. It must have an instruction at
 * @through, unless that is 0.
 */
static bool take_prologue(struct search *s, const struct path *p, u64 start, u64 through)
{
	struct unwind_rule rule = unwind_derived_entry(), next;
	bool passed = !through;
	struct unwind_insn insn;
	u64 at = start;

	for (unsigned int i = 0; at < p->address && i < UNWIND_DEMAND_PROLOGUE; i++, at += insn.size) {
		next = rule;
		if (!decode(s, at, &insn) || !unwind_rule_after(&next, insn.ops) ||
		    (insn.flow != UNWIND_FLOW_NEXT && (passed || insn.flow != UNWIND_FLOW_BRANCH)))
			break;
		passed |= at == through;
		rule = next;
	}
	/* Many a byte decodes as one push. The arguments of a call do not align the stack. */
	if (!passed || rule.cfa_offset % ARCH_UNWIND_USER_STACK_ALIGN ||
	    rule.fp_base == UNWIND_BASE_NONE || unwind_rule_is_entry(&rule) ||
	    (!abi->call_size && rule.fp_base == UNWIND_BASE_FP) ||
	    (rule.cfa_base == UNWIND_BASE_SP && rule.cfa_offset <= abi->record_cfa &&
	     p->address - start > U8_MAX))
		return false;
	conclude_frame(s, p, rule.cfa_base == UNWIND_BASE_SP ? abi->sp : abi->fp, rule.cfa_offset,
		       abi->call_size ? -abi->call_size : rule.fp_offset + abi->record_ra,
		       rule.fp_offset, through ? BY_EPILOGUE : BY_START);
	return true;
}

/* Scan the block of @address. Returns false if that direction has nothing more to offer. */
static bool scan_block(struct search *s, struct path p, u64 address, bool backwards)
{
	enum unwind_mark mark;
	unsigned int at;
	u64 start;

	if (!fetch(s, address))
		return false;
	at = address % UNWIND_BLOCK;
	mark = arch_unwind_user_find_mark((u8 *)s->window, s->window_size, &at);
	address = s->window_at + at;
	if (s->window_size > UNWIND_BLOCK && !cover(s, s->window_at + UNWIND_BLOCK))
		return false;
	if (mark == UNWIND_MARK_EPILOGUE) {
		p.address = address;
		follow(s, p, BY_EPILOGUE, max_t(int, s->d->left - UNWIND_DEMAND_QUICK / 2, 0));
	} else if (mark == UNWIND_MARK_GROWS && backwards) {
		/* A function starts at an aligned address. Otherwise it may have pushed just fp. */
		start = (address - UNWIND_DEMAND_PUSHES) & -UNWIND_BLOCK;
		while (start <= address && !take_prologue(s, &p, start, address))
			start += UNWIND_BLOCK;
		if (start > address)
			take_prologue(s, &p, address - !!abi->call_size, address);
	}
	return mark == UNWIND_MARK_NONE || mark == UNWIND_MARK_SHRINKS;
}

/*
 * A large function has thousands of instructions on the way to its return. So scan its bytes for
 * the nearest place where its frame is made or removed. A function without local variables has no
 * such place, and what is before it belongs to another.
 */
static void scan(struct search *s, const struct path *p)
{
	u64 up = p->address, down = s->d->address & -UNWIND_BLOCK;
	bool forwards = true, backwards = s->has_locals;

	for (unsigned int i = 0; (forwards || backwards) && s->evidence < BY_EPILOGUE; i++) {
		if (backwards && (i & 32 || !forwards)) {
			down -= UNWIND_BLOCK;
			backwards = scan_block(s, *p, down, true);
		} else {
			forwards = scan_block(s, *p, up, false);
			up = (up | (UNWIND_BLOCK - 1)) + 1;
		}
	}
}

/* The function never returns. Search backwards for its start. */
static void search_start(struct search *s, const struct path *p)
{
	u64 start = s->d->address & -UNWIND_BLOCK;

	for (unsigned int i = 0; i < UNWIND_DEMAND_START_REACH / UNWIND_BLOCK; i++) {
		/* The function may be the first in its mapping. */
		bool first = !fetch(s, start - UNWIND_BLOCK);

		if (((first || arch_unwind_user_may_precede_function(s->window)) &&
		     take_prologue(s, p, start, 0)) || first)
			return;
		start -= UNWIND_BLOCK;
	}
}

/* Do the instructions from @at clear fp, and then end with the call that returns to the address? */
static bool is_entry_point(struct search *s, u64 at)
{
	struct unwind_insn insn;
	bool cleared = false;

	for (unsigned int i = 0; at < s->d->address && decode(s, at, &insn); i++) {
		at += insn.size;
		if (insn.flow != UNWIND_FLOW_NEXT || (i > 1 && !cleared))
			return cleared && insn.flow == UNWIND_FLOW_CALL && at == s->d->address;
		cleared |= insn.ops[0].kind == UNWIND_OP_ZERO && insn.ops[0].dst == abi->fp;
	}
	return false;
}

/* A program that another has unpacked starts on a stack that the kernel does not know. */
static bool is_outermost(struct search *s)
{
	u64 start = (s->d->address - UNWIND_DEMAND_ENTRY) & -UNWIND_BLOCK;
	struct unwind_insn insn;

	if (!s->d->returned_to || s->d->near_fp || !decode(s, s->d->address, &insn) ||
	    (insn.flow != UNWIND_FLOW_TRAP && insn.flow != UNWIND_FLOW_CALL))
		return false;
	while (start < s->d->address && !is_entry_point(s, start))
		start += UNWIND_BLOCK;
	return start < s->d->address;
}

/**
 * unwind_derive_on_demand - derive the rule for one address
 * @d: the request
 * @result: where to put the result. It is not final if @d->left is then used up.
 *
 * Context: That of the callbacks of @d. It allocates nothing.
 */
void unwind_derive_on_demand(struct unwind_demand *d, struct unwind_derived *result)
{
	struct path p = { d->address, d->returned_to ? CHANGED_BY_CALL : 0 };
	int reserve = max_t(int, d->left - (d->quick ? UNWIND_DEMAND_QUICK : UNWIND_DEMAND_THOROUGH), 0);
	struct search s __uninitialized;
	struct unwind_rule plain;

	memset(result, 0, sizeof(*result));
	memset(&s, 0, offsetof(struct search, pending));
	s.d = d;
	s.result = result;
	s.saved_sp = UNWIND_BASE_NONE;
	s.in_stub = UNWIND_STUB_INSNS + 1;

	if (is_outermost(&s)) {
		result->rule.ra_base = UNWIND_BASE_NONE;
		result->rule.flags = UNWIND_RULE_DERIVED;
		return;
	}
	follow(&s, p, d->quick ? BY_EPILOGUE : BY_FRAME, reserve);
	/* A short way to an indirect jump is that of a stub, or of an interpreter. */
	if (s.evidence < BY_EPILOGUE &&
	    (!s.dispatches || s.has_locals || d->left <= reserve || !(d->quick || d->near_fp))) {
		s.in_stub = 0;
		leave_call(&s, &p);
		scan(&s, &p);
		if (s.evidence < BY_START && !d->quick)
			search_start(&s, &p);
	}

	plain = result->rule;
	plain.flags = 0;
	if (unwind_rule_is_record(&plain))
		result->kind = UNWIND_DERIVED_RECORD;
	else if (unwind_rule_is_simple(&plain, abi))
		result->kind = UNWIND_DERIVED_SIMPLE;
}
