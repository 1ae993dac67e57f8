/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _KERNEL_EVENTS_UNWIND_STOP_H
#define _KERNEL_EVENTS_UNWIND_STOP_H

#include <linux/perf_event.h>

#ifdef CONFIG_UNWIND_USER

struct perf_unwind_stop;

bool perf_unwind_filter_match(struct perf_event *event);
void perf_unwind_linger(struct perf_event *event);
struct perf_unwind_stop *perf_unwind_stop_begin(struct perf_event *event, bool group);
void perf_unwind_stop(struct perf_unwind_stop *stop);

/* Is @event off, but still collecting stacks? */
static inline bool perf_unwind_draining(struct perf_event *event)
{
	/* Pairs with unwind_stop.c, through the IPI or lock that disables, or that enables. */
	return event->state == PERF_EVENT_STATE_OFF &&
	       atomic_read(&(event->parent ?: event)->unwind_draining);
}

/*
 * Is @event an inherited copy that is off while its original is on? Copies come
 * on one by one, and a task can swap the one that sampled it for another.
 */
static inline bool perf_unwind_lags(struct perf_event *event)
{
	if (!event->attr.defer_output || !event->parent || event->state != PERF_EVENT_STATE_OFF)
		return false;
	/* Pairs with perf_event_set_state(): the original drains before it goes off. */
	return smp_load_acquire(&event->parent->state) >= PERF_EVENT_STATE_INACTIVE;
}

/* Does @event, which is disabled, still get the current task's side-band records? */
static inline bool perf_unwind_hears(struct perf_event *event)
{
	return (perf_unwind_lags(event) || perf_unwind_draining(event)) &&
	       perf_unwind_filter_match(event);
}

#else

static inline void perf_unwind_linger(struct perf_event *event) { }

static inline struct perf_unwind_stop *perf_unwind_stop_begin(struct perf_event *event, bool group)
{
	return NULL;
}

static inline void perf_unwind_stop(struct perf_unwind_stop *stop) { }

static inline bool perf_unwind_hears(struct perf_event *event)
{
	return false;
}

#endif /* CONFIG_UNWIND_USER */

#endif /* _KERNEL_EVENTS_UNWIND_STOP_H */
