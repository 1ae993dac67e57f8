/* SPDX-License-Identifier: GPL-2.0 */
/* Deriving the rule for one address in code that can change at any time. */
#ifndef _UNWIND_ON_DEMAND_H
#define _UNWIND_ON_DEMAND_H

#include <linux/bitops.h>

#include "../derive/effect.h"

/* Code is read and hashed in aligned blocks of this size. */
#define UNWIND_BLOCK	16UL

enum unwind_derived_kind {
	UNWIND_DERIVED_OTHER,
	UNWIND_DERIVED_RECORD,	/* the rule of a frame record */
	UNWIND_DERIVED_SIMPLE,	/* another that unwind_rule_is_simple() */
	UNWIND_DERIVED_AT_DISPATCH, /* another, for which a computed jump is a tail call */
};

/**
 * struct unwind_derived - a rule for one address, and the code that it was derived from
 * @rule: the rule. Its flags are 0 if none was found.
 * @hash: the sum of unwind_block_hash() over the blocks of all spans
 * @first: the first block of each span, as a distance in blocks from that of the address
 * @blocks: the number of blocks in each span. The spans that are in use come first.
 * @certain: the code leads to a return by this rule
 * @kind: an &enum unwind_derived_kind
 */
struct unwind_derived {
	struct unwind_rule	rule;
	u64			hash;
	s32			first[UNWIND_DEMAND_SPANS];
	u16			blocks[UNWIND_DEMAND_SPANS];
	bool			certain;
	u8			kind;
};

/**
 * struct unwind_demand - a request for a rule
 * @read: copies the block at an address, or returns false
 * @table: gets the rule that an unwind table has for an address, or returns false
 * @address: the address of the next instruction of the frame
 * @returned_to: that is a return address
 * @quick: this is the first attempt. It decodes little, and takes code that addresses memory
 *	below the frame pointer to have a frame record.
 * @near_fp: the frame pointer is a little above the stack pointer
 * @left: the instructions and blocks that may still be decoded and read
 */
struct unwind_demand {
	bool	(*read)(struct unwind_demand *d, u64 address, u64 *block);
	bool	(*table)(struct unwind_demand *d, u64 address, struct unwind_rule *rule);
	u64	address;
	bool	returned_to;
	bool	quick;
	bool	near_fp;
	int	left;
};

/* This detects changes, but is no defence: a program that finds a collision gets a wrong stack. */
static __always_inline u64 unwind_block_hash(u64 address, u64 low, u64 high)
{
	const u64 factor = 0x61c8864680b583ebULL;

	return rol64((rol64((low + address) * factor, 32) + high) * factor, 32) * factor;
}

void unwind_derive_on_demand(struct unwind_demand *d, struct unwind_derived *result);

#endif /* _UNWIND_ON_DEMAND_H */
