// SPDX-License-Identifier: GPL-2.0
#include <errno.h>

#include "callchain-deferred.h"
#include "debug.h"
#include "event.h"
#include "evlist.h"
#include "evsel.h"

/**
 * perf_event__check_callchain_deferred - make sure that a record holds what it says
 * @evlist: the events of its recording
 * @event: a PERF_RECORD_CALLCHAIN_DEFERRED, in our byte order
 *
 * Return: 0, or -EINVAL after a message.
 */
int perf_event__check_callchain_deferred(struct evlist *evlist, union perf_event *event)
{
	const struct perf_record_callchain_deferred *record = &event->callchain_deferred;
	size_t size = event->header.size, fixed = sizeof(*record);
	struct evsel *evsel;

	if (!evlist || size < fixed || size % sizeof(u64)) {
		pr_err("Corrupt deferred call chain: a record cannot have %zu bytes\n", size);
		return -EINVAL;
	}

	evsel = evlist__event2evsel(evlist, event);
	if (evsel && evsel->core.attr.sample_id_all)
		fixed += evsel__id_hdr_size(evsel);
	if (size < fixed || record->nr > (size - fixed) / sizeof(u64)) {
		pr_err("Corrupt deferred call chain: %llu frames in a record of %zu bytes\n",
		       (unsigned long long)record->nr, size);
		return -EINVAL;
	}
	return 0;
}

/**
 * perf_event__fprintf_callchain_deferred - print a record, for perf report -D
 * @event: a PERF_RECORD_CALLCHAIN_DEFERRED that has been checked
 * @fp: where to
 *
 * Return: The number of characters.
 */
size_t perf_event__fprintf_callchain_deferred(union perf_event *event, FILE *fp)
{
	const struct perf_record_callchain_deferred *record = &event->callchain_deferred;
	unsigned int i, nr = record->nr;
	size_t printed;

	printed = fprintf(fp, " cookie: %llx nr: %u\n", (unsigned long long)record->cookie, nr);
	for (i = 0; i < nr; i++)
		printed += fprintf(fp, "..... %2u: %016llx\n", i,
				   (unsigned long long)record->ips[i]);
	return printed;
}
