// SPDX-License-Identifier: GPL-2.0
/* The user stack as the key of a hist trigger. */
#include <linux/percpu.h>
#include <linux/seq_file.h>
#include <linux/stacktrace.h>
#include <linux/unwind_immediate.h>

#include "trace_hist_user.h"

/**
 * hist_user_stack_save - store the current task's user stack
 * @key: HIST_USER_STACK_SIZE bytes of zeroes
 *
 * Context: Any, with preemption disabled.
 */
void hist_user_stack_save(void *key)
{
	static DEFINE_PER_CPU(unsigned long, walking);
	unsigned long level = BIT(interrupt_context_level());

	/* The walk can cause events itself, such as page faults. Those get no frames. */
	if (!IS_ENABLED(CONFIG_USER_STACKTRACE_SUPPORT) || this_cpu_read(walking) & level)
		return;
	this_cpu_or(walking, level);
	/* The architecture's walker is not safe in an NMI, and a kprobe may count as one. */
	if (in_nmi())
		unwind_immediate_save(key, HIST_USER_STACK_DEPTH);
	else
		stack_trace_save_user(key, HIST_USER_STACK_DEPTH);
	this_cpu_and(walking, ~level);
}

/**
 * hist_user_stack_print - print a key that hist_user_stack_save() has filled
 * @m: where to print it
 * @entries: the key
 */
void hist_user_stack_print(struct seq_file *m, const unsigned long *entries)
{
	unsigned int i;

	seq_puts(m, HIST_USER_STACK_NAME ":\n");
	for (i = 0; i < HIST_USER_STACK_DEPTH && entries[i]; i++)
		seq_printf(m, "         0x%lx\n", entries[i]);
}
