// SPDX-License-Identifier: GPL-2.0
/*
 * The set of compiled tables: lookup, insertion, and the ways in which a table
 * is removed.
 *
 * A table goes when its file changes or gets a writable shared mapping, when
 * its inode is destroyed, when the cap is reached, and under memory pressure.
 * Readers need only RCU. Nothing holds a reference on a table.
 */
#include <linux/mm.h>
#include <linux/rhashtable.h>
#include <linux/shrinker.h>
#include <linux/unwind_tables.h>

#include "../stats.h"
#include "../sysctl.h"
#include "table.h"

static const struct rhashtable_params hash_params = {
	.head_offset		= offsetof(struct unwind_table, node),
	.key_offset		= offsetof(struct unwind_table, key),
	.key_len		= sizeof_field(struct unwind_table, key),
	.automatic_shrinking	= true,
};

/* tables_lock serializes all changes to the tables, their charges and the generation. */
static DEFINE_SPINLOCK(tables_lock);
static struct rhashtable tables;
static bool tables_ready __ro_after_init;
unsigned long unwind_table_generation __read_mostly;

/* While this is not 0, the cap is. */
static atomic_t droppers;

static struct unwind_table *lookup(const void *key)
{
	return tables_ready ? rhashtable_lookup(&tables, &key, hash_params) : NULL;
}

/* The result is valid until tables_lock is dropped. */
static struct unwind_table *lookup_locked(const void *key)
{
	lockdep_assert_held(&tables_lock);
	guard(rcu)();
	return lookup(key);
}

/**
 * unwind_table_find - find the table of a file
 * @key: the inode, or the image of the vDSO
 * @user: the user on whose behalf it is wanted
 *
 * Context: Any, including NMI, under RCU. It takes no lock. It must not interrupt the
 * worker that resizes the hash table, so it is not for samples of kernel threads.
 * Return: The table, or NULL if there is none for the file's present version.
 */
struct unwind_table *unwind_table_find(const void *key, kuid_t user)
{
	struct unwind_table *table = lookup(key);

	if (!table || !unwind_table_use(table))
		return NULL;
	/* Races with unwind_charge_victim(). */
	if (!uid_eq(user, table->charge.user) && !READ_ONCE(table->charge.shared))
		WRITE_ONCE(table->charge.shared, true);
	return table;
}

static void free_table(struct rcu_head *rcu)
{
	struct unwind_table *table = container_of(rcu, struct unwind_table, rcu);
	unsigned int i;

	for (i = 0; i < table->nr_chunks; i++)
		kvfree(rcu_dereference_protected(table->chunks[i], true));
	kvfree(table);
}

static void remove_table(struct unwind_table *table)
{
	lockdep_assert_held(&tables_lock);
	rhashtable_remove_fast(&tables, &table->node, hash_params);
	/* A walk that sees the new count cannot find the table. Pairs with unwind_code_check(). */
	smp_store_release(&unwind_table_generation, unwind_table_generation + 1);
	unwind_charge_end(&table->charge);
	call_rcu(&table->rcu, free_table);
}

/* Evict one table other than @keep. Returns its size, or 0 if there was none. */
static size_t evict(struct unwind_table *keep)
{
	struct unwind_charge *victim = unwind_charge_victim(keep ? &keep->charge : NULL);
	size_t bytes = victim ? victim->bytes : 0;

	if (victim) {
		remove_table(container_of(victim, struct unwind_table, charge));
		unwind_count(UNWIND_STAT_TABLE_EVICTIONS);
	}
	return bytes;
}

static size_t cap(void)
{
	if (atomic_read(&droppers))
		return 0;
	return (size_t)READ_ONCE(sysctl_unwind_user_tables_kb) * SZ_1K;
}

/**
 * unwind_table_room - get the memory that is left under the cap
 *
 * Return: The number of bytes, which is negative just after the cap is lowered.
 */
ssize_t unwind_table_room(void)
{
	return cap() - unwind_charge_total();
}

/* Evict tables other than @keep until @bytes more fit under the cap. */
static bool make_room(struct unwind_table *keep, size_t bytes)
{
	unsigned int evictions = 0;

	if (bytes + (keep ? keep->charge.bytes : 0) > cap())
		return false;
	while (unwind_charge_total() + bytes > cap()) {
		if (evictions++ == UNWIND_EVICT_SCAN || !evict(keep))
			return false;
	}
	return true;
}

/**
 * unwind_table_reserve - try to make room before the work of compiling is done
 * @key: the key of the table that is to grow
 * @bytes: an estimate of the memory needed
 *
 * Return: true if there is room now. Others may still take it.
 */
bool unwind_table_reserve(const void *key, size_t bytes)
{
	bool room;

	spin_lock(&tables_lock);
	room = make_room(lookup_locked(key), bytes);
	spin_unlock(&tables_lock);
	return room;
}

