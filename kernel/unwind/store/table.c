// SPDX-License-Identifier: GPL-2.0
/*
 * The set of compiled tables: lookup, insertion and removal.
 *
 * A table goes when its file changes, is opened for writing or gets a writable shared
 * mapping, and when its inode is destroyed. The cap and memory pressure evict single
 * chunks, and tables that have none left. Walks need only RCU.
 */
#include <linux/hash.h>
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

/* tables_lock serializes all changes to the listed tables, their entries and these variables. */
static DEFINE_SPINLOCK(tables_lock);
static struct rhashtable tables;
static bool tables_ready __ro_after_init;
static struct hlist_head watches[BIT(UNWIND_WATCH_BITS)];
static size_t total_bytes;
unsigned long unwind_table_generation __read_mostly;

/* While this is not 0, the cap is. */
static atomic_t droppers;

static struct unwind_table *lookup(const void *key)
{
	return tables_ready ? rhashtable_lookup(&tables, &key, hash_params) : NULL;
}

/**
 * unwind_table_find - find the table of a file
 * @key: the inode, or the image of the vDSO
 *
 * Context: Any, including NMI, under RCU. It takes no lock. It must not interrupt the
 * worker that resizes the hash table, so it is not for samples of kernel threads.
 * Return: The table, or NULL if there is none for the file's present version.
 */
struct unwind_table *unwind_table_find(const void *key)
{
	struct unwind_table *table = lookup(key);

	return table && unwind_table_use(table) ? table : NULL;
}

/**
 * unwind_table_get - unwind_table_find(), for a caller that will sleep
 * @key: the inode, which the caller pins; or the image of the vDSO
 *
 * Return: The table, for unwind_table_put(); or NULL.
 */
struct unwind_table *unwind_table_get(const void *key)
{
	struct unwind_table *table;

	guard(rcu)();
	table = unwind_table_find(key);
	return table && refcount_inc_not_zero(&table->refs) ? table : NULL;
}

static void free_table(struct rcu_head *rcu)
{
	struct unwind_table *table = container_of(rcu, struct unwind_table, entry.rcu);
	const struct unwind_chunk *chunk;
	unsigned int i;

	for (i = 0; i < table->nr_chunks; i++) {
		chunk = rcu_dereference_protected(table->chunks[i], true);
		if (chunk)
			kvfree(unwind_chunk_entry(chunk));
	}
	kvfree(table);
}

/**
 * unwind_table_put - drop a reference on a table
 * @table: the table
 */
void unwind_table_put(struct unwind_table *table)
{
	if (refcount_dec_and_test(&table->refs))
		call_rcu(&table->entry.rcu, free_table);
}

static void account(long bytes)
{
	total_bytes += bytes;
	unwind_count_add(UNWIND_STAT_TABLE_BYTES, bytes);
}

static void remove_entry(struct unwind_entry *entry)
{
	unwind_evict_remove(entry);
	account(-(long)entry->bytes);
}

static void remove_table(struct unwind_table *table)
{
	unsigned int i, left = table->nr_compiled;
	const struct unwind_chunk *chunk;

	lockdep_assert_held(&tables_lock);
	WRITE_ONCE(table->listed, false);
	/* A writer that finds no table goes ahead. Pairs with the barrier in its fput(). */
	smp_wmb();
	rhashtable_remove_fast(&tables, &table->node, hash_params);
	/* A walk that sees the new count cannot find the table. Pairs with unwind_code_check(). */
	smp_store_release(&unwind_table_generation, unwind_table_generation + 1);

	if (!left)
		unwind_evict_remove(&table->entry);
	for (i = 0; left; i++) {
		chunk = rcu_dereference_protected(table->chunks[i], true);
		if (chunk) {
			remove_entry(unwind_chunk_entry(chunk));
			left--;
		}
	}
	account(-(long)table->entry.bytes);
	unwind_count_add(UNWIND_STAT_TABLE_FILES, -1);
	unwind_table_put(table);
}

