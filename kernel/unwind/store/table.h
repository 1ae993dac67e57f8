/* SPDX-License-Identifier: GPL-2.0 */
/* The compiled tables, which all processes share. There is at most one for each file. */
#ifndef _UNWIND_TABLE_H
#define _UNWIND_TABLE_H

#include <linux/fs.h>
#include <linux/rhashtable-types.h>

#include "charge.h"
#include "../compile/chunk.h"

struct unwind_fde_range;

/**
 * struct unwind_version - what changes when a file is written or truncated
 * @size: its size
 * @ctime: its change time
 */
struct unwind_version {
	loff_t			size;
	struct timespec64	ctime;
};

/**
 * struct unwind_table - the compiled table of one version of a file
 * @node: in the hash table
 * @key: the inode, or the image of the vDSO
 * @inode: the inode, or NULL for the vDSO. No reference is held. The table is
 *	removed before the inode is destroyed, so RCU protects both.
 * @version: the version of the file
 * @id: a number that no other table has had
 * @charge: its memory
 * @rcu: frees it
 * @fde_ranges: one for each chunk if .eh_frame is unsorted, or else NULL
 * @path: the path by which the file was first read, with octal escapes
 * @word_size: the ABI of the file
 * @nr_chunks: the number of @chunks; 0 if the file has no code that can be compiled
 * @chunks: one for each UNWIND_CHUNK_SIZE bytes of the file, up to the end of its
 *	last loadable segment. Each is NULL until it is compiled.
 *
 * Only @charge and @chunks change after the table is published.
 */
struct unwind_table {
	struct rhash_head		node;
	const void			*key;
	struct inode			*inode;
	struct unwind_version		version;
	u64				id;
	struct unwind_charge		charge;
	struct rcu_head			rcu;
	struct unwind_fde_range		*fde_ranges;
	const char			*path;
	unsigned int			word_size;
	unsigned int			nr_chunks;
	struct unwind_chunk __rcu	*chunks[];
};

/* Counts the removals of tables, so that a pointer can be cached without a reference. */
extern unsigned long unwind_table_generation;

/* This races with writers. A torn result matches no table, and the next walk looks again. */
static __always_inline struct unwind_version unwind_version_of(const struct inode *inode)
{
	return (struct unwind_version) {
		.size = data_race(i_size_read(inode)),		/* see above */
		.ctime = data_race(inode_get_ctime(inode)),	/* see above */
	};
}

static __always_inline bool unwind_version_equal(const struct unwind_version *a,
						 const struct unwind_version *b)
{
	return a->size == b->size && timespec64_equal(&a->ctime, &b->ctime);
}

/* On FUSE and network file systems, a write changes ctime only when it is next fetched. */
static __always_inline bool unwind_writes_are_silent(const struct inode *inode)
{
	return unlikely(IS_NOCMTIME(inode)) && inode_is_open_for_write(inode);
}

/**
 * unwind_table_use - check that a table is up to date, and mark it as used
 * @table: the table
 *
 * Context: Any, under RCU.
 * Return: false if the file has changed since the table was created.
 */
static __always_inline bool unwind_table_use(struct unwind_table *table)
{
	if (table->inode) {
		struct unwind_version now = unwind_version_of(table->inode);

		if (!unwind_version_equal(&now, &table->version) ||
		    unwind_writes_are_silent(table->inode))
			return false;
	}
	/* Races with unwind_charge_victim(). */
	if (unlikely(!READ_ONCE(table->charge.referenced)))
		WRITE_ONCE(table->charge.referenced, true);
	return true;
}

struct unwind_table *unwind_table_find(const void *key, kuid_t user);
ssize_t unwind_table_room(void);
bool unwind_table_reserve(const void *key, size_t bytes);
bool unwind_table_insert(struct unwind_table *table, size_t bytes, kuid_t user);
bool unwind_table_add_chunk(const void *key, u64 id, unsigned int nr, struct unwind_chunk *chunk,
			    size_t bytes);

#endif /* _UNWIND_TABLE_H */
