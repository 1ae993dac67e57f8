// SPDX-License-Identifier: GPL-2.0
/* Deriving the rule for one address in code that can change at any time. */
#include "state.h"

/**
 * unwind_derive_on_demand - derive the rule for one address
 * @d: the request
 * @result: where to put the result. It is not final if @d->left is then used up.
 *
 * Context: That of the callbacks of @d. It allocates nothing.
 */
void unwind_derive_on_demand(struct unwind_demand *d, struct unwind_derived *result)
{
	const struct unwind_user_abi *abi = unwind_derive_abi();
	struct path p = { d->address, d->returned_to ? CHANGED_BY_CALL : 0 };
	int work = d->quick ? UNWIND_DEMAND_QUICK : UNWIND_DEMAND_THOROUGH;
	int reserve = max_t(int, d->left - work, 0);
	struct search s __uninitialized;
	struct unwind_rule plain;

	memset(result, 0, sizeof(*result));
	memset(&s, 0, offsetof(struct search, pending));
	s.d = d;
	s.result = result;
	s.saved_sp = UNWIND_BASE_NONE;
	s.popped = S32_MIN;
	s.in_stub = UNWIND_STUB_INSNS + 1;

	if (unwind_demand_is_outermost(&s)) {
		result->rule.ra_base = UNWIND_BASE_NONE;
		result->rule.flags = UNWIND_RULE_DERIVED;
		return;
	}
	/* The quick search may have failed because it went on after a call that does not return. */
	if (!d->quick) {
		s.avoids_calls = true;
		unwind_demand_follow(&s, p, BY_FRAME, (d->left + reserve) / 2);
		s.avoids_calls = false;
		s.in_stub = UNWIND_STUB_INSNS + 1;
	}
	unwind_demand_follow(&s, p, d->quick ? BY_EPILOGUE : BY_FRAME, reserve);
	/* A short way to an indirect jump is that of a stub, or of an interpreter. */
	if (s.evidence < BY_EPILOGUE &&
	    (!s.dispatches || s.has_locals || d->left <= reserve || !(d->quick || d->near_fp))) {
		s.in_stub = 0;
		unwind_demand_leave_call(&s, &p);
		unwind_demand_scan(&s, &p);
		if (s.evidence < BY_START && !d->quick)
			unwind_demand_search_start(&s, &p);
	}

	plain = result->rule;
	plain.flags = 0;
	if (unwind_rule_is_record(&plain))
		result->kind = UNWIND_DERIVED_RECORD;
	else if (unwind_rule_is_simple(&plain, abi))
		result->kind = UNWIND_DERIVED_SIMPLE;
}
