// SPDX-License-Identifier: GPL-2.0
#include <err.h>
#include <stdio.h>
#include <time.h>

#include "arch.h"
#include "writer.h"

#define LARGEST_COPY	65528

static FILE *output;

struct perf_event_attr sampling_attr(bool deferred, unsigned int limit)
{
	struct perf_event_attr attr = {
		.type = PERF_TYPE_SOFTWARE,
		.size = sizeof(attr),
		.config = PERF_COUNT_SW_CPU_CLOCK,
		.sample_type = PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_TID | PERF_SAMPLE_TIME |
			       PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_REGS_USER |
			       PERF_SAMPLE_STACK_USER,
		.sample_id_all = 1,
		.use_clockid = 1,
		.clockid = CLOCK_MONOTONIC,
		.exclude_callchain_kernel = 1,
		.sample_regs_user = PERF_REGS,
		.sample_stack_user = LARGEST_COPY,
		.sample_max_stack = limit,
	};

	if (deferred)
		*flags_of(&attr) |= FLAG_DEFER_CALLCHAIN | FLAG_DEFER_OUTPUT;
	return attr;
}

void start_writing(const char *path)
{
	output = fopen(path, "we");
	if (!output || fseek(output, sizeof(struct perf_data_header), SEEK_SET))
		err(1, "%s", path);
}

void write_record(const struct perf_event_header *record)
{
	fwrite(record, record->size, 1, output);
}

void finish_writing(const struct written_event *events, size_t nr)
{
	struct section ids = { ftell(output) };
	struct perf_data_header header = {
		.magic = PERF_DATA_MAGIC,
		.size = sizeof(header),
		.attr_size = sizeof(events->attr) + sizeof(ids),
		.data = { sizeof(header), ids.offset - sizeof(header) },
	};

	for (size_t i = 0; i < nr; i++)
		fwrite(events[i].ids, sizeof(*events->ids), events[i].nr_ids, output);
	header.attrs = (struct section){ ftell(output), nr * header.attr_size };
	for (size_t i = 0; i < nr; i++, ids.offset += ids.size) {
		ids.size = events[i].nr_ids * sizeof(*events->ids);
		fwrite(&events[i].attr, sizeof(events->attr), 1, output);
		fwrite(&ids, sizeof(ids), 1, output);
	}
	if (fseek(output, 0, SEEK_SET) || !fwrite(&header, sizeof(header), 1, output) ||
	    ferror(output) || fclose(output))
		err(1, "cannot write the recording");
}
