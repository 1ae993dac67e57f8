/* SPDX-License-Identifier: GPL-2.0 */
/* Once call chains are merged, the attribute bits must go too: older readers refuse them. */
#ifndef __PERF_UNDEFER_H
#define __PERF_UNDEFER_H

struct evlist;
struct perf_event_attr;
struct perf_record_header_feature;

void attr__clear_deferral(struct perf_event_attr *attr);
void evlist__clear_deferral(struct evlist *evlist);
void feature__clear_deferral(struct perf_record_header_feature *feature);

#endif /* __PERF_UNDEFER_H */
