/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _UNWIND_SOURCE_H
#define _UNWIND_SOURCE_H

#include "../compile/image.h"

struct file;
struct folio;
struct inode;

/**
 * struct unwind_source - a mapped file or the vDSO, from which tables are read
 * @inode: the inode of the file, or NULL for the vDSO
 * @file: the file, on which the caller has a reference; or NULL for the vDSO
 * @vdso: the kernel's image of the vDSO, or NULL
 * @vdso_size: its size
 * @deadline: when to stop waiting for @file, in jiffies
 * @read_flags: UNWIND_READ_*, for unwind_file_folio()
 */
struct unwind_source {
	struct inode	*inode;
	struct file	*file;
	const void	*vdso;
	u64		vdso_size;
	unsigned long	deadline;
	unsigned int	read_flags;
};

/* The key of the source's compiled table. */
static inline const void *unwind_source_key(const struct unwind_source *src)
{
	return src->vdso ?: src->inode;
}

/**
 * struct unwind_reader - a source, as the parsers see it
 * @image: the parsers' view
 * @src: the source
 * @size: its size
 * @failed: a read has failed that may succeed later, so no result may be kept
 * @pages: pages that were read, by their index modulo the size of this array
 * @pages.index: the index of one in the file
 * @pages.folio: its folio, with a reference; or NULL
 */
struct unwind_reader {
	struct unwind_image		image;
	const struct unwind_source	*src;
	u64				size;
	bool				failed;
	struct {
		pgoff_t			index;
		struct folio		*folio;
	} pages[UNWIND_READER_PAGES];
};

void unwind_reader_open(struct unwind_reader *reader, const struct unwind_source *src, u64 size);
void unwind_reader_close(struct unwind_reader *reader);

#endif /* _UNWIND_SOURCE_H */
