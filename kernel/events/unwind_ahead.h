/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _KERNEL_EVENTS_UNWIND_AHEAD_H
#define _KERNEL_EVENTS_UNWIND_AHEAD_H

#include <linux/types.h>

struct perf_event;

#ifdef CONFIG_UNWIND_USER_IMMEDIATE
void perf_unwind_account(struct perf_event *event, bool add);
void perf_unwind_opened(struct perf_event *event);
#else
static inline void perf_unwind_account(struct perf_event *event, bool add) { }
static inline void perf_unwind_opened(struct perf_event *event) { }
#endif

#endif /* _KERNEL_EVENTS_UNWIND_AHEAD_H */
