/* SPDX-License-Identifier: GPL-2.0 */
/* Asking the kernel to defer user call chains. */
#ifndef __PERF_RECORD_DEFERRED_H
#define __PERF_RECORD_DEFERRED_H

#include <stdbool.h>

struct callchain_param;
struct evlist;
struct record_opts;

int parse_callchain_fp_options(char **saveptr, struct callchain_param *param);
struct evsel *evlist__add_receiver(struct evlist *evlist, struct record_opts *opts, bool backward);
void evlist__config_deferred_callchains(struct evlist *evlist, struct record_opts *opts);
void evlist__enable_receivers(struct evlist *evlist);
bool evlist__has_deferred_callchains(struct evlist *evlist);
bool evlist__one_deferred_profile(struct evlist *evlist);

#endif /* __PERF_RECORD_DEFERRED_H */
