/* SPDX-License-Identifier: GPL-2.0 */
/* The rules that have been derived for the generated code of one address space. */
#ifndef _UNWIND_STORE_GENERATED_H
#define _UNWIND_STORE_GENERATED_H

#include "../compile/on_demand/on_demand.h"
#include "table.h"

/**
 * struct unwind_slot - one rule
 * @seq: a sequence count, which is odd while the slot is being written
 * @key: the address and the kind of the request, or 0
 * @derived: its result. The code may have changed since, so each use must check the hash.
 *
 * Any thread may write a slot, from any context. Neither readers nor writers wait.
 */
struct unwind_slot {
	unsigned long		seq;
	unsigned long		key;
	struct unwind_derived	derived;
};

#define UNWIND_NR_SETS	((UNWIND_GENERATED_SIZE - sizeof(struct unwind_table)) / \
			 (2 * sizeof(struct unwind_slot)))

/* The two slots that may hold @key. They are at the end of the memory of @table. */
static __always_inline struct unwind_slot *unwind_slot_set(struct unwind_table *table,
							   unsigned long key)
{
	struct unwind_slot *end = (void *)table + UNWIND_GENERATED_SIZE;

	return end - 2 * (1 + reciprocal_scale((u32)key * 0x363f065bU, UNWIND_NR_SETS));
}

/* Find @key, under RCU. What is read from the slot counts only if unwind_slot_is_intact(). */
static __always_inline const struct unwind_slot *
unwind_slot_find(struct unwind_table *table, unsigned long key, unsigned long *seq)
{
	const struct unwind_slot *slot = unwind_slot_set(table, key);

	slot += READ_ONCE(slot->key) != key;
	/* Pairs with the release in unwind_slot_store(). An odd count will not match. */
	*seq = smp_load_acquire(&slot->seq) & ~1UL;
	return likely(READ_ONCE(slot->key) == key) ? slot : NULL;
}

static __always_inline bool unwind_slot_is_intact(const struct unwind_slot *slot, unsigned long seq)
{
	/* Pairs with the cmpxchg() in unwind_slot_store(). */
	smp_rmb();
	return READ_ONCE(slot->seq) == seq;
}

void unwind_slot_store(struct unwind_table *table, unsigned long key,
		       const struct unwind_derived *derived);
bool unwind_generated_may_fit(void);
void unwind_generated_create(struct mm_struct *mm);

#endif /* _UNWIND_STORE_GENERATED_H */
