// SPDX-License-Identifier: GPL-2.0
/*
 * The rules that have been derived for the generated code of one address space.
 *
 * They are in a table without chunks, whose key is the mm. So they count against the cap, and
 * are evicted as any table is.
 */
#include <linux/sizes.h>
#include <linux/slab.h>
#include <linux/unwind_tables.h>

#include "../sysctl.h"
#include "generated.h"

/**
 * unwind_slot_store - keep a rule, unless another thread is writing its slot
 * @table: the table of the address space
 * @key: the key, which is not 0
 * @derived: the rule
 *
 * Context: Any, under RCU.
 */
void unwind_slot_store(struct unwind_table *table, unsigned long key,
		       const struct unwind_derived *derived)
{
	struct unwind_slot *slot = unwind_slot_set(table, key);
	unsigned long seq;

	/* A new key replaces each of the two in turn. */
	if (READ_ONCE(slot[0].key) != key)
		slot += READ_ONCE(slot[1].key) == key ||
			(READ_ONCE(slot[0].seq) ^ READ_ONCE(slot[1].seq)) & 2;
	seq = READ_ONCE(slot->seq) & ~1UL;
	/* Orders the odd count before the contents. Pairs with unwind_slot_is_intact(). */
	if (cmpxchg(&slot->seq, seq, seq + 1) != seq)
		return;
	WRITE_ONCE(slot->key, key);
	/* Readers check the count afterwards. */
	data_race(slot->derived = *derived);
	/* Pairs with unwind_slot_find(). */
	smp_store_release(&slot->seq, seq + 2);
}

/**
 * unwind_generated_may_fit - does the cap leave room for such a table beside those of files?
 *
 * Context: Any.
 * Return: false if rules must be derived again for each walk.
 */
bool unwind_generated_may_fit(void)
{
	return READ_ONCE(sysctl_unwind_user_tables_kb) >= 4 * UNWIND_GENERATED_SIZE / SZ_1K;
}

/**
 * unwind_generated_create - try to give an address space an empty table
 * @mm: the address space of the current task
 *
 * Context: Process context; it may sleep.
 */
void unwind_generated_create(struct mm_struct *mm)
{
	struct unwind_table *table = kvzalloc(UNWIND_GENERATED_SIZE, UNWIND_GFP);

	if (!table)
		return;
	table->key = mm;
	table->entry = (struct unwind_entry) {
		.table = table, .bytes = UNWIND_GENERATED_SIZE, .uses = 1,
	};
	refcount_set(&table->refs, 1);
	unwind_table_put(unwind_table_insert(table, NULL, false));
}

/**
 * unwind_tables_exit_mm - remove the table of an address space, if it has one
 * @mm: an address space that has no user left, so that no walk can add a table
 *
 * Context: Process context. It does not sleep.
 */
void unwind_tables_exit_mm(struct mm_struct *mm)
{
	unwind_table_remove(mm);
}
