/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _UNWIND_EVICT_H
#define _UNWIND_EVICT_H

#include <linux/compiler.h>
#include <linux/types.h>

struct unwind_table;

/**
 * struct unwind_entry - what can be evicted: a chunk, or a table that has none
 * @node: in one of the lists of evict.c
 * @rcu: frees it afterwards
 * @table: the table that it is, or that it belongs to
 * @stamp: when it was created, or last found to be in use, in jiffies
 * @bytes: its memory
 * @nr: the number of the chunk
 * @uses: 1 if a walk has used it since @stamp, and else 0. A chunk that a walk has compiled
 *	starts at -1, so that this walk does not count. A lost update only affects what is evicted.
 */
struct unwind_entry {
	union {
		struct list_head	node;
		struct rcu_head		rcu;
	};
	struct unwind_table		*table;
	unsigned long			stamp;
	u32				bytes;
	u32				nr;
	s8				uses;
};

/* Note a use, from any context. The accesses race with unwind_evict_step(). */
static __always_inline void unwind_entry_use(struct unwind_entry *entry)
{
	s8 uses = READ_ONCE(entry->uses);

	if (unlikely(uses <= 0))
		WRITE_ONCE(entry->uses, uses + 1);
}

/* The caller serializes these. */
void unwind_evict_add(struct unwind_entry *entry);
void unwind_evict_remove(struct unwind_entry *entry);
struct unwind_entry *unwind_evict_step(bool only_idle, bool force);
unsigned long unwind_evict_count(void);

#endif /* _UNWIND_EVICT_H */
