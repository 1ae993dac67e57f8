// SPDX-License-Identifier: GPL-2.0
/*
 * libFuzzer's entry. An input is a whole ELF file. Besides what the sanitizers
 * find, a rule must be one that the walker can apply.
 */
#include <linux/elf.h>
#include <stdlib.h>

#include "memory_image.h"

static bool base_is_sound(const struct unwind_user_abi *abi, u8 base)
{
	base &= ~UNWIND_LOAD;
	return base < abi->nr_regs || (base >= UNWIND_BASE_SP && base <= UNWIND_BASE_NONE);
}

static void check(const struct unwind_user_abi *abi, const struct unwind_rule *rule)
{
	if (rule->ra_base == UNWIND_BASE_NONE)
		return;
	if (!base_is_sound(abi, rule->cfa_base) || !base_is_sound(abi, rule->ra_base) ||
	    !base_is_sound(abi, rule->fp_base) || rule->cfa_base == UNWIND_BASE_NONE ||
	    (rule->cfa_base & ~UNWIND_LOAD) == UNWIND_BASE_CFA || rule->flags & UNWIND_RULE_GUESS)
		abort();
	/* The fast path does not look at the addend. */
	if (rule->flags & UNWIND_RULE_PLAIN && rule->cfa_addend)
		abort();
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	struct memory_image m;
	struct unwind_rule rule;
	size_t offset;

#ifdef FUZZ_sframe
	/* Leave to the other fuzzer what has lost its SFrame magic. */
	if (!memmem(data, size, "\xe2\xde", 2))
		return 0;
#endif
	memory_image_init(&m, data, size, size > EI_CLASS && data[EI_CLASS] == ELFCLASS32 ? 4 : 8);
	/* The seeds have their code behind their headers. The size shifts what is tried. */
	for (offset = 256 + size % 13; offset < size && offset < 1024; offset += 13) {
		if (unwind_elf_rule(&m.image, offset, &rule))
			check(m.image.abi, &rule);
	}
	return 0;
}
