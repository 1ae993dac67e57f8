/* SPDX-License-Identifier: GPL-2.0 */
/* The record that holds a deferred user call chain. */
#ifndef __PERF_CALLCHAIN_DEFERRED_H
#define __PERF_CALLCHAIN_DEFERRED_H

#include <stdio.h>

struct evlist;
union perf_event;

int perf_event__check_callchain_deferred(struct evlist *evlist, union perf_event *event);
size_t perf_event__fprintf_callchain_deferred(union perf_event *event, FILE *fp);

#endif /* __PERF_CALLCHAIN_DEFERRED_H */
