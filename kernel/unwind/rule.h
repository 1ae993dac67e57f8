/* SPDX-License-Identifier: GPL-2.0 */
/* The one answer that every rule source gives: where is the caller's frame? */
#ifndef _UNWIND_RULE_H
#define _UNWIND_RULE_H

#include <linux/limits.h>
#include <linux/unwind_user_types.h>
#include <asm/unwind_user_abi.h>

/*
 * A value is a base plus an offset or, with UNWIND_LOAD, the word at that
 * address. A base below ARCH_UNWIND_USER_NR_REGS is a DWARF register, whose value is
 * known only in a frame that was interrupted.
 */
enum unwind_base {
	UNWIND_BASE_SP = 0x40,
	UNWIND_BASE_FP,
	UNWIND_BASE_AUX,
	UNWIND_BASE_CFA,
	UNWIND_BASE_NONE,	/* there is no such value, or it cannot be known */
	UNWIND_LOAD = 0x80,
};

#define UNWIND_RULE_SIGNAL	0x01	/* the caller did not call: it was interrupted */
#define UNWIND_RULE_GUESS	0x02	/* no table has a rule; this is the frame pointer's */
#define UNWIND_RULE_PLAIN	0x04	/* see unwind_rule_is_plain() */

/* In unwind_rule::aux_offset. The second makes an odd address, which no stack slot has. */
#define UNWIND_AUX_SAME		0
#define UNWIND_AUX_LOST		1

/**
 * struct unwind_rule - how to get from a frame to its caller's
 * @cfa_offset: with @cfa_base, the canonical frame address: the caller's sp
 * @ra_offset: with @ra_base, the return address
 * @fp_offset: with @fp_base, the caller's frame pointer
 * @cfa_addend: added to the frame address after it is loaded
 * @aux_offset: where the caller's unwind_user_abi::aux is, from the frame address
 * @cfa_base: an &enum unwind_base
 * @ra_base: likewise. UNWIND_BASE_NONE marks the outermost frame, and a return
 *	address in a link register is that register without UNWIND_LOAD.
 * @fp_base: likewise
 * @flags: UNWIND_RULE_*
 */
struct unwind_rule {
	s32	cfa_offset;
	s32	ra_offset;
	s32	fp_offset;
	s16	cfa_addend;
	s16	aux_offset;
	u8	cfa_base;
	u8	ra_base;
	u8	fp_base;
	u8	flags;
};

/* The frame pointer points at the caller's, and the return address follows that. */
static __always_inline struct unwind_rule unwind_rule_fp(int word_size)
{
	return (struct unwind_rule) {
		.cfa_base = UNWIND_BASE_FP,
		.cfa_offset = 2 * word_size,
		.ra_base = UNWIND_BASE_CFA | UNWIND_LOAD,
		.ra_offset = -word_size,
		.fp_base = UNWIND_BASE_CFA | UNWIND_LOAD,
		.fp_offset = -2 * word_size,
		.aux_offset = UNWIND_AUX_LOST,
		.flags = UNWIND_RULE_GUESS | UNWIND_RULE_PLAIN,
	};
}

/* Since the call, @pushed words were pushed and nothing else has happened. */
static inline struct unwind_rule unwind_rule_entry(int word_size, int pushed)
{
	return (struct unwind_rule) {
		.cfa_base = UNWIND_BASE_SP,
		.cfa_offset = (ARCH_UNWIND_USER_CALL_WORDS + pushed) * word_size,
		.ra_base = UNWIND_BASE_CFA | UNWIND_LOAD,
		.ra_offset = -word_size,
		.fp_base = UNWIND_BASE_FP,
	};
}

/* Is this the shape that compilers give nearly every frame, which has a fast path? */
static inline bool unwind_rule_is_plain(const struct unwind_rule *rule, int word_size)
{
	if (rule->flags & UNWIND_RULE_SIGNAL)
		return false;
	if (rule->cfa_base != UNWIND_BASE_SP && rule->cfa_base != UNWIND_BASE_FP)
		return false;
	if (rule->ra_base != (UNWIND_BASE_CFA | UNWIND_LOAD) || rule->ra_offset != -word_size)
		return false;
	return rule->fp_base == (rule->fp_offset ? UNWIND_BASE_CFA | UNWIND_LOAD : UNWIND_BASE_FP);
}

/* The base that stands for DWARF register @reg. */
static inline u8 unwind_reg_base(const struct unwind_user_abi *abi, u64 reg)
{
	if (reg == abi->sp)
		return UNWIND_BASE_SP;
	if (reg == abi->fp)
		return UNWIND_BASE_FP;
	if (reg == abi->aux)
		return UNWIND_BASE_AUX;
	return reg < abi->nr_regs ? reg : UNWIND_BASE_NONE;
}

#endif /* _UNWIND_RULE_H */
