/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _LINUX_UNWIND_LOCATE_H
#define _LINUX_UNWIND_LOCATE_H

#include <linux/buildid.h>
#include <linux/errno.h>
#include <linux/types.h>

/**
 * struct unwind_location - the file that is mapped at a user address
 * @start: the first address of the mapping
 * @end: the address after its last
 * @offset: the offset in the file that is mapped at @start
 * @path: the file's path as the task sees it, which may hold any character
 * @executable: the mapping holds code. Only then is the build ID read.
 * @build_id_size: the size of @build_id, or 0 if the file has none
 * @build_id: the file's GNU build ID
 */
struct unwind_location {
	unsigned long	start;
	unsigned long	end;
	u64		offset;
	const char	*path;
	bool		executable;
	u32		build_id_size;
	u8		build_id[BUILD_ID_SIZE_MAX];
};

#ifdef CONFIG_UNWIND_USER
int unwind_user_locate(unsigned long addr, struct unwind_location *loc, char *buf, int size,
		       unsigned long deadline);
#else
static inline int unwind_user_locate(unsigned long addr, struct unwind_location *loc,
				     char *buf, int size, unsigned long deadline)
{
	return -ENOSYS;
}
#endif

#endif /* _LINUX_UNWIND_LOCATE_H */
