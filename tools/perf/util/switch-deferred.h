/* SPDX-License-Identifier: GPL-2.0 */
/* Keeping samples and their deferred stacks in one file, when perf record starts another. */
#ifndef __PERF_SWITCH_DEFERRED_H
#define __PERF_SWITCH_DEFERRED_H

struct evlist;
struct record_opts;
struct strbuf;

void evlist__add_standbys(struct evlist *evlist, struct record_opts *opts);
void evlist__flush_before_pause(struct evlist *evlist);
int evlist__part_deferred(struct evlist *evlist, struct strbuf *old, struct strbuf *new);

#endif /* __PERF_SWITCH_DEFERRED_H */
