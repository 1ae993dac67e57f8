/* SPDX-License-Identifier: GPL-2.0 */
/* The compiled tables, which all processes share. At most one is listed for each file. */
#ifndef _UNWIND_TABLE_H
#define _UNWIND_TABLE_H

#include <linux/refcount.h>
#include <linux/rhashtable-types.h>
#include <linux/unwind_user.h>

#include "../compile/chunk.h"
#include "evict.h"
#include "version.h"

/* Tables are not charged to a cgroup. They outlive the task, which did not ask for them. */
#define UNWIND_TABLE_GFP	(UNWIND_GFP & ~__GFP_ACCOUNT)

struct unwind_fde_range;

/**
 * struct unwind_table - the compiled table of one version of a file
 * @node: in the hash table
 * @key: the inode, the image of the vDSO, or the mm whose generated code it describes
 * @inode: the inode, or NULL for the other two. No reference is held. The table is
 *	removed before the inode is destroyed, so RCU protects both.
 * @version: the version of the file
 * @entry: its own memory, which can be evicted while @nr_compiled is 0
 * @refs: one while it is listed, and one for each task that compiles into it
 * @listed: it is in the hash table, and counts against the cap
 * @prepared: it has been compiled ahead, as far as that was possible
 * @has_entries: the file has unwind entries, so its rules need not be derived
 * @no_writers: nobody can write the file without opening it, which drops the table. So a new
 *	ctime alone, as from rename() or unlink(), does not make the table stale.
 * @while_mapped: it has no chunks, and holds only while the file has a writable shared mapping
 * @word_size: the ABI of the file
 * @nr_compiled: the number of @chunks that are set
 * @first_code: the first chunk that is worth compiling ahead
 * @end_code: the chunk after the last
 * @nr_chunks: the number of @chunks; 0 if the file has no code that can be compiled
 * @fde_ranges: one for each chunk if .eh_frame is unsorted, or else NULL
 * @path: the path by which the file was first read, with octal escapes
 * @chunks: one for each UNWIND_CHUNK_SIZE bytes of the file, up to the end of its
 *	last loadable segment. Each is NULL unless it is compiled, and directly follows a
 *	&struct unwind_entry.
 */
struct unwind_table {
	struct rhash_head		node;
	const void			*key;
	struct inode			*inode;
	struct unwind_version		version;
	struct unwind_entry		entry;
	refcount_t			refs;
	bool				listed;
	bool				prepared;
	bool				has_entries;
	bool				no_writers;
	bool				while_mapped;
	u8				word_size;
	unsigned int			nr_compiled;
	unsigned int			first_code;
	unsigned int			end_code;
	unsigned int			nr_chunks;
	struct unwind_fde_range		*fde_ranges;
	const char			*path;
	struct unwind_chunk __rcu	*chunks[];
};

/**
 * struct unwind_watch - stands in for a table while the headers of its file are read
 * @node: in the hash table of watches, until something happens that would remove the table
 * @key: the key of the table
 */
struct unwind_watch {
	struct hlist_node	node;
	const void		*key;
};

/* Counts the removals of tables, so that a pointer can be cached without a reference. */
extern unsigned long unwind_table_generation;

static __always_inline struct unwind_entry *unwind_chunk_entry(const struct unwind_chunk *chunk)
{
	return (struct unwind_entry *)chunk - 1;
}

/**
 * unwind_table_use - check that a table is up to date, and mark it as used
 * @table: the table
 *
 * Context: Any, under RCU.
 * Return: false if it is not listed, or if the file has changed since it was created.
 */
static __always_inline bool unwind_table_use(struct unwind_table *table)
{
	/* A thread may have cached it, and remove_table() has yet to raise the generation. */
	if (unlikely(!READ_ONCE(table->listed)))
		return false;
	/* The read of the flag pairs with publish(). Either value is safe. */
	if (table->inode && unlikely(!unwind_version_is_current(table->inode, &table->version)) &&
	    !(READ_ONCE(table->no_writers) &&
	      unwind_version_of(table->inode).size == table->version.size))
		return false;
	if (unlikely(table->while_mapped) && !mapping_writably_mapped(&table->inode->i_data))
		return false;
	unwind_entry_use(&table->entry);
	return true;
}

struct unwind_table *unwind_table_find(const void *key);
struct unwind_table *unwind_table_get(const void *key);
void unwind_table_put(struct unwind_table *table);
bool unwind_table_has_room(bool ahead);
void unwind_table_watch(struct unwind_watch *watch, const void *key);
void unwind_table_unwatch(struct unwind_watch *watch);
struct unwind_table *unwind_table_insert(struct unwind_table *table,
					 const struct unwind_watch *watch, bool ahead);
bool unwind_table_add_chunk(struct unwind_entry *entry);
void unwind_table_remove(const void *key);

#endif /* _UNWIND_TABLE_H */
