/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _KERNEL_EVENTS_UNWIND_AHEAD_H
#define _KERNEL_EVENTS_UNWIND_AHEAD_H

#include <linux/types.h>

struct perf_event;

#ifdef CONFIG_UNWIND_USER_IMMEDIATE
void perf_unwind_opened(struct perf_event *event);
void perf_unwind_freed(struct perf_event *event);
#else
static inline void perf_unwind_opened(struct perf_event *event) { }
static inline void perf_unwind_freed(struct perf_event *event) { }
#endif

#endif /* _KERNEL_EVENTS_UNWIND_AHEAD_H */
