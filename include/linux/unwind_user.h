/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _LINUX_UNWIND_USER_H
#define _LINUX_UNWIND_USER_H

#include <linux/errno.h>
#include <linux/gfp_types.h>
#include <linux/unwind_user_types.h>

/* The unwinder must never invoke the OOM killer. */
#define UNWIND_GFP	(GFP_KERNEL_ACCOUNT | __GFP_NORETRY | __GFP_NOWARN)

#ifdef CONFIG_UNWIND_USER

int unwind_user(struct unwind_stacktrace *trace, unsigned int max_entries);
const char *unwind_user_end_name(enum unwind_user_end end);
const char *unwind_user_reason_name(enum unwind_user_reason reason);

#else

static inline int unwind_user(struct unwind_stacktrace *trace, unsigned int max_entries)
{
	return -ENOSYS;
}

static inline const char *unwind_user_end_name(enum unwind_user_end end)
{
	return "unknown";
}

static inline const char *unwind_user_reason_name(enum unwind_user_reason reason)
{
	return "unknown";
}

#endif /* CONFIG_UNWIND_USER */

#endif /* _LINUX_UNWIND_USER_H */
