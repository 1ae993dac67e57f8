/* SPDX-License-Identifier: GPL-2.0 */
/* The unwind rule: how to get from a frame to its caller, whichever source it came from. */
#ifndef _UNWIND_RULE_H
#define _UNWIND_RULE_H

#include <linux/limits.h>
#include <linux/unwind_user_types.h>
#include <asm/unwind_user_abi.h>

#include "limits.h"

/*
 * A value is a base plus an offset or, with UNWIND_LOAD, the word at that
 * address. A base below ARCH_UNWIND_USER_NR_REGS is a DWARF register number.
 * Such a register is known only in the innermost frame, and in a frame that a
 * signal interrupted.
 */
enum unwind_base {
	UNWIND_BASE_SP = 0x40,
	UNWIND_BASE_FP,
	UNWIND_BASE_AUX,
	UNWIND_BASE_CFA,
	UNWIND_BASE_NONE,	/* the value is undefined, or cannot be expressed */
	UNWIND_LOAD = 0x80,
};

#define UNWIND_RULE_SIGNAL	0x01	/* a signal frame, which has the next frame's registers */
#define UNWIND_RULE_FALLBACK	0x02	/* no table has a rule, and none is derived */
#define UNWIND_RULE_SIMPLE	0x04	/* see unwind_rule_is_simple() */
#define UNWIND_RULE_DERIVED	0x08	/* no table has a rule; this is from the instructions */
#define UNWIND_RULE_INDEXED	0x10	/* CFA = *(base + offset + operand * word) + addend */
#define UNWIND_RULE_RELOAD	0x20	/* CFA = *(*(base + offset) + operand) + addend */
#define UNWIND_RULE_START	0x40	/* derived for the first byte of a function */
#define UNWIND_RULE_EXACT	0x80	/* the next frame's address is not behind a call */

#define UNWIND_RULE_NO_ENTRY	(UNWIND_RULE_FALLBACK | UNWIND_RULE_DERIVED)

/* Values of unwind_rule::aux_offset. The second yields an odd address, which no slot has. */
#define UNWIND_AUX_SAME		0
#define UNWIND_AUX_LOST		1

/**
 * struct unwind_rule - how to get from a frame to its caller
 * @cfa_offset: with @cfa_base, the canonical frame address, which is the caller's sp
 * @ra_offset: with @ra_base, the return address
 * @fp_offset: with @fp_base, the caller's frame pointer
 * @cfa_addend: added to the CFA after it is loaded
 * @aux_offset: where the caller's unwind_user_abi::aux is saved, relative to the slot of
 *	the return address. If that is in a register, it is relative to the CFA.
 * @cfa_operand: a base with UNWIND_RULE_INDEXED, and a number with UNWIND_RULE_RELOAD
 * @cfa_base: an &enum unwind_base
 * @ra_base: an &enum unwind_base. UNWIND_BASE_NONE marks the outermost frame. A
 *	return address in a link register is that register without UNWIND_LOAD.
 * @fp_base: an &enum unwind_base
 * @flags: UNWIND_RULE_*
 *
 * The structure has no padding, so rules can be compared as memory.
 */
struct unwind_rule {
	s32	cfa_offset;
	s16	ra_offset;
	s16	fp_offset;
	s16	cfa_addend;
	s8	aux_offset;
	u8	cfa_operand;
	u8	cfa_base;
	u8	ra_base;
	u8	fp_base;
	u8	flags;
};

/**
 * enum unwind_answer - what is known about a code address
 * @UNWIND_NOT_ASKED: it has not been looked up
 * @UNWIND_HAS_RULE: a table has a rule for it
 * @UNWIND_NOT_KNOWN_YET: its rule is not compiled, its file was not read in time, or its
 *	VMA is being changed
 * @UNWIND_NO_ENTRY: the tables of its file have no rule. One may have been derived.
 * @UNWIND_NO_TABLE: it is in code without a table that may be used, such as generated code
 * @UNWIND_NOT_CODE: it is in no executable mapping
 */
enum unwind_answer {
	UNWIND_NOT_ASKED,
	UNWIND_HAS_RULE,
	UNWIND_NOT_KNOWN_YET,
	UNWIND_NO_ENTRY,
	UNWIND_NO_TABLE,
	UNWIND_NOT_CODE,
};

