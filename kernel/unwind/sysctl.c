// SPDX-License-Identifier: GPL-2.0
/* The settings under /proc/sys/kernel. */
#include <linux/cache.h>
#include <linux/init.h>
#include <linux/sysctl.h>

#include "limits.h"
#include "sysctl.h"

int sysctl_unwind_user_tables __read_mostly = 1;
int sysctl_unwind_user_heuristics __read_mostly = 1;
int sysctl_unwind_user_immediate __read_mostly = 1;
unsigned int sysctl_unwind_user_tables_kb __read_mostly = UNWIND_TABLES_DEFAULT_KB;

#ifdef CONFIG_SYSCTL
static int cap_handler(const struct ctl_table *ctl, int write, void *buffer, size_t *size,
		       loff_t *pos)
{
	int err = proc_douintvec(ctl, write, buffer, size, pos);

	if (write && !err)
		unwind_tables_apply_cap();
	return err;
}

/* What was compiled while the heuristics were off lacks the derived rules. */
static int __maybe_unused heuristics_handler(const struct ctl_table *ctl, int write, void *buffer,
					     size_t *size, loff_t *pos)
{
	bool before = unwind_derives_tables();
	int err = proc_dointvec_minmax(ctl, write, buffer, size, pos);

	if (write && !before && unwind_derives_tables())
		unwind_tables_drop_all();
	return err;
}

#define SWITCH(name, handler) {				\
	.procname	= #name,			\
	.data		= &sysctl_##name,		\
	.maxlen		= sizeof(int),			\
	.mode		= 0644,				\
	.proc_handler	= handler,			\
	.extra1		= SYSCTL_ZERO,			\
	.extra2		= SYSCTL_ONE,			\
}

static struct ctl_table unwind_sysctls[] = {
	SWITCH(unwind_user_tables, proc_dointvec_minmax),
#ifdef CONFIG_UNWIND_USER_HEURISTICS
	SWITCH(unwind_user_heuristics, heuristics_handler),
#endif
#ifdef CONFIG_UNWIND_USER_IMMEDIATE
	SWITCH(unwind_user_immediate, proc_dointvec_minmax),
#endif
	{
		.procname	= "unwind_user_tables_kb",
		.data		= &sysctl_unwind_user_tables_kb,
		.maxlen		= sizeof(sysctl_unwind_user_tables_kb),
		.mode		= 0644,
		.proc_handler	= cap_handler,
	},
};

static int __init unwind_sysctl_init(void)
{
	register_sysctl_init("kernel", unwind_sysctls);
	return 0;
}
subsys_initcall(unwind_sysctl_init);
#endif
