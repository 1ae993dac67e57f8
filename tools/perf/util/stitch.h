/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_STITCH_H
#define __PERF_STITCH_H

#include <linux/types.h>

struct evlist;
struct stitcher;
union perf_event;

/* How many bytes of events may wait behind a sample, to keep them in order. */
#define STITCH_WAIT_FILE	(~0ULL)
#define STITCH_WAIT_PIPE	(64ULL << 20)
#define STITCH_WAIT_LIVE	0ULL

/* Receives each event, which is valid only during the call. An error stops the stitcher. */
typedef int (*stitcher__deliver_t)(void *arg, union perf_event *event, u64 file_offset,
				   const char *file_path);

struct stitcher *stitcher__new(stitcher__deliver_t func, void *arg, u64 wait);
void stitcher__delete(struct stitcher *s);
int stitcher__push(struct stitcher *s, struct evlist *evlist, union perf_event *event,
		   u64 file_offset, const char *file_path);
int stitcher__flush(struct stitcher *s);
void stitcher__warn(const struct stitcher *s);

#endif /* __PERF_STITCH_H */
