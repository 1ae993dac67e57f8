/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _LINUX_UNWIND_USER_TYPES_H
#define _LINUX_UNWIND_USER_TYPES_H

#include <linux/unwind_walk.h>

/**
 * struct unwind_stacktrace - a user space stack
 * @nr: the number of @entries
 * @end: why the walk ended
 * @entries: the instruction pointer, then the return addresses, innermost first
 * @nr_certain: the index of the first frame that is not certain, or @nr. Such a frame
 *	was found by a heuristic, or by the frame pointer for lack of a rule. The
 *	frames after it depend on it.
 * @reason: why the stack may be short or wrong
 * @is_private: the stack may tell something about a file that not every user can read. Show
 *	it only to those who may read the memory of the process.
 */
struct unwind_stacktrace {
	unsigned int		nr;
	enum unwind_user_end	end;
	unsigned long		*entries;
	unsigned int		nr_certain;
	enum unwind_user_reason	reason;
	bool			is_private;
};

#endif /* _LINUX_UNWIND_USER_TYPES_H */