/* The rules that threads have cached from an evicted chunk are still right, and stay. */
static void evict(struct unwind_entry *entry)
{
	struct unwind_table *table = entry->table;

	unwind_count(UNWIND_STAT_TABLE_EVICTIONS);
	if (entry == &table->entry) {
		remove_table(table);
		return;
	}
	remove_entry(entry);
	RCU_INIT_POINTER(table->chunks[entry->nr], NULL);
	kvfree_rcu(entry, rcu);
	if (--table->nr_compiled)
		return;
	/* An empty table may be large, and must not displace chunks that are in use. */
	WRITE_ONCE(table->entry.uses, 0);
	unwind_evict_add(&table->entry);
}

static size_t cap(void)
{
	if (atomic_read(&droppers))
		return 0;
	return (size_t)READ_ONCE(sysctl_unwind_user_tables_kb) * SZ_1K;
}

/* Evict until @bytes more fit under the cap. What is compiled @ahead displaces nothing in use. */
static bool make_room(size_t bytes, bool ahead)
{
	struct unwind_entry *entry;
	unsigned int step;

	for (step = 0; total_bytes + bytes > cap(); step++) {
		if (bytes > cap() || step == UNWIND_EVICT_SCAN)
			return false;
		entry = unwind_evict_step(ahead, !ahead && step >= UNWIND_EVICT_SCAN / 2);
		if (!entry)
			return false;
		if (!IS_ERR(entry))
			evict(entry);
	}
	return true;
}

/**
 * unwind_table_has_room - try to make room for a chunk, before the work of compiling it is done
 * @ahead: no walk needs it yet
 *
 * Return: true if there is room now. Others may still take it.
 */
bool unwind_table_has_room(bool ahead)
{
	bool has_room;

	spin_lock(&tables_lock);
	has_room = make_room(UNWIND_CHUNK_ESTIMATE, ahead);
	spin_unlock(&tables_lock);
	return has_room;
}

static struct hlist_head *watches_of(const void *key)
{
	return &watches[hash_ptr(key, UNWIND_WATCH_BITS)];
}

/**
 * unwind_table_watch - start to notice what would remove a table that is yet to be made
 * @watch: the watch, for unwind_table_insert() and unwind_table_unwatch()
 * @key: the key of the table
 *
 * The caller must then check for writers that have the file open or mapped already.
 */
void unwind_table_watch(struct unwind_watch *watch, const void *key)
{
	watch->key = key;
	spin_lock(&tables_lock);
	hlist_add_head(&watch->node, watches_of(key));
	spin_unlock(&tables_lock);
	/* We see the writer, or it sees the watch. Pairs with callers of unwind_tables_forget(). */
	smp_mb();
}

/**
 * unwind_table_unwatch - end a watch, if unwind_table_remove() has not done so
 * @watch: the watch
 */
void unwind_table_unwatch(struct unwind_watch *watch)
{
	spin_lock(&tables_lock);
	hlist_del_init(&watch->node);
	spin_unlock(&tables_lock);
}

static struct unwind_table *insert(struct unwind_table *table, bool ahead)
{
	struct unwind_table *old = lookup(table->key);

	/* The caller compiles with the headers that it has read itself, so they must agree. */
	if (old && unwind_table_use(old) && unwind_version_equal(&old->version, &table->version) &&
	    old->nr_chunks == table->nr_chunks && old->word_size == table->word_size) {
		refcount_inc(&old->refs);
		unwind_table_put(table);
		return old;
	}
	if (old)
		remove_table(old);
	if (!tables_ready || !make_room(table->entry.bytes, ahead) ||
	    rhashtable_insert_fast(&tables, &table->node, hash_params))
		return table;

	WRITE_ONCE(table->listed, true);
	refcount_inc(&table->refs);
	unwind_evict_add(&table->entry);
	account(table->entry.bytes);
	unwind_count_add(UNWIND_STAT_TABLE_FILES, 1);
	return table;
}

/**
 * unwind_table_insert - try to list a new table
 * @table: a table without chunks, with one reference. The caller pins its inode.
 * @watch: the watch that began before its file was read, or NULL for generated code
 * @ahead: no walk needs it yet
 *
 * Return: The table to use, with the caller's reference. That is another one if a task was
 * faster. Otherwise it is @table, which is not listed if @watch has ended or there was no room.
 */
