/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _KERNEL_EVENTS_UNWIND_STOP_H
#define _KERNEL_EVENTS_UNWIND_STOP_H

#include <linux/perf_event.h>

#ifdef CONFIG_UNWIND_USER

struct perf_unwind_stop;

bool perf_unwind_filter_match(struct perf_event *event);
void perf_unwind_limit_reached(struct perf_event *event);
struct perf_unwind_stop *perf_unwind_stop_begin(struct perf_event *event, bool group);
void perf_unwind_stop(struct perf_unwind_stop *stop);

/* Is @event off, but still receiving deferred stacks? */
static inline bool perf_unwind_draining(struct perf_event *event)
{
	/* Pairs with unwind_stop.c, through the IPI or lock that disables, or that enables. */
	return event->state == PERF_EVENT_STATE_OFF &&
	       atomic_read(&(event->parent ?: event)->unwind_draining);
}

/*
 * Is @event an inherited event that is off while its parent is on? Inherited
 * events are enabled one at a time, and a context switch can replace the one
 * that sampled a task with one that is still off.
 */
static inline bool perf_unwind_behind_parent(struct perf_event *event)
{
	if (!event->attr.defer_output || !event->parent || event->state != PERF_EVENT_STATE_OFF)
		return false;
	/* Pairs with perf_event_set_state(). The parent drains before it goes off. */
	return smp_load_acquire(&event->parent->state) >= PERF_EVENT_STATE_INACTIVE;
}

/* Does @event, which is disabled, still get the current task's side-band records? */
static inline bool perf_unwind_wants_sideband(struct perf_event *event)
{
	return (perf_unwind_behind_parent(event) || perf_unwind_draining(event)) &&
	       perf_unwind_filter_match(event);
}

#else

static inline void perf_unwind_limit_reached(struct perf_event *event) { }

static inline struct perf_unwind_stop *perf_unwind_stop_begin(struct perf_event *event, bool group)
{
	return NULL;
}

static inline void perf_unwind_stop(struct perf_unwind_stop *stop) { }

static inline bool perf_unwind_wants_sideband(struct perf_event *event)
{
	return false;
}

#endif /* CONFIG_UNWIND_USER */

#endif /* _KERNEL_EVENTS_UNWIND_STOP_H */
