// SPDX-License-Identifier: GPL-2.0
/*
 * Choosing what to evict.
 *
 * Walks cannot take a lock to move an entry, so they only count their use. What is compiled
 * ahead starts on the list of entries that were never used, which is evicted first. An entry moves
 * to the end of the other list whenever it is found to be used. That approximates LRU order.
 */
#include <linux/err.h>
#include <linux/jiffies.h>
#include <linux/list.h>

#include "../limits.h"
#include "evict.h"

static LIST_HEAD(unused);
static LIST_HEAD(active);
static unsigned long nr_entries;

/**
 * unwind_evict_add - let an entry be evicted
 * @entry: the entry. It counts as never used if its @uses are 0.
 */
void unwind_evict_add(struct unwind_entry *entry)
{
	entry->stamp = jiffies;
	list_add_tail(&entry->node, READ_ONCE(entry->uses) ? &active : &unused);
	/* Pairs with unwind_evict_count(). */
	WRITE_ONCE(nr_entries, nr_entries + 1);
}

/**
 * unwind_evict_remove - undo unwind_evict_add()
 * @entry: the entry
 */
void unwind_evict_remove(struct unwind_entry *entry)
{
	list_del(&entry->node);
	/* Pairs with unwind_evict_count(). */
	WRITE_ONCE(nr_entries, nr_entries - 1);
}

static struct unwind_entry *first_of(struct list_head *list, bool only_idle)
{
	struct unwind_entry *entry = list_first_entry_or_null(list, struct unwind_entry, node);

	if (entry && only_idle && READ_ONCE(entry->uses) <= 0 &&
	    time_before(jiffies, entry->stamp + UNWIND_IDLE_TIME))
		return NULL;
	return entry;
}

/**
 * unwind_evict_step - look at the entry that is next in line
 * @only_idle: spare what has been created or used within UNWIND_IDLE_TIME
 * @force: give no second chance
 *
 * Return: The entry, if it is to be evicted; ERR_PTR(-EAGAIN) if it got a second chance; or
 * NULL if there is none.
 */
struct unwind_entry *unwind_evict_step(bool only_idle, bool force)
{
	struct unwind_entry *entry = first_of(&unused, only_idle) ?: first_of(&active, only_idle);

	/* The accesses to the count race with unwind_entry_use(). */
	if (!entry || force || READ_ONCE(entry->uses) <= 0)
		return entry;
	WRITE_ONCE(entry->uses, 0);
	entry->stamp = jiffies;
	list_move_tail(&entry->node, &active);
	return ERR_PTR(-EAGAIN);
}

/**
 * unwind_evict_count - count the entries
 *
 * Context: Any. Without the caller's lock the result may be stale.
 * Return: The number.
 */
unsigned long unwind_evict_count(void)
{
	return READ_ONCE(nr_entries);
}
