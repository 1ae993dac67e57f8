/* SPDX-License-Identifier: GPL-2.0 */
/* The interface between perf's core and its deferred call chains. */
#ifndef _KERNEL_EVENTS_UNWIND_H
#define _KERNEL_EVENTS_UNWIND_H

#include <linux/perf_event.h>
#include <linux/unwind_deferred.h>

/* A deferred call chain ends in a marker and a cookie. The depth limits do not count them. */
#define PERF_UNWIND_WORDS	(IS_ENABLED(CONFIG_UNWIND_USER) ? 2 : 0)

/* get_perf_callchain(). With @public_only, the frames tell nothing about private files. */
struct perf_callchain_entry *__get_perf_callchain(struct pt_regs *regs, bool kernel, bool user,
						  u32 max_stack, bool crosstask, bool add_mark,
						  bool public_only);

#ifdef CONFIG_UNWIND_USER

extern struct unwind_work perf_unwind_work;

void perf_unwind_event_init(struct perf_event *event);
bool perf_unwind_over_budget(struct perf_event *event);
struct perf_callchain_entry *perf_unwind_callchain(struct perf_event *event, struct pt_regs *regs);
void perf_unwind_output(struct perf_event *event, struct task_struct *task, u64 cookie,
			const struct unwind_stacktrace *trace, bool remote);

/* In callchain.c. */
void perf_callchain_store_cookie(struct perf_callchain_entry *entry, u64 cookie);

bool perf_unwind_same_user(const struct perf_event *event, struct task_struct *task);

/* May the owner of @event read the memory of @task? That is as for the function above. */
static inline bool perf_unwind_may_read(const struct perf_event *event, struct task_struct *task)
{
	return likely(event->unwind_may_read) || perf_unwind_same_user(event, task);
}

/* Samples on @cpu are noted with this bit of task_struct::perf_unwind_cpus. */
static inline unsigned long perf_unwind_cpu_bit(unsigned int cpu)
{
	return BIT(cpu % BITS_PER_LONG);
}

#else

static inline void perf_unwind_event_init(struct perf_event *event) { }

static inline bool perf_unwind_may_read(const struct perf_event *event, struct task_struct *task)
{
	return false;
}

static inline bool perf_unwind_over_budget(struct perf_event *event)
{
	return false;
}

static inline struct perf_callchain_entry *perf_unwind_callchain(struct perf_event *event,
								 struct pt_regs *regs)
{
	return NULL;
}

#endif /* CONFIG_UNWIND_USER */

#endif /* _KERNEL_EVENTS_UNWIND_H */
