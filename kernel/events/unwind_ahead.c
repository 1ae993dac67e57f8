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
 * perf_unwind_opened - have the tables compiled that a new event needs
 * @event: an event that has passed all checks of its creator's permissions. One for a CPU or
 *	a cgroup covers all tasks.
 */
void perf_unwind_opened(struct perf_event *event)
{
	if (!walks_at_once(event))
		return;
	event->unwind_is_tracer = true;
	unwind_tracer_get(!event->hw.target);
	/* The program that is about to be replaced will not be sampled. */
	if (!(event->attr.enable_on_exec && event->attr.disabled))
		unwind_ahead_running(event->hw.target);
}

/**
 * perf_unwind_freed - undo perf_unwind_opened(), if the event got that far
 * @event: an event that is being freed. It has outlived those that inherit from it.
 */
void perf_unwind_freed(struct perf_event *event)
{
	if (event->unwind_is_tracer)
		unwind_tracer_put(!event->hw.target);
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
	/* Pairs with the RCU_INIT_POINTER()s in core.c. The field has no __rcu. */
	ctx = READ_ONCE(current->perf_event_ctxp);
	if (!ctx)
		return false;
	list_for_each_entry_rcu(event, &ctx->event_list, event_entry) {
		if (walks_at_once(event))
			return true;
	}
	return false;
}
