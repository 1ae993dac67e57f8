// SPDX-License-Identifier: GPL-2.0
/*
 * Finding the caller of a frame in generated code, by a rule that is derived on demand.
 *
 * Nearly every sample of a JIT is at a new address. So a walk that may not sleep derives rules
 * too, within a smaller budget. It leaves the rest, and all allocations, to the task.
 */
#include <asm/unwind_walk.h>

#include "caller.h"
#include "checks.h"
#include "generated.h"
#include "heuristics.h"

/**
 * struct request - a rule that is being derived for a walk
 * @demand: what the search sees of it
 * @w: the walk
 * @absent: a page of code or a table was not there
 * @busy: a mapping was being changed
 * @copied: the address of @copy, or 1
 * @copy: the code that was read last
 */
struct request {
	struct unwind_demand	demand;
	struct unwind_walk	*w;
	bool			absent;
	bool			busy;
	unsigned long		copied;
	u8			copy[128];
};

/* Returns 0, -EAGAIN if its mapping is being changed, or -EFAULT. */
static int find_readable_code(struct unwind_walk *w, unsigned long addr)
{
	struct unwind_mapping map __uninitialized;
	const struct unwind_code *code;

	guard(rcu)();
	code = unwind_code_get(w, addr, &map);
	if (code == ERR_PTR(-EAGAIN))
		return -EAGAIN;
	if (IS_ERR(code))
		return code == ERR_PTR(-ENODATA) && map.readable ? 0 : -EFAULT;
	return code->readable ? 0 : -EFAULT;
}

static bool copy_present(struct request *r, unsigned long addr)
{
	bool tags;
	long err;

	pagefault_disable();
	tags = arch_unwind_user_ignore_tags();
	err = copy_from_user_nofault(r->copy, (void __user *)addr, sizeof(r->copy));
	arch_unwind_user_restore_tags(tags);
	pagefault_enable();
	return !err;
}

/* This reads no swap. A walk that may wait gets the pages that NUMA balancing has hidden. */
static noinline bool copy_code(struct request *r, unsigned long addr)
{
	bool remote = unwind_walk_is_remote(r->w);
	int err = find_readable_code(r->w, addr);
	struct page *page = NULL;

	r->busy |= err == -EAGAIN;
	if (err)
		return false;
	if (!remote && copy_present(r, addr))
		return true;
	if (r->w->context != UNWIND_ATOMIC)
		page = page_peek(r->w->mm, addr,
				 !remote && unwind_may_wait(r->w->deadline) ? PAGE_PEEK_MAP : 0);
	r->absent |= !page;
	if (!page)
		return false;
	/* Other threads may be writing it. */
	data_race(memcpy(r->copy, page_address(page) + offset_in_page(addr), sizeof(r->copy)));
	put_page(page);
	return true;
}

static bool read_block(struct unwind_demand *d, u64 addr, u64 *block)
{
	struct request *r = container_of(d, struct request, demand);
	unsigned long start = round_down(addr, sizeof(r->copy));

	if (r->copied != start) {
		r->copied = copy_code(r, start) ? start : 1;
		if (r->copied != start)
			return false;
	}
	memcpy(block, r->copy + (addr - start), UNWIND_BLOCK);
	return true;
}

static bool table_rule(struct unwind_demand *d, u64 addr, struct unwind_rule *rule)
{
	struct request *r = container_of(d, struct request, demand);
	enum unwind_answer answer = unwind_code_rule(r->w, addr, rule);

	r->absent |= answer == UNWIND_NOT_KNOWN_YET;
	return answer == UNWIND_HAS_RULE;
}

/* The table of the address space, which is valid under RCU; or NULL. */
static struct unwind_table *table_of(struct unwind_walk *w)
{
	struct unwind_cache *cache = w->cache;

	unwind_code_check(cache);
	if (cache->generated)
		unwind_entry_use(&cache->generated->entry);
	else
		cache->generated = unwind_table_find(w->mm);
	return cache->generated;
}

