// SPDX-License-Identifier: GPL-2.0
/*
 * Deciding whether a table may be kept for a version of a file.
 *
 * It may if each later write either changes the version or drops the table. Opening a file
 * for writing drops it, and so does a writable shared mapping. So does a file system that
 * invalidates its pages. That leaves the writers who have the file open already, and those on
 * another machine.
 */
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
		*version = unwind_version_of(inode);
		/* In the other order, a delay would make a new ctime seem to be in the future. */
		*time = ktime_get_real_ns();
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
 * Return: true if so, provided that the file is watched by now.
 */
bool unwind_version_is_reliable(const struct unwind_source *src,
				const struct unwind_version *version, u64 time)
{
	if (mapping_writably_mapped(src->inode->i_mapping) || unwind_writes_are_silent(src->inode))
		return false;
	return !may_have_writers(src->file) || !unsettled_for(src->inode, version, time);
}

/**
 * unwind_version_is_final - must every writer since a version was taken still open the file?
 * @src: the file
 * @version: a reliable version
 *
 * truncate() needs no descriptor, but it can only change the size or put zeroes in place of code.
 *
 * Return: true if so, provided that the file is watched by now.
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