/* The rule for a function whose frame pointer points at a frame record. */
static __always_inline struct unwind_rule unwind_rule_fp(const struct unwind_user_abi *abi)
{
	return (struct unwind_rule) {
		.cfa_base = UNWIND_BASE_FP,
		.cfa_offset = abi->record_cfa,
		.ra_base = UNWIND_BASE_CFA | UNWIND_LOAD,
		.ra_offset = abi->record_ra - abi->record_cfa,
		.fp_base = UNWIND_BASE_CFA | UNWIND_LOAD,
		.fp_offset = -abi->record_cfa,
		.aux_offset = UNWIND_AUX_LOST,
		.flags = UNWIND_RULE_FALLBACK | UNWIND_RULE_SIMPLE,
	};
}

/* The rule for a function that has only pushed @pushed words since it was called. */
static inline struct unwind_rule unwind_rule_entry(const struct unwind_user_abi *abi, int pushed)
{
	return (struct unwind_rule) {
		.cfa_base = UNWIND_BASE_SP,
		.cfa_offset = abi->call_size + pushed * abi->word_size,
		.ra_base = abi->call_size ? UNWIND_BASE_CFA | UNWIND_LOAD : abi->link,
		.ra_offset = -abi->call_size,
		.fp_base = UNWIND_BASE_FP,
	};
}

/* The rule for the trampoline to which a signal handler returns. */
static inline struct unwind_rule unwind_rule_sigreturn(const struct unwind_user_abi *abi, u8 flags)
{
	return (struct unwind_rule) {
		.cfa_base = UNWIND_BASE_SP | UNWIND_LOAD,
		.cfa_offset = abi->signal_sp,
		.ra_base = UNWIND_BASE_SP | UNWIND_LOAD,
		.ra_offset = abi->signal_ip,
		.fp_base = UNWIND_BASE_SP | UNWIND_LOAD,
		.fp_offset = abi->signal_fp,
		.flags = UNWIND_RULE_SIGNAL | flags,
	};
}

static inline bool unwind_slot_is_near(u8 base, int offset, const struct unwind_user_abi *abi)
{
	return base == (UNWIND_BASE_CFA | UNWIND_LOAD) && offset < 0 &&
	       offset >= -UNWIND_SIMPLE_REACH && !(offset & (abi->word_size - 1));
}

/*
 * Compilers give nearly every frame a simple rule, which the fast path can
 * apply. Its CFA is some words above sp, or fp plus an offset. The return address
 * is saved just below the CFA, and so is the frame pointer unless it is unchanged.
 */
static inline bool unwind_rule_is_simple(const struct unwind_rule *rule,
					 const struct unwind_user_abi *abi)
{
	if (rule->flags & (UNWIND_RULE_SIGNAL | UNWIND_RULE_EXACT | UNWIND_RULE_DERIVED))
		return false;
	if (rule->cfa_base != UNWIND_BASE_FP &&
	    (rule->cfa_base != UNWIND_BASE_SP || rule->cfa_offset <= 0 ||
	     rule->cfa_offset & (abi->word_size - 1)))
		return false;
	if (!unwind_slot_is_near(rule->ra_base, rule->ra_offset, abi) ||
	    (abi->call_size && rule->ra_offset != -abi->call_size))
		return false;
	return (rule->fp_base == UNWIND_BASE_FP && !rule->fp_offset) ||
	       unwind_slot_is_near(rule->fp_base, rule->fp_offset, abi);
}

/* Does @rule do the same as unwind_rule_fp()? */
static __always_inline bool unwind_rule_uses_record(const struct unwind_rule *rule,
						    const struct unwind_user_abi *abi)
{
	return rule->cfa_base == UNWIND_BASE_FP && rule->cfa_offset == abi->record_cfa &&
	       rule->fp_base == (UNWIND_BASE_CFA | UNWIND_LOAD) &&
	       rule->fp_offset == -abi->record_cfa;
}

/* The answer for an address in a file for which the compiler has given @rule. */
static inline enum unwind_answer unwind_answer_of(const struct unwind_rule *rule)
{
	return rule->flags & UNWIND_RULE_NO_ENTRY ? UNWIND_NO_ENTRY : UNWIND_HAS_RULE;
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
