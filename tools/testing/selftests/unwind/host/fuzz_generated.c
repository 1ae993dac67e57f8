// SPDX-License-Identifier: GPL-2.0
/*
 * The entry point for libFuzzer. An input is a request in its first three bytes, and then code.
 * Besides what the sanitizers check, the work must be bounded, the walker must be able to apply
 * the rule, and the hash must be that of all bytes on which the rule depends.
 */
#include "memory_code.h"

static bool base_is_valid(u8 base, u8 last)
{
	base &= ~UNWIND_LOAD;
	return base < unwind_derive_abi()->nr_regs || (base >= UNWIND_BASE_SP && base <= last);
}

static bool is_valid(const struct unwind_derived *derived)
{
	struct unwind_rule rule = derived->rule;

	if (!rule.flags || rule.ra_base == UNWIND_BASE_NONE)
		return !derived->certain && derived->kind == UNWIND_DERIVED_OTHER;
	rule.flags ^= UNWIND_RULE_DERIVED;
	if (derived->kind == UNWIND_DERIVED_SIMPLE &&
	    (!unwind_rule_is_simple(&rule, unwind_derive_abi()) || rule.cfa_addend))
		return false;
	return !rule.flags && base_is_valid(rule.cfa_base, UNWIND_BASE_AUX) &&
	       base_is_valid(rule.ra_base, UNWIND_BASE_CFA) &&
	       base_is_valid(rule.fp_base, UNWIND_BASE_CFA);
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	struct unwind_derived derived, again;
	struct unwind_demand request;
	const u8 *code = data + 3;
	u64 block[2], hash = 0;
	u8 *other;
	int left;

	if (size < 3 + UNWIND_BLOCK)
		return 0;
	size = (size - 3) & -UNWIND_BLOCK;
	request = (struct unwind_demand) {
		.address = CODE_BASE + (data[1] | data[2] << 8) % size,
		.returned_to = data[0] & 1,
		.quick = data[0] & 2,
		.near_fp = data[0] & 4,
		.left = UNWIND_DEMAND_WORK >> (data[0] >> 3 & 7),
	};
	left = derive_in_memory(code, size, request, &derived);
	if (left < -UNWIND_DEMAND_THOROUGH / 4 || !is_valid(&derived))
		abort();

	/* Change every byte that is in no span. */
	other = malloc(size);
	for (size_t i = 0; i < size; i++)
		other[i] = code[size - 1 - i] ^ (data[0] & 64 ? 0xff : 0);
	for (unsigned int i = 0; i < UNWIND_DEMAND_SPANS; i++) {
		u64 at = (request.address & -UNWIND_BLOCK) + derived.first[i] * UNWIND_BLOCK;

		for (unsigned int n = 0; n < derived.blocks[i]; n++, at += UNWIND_BLOCK) {
			memcpy(block, code + (at - CODE_BASE), UNWIND_BLOCK);
			memcpy(other + (at - CODE_BASE), block, UNWIND_BLOCK);
			hash += unwind_block_hash(at, block[0], block[1]);
		}
	}
	derive_in_memory(other, size, request, &again);
	free(other);
	if (hash != derived.hash ||
	    (left > 0 && memcmp(&derived.rule, &again.rule, sizeof(again.rule))))
		abort();
	return 0;
}
