// SPDX-License-Identifier: GPL-2.0
/*
 * The entry point for libFuzzer. An input is a whole ELF file. It is compiled,
 * and its bytes are looked up. Besides what the sanitizers check, every rule must
 * be one that the walker can apply safely, and the size of the window must not matter.
 */
#include <stdlib.h>

#include "memory_image.h"

static bool base_is_valid(const struct unwind_user_abi *abi, u8 base)
{
	base &= ~UNWIND_LOAD;
	return base < abi->nr_regs || (base >= UNWIND_BASE_SP && base <= UNWIND_BASE_NONE);
}

static void check(const struct unwind_user_abi *abi, const struct unwind_rule *rule)
{
	/* The fast path checks only the CFA of a simple rule, and ignores the addend. */
	if (rule->flags & UNWIND_RULE_SIMPLE &&
	    (!unwind_rule_is_simple(rule, abi) || rule->cfa_addend ||
	     rule->flags & (UNWIND_RULE_INDEXED | UNWIND_RULE_RELOAD)))
		abort();
	if (rule->flags & UNWIND_RULE_INDEXED &&
	    (rule->cfa_operand >= UNWIND_BASE_CFA || !base_is_valid(abi, rule->cfa_operand)))
		abort();
	if (rule->ra_base == UNWIND_BASE_NONE)
		return;
	/* Only a derived rule may say that the CFA is unknown. */
	if (rule->cfa_base == UNWIND_BASE_NONE && rule->flags == UNWIND_RULE_DERIVED)
		return;
	if (!base_is_valid(abi, rule->cfa_base) || !base_is_valid(abi, rule->ra_base) ||
	    !base_is_valid(abi, rule->fp_base) || rule->cfa_base == UNWIND_BASE_NONE ||
	    (rule->cfa_base & ~UNWIND_LOAD) == UNWIND_BASE_CFA)
		abort();
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	const struct unwind_chunk *chunk;
	struct memory_image m;
	u64 start, end;
	size_t offset;

#ifdef FUZZ_sframe
	/* Leave inputs without the SFrame magic to the other fuzzer. */
	if (!memmem(data, size, "\xe2\xde", 2))
		return 0;
#endif
	if (!memory_image_open(&m, data, size))
		return 0;

	/* The seeds have their code after their headers. The size varies the bytes tried. */
	chunk = memory_image_chunk(&m, 0);
	for (offset = size % 3; offset < UNWIND_CHUNK_SIZE; offset += offset < 1024 ? 3 : 127)
		check(m.image.abi, unwind_chunk_lookup(chunk, offset));
	check(m.image.abi, unwind_chunk_lookup(chunk, UNWIND_CHUNK_SIZE - 1));

	/* This is slow, so do it for one size in four. */
	if (size % 4 == 0 && !memory_image_is_stable(&m, 0))
		abort();
	if (unwind_entries_extent(&m.image, m.ranges, m.nr_chunks, &start, &end) &&
	    (start >= end || end > m.image.load_size))
		abort();
	memory_image_close(&m);
	return 0;
}
