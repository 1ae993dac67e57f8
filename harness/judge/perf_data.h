/* SPDX-License-Identifier: GPL-2.0 */
/* The parts of perf.data and of the perf ABI that the system's headers do not describe. */
#ifndef JUDGE_PERF_DATA_H
#define JUDGE_PERF_DATA_H

#include <linux/perf_event.h>
#include <stdint.h>

#define PERF_DATA_MAGIC		"PERFILE2"
#define RECORD_DEFERRED		22
#define RECORD_USER_TYPES	64
#define CONTEXT_DEFERRED	((uint64_t)-640)

/* attr.defer_callchain and attr.defer_output, in the word that follows attr.read_format. */
#define FLAG_DEFER_CALLCHAIN	(1ULL << 38)
#define FLAG_DEFER_OUTPUT	(1ULL << 39)

#define flags_of(attr)		(&(attr)->read_format + 1)

struct section {
	uint64_t	offset, size;
};

/* Each element of @attrs is a perf_event_attr, followed by the section of its IDs. */
struct perf_data_header {
	char		magic[8];
	uint64_t	size, attr_size;
	struct section	attrs, data;
};

#endif /* JUDGE_PERF_DATA_H */
