// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "evlist.h"
#include "evsel.h"
#include "header.h"
#include "undefer.h"

/**
 * attr__clear_deferral - clear an event's deferral bits
 * @attr: its attributes
 */
void attr__clear_deferral(struct perf_event_attr *attr)
{
	attr->defer_callchain = 0;
	attr->defer_output = 0;
}

/**
 * evlist__clear_deferral - clear the deferral bits of all events
 * @evlist: the events, or NULL
 */
void evlist__clear_deferral(struct evlist *evlist)
{
	struct evsel *evsel;

	if (!evlist)
		return;
	evlist__for_each_entry(evlist, evsel)
		attr__clear_deferral(&evsel->core.attr);
}

static u32 u32_at(const char *data)
{
	u32 value;

	memcpy(&value, data, sizeof(value));
	return value;
}

/**
 * feature__clear_deferral - clear them in a pipe's HEADER_EVENT_DESC
 * @feature: any feature record, which may be corrupt
 *
 * HEADER_EVENT_DESC has a count and the size of an attr. Each event then has its
 * attr, the number of its IDs, the length of its name, the name, and the IDs.
 */
void feature__clear_deferral(struct perf_record_header_feature *feature)
{
	u64 size = feature->header.size, at = sizeof(*feature) + 2 * sizeof(u32), attr_size;
	char *record = (char *)feature;
	u32 left;

	if (size < at || feature->feat_id != HEADER_EVENT_DESC)
		return;
	left = u32_at(feature->data);
	attr_size = u32_at(feature->data + sizeof(u32));

	while (left-- && attr_size >= PERF_ATTR_SIZE_VER0 &&
	       at + attr_size + 2 * sizeof(u32) <= size) {
		struct perf_event_attr attr;

		memcpy(&attr, record + at, PERF_ATTR_SIZE_VER0);
		attr__clear_deferral(&attr);
		memcpy(record + at, &attr, PERF_ATTR_SIZE_VER0);
		at += attr_size;
		at += 2 * sizeof(u32) + u32_at(record + at + sizeof(u32)) +
		      (u64)u32_at(record + at) * sizeof(u64);
	}
}
