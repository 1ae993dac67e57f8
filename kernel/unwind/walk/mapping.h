/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _UNWIND_MAPPING_H
#define _UNWIND_MAPPING_H

#include "../store/source.h"
#include "vma.h"

/**
 * struct unwind_mapping - an executable mapping, and where its code came from
 * @start: its first address
 * @end: the address after its last
 * @bias: an address in it, minus the offset in @src of the code there
 * @readable: it is readable, and no device
 * @is_private: the code is from a file that not every user can read, or is execute-only
 * @src: the file or the vDSO. Its key is NULL if there are no tables that may be read.
 */
struct unwind_mapping {
	unsigned long		start;
	unsigned long		end;
	unsigned long		bias;
	bool			readable;
	bool			is_private;
	struct unwind_source	src;
};

int unwind_mapping_find(struct mm_struct *mm, unsigned long addr, enum unwind_locking how,
			struct unwind_mapping *map);

#endif /* _UNWIND_MAPPING_H */
