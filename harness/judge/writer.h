/* SPDX-License-Identifier: GPL-2.0 */
/* Writing a perf.data file whose samples have both a call chain and a stack copy. */
#ifndef JUDGE_WRITER_H
#define JUDGE_WRITER_H

#include <stdbool.h>
#include <stddef.h>

#include "perf_data.h"

struct written_event {
	struct perf_event_attr	attr;
	uint64_t		*ids;
	size_t			nr_ids;
};

/* A sample has an ID, a thread, a time, a call chain, PERF_REGS and a stack copy. */
struct perf_event_attr sampling_attr(bool deferred, unsigned int limit);

void start_writing(const char *path);
void write_record(const struct perf_event_header *record);
void finish_writing(const struct written_event *events, size_t nr);

#endif /* JUDGE_WRITER_H */