/* Subtract the hash of the first part of a span that is in one mapping. Returns its size, or 0. */
static unsigned long hash_part(struct unwind_walk *w, u64 *hash, unsigned long at,
			       unsigned long size)
{
	struct unwind_mapping map __uninitialized;
	const struct unwind_code *code;
	bool tags, read = false;

	code = unwind_code_get(w, at, &map);
	if (IS_ERR(code) || !code->readable)
		return 0;
	size = min(size, code->start + code->size - at);
	pagefault_disable();
	if (user_read_access_begin((void __user *)at, size)) {
		tags = arch_unwind_user_ignore_tags();
		read = unwind_hash_code(hash, code, at, size);
		arch_unwind_user_restore_tags(tags);
		user_read_access_end();
	}
	pagefault_enable();
	return read ? size : 0;
}

/* Get the rule that is kept for @key, if its code is unchanged. */
static bool recall(struct unwind_walk *w, unsigned long key, struct unwind_derived *derived)
{
	unsigned long ip = key >> UNWIND_KEY_SHIFT, seq, at, size, part;
	const struct unwind_slot *slot;
	struct unwind_table *table;

	guard(rcu)();
	table = unwind_walk_is_remote(w) ? NULL : table_of(w);
	slot = table ? unwind_slot_find(table, key, &seq) : NULL;
	if (!slot)
		return false;
	/* The count is checked next. */
	*derived = data_race(slot->derived);
	if (!unwind_slot_is_intact(slot, seq))
		return false;

	for (unsigned int i = 0; i < UNWIND_DEMAND_SPANS && derived->blocks[i]; i++) {
		at = unwind_span_start(ip, derived->first[i]);
		if (!unwind_may_hash(w, derived->blocks[i]))
			return false;
		for (size = derived->blocks[i] * UNWIND_BLOCK; size; size -= part, at += part) {
			part = hash_part(w, &derived->hash, at, size);
			if (!part)
				return false;
		}
	}
	return !derived->hash;
}

static bool keep(struct unwind_walk *w, unsigned long key, const struct unwind_derived *derived)
{
	struct unwind_table *table;

	guard(rcu)();
	table = table_of(w);
	if (table)
		unwind_slot_store(table, key, derived);
	return table;
}

/* If the walk may not sleep, have the task repeat it. */
static void leave_to_task(struct unwind_walk *w, unsigned long addr)
{
	if (w->context == UNWIND_ATOMIC && !w->missed)
		w->missed = addr;
}

static int work_left(const struct unwind_walk *w)
{
	return (w->context == UNWIND_ATOMIC ? UNWIND_DEMAND_ATOMIC_WORK :
					      UNWIND_DEMAND_SLEEPING_WORK) - w->derive_work;
}

/*
 * Returns false if the walk has used up its budget, or if the code is absent. For an address that
 * is not yet @checked to be that of a frame, only the rule of a record is kept: the fast path takes
 * any caller that has a rule.
 */
static noinline bool derive(struct unwind_walk *w, unsigned long key, bool checked,
			    struct unwind_derived *derived)
{
	bool atomic = w->context == UNWIND_ATOMIC, first = !w->derive_work, final;
	int left = work_left(w);
	struct request r = {
		.demand.read = read_block,
		.demand.table = table_rule,
		.demand.address = key >> UNWIND_KEY_SHIFT,
		.demand.returned_to = key & UNWIND_KEY_RETURNED_TO,
		.demand.quick = key & UNWIND_KEY_QUICK,
		.demand.near_fp = key & UNWIND_KEY_NEAR_FP,
		.demand.left = min(left, UNWIND_DEMAND_WORK),
		.w = w,
		.copied = 1,
	};

	unwind_derive_on_demand(&r.demand, derived);
	w->derive_work += min(left, UNWIND_DEMAND_WORK) - r.demand.left;
	if (r.demand.left <= 0 && left < UNWIND_DEMAND_WORK)
		return false;
	if (!derived->blocks[0])
		return !r.absent && !r.busy;
	if ((r.busy && !derived->certain) || (!checked && derived->kind != UNWIND_DERIVED_RECORD))
		return true;

	/* A walk that may sleep may find a better rule. */
	final = !atomic || !r.absent || derived->certain || derived->kind == UNWIND_DERIVED_RECORD;
	if (final && (keep(w, key, derived) || !first || !unwind_generated_may_fit()))
		return true;
	leave_to_task(w, r.demand.address);
	if (!atomic && !unwind_walk_is_remote(w)) {
		unwind_generated_create(w->mm);
		keep(w, key, derived);
	}
	return true;
}

