/* SPDX-License-Identifier: GPL-2.0 */
/* The user stack as the key of a hist trigger. */
#ifndef _TRACE_HIST_USER_H
#define _TRACE_HIST_USER_H

#include <linux/sched/task_stack.h>
#include <linux/seq_file.h>
#include <linux/stacktrace.h>
#include <linux/string.h>
#include <linux/unwind_immediate.h>
#include <uapi/linux/perf_event.h>

#define HIST_USER_STACK_NAME	"common_userstacktrace"
#define HIST_USER_STACK_DEPTH	PERF_MAX_STACK_DEPTH
#define HIST_USER_STACK_SIZE	(HIST_USER_STACK_DEPTH * sizeof(unsigned long))

static inline bool hist_is_user_stack(const char *name)
{
	return IS_ENABLED(CONFIG_USER_STACKTRACE_SUPPORT) && !strcmp(name, HIST_USER_STACK_NAME);
}

/* @key is zeroed. The architecture's walker is not safe in an NMI, which includes a kprobe. */
static inline void hist_user_stack_save(void *key)
{
	if (in_nmi())
		unwind_immediate(task_pt_regs(current), key, HIST_USER_STACK_DEPTH);
	else if (IS_ENABLED(CONFIG_USER_STACKTRACE_SUPPORT))
		stack_trace_save_user(key, HIST_USER_STACK_DEPTH);
}

static inline void hist_user_stack_print(struct seq_file *m, const unsigned long *entries)
{
	unsigned int i;

	seq_puts(m, HIST_USER_STACK_NAME ":\n");
	for (i = 0; i < HIST_USER_STACK_DEPTH && entries[i]; i++)
		seq_printf(m, "         0x%lx\n", entries[i]);
}

#endif /* _TRACE_HIST_USER_H */
