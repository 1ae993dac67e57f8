/* SPDX-License-Identifier: GPL-2.0 */
/* Telling whether a file has changed. */
#ifndef _UNWIND_VERSION_H
#define _UNWIND_VERSION_H

#include <linux/fs.h>

struct unwind_source;

/**
 * struct unwind_version - what changes when a file is written or truncated
 * @size: its size
 * @ctime: its change time
 */
struct unwind_version {
	loff_t			size;
	struct timespec64	ctime;
};

/* This races with writers. A torn result matches no table, and the next walk looks again. */
static __always_inline struct unwind_version unwind_version_of(const struct inode *inode)
{
	return (struct unwind_version) {
		.size = data_race(i_size_read(inode)),		/* see above */
		.ctime = data_race(inode_get_ctime(inode)),	/* see above */
	};
}

/* On FUSE and network file systems, a write changes ctime only when it is next fetched. */
static __always_inline bool unwind_writes_are_silent(const struct inode *inode)
{
	return unlikely(IS_NOCMTIME(inode)) && inode_is_open_for_write(inode);
}

static __always_inline bool unwind_version_equal(const struct unwind_version *a,
						 const struct unwind_version *b)
{
	return a->size == b->size && timespec64_equal(&a->ctime, &b->ctime);
}

/* Is @inode still as it was at @version? Any context may ask. */
static __always_inline bool unwind_version_is_current(const struct inode *inode,
						      const struct unwind_version *version)
{
	struct unwind_version now = unwind_version_of(inode);

	return unwind_version_equal(&now, version) && !unwind_writes_are_silent(inode);
}

bool unwind_file_is_remote(const struct file *file);
bool unwind_version_take(const struct unwind_source *src, struct unwind_version *version,
			 u64 *time);
bool unwind_version_is_reliable(const struct unwind_source *src,
				const struct unwind_version *version, u64 time);
bool unwind_version_is_final(const struct unwind_source *src, const struct unwind_version *version);

#endif /* _UNWIND_VERSION_H */