/* An interpreter may push a return address that follows no call. It has a frame record. */
static bool is_interpreted(struct unwind_walk *w, const struct unwind_frame *frame)
{
	unsigned long key = unwind_key_of(frame, frame->flags);
	struct unwind_derived derived;

	return frame->answer == UNWIND_NO_TABLE && unwind_is_near(frame->fp, frame->sp) &&
	       (recall(w, key, &derived) || derive(w, key, false, &derived)) &&
	       derived.kind == UNWIND_DERIVED_RECORD;
}

static bool may_be_caller(struct unwind_walk *w, const struct unwind_frame *frame)
{
	return frame->answer != UNWIND_NOT_CODE &&
	       (unwind_is_return_address(w, frame) > 0 || is_interpreted(w, frame));
}

static enum unwind_user_end try_rule(struct unwind_walk *w, const struct unwind_rule *rule,
				     struct unwind_frame *caller)
{
	enum unwind_user_end end = unwind_step_to(w, rule, caller);

	if (end != UNWIND_CONTINUE)
		return end == UNWIND_END_UNREADABLE ? end : UNWIND_END_BAD_FRAME;
	return may_be_caller(w, caller) ? UNWIND_CONTINUE : UNWIND_END_BAD_FRAME;
}

/*
 * A callee may move its return address down, to align its frame or to make room for arguments.
 * It then keeps the caller's sp, which is the first thing that it pushes after its record.
 */
static bool try_saved_sp(struct unwind_walk *w, const struct unwind_rule *rule,
			 struct unwind_frame *caller)
{
	const struct unwind_user_abi *abi = unwind_derive_abi();
	unsigned long bound = w->frame.sp, saved;

	if (!(w->frame.flags & UNWIND_FRAME_SP_BOUND) || rule->cfa_base != UNWIND_BASE_SP ||
	    unwind_stack_read(w, bound - abi->record_cfa - abi->word_size, &saved) !=
	    UNWIND_CONTINUE || !unwind_is_near(saved, bound))
		return false;
	/* The word may be a stale copy of fp. That equals sp only if the record is at sp. */
	if (saved == w->frame.fp && rule->cfa_offset + rule->fp_offset)
		return false;
	w->frame.sp = saved;
	if (try_rule(w, rule, caller) == UNWIND_CONTINUE)
		return true;
	w->frame.sp = bound;
	return false;
}

/*
 * Code that ends in an indirect jump may be an interpreter's. Its link register then holds its own
 * return address, or that of its last call.
 */
static bool link_may_be_stale(struct unwind_walk *w, const struct unwind_derived *derived,
			      const struct unwind_frame *caller)
{
	const struct unwind_user_abi *abi = unwind_derive_abi();
	unsigned long recorded;

	if (abi->call_size || derived->kind != UNWIND_DERIVED_AT_DISPATCH ||
	    !unwind_is_near(w->frame.fp, w->frame.sp))
		return false;
	return (unwind_stack_read(w, w->frame.fp + abi->record_ra, &recorded) == UNWIND_CONTINUE &&
		arch_unwind_user_strip(recorded) == caller->ip) || is_interpreted(w, caller);
}

/*
 * A record on another stack counts only if the code is @certain to return by it. Otherwise a
 * runtime with a stack of its own would seem to be called by the C code that it has left.
 */
static enum unwind_user_end by_record(struct unwind_walk *w, struct unwind_frame *caller,
				      bool certain, bool refuted)
{
	enum unwind_user_end end;

	if (!certain && w->frame.fp && !unwind_is_near(w->frame.fp, w->frame.sp))
		return UNWIND_END_BAD_FRAME;
	end = unwind_guess_by_fp(w, caller, refuted);
	if (end == UNWIND_CONTINUE && !certain)
		caller->flags |= UNWIND_FRAME_SP_BOUND;
	return end;
}

static enum unwind_user_end by_derived(struct unwind_walk *w, const struct unwind_derived *derived,
				       struct unwind_frame *caller)
{
	const struct unwind_rule *rule = &derived->rule;
	enum unwind_user_end end = UNWIND_CONTINUE;

