/* SPDX-License-Identifier: GPL-2.0 */
/* The effect of an instruction on the unwind rule. */
#ifndef _UNWIND_EFFECT_H
#define _UNWIND_EFFECT_H

#include <linux/unwind_user_insn.h>

#include "../../rule.h"

/* Rules are derived for the native ABI only. A 32-bit callee may pop its arguments. */
static inline const struct unwind_user_abi *unwind_derive_abi(void)
{
	return arch_unwind_user_abi(8);
}

/* The rule at the first instruction of a function, and at its return. */
static inline struct unwind_rule unwind_derived_entry(void)
{
	struct unwind_rule rule = unwind_rule_entry(unwind_derive_abi(), 0);

	rule.aux_offset = UNWIND_AUX_LOST;
	rule.flags = UNWIND_RULE_DERIVED;
	return rule;
}

/* Does the function have nothing on the stack? */
static inline bool unwind_rule_is_entry(const struct unwind_rule *rule)
{
	return rule->cfa_base == UNWIND_BASE_SP &&
	       rule->cfa_offset == unwind_derive_abi()->call_size;
}

/* Does the frame pointer point at a frame record? */
static inline bool unwind_rule_is_record(const struct unwind_rule *rule)
{
	int size = unwind_derive_abi()->record_cfa;

	return rule->cfa_base == UNWIND_BASE_FP && rule->cfa_offset == size &&
	       rule->fp_base == (UNWIND_BASE_CFA | UNWIND_LOAD) && rule->fp_offset == -size;
}

bool unwind_rule_before(struct unwind_rule *rule, const struct unwind_op *ops);
bool unwind_rule_after(struct unwind_rule *rule, const struct unwind_op *ops);

#endif /* _UNWIND_EFFECT_H */
