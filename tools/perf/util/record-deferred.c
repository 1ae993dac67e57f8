// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "../perf-sys.h"
#include "callchain.h"
#include "debug.h"
#include "evlist.h"
#include "evsel.h"
#include "record-deferred.h"
#include "util.h"

/**
 * parse_callchain_fp_options - parse what follows "fp": a depth and "defer", in any order
 * @saveptr: the state of strtok_r(), after "fp"
 * @param: where to put them
 *
 * Return: 0, or -1 after a message.
 */
int parse_callchain_fp_options(char **saveptr, struct callchain_param *param)
{
	char *word, *end;

	while ((word = strtok_r(NULL, ",", saveptr))) {
		unsigned long depth = strtoul(word, &end, 0);

		if (!strcmp(word, "defer")) {
			param->defer = true;
		} else if (*end || *word == '-') {
			pr_err("callchain: '%s' after fp is neither a depth nor 'defer'\n", word);
			return -1;
		} else if (depth < (unsigned int)sysctl__max_stack()) {
			param->max_stack = depth;
		}
	}
	return 0;
}

static bool kernel_can_defer(void)
{
	struct perf_event_attr attr = {
		.size = sizeof(attr),
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_DUMMY,
		.disabled = 1,
		.exclude_kernel = 1,
		.defer_callchain = 1,
	};
	int fd = sys_perf_event_open(&attr, 0, -1, -1, PERF_FLAG_FD_CLOEXEC);

	/* Any other error will come again, and be explained, when the events are opened. */
	if (fd < 0)
		return errno != EINVAL;
	close(fd);
	return true;
}

static unsigned int depth_of(const struct evsel *evsel)
{
	return evsel->core.attr.sample_max_stack ?: sysctl__max_stack();
}

/* Overwritable rings are read at another time than the rest, so each kind needs its own. */
static void choose_receiver(struct evlist *evlist, bool backward)
{
	struct evsel *evsel, *deepest = NULL, *receiver = NULL;

	evlist__for_each_entry(evlist, evsel) {
		if (evsel->core.attr.write_backward != backward)
			continue;
		if (evsel->core.attr.defer_callchain &&
		    (!deepest || depth_of(evsel) > depth_of(deepest)))
			deepest = evsel;
		if (evsel->tracking)
			receiver = evsel;
	}
	if (!deepest)
		return;

	/* The receiver's own limit cuts every stack. */
	if (receiver && !evsel__has_callchain(receiver))
		receiver->core.attr.sample_max_stack = deepest->core.attr.sample_max_stack;
	else if (!receiver || depth_of(receiver) < depth_of(deepest))
		receiver = deepest;
	receiver->core.attr.defer_output = 1;
}

/**
 * evlist__config_deferred_callchains - choose the events that receive the stacks
 * @evlist: events that evsel__config() has seen
 *
 * On a kernel without the feature, say so and record ordinary call chains.
 */
void evlist__config_deferred_callchains(struct evlist *evlist)
{
	struct evsel *evsel;

	choose_receiver(evlist, false);
	choose_receiver(evlist, true);
	if (!evlist__has_deferred_callchains(evlist))
		return;

	if (!kernel_can_defer()) {
		pr_warning("This kernel cannot defer call chains: using plain fp.\n");
		evlist__for_each_entry(evlist, evsel) {
			evsel->core.attr.defer_callchain = 0;
			evsel->core.attr.defer_output = 0;
		}
		return;
	}

	/* Samples find their stacks by thread, in the order of time. */
	evlist__for_each_entry(evlist, evsel) {
		evsel__set_sample_bit(evsel, TID);
		evsel__set_sample_bit(evsel, TIME);
	}
}

/**
 * evlist__has_deferred_callchains - does any event receive deferred stacks?
 * @evlist: the events
 *
 * Return: true if one does.
 */
bool evlist__has_deferred_callchains(struct evlist *evlist)
{
	struct evsel *evsel;

	evlist__for_each_entry(evlist, evsel) {
		if (evsel->core.attr.defer_output)
			return true;
	}
	return false;
}
