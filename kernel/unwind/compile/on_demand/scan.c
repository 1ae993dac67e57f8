// SPDX-License-Identifier: GPL-2.0
/* Finding the prologue or an epilogue of a function that is too large to follow. */
#include "state.h"

/*
 * If there is a prologue at @start, take its frame for that at @p. It must have an instruction at
 * @through, unless that is 0.
 */
static bool take_prologue(struct search *s, const struct path *p, u64 start, u64 through)
{
	const struct unwind_user_abi *abi = unwind_derive_abi();
	struct unwind_rule rule = unwind_derived_entry(), next;
	bool passed = !through;
	struct unwind_insn insn;
	u64 at = start;

	for (unsigned int i = 0; at < p->address && i < UNWIND_DEMAND_PROLOGUE; i++) {
		next = rule;
		if (!unwind_demand_decode(s, at, &insn) || !unwind_rule_after(&next, insn.ops) ||
		    (insn.flow != UNWIND_FLOW_NEXT && (passed || insn.flow != UNWIND_FLOW_BRANCH)))
			break;
		passed |= at == through;
		at += insn.size;
		rule = next;
	}
	/* Many a byte decodes as one push. The arguments of a call do not align the stack. */
	if (!passed || rule.cfa_offset % ARCH_UNWIND_USER_STACK_ALIGN ||
	    rule.fp_base == UNWIND_BASE_NONE || unwind_rule_is_entry(&rule) ||
	    (!abi->call_size && rule.fp_base == UNWIND_BASE_FP) ||
	    (rule.cfa_base == UNWIND_BASE_SP && rule.cfa_offset <= abi->record_cfa &&
	     p->address - start > U8_MAX))
		return false;
	unwind_conclude_frame(s, p, rule.cfa_base == UNWIND_BASE_SP ? abi->sp : abi->fp,
			      rule.cfa_offset,
			      abi->call_size ? -abi->call_size : rule.fp_offset + abi->record_ra,
			      rule.fp_offset, through ? BY_EPILOGUE : BY_START);
	return true;
}

/* Scan the block of @address. Returns false if that direction has nothing more to offer. */
static bool scan_block(struct search *s, struct path p, u64 address, bool backwards)
{
	const struct unwind_user_abi *abi = unwind_derive_abi();
	enum unwind_mark mark;
	unsigned int at;
	u64 start;

	/* Zeros are memory that the runtime has not used yet. */
	if (!unwind_demand_fetch(s, address) || !(s->window[0] | s->window[1]))
		return false;
	at = address % UNWIND_BLOCK;
	mark = arch_unwind_user_find_mark((u8 *)s->window, s->window_size, &at);
	address = s->window_at + at;
	if (s->window_size > UNWIND_BLOCK && !unwind_demand_cover(s, s->window_at + UNWIND_BLOCK))
		return false;
	if (mark == UNWIND_MARK_SHRINKS)
		s->shrunk_at = address;
	/* What has just come before may have removed arguments, or a part of the frame. */
	if (mark == UNWIND_MARK_EPILOGUE && address - s->shrunk_at > UNWIND_DEMAND_RESTORES) {
		p.address = address;
		unwind_demand_follow(s, p, BY_EPILOGUE,
				     max_t(int, s->d->left - UNWIND_DEMAND_QUICK / 2, 0));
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
 * such place, and what is before it belongs to another. So does what is after the last call of a
 * function, if that does not return.
 */
void unwind_demand_scan(struct search *s, const struct path *p)
{
	u64 up = p->address, down = s->d->address & -UNWIND_BLOCK;
	bool forwards = !s->fell_off_end, backwards = s->has_locals || s->fell_off_end;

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
void unwind_demand_search_start(struct search *s, const struct path *p)
{
	u64 start = s->d->address & -UNWIND_BLOCK;

	for (unsigned int i = 0; i < UNWIND_DEMAND_START_REACH / UNWIND_BLOCK; i++) {
		/* The function may be the first in its mapping. */
		bool first = !unwind_demand_fetch(s, start - UNWIND_BLOCK);

		if (((first || arch_unwind_user_may_precede_function(s->window)) &&
		     take_prologue(s, p, start, 0)) || first)
			return;
		start -= UNWIND_BLOCK;
	}
}

/* Do the instructions from @at clear fp, and then end with the call that returns to the address? */
static bool is_entry_point(struct search *s, u64 at)
{
	const struct unwind_user_abi *abi = unwind_derive_abi();
	struct unwind_insn insn;
	bool cleared = false;

	for (unsigned int i = 0; at < s->d->address && unwind_demand_decode(s, at, &insn); i++) {
		at += insn.size;
		if (insn.flow != UNWIND_FLOW_NEXT || (i > 1 && !cleared))
			return cleared && insn.flow == UNWIND_FLOW_CALL && at == s->d->address;
		cleared |= insn.ops[0].kind == UNWIND_OP_ZERO && insn.ops[0].dst == abi->fp;
	}
	return false;
}

/* A program that another has unpacked starts on a stack that the kernel does not know. */
bool unwind_demand_is_outermost(struct search *s)
{
	u64 start = (s->d->address - UNWIND_DEMAND_ENTRY) & -UNWIND_BLOCK;
	struct unwind_insn insn;

	if (!s->d->returned_to || s->d->near_fp || !unwind_demand_decode(s, s->d->address, &insn) ||
	    (insn.flow != UNWIND_FLOW_TRAP && insn.flow != UNWIND_FLOW_CALL))
		return false;
	while (start < s->d->address && !is_entry_point(s, start))
		start += UNWIND_BLOCK;
	return start < s->d->address;
}