static bool insert(struct unwind_table *table, size_t bytes, kuid_t user)
{
	static u64 last_id;
	struct unwind_table *old = lookup_locked(table->key);

	if (old && unwind_table_use(old))
		return false;
	if (old)
		remove_table(old);
	if (!tables_ready || !make_room(NULL, bytes) || !unwind_charge_start(&table->charge, user))
		return false;

	table->id = ++last_id;
	unwind_charge_add(&table->charge, bytes);
	if (rhashtable_insert_fast(&tables, &table->node, hash_params)) {
		unwind_charge_end(&table->charge);
		return false;
	}

	/*
	 * A writable mapping may have appeared since the caller checked. Either we
	 * see it here, or unwind_tables_mmap() sees the table. Pairs with that.
	 */
	smp_mb();
	if (table->inode && table->nr_chunks && mapping_writably_mapped(table->inode->i_mapping))
		remove_table(table);
	return true;
}

/**
 * unwind_table_insert - publish a new table
 * @table: a table without chunks, from kvzalloc(). The caller pins its inode.
 * @bytes: its size
 * @user: the user to charge
 *
 * Return: false if @table was not inserted, and the caller must free it. There
 * was no room, or the file has an up-to-date table already.
 */
bool unwind_table_insert(struct unwind_table *table, size_t bytes, kuid_t user)
{
	bool inserted;

	spin_lock(&tables_lock);
	inserted = insert(table, bytes, user);
	spin_unlock(&tables_lock);
	return inserted;
}

/**
 * unwind_table_add_chunk - publish a compiled chunk
 * @key: the key of its table
 * @id: the ID that the table had before the chunk was compiled
 * @nr: the number of the chunk
 * @chunk: the chunk, which kvfree() can free
 * @bytes: its size
 *
 * Return: false if @chunk was not added, and the caller must free it. There was
 * no room, the table is gone, or another task was faster.
 */
bool unwind_table_add_chunk(const void *key, u64 id, unsigned int nr, struct unwind_chunk *chunk,
			    size_t bytes)
{
	struct unwind_table *table;
	bool added;

	spin_lock(&tables_lock);
	table = lookup_locked(key);
	added = table && table->id == id && !rcu_access_pointer(table->chunks[nr]) &&
		make_room(table, bytes);
	if (added) {
		unwind_charge_add(&table->charge, bytes);
		/* Pairs with unwind_code_lookup(). */
		rcu_assign_pointer(table->chunks[nr], chunk);
	}
	spin_unlock(&tables_lock);
	return added;
}

/**
 * unwind_tables_forget - remove the table of an inode, if it has one
 * @inode: an inode that is being destroyed, or whose data may change unnoticed
 *
 * Context: Process context. It does not sleep.
 */
void unwind_tables_forget(struct inode *inode)
{
	struct unwind_table *table;

	if (!S_ISREG(inode->i_mode))
		return;

	guard(rcu)();
	if (!lookup(inode))
		return;
	spin_lock(&tables_lock);
	table = lookup(inode);
	if (table)
		remove_table(table);
	spin_unlock(&tables_lock);
}

/**
 * unwind_tables_mmap - note a new mapping of a file
 * @vma: the mapping, which is linked to its file but cannot be faulted in yet
 *
 * Writes through a shared mapping need not update the change time.
 */
void unwind_tables_mmap(struct vm_area_struct *vma)
{
	if (!vma->vm_file || !vma_is_shared_maywrite(vma))
		return;
	/* Orders i_mmap_writable before the lookup. Pairs with unwind_table_insert(). */
	smp_mb();
	unwind_tables_forget(file_inode(vma->vm_file));
}

/* Evict tables until @bytes are freed or none is left. Returns how much was freed. */
static size_t shrink(size_t bytes)
{
	size_t freed = 0;

	/* A pass may only move shared tables to root, but each table moves once. */
	while (freed < bytes && unwind_charge_total()) {
		scoped_guard(spinlock, &tables_lock)
			freed += evict(NULL);
		cond_resched();
	}
	return freed;
}

static unsigned long count_pages(struct shrinker *shrinker, struct shrink_control *sc)
{
	return DIV_ROUND_UP(unwind_charge_total(), PAGE_SIZE) ?: SHRINK_EMPTY;
}

static unsigned long scan_pages(struct shrinker *shrinker, struct shrink_control *sc)
{
	return DIV_ROUND_UP(shrink(sc->nr_to_scan * PAGE_SIZE), PAGE_SIZE) ?: SHRINK_STOP;
}

/**
 * unwind_tables_apply_cap - evict tables until they fit under a new cap
 *
 * Context: Process context; it may sleep.
 */
void unwind_tables_apply_cap(void)
{
	while (unwind_charge_total() > cap() && shrink(1))
		;
}

/**
 * unwind_tables_drop_all - evict every table that exists now
 *
 * Context: Process context; it may sleep.
 */
void unwind_tables_drop_all(void)
{
	atomic_inc(&droppers);
	unwind_tables_apply_cap();
	atomic_dec(&droppers);
}

static int __init unwind_table_init(void)
{
	struct shrinker *shrinker = shrinker_alloc(0, "unwind-tables");

	if (!shrinker || rhashtable_init(&tables, &hash_params)) {
		shrinker_free(shrinker);
		return -ENOMEM;
	}
	shrinker->count_objects = count_pages;
	shrinker->scan_objects = scan_pages;
	shrinker_register(shrinker);
	tables_ready = true;
	return 0;
}
subsys_initcall(unwind_table_init);
