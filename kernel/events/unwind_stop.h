/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _KERNEL_EVENTS_UNWIND_STOP_H
#define _KERNEL_EVENTS_UNWIND_STOP_H

#include <linux/perf_event.h>

#ifdef CONFIG_UNWIND_USER

void perf_unwind_receive(struct perf_event *event);
bool perf_unwind_wants_sideband(struct perf_event *event);
void perf_unwind_stop_begin(struct list_head *stopping, struct perf_event *event, bool group);
void perf_unwind_stop(struct list_head *stopping);

#else

static inline void perf_unwind_receive(struct perf_event *event) { }

static inline bool perf_unwind_wants_sideband(struct perf_event *event)
{
	return false;
}

static inline void perf_unwind_stop_begin(struct list_head *stopping, struct perf_event *event,
					  bool group) { }
static inline void perf_unwind_stop(struct list_head *stopping) { }

#endif /* CONFIG_UNWIND_USER */

#endif /* _KERNEL_EVENTS_UNWIND_STOP_H */
