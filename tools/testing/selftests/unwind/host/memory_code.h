/* SPDX-License-Identifier: GPL-2.0 */
/* Deriving a rule on demand from code in memory. Its addresses are offsets plus CODE_BASE. */
#ifndef MEMORY_CODE_H
#define MEMORY_CODE_H

#include "compile/on_demand/on_demand.h"

#define CODE_BASE	0x10000

struct memory_code {
	struct unwind_demand	demand;
	const u8		*bytes;
	size_t			size;
};

static bool read_block(struct unwind_demand *d, u64 address, u64 *block)
{
	const struct memory_code *code = (void *)d;

	if (address % UNWIND_BLOCK)
		abort();
	if (address - CODE_BASE >= (code->size & -UNWIND_BLOCK))
		return false;
	memcpy(block, code->bytes + (address - CODE_BASE), UNWIND_BLOCK);
	return true;
}

static bool no_table(struct unwind_demand *d, u64 address, struct unwind_rule *rule)
{
	return false;
}

/* @request has all but the callbacks. Returns the work that is left. */
static inline int derive_in_memory(const u8 *bytes, size_t size, struct unwind_demand request,
				   struct unwind_derived *result)
{
	struct memory_code code = { request, bytes, size };

	code.demand.read = read_block;
	code.demand.table = no_table;
	unwind_derive_on_demand(&code.demand, result);
	return code.demand.left;
}

#endif /* MEMORY_CODE_H */