	if (rule->ra_base == UNWIND_BASE_NONE)
		return w->frame.fp ? UNWIND_END_BAD_FRAME : UNWIND_END_OUTERMOST;
	if (derived->kind == UNWIND_DERIVED_RECORD)
		return by_record(w, caller, derived->certain, false);
	if (!unwind_registers_are_known(&w->frame, rule))
		return UNWIND_END_BAD_FRAME;
	if (!try_saved_sp(w, rule, caller))
		end = try_rule(w, rule, caller);
	if (end != UNWIND_CONTINUE)
		return end;
	if (link_may_be_stale(w, derived, caller))
		return by_record(w, caller, false, false);
	/* A register may still hold the address after a call that the frame has just made. */
	if (!derived->certain && !(rule->ra_base & UNWIND_LOAD) &&
	    w->frame.ip - caller->ip < UNWIND_DEMAND_OWN_CALL)
		return UNWIND_END_BAD_FRAME;
	return unwind_take_guess(w, caller, derived->certain);
}

static bool is_generated(struct unwind_walk *w, unsigned long addr)
{
	struct unwind_mapping map __uninitialized;
	const struct unwind_code *code;

	if (addr - w->frame.ip + UNWIND_DEMAND_CODE_REACH >= 2 * UNWIND_DEMAND_CODE_REACH)
		return false;
	w->derive_work += UNWIND_DEMAND_LOOKUP;
	guard(rcu)();
	code = unwind_code_get(w, addr, &map);
	return !IS_ERR(code) && !code->nr_chunks;
}

/* Is there a return address into generated code between sp and fp? It may be stale. */
static bool record_may_skip_callers(struct unwind_walk *w)
{
	const struct unwind_frame *frame = &w->frame;
	struct unwind_frame caller = {
		.sp = frame->sp, .fp = frame->fp, .answer = UNWIND_NO_TABLE,
	};

	if (!unwind_is_near(frame->fp, frame->sp))
		return false;
	for (unsigned long at = frame->sp; at < frame->fp; at += sizeof(long)) {
		if (at - frame->sp == UNWIND_DEMAND_STACK_REACH || work_left(w) <= 0 ||
		    unwind_stack_read(w, at, &caller.ip) != UNWIND_CONTINUE)
			return true;
		w->derive_work++;
		caller.ip = arch_unwind_user_strip(caller.ip);
		if (is_generated(w, caller.ip) && may_be_caller(w, &caller))
			return true;
	}
	return false;
}

/* The frame pointer is no way on: it would skip the callers that have no frame record. */
static enum unwind_user_end give_up(struct unwind_walk *w)
{
	w->reason = UNWIND_REASON_NOT_COMPILED;
	w->reason_nr = w->nr;
	leave_to_task(w, w->frame.ip);
	return UNWIND_END_BAD_FRAME;
}

/**
 * unwind_generated_caller - find and check the caller of a frame in generated code
 * @w: a walk for which unwind_derives_on_demand() holds, and whose current frame has no table
 * @caller: where to put the caller, with its rule
 *
 * If the rule of a quick search leads to no caller, a thorough search is next. The frame
 * pointer is last, unless it may belong to a frame further out.
 *
 * Context: That of @w.
 * Return: UNWIND_CONTINUE, or why there is no caller.
 */
enum unwind_user_end unwind_generated_caller(struct unwind_walk *w, struct unwind_frame *caller)
{
	unsigned long key = unwind_key_of(&w->frame, w->frame.flags);
	struct unwind_derived derived;
	enum unwind_user_end end;
	bool refuted = false;

	for (;; key &= ~UNWIND_KEY_QUICK) {
		if (!recall(w, key, &derived) && !derive(w, key, true, &derived))
			return give_up(w);
		end = derived.rule.flags ? by_derived(w, &derived, caller) : UNWIND_END_BAD_FRAME;
		if (end == UNWIND_CONTINUE || end == UNWIND_END_OUTERMOST)
			return end;
		if (derived.certain && unwind_stack_is_absent(w, end)) {
			leave_to_task(w, w->frame.ip);
			return end;
		}
		refuted = derived.certain;
		if (!(key & UNWIND_KEY_QUICK))
			break;
	}
	if (record_may_skip_callers(w))
		return UNWIND_END_BAD_FRAME;
	return by_record(w, caller, false, refuted);
}