struct unwind_table *unwind_table_insert(struct unwind_table *table,
					 const struct unwind_watch *watch, bool ahead)
{
	guard(rcu)();
	spin_lock(&tables_lock);
	if (!watch || !hlist_unhashed(&watch->node))
		table = insert(table, ahead);
	spin_unlock(&tables_lock);
	return table;
}

/**
 * unwind_table_add_chunk - publish a compiled chunk
 * @entry: the entry that precedes the chunk, which kvfree() can free. The caller has a
 *	reference on its table. If it is compiled ahead, it displaces nothing that is in use.
 *
 * Return: true if the table now has that chunk. Unless it was added, @entry is freed.
 */
bool unwind_table_add_chunk(struct unwind_entry *entry)
{
	struct unwind_table *table = entry->table;
	bool present;

	spin_lock(&tables_lock);
	present = rcu_access_pointer(table->chunks[entry->nr]);
	/* The table itself must not make the room. */
	unwind_entry_use(&table->entry);
	if (!present && table->listed && make_room(entry->bytes, !entry->uses) && table->listed) {
		if (!table->nr_compiled++)
			unwind_evict_remove(&table->entry);
		unwind_evict_add(entry);
		account(entry->bytes);
		/* Pairs with unwind_code_chunk(). */
		rcu_assign_pointer(table->chunks[entry->nr], (struct unwind_chunk *)(entry + 1));
		entry = NULL;
	}
	spin_unlock(&tables_lock);
	kvfree(entry);
	return present || !entry;
}

/**
 * unwind_table_remove - remove the table with a key, if there is one, and end the watches on it
 * @key: the key
 *
 * Context: Process context. It does not sleep.
 */
void unwind_table_remove(const void *key)
{
	struct hlist_head *head = watches_of(key);
	struct unwind_watch *watch;
	struct unwind_table *table;
	struct hlist_node *next;

	guard(rcu)();
	/* A table is listed before its watch ends. Pairs with the unlock after insert(). */
	if (!smp_load_acquire(&head->first) && !lookup(key))
		return;
	spin_lock(&tables_lock);
	hlist_for_each_entry_safe(watch, next, head, node) {
		if (watch->key == key)
			hlist_del_init(&watch->node);
	}
	table = lookup(key);
	if (table)
		remove_table(table);
	spin_unlock(&tables_lock);
}

/**
 * unwind_tables_forget - remove the table of an inode, if it has one
 * @inode: an inode that is being destroyed, or whose data may change unnoticed. The caller
 *	has a full barrier after the cause of that, which pairs with unwind_table_watch().
 *
 * Context: Process context. It does not sleep.
 */
void unwind_tables_forget(struct inode *inode)
{
	if (S_ISREG(inode->i_mode))
		unwind_table_remove(inode);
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
	/* Orders i_mmap_writable before the lookup. Pairs with unwind_table_watch(). */
	smp_mb();
	unwind_tables_forget(file_inode(vma->vm_file));
}

static unsigned long count_entries(struct shrinker *shrinker, struct shrink_control *sc)
{
	return unwind_evict_count() ?: SHRINK_EMPTY;
}

/* One pass over all entries takes only those that have not been used since the last. */
static unsigned long scan_entries(struct shrinker *shrinker, struct shrink_control *sc)
{
	unsigned long i, freed = 0;

	spin_lock(&tables_lock);
	for (i = 0; i < sc->nr_to_scan; i++) {
		struct unwind_entry *entry = unwind_evict_step(false, false);

		if (!IS_ERR_OR_NULL(entry)) {
			evict(entry);
			freed++;
		}
	}
	spin_unlock(&tables_lock);
	return freed;
}

/**
 * unwind_tables_apply_cap - evict until the tables fit under a new cap
 *
 * Context: Process context; it may sleep.
 */
void unwind_tables_apply_cap(void)
{
	bool fits;

	do {
		cond_resched();
		scoped_guard(spinlock, &tables_lock)
			fits = make_room(0, false);
	} while (!fits);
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
	shrinker->count_objects = count_entries;
	shrinker->scan_objects = scan_entries;
	shrinker_register(shrinker);
	tables_ready = true;
	return 0;
}
subsys_initcall(unwind_table_init);
