/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _UNWIND_ORIGIN_H
#define _UNWIND_ORIGIN_H

#include "../store/source.h"
#include "cache.h"

/**
 * struct unwind_origin - an executable mapping, and where its code came from
 * @start: its first address
 * @end: the address after its last
 * @bias: an address in it, minus the offset in @src of the code there
 * @refused: it is mapped from a file that the task may run but not read
 * @src: the file or the vDSO. Its key is NULL if there are no tables that may be read.
 */
struct unwind_origin {
	unsigned long		start;
	unsigned long		end;
	unsigned long		bias;
	bool			refused;
	struct unwind_source	src;
};

int unwind_origin_peek(struct task_struct *task, struct mm_struct *mm, unsigned long addr,
		       bool atomic, struct unwind_origin *origin);
bool unwind_origin_of(struct task_struct *task, struct vm_area_struct *vma,
		      struct unwind_origin *origin);
bool unwind_origin_get(struct task_struct *task, struct mm_struct *mm, unsigned long addr,
		       bool wait, struct unwind_origin *origin);

#endif /* _UNWIND_ORIGIN_H */
