/* SPDX-License-Identifier: GPL-2.0 */
/* The state while the rule for one address is derived. */
#ifndef _UNWIND_ON_DEMAND_STATE_H
#define _UNWIND_ON_DEMAND_STATE_H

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
 * @computed: the register that was written last, unless by a load with a fixed offset
 * @has_written: there is such a last write
 * @fp_changed: the frame pointer has been written
 * @jumped: it has made a direct jump since its last call, and had not moved sp before
 */
struct path {
	u64	address;
	u32	changed;
	u8	nr_ops;
	u8	computed;
	bool	has_written:1;
	bool	fp_changed:1;
	bool	jumped:1;
};

/**
 * struct search - the state while a rule is derived
 * @d: the request
 * @result: the best rule so far
 * @evidence: what that rests on
 * @in_stub: the instructions for which the code may still be a stub that calls without a frame
 * @popped: the most that a path has raised sp by, up to a branch
 * @saved_sp: the register that is pushed right after the record which is being set up
 * @avoids_calls: a path ends at a call
 * @has_locals: the code addresses memory above sp
 * @dispatches: it has an indirect jump
 * @fell_off_end: a path has left the function through a call that does not return
 * @shrunk_at: where the scan has last seen sp grow outside an epilogue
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
	s32			popped;
	u8			saved_sp;
	bool			avoids_calls;
	bool			has_locals;
	bool			dispatches;
	bool			fell_off_end;
	u64			shrunk_at;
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

/* A call may change every register but these two. */
#define CHANGED_BY_CALL	((u32)~(BIT(unwind_derive_abi()->sp) | BIT(unwind_derive_abi()->fp)))

/* read.c */
bool unwind_demand_cover(struct search *s, u64 address);
bool unwind_demand_fetch(struct search *s, u64 address);
bool unwind_demand_decode(struct search *s, u64 address, struct unwind_insn *insn);

/* conclude.c */
void unwind_conclude(struct search *s, const struct path *p, struct value *v, enum evidence by);
void unwind_conclude_frame(struct search *s, const struct path *p, u8 base, int size, int ra,
			   int fp, enum evidence by);

/* follow.c */
void unwind_demand_follow(struct search *s, struct path p, enum evidence enough, int reserve);
void unwind_demand_leave_call(struct search *s, struct path *p);

/* scan.c */
void unwind_demand_scan(struct search *s, const struct path *p);
void unwind_demand_search_start(struct search *s, const struct path *p);
bool unwind_demand_is_outermost(struct search *s);

#endif /* _UNWIND_ON_DEMAND_STATE_H */
