/* SPDX-License-Identifier: GPL-2.0 */
/* Recording deferred user call chains, and the record that holds them. */
#ifndef __PERF_CALLCHAIN_DEFERRED_H
#define __PERF_CALLCHAIN_DEFERRED_H

#include <stdbool.h>
#include <stdio.h>

struct callchain_param;
struct evlist;
union perf_event;

int parse_callchain_fp_options(char **saveptr, struct callchain_param *param);
void evlist__config_deferred_callchains(struct evlist *evlist);
bool evlist__has_deferred_callchains(struct evlist *evlist);

int perf_event__check_callchain_deferred(struct evlist *evlist, union perf_event *event);
size_t perf_event__fprintf_callchain_deferred(union perf_event *event, FILE *fp);

#endif /* __PERF_CALLCHAIN_DEFERRED_H */
