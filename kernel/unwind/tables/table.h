/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _UNWIND_CODE_H
#define _UNWIND_CODE_H

#include <linux/fs.h>

#include "../walk.h"

/*
 * A number that changes when the file is written to, and is 0 while a writer
 * could change it unseen. It races with all of them; the next walk looks again.
 */
static inline u32 unwind_file_stamp(struct inode *inode)
{
	if (inode_is_open_for_write(inode) || mapping_writably_mapped(inode->i_mapping))
		return 0;
	/* Pairs with nothing: see above. */
	return data_race(inode_get_ctime_nsec(inode) ^ inode_get_ctime_sec(inode) << 8 ^
			 inode->i_size) << 1 | 1;
}

bool unwind_code_rule(struct unwind_walk *w, unsigned long addr, struct unwind_rule *rule);

#endif /* _UNWIND_CODE_H */
