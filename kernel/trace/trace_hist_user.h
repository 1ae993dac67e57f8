/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _TRACE_HIST_USER_H
#define _TRACE_HIST_USER_H

#include <linux/string.h>
#include <uapi/linux/perf_event.h>

struct seq_file;

#define HIST_USER_STACK_NAME	"common_userstacktrace"
#define HIST_USER_STACK_DEPTH	PERF_MAX_STACK_DEPTH
#define HIST_USER_STACK_SIZE	(HIST_USER_STACK_DEPTH * sizeof(unsigned long))

static inline bool hist_is_user_stack(const char *name)
{
	return IS_ENABLED(CONFIG_USER_STACKTRACE_SUPPORT) && !strcmp(name, HIST_USER_STACK_NAME);
}

void hist_user_stack_save(void *key);
void hist_user_stack_print(struct seq_file *m, const unsigned long *entries);

#endif /* _TRACE_HIST_USER_H */
