// SPDX-License-Identifier: GPL-2.0
/* Having unwind tables compiled for the events that walk user stacks at the time of a sample. */
#include <linux/perf_event.h>
#include <linux/unwind_ahead.h>

#include "unwind_ahead.h"

/* A deferred walk compiles what it needs by itself. */
static bool walks_at_once(const struct perf_event *event)
{
	const struct perf_event_attr *attr = &event->attr;

	return attr->sample_type & PERF_SAMPLE_CALLCHAIN && !attr->exclude_callchain_user &&
	       !attr->defer_callchain;
}

/**
 * perf_unwind_account - count an event that is not inherited
 * @event: the event. One for a CPU or a cgroup covers all tasks.
 * @add: it is being created, and not freed
 */
void perf_unwind_account(struct perf_event *event, bool add)
{
	bool all_tasks = !event->hw.target;

	if (!walks_at_once(event))
		return;
	if (add)
		unwind_tracer_get(all_tasks);
	else
		unwind_tracer_put(all_tasks);
}

/**
 * perf_unwind_opened - compile what the tasks of a new event have mapped
 * @event: an event that has passed all checks of its creator's permissions
 */
void perf_unwind_opened(struct perf_event *event)
{
	/* The program that is about to be replaced will not be sampled. */
	if (walks_at_once(event) && !(event->attr.enable_on_exec && event->attr.disabled))
		unwind_ahead_running(event->hw.target);
}

/**
 * perf_event_covers_current - does one of the current task's own events need its tables?
 *
 * Return: true if so, even if that event is disabled.
 */
bool perf_event_covers_current(void)
{
	struct perf_event_context *ctx;
	struct perf_event *event;

	guard(rcu)();
	ctx = rcu_dereference(current->perf_event_ctxp);
	if (!ctx)
		return false;
	list_for_each_entry_rcu(event, &ctx->event_list, event_entry) {
		if (walks_at_once(event))
			return true;
	}
	return false;
}
