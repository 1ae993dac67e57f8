// SPDX-License-Identifier: GPL-2.0
/*
 * Deciding whether a table may be kept for a version of a file.
 *
 * It may if each later write either changes the version or drops the table. Opening a file
 * for writing drops it, and so does a writable shared mapping. So does a file system that
 * invalidates its pages. That leaves the writers who have the file open already, those who come
 * and go before the table is listed, and those on another machine.
 */
#include <linux/hash.h>
#include <linux/pagemap.h>
#include <linux/shmem_fs.h>

#include "../limits.h"
#include "file_read.h"
#include "source.h"
#include "version.h"

/**
 * unwind_file_is_remote - does a server provide a file?
 * @file: the file
 *
 * Return: true if so. It can then change without this kernel's doing, and may be slow to read.
 */
bool unwind_file_is_remote(const struct file *file)
{
	return IS_NOCMTIME(file_inode(file)) ||
	       file->f_path.dentry->d_flags & (DCACHE_OP_REVALIDATE | DCACHE_OP_WEAK_REVALIDATE);
}

/* The descriptor of a memfd does not count as a writer. */
static bool may_have_writers(const struct file *file)
{
	struct inode *inode = file_inode(file);

	return inode_is_open_for_write(inode) || unwind_file_is_remote(file) ||
	       (shmem_mapping(inode->i_mapping) && !inode->i_nlink);
}

/* For how many nanoseconds after @time can a second write leave the ctime of @version as it is? */
static u64 unsettled_for(const struct inode *inode, const struct unwind_version *version, u64 time)
{
	u64 tick = inode->i_sb->s_time_gran + 2 * TICK_NSEC;
	u64 left = timespec64_to_ns(&version->ctime) + tick - time;

	return left <= 2 * tick ? left : 0;
}

/* Is a write copying its data? It has set ctime before, under the same lock. */
static bool is_being_written(struct inode *inode)
{
	/* Some file systems take the lock for reads too. Asynchronous direct I/O drops it early. */
	if (!inode_trylock_shared(inode))
		return true;
	inode_unlock_shared(inode);
	return atomic_read(&inode->i_dio_count);
}

/**
 * unwind_version_take - get the version of a file, before anything is read from it
 * @src: the file. With UNWIND_READ_AHEAD, this waits if the version is about to be reliable.
 * @version: where to put the version
 * @time: where to put the time at which it was taken
 *
 * Context: Process context; it may sleep until @src->deadline.
 * Return: false if the page cache may hold another version, or a part of one.
 */
bool unwind_version_take(const struct unwind_source *src, struct unwind_version *version, u64 *time)
{
	struct inode *inode = src->inode;
	unsigned int tries = 2;
	u64 left;

	*version = unwind_version_of(inode);
	left = unsettled_for(inode, version, ktime_get_real_ns());
	if (left && left <= UNWIND_SETTLE_TICKS * TICK_NSEC &&
	    src->read_flags & UNWIND_READ_AHEAD && may_have_writers(src->file))
		schedule_timeout_killable(nsecs_to_jiffies(left) + 2);

	/* A read has the file system drop stale pages. It may fetch a new ctime, too. */
	do {
		*time = ktime_get_real_ns();
		*version = unwind_version_of(inode);
		if (unwind_file_is_remote(src->file) &&
		    !unwind_file_revalidate(src->file, src->deadline, src->read_flags))
			return false;
	} while (!unwind_version_is_current(inode, version) && --tries);
	return tries && !(may_have_writers(src->file) && is_being_written(inode));
}

/**
 * unwind_version_is_reliable - will a table learn of every write since a version was taken?
 * @src: the file
 * @version: what unwind_version_take() gave
 * @time: likewise
 *
 * Return: true if so, provided that the table is listed by now.
 */
bool unwind_version_is_reliable(const struct unwind_source *src,
				const struct unwind_version *version, u64 time)
{
	if (mapping_writably_mapped(src->inode->i_mapping))
		return false;
	return !may_have_writers(src->file) || !unsettled_for(src->inode, version, time);
}

/* A count is odd while it is watched. Only then does a writer raise it, so most only read it. */
static atomic_long_t watches[BIT(UNWIND_WATCH_BITS)];

static atomic_long_t *watch_of(const struct inode *inode)
{
	return &watches[hash_ptr(inode, UNWIND_WATCH_BITS)];
}

/**
 * unwind_version_watch - start to note writers, if they could leave a version as it is
 * @inode: the file
 * @version: what unwind_version_take() gave
 * @time: likewise
 *
 * Return: A value for unwind_version_had_writer(). The caller must then check for writers that
 * have the file open already, with unwind_version_is_reliable().
 */
long unwind_version_watch(const struct inode *inode, const struct unwind_version *version, u64 time)
{
	if (!unsettled_for(inode, version, time))
		return 0;
	/* Fully ordered. Pairs with get_write_access() before unwind_version_note_writer(). */
	return atomic_long_fetch_or(1, watch_of(inode)) | 1;
}

/**
 * unwind_version_note_writer - tell those who watch a file that it may be written to
 * @inode: the file
 */
void unwind_version_note_writer(const struct inode *inode)
{
	long count = atomic_long_read(watch_of(inode));

	if (count & 1)
		atomic_long_cmpxchg(watch_of(inode), count, count + 1);
}

/**
 * unwind_version_had_writer - may a writer have come and gone?
 * @inode: a file in which unwind_version_is_reliable() has just found no writer
 * @watch: what unwind_version_watch() returned
 *
 * Return: true if so. That can be for another file with the same hash.
 */
bool unwind_version_had_writer(const struct inode *inode, long watch)
{
	/* A writer that has gone was noted before. Pairs with the barrier in its fput(). */
	smp_rmb();
	return watch && atomic_long_read(watch_of(inode)) != watch;
}

/**
 * unwind_version_is_final - must every writer since a version was taken still open the file?
 * @src: the file
 * @version: a reliable version
 *
 * truncate() needs no descriptor, but it can only change the size or put zeroes in place of code.
 *
 * Return: true if so, provided that the table is listed by now.
 */
bool unwind_version_is_final(const struct unwind_source *src, const struct unwind_version *version)
{
	struct inode *inode = src->inode;

	/* Not every file system with a server revalidates its names. */
	if (!(inode->i_sb->s_type->fs_flags & FS_REQUIRES_DEV) && !shmem_mapping(inode->i_mapping))
		return false;
	if (may_have_writers(src->file))
		return false;
	/* A writer that has gone has set ctime before. Pairs with the barrier in its fput(). */
	smp_rmb();
	return unwind_version_is_current(inode, version);
}
