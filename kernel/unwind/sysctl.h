/* SPDX-License-Identifier: GPL-2.0 */
/* The settings under /proc/sys/kernel. They can change at any time. */
#ifndef _UNWIND_SYSCTL_H
#define _UNWIND_SYSCTL_H

#include <linux/compiler.h>
#include <linux/types.h>

extern int sysctl_unwind_user_tables;
extern int sysctl_unwind_user_heuristics;
extern int sysctl_unwind_user_immediate;
extern unsigned int sysctl_unwind_user_tables_kb;

static __always_inline bool unwind_tables_enabled(void)
{
	return IS_ENABLED(CONFIG_UNWIND_USER_TABLES) && READ_ONCE(sysctl_unwind_user_tables);
}

static __always_inline bool unwind_heuristics_enabled(void)
{
	return IS_ENABLED(CONFIG_UNWIND_USER_HEURISTICS) &&
	       READ_ONCE(sysctl_unwind_user_heuristics);
}

/* Do the heuristics also apply to the code of files? */
static __always_inline bool unwind_derives_tables(void)
{
	return IS_ENABLED(CONFIG_UNWIND_USER_DERIVED_TABLES) && unwind_heuristics_enabled();
}

/* The store provides these, to bring the tables in line with a new setting. */
void unwind_tables_apply_cap(void);
void unwind_tables_drop_all(void);

#endif /* _UNWIND_SYSCTL_H */
