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
#include "record.h"
#include "record-deferred.h"
#include "symbol_conf.h"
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

	/* Any other error is reported later, when the events are opened. */
	if (fd < 0)
		return errno != EINVAL;
	close(fd);
	return true;
}

static unsigned int depth_of(const struct evsel *evsel)
{
	return evsel->core.attr.sample_max_stack ?: sysctl__max_stack();
}

/**
 * evlist__add_receiver - add a dummy event that receives deferred stacks
 * @evlist: the events
 * @opts: how they are recorded
 * @backward: it writes to the overwritable rings
 *
 * Return: The event, or NULL without memory.
 */
struct evsel *evlist__add_receiver(struct evlist *evlist, struct record_opts *opts, bool backward)
{
	bool system_wide = evlist__get_tracking_event(evlist)->core.system_wide;
	struct evsel *evsel = evlist__add_aux_dummy(evlist, system_wide);

	if (!evsel) {
		pr_warning("No memory for an event: samples may lack their user stacks.\n");
		return NULL;
	}
	evsel__config(evsel, opts, NULL);
	evsel__set_sample_bit(evsel, TIME);
	evsel->core.attr.defer_output = 1;
	evsel->core.attr.write_backward = backward;
	evsel->core.attr.enable_on_exec = 0;
	return evsel;
}

/*
 * A receiver must be enabled whenever and wherever another event samples. A
 * user's event may have its own CPUs, cgroup, depth, inheritance and enable
 * times, so it can be the receiver only if it is the sole event. An immediate
 * dummy event is enabled first and disabled last.
 */
static struct evsel *find_receiver(struct evlist *evlist, struct record_opts *opts, bool backward)
{
	struct evsel *evsel = evlist__get_tracking_event(evlist);

	if (evlist->core.nr_entries == 1 ||
	    (evsel__is_dummy_event(evsel) && evsel->no_aux_samples && evsel->immediate &&
	     evsel->core.attr.write_backward == backward))
		return evsel;

	evsel = evlist__add_receiver(evlist, opts, backward);
	if (evsel) {
		evsel->immediate = true;
		evsel->core.attr.disabled = 0;
	}
	return evsel;
}

/* Overwritable rings are read at another time than the rest, so each kind needs its own. */
static void config_receiver(struct evlist *evlist, struct record_opts *opts, bool backward)
{
	struct evsel *evsel, *deepest = NULL;
	bool inherit = false;

	evlist__for_each_entry(evlist, evsel) {
		if (!evsel->core.attr.defer_callchain ||
		    evsel->core.attr.write_backward != backward)
			continue;
		if (!deepest || depth_of(evsel) > depth_of(deepest))
			deepest = evsel;
		inherit |= evsel->core.attr.inherit;
	}

	evsel = deepest ? find_receiver(evlist, opts, backward) : NULL;
	if (!evsel)
		return;
	evsel->core.attr.defer_output = 1;
	evsel->core.attr.inherit |= inherit;
	/* The receiver's sample_max_stack limits every stack. */
	evsel->core.attr.sample_max_stack = deepest->core.attr.sample_max_stack;
}

static bool any_defers(struct evlist *evlist)
{
	struct evsel *evsel;

	evlist__for_each_entry(evlist, evsel) {
		if (evsel->core.attr.defer_callchain)
			return true;
	}
	return false;
}

/**
 * evlist__config_deferred_callchains - choose the events that receive the stacks
 * @evlist: events that evsel__config() has seen
 * @opts: how they are recorded
 *
 * On a kernel without the feature, say so and record ordinary call chains.
 */
void evlist__config_deferred_callchains(struct evlist *evlist, struct record_opts *opts)
{
	struct evsel *evsel;

	if (!any_defers(evlist))
		return;

	if (!kernel_can_defer()) {
		pr_warning("This kernel cannot defer call chains: using plain fp.\n");
		evlist__for_each_entry(evlist, evsel)
			evsel->core.attr.defer_callchain = 0;
		return;
	}

	config_receiver(evlist, opts, false);
	config_receiver(evlist, opts, true);

	/* Samples are matched with their stacks by thread and in time order. */
	evlist__for_each_entry(evlist, evsel) {
		evsel__set_sample_bit(evsel, TID);
		evsel__set_sample_bit(evsel, TIME);
	}
	if (opts->mmap_flush > 1) {
		pr_warning("Ignoring --mmap-flush, which would part samples from their stacks.\n");
		opts->mmap_flush = 1;
	}
}

/**
 * evlist__enable_receivers - enable the receivers, before any other event
 * @evlist: the events
 */
void evlist__enable_receivers(struct evlist *evlist)
{
	struct evsel *evsel;

	evlist__for_each_entry(evlist, evsel) {
		if (evsel->core.attr.defer_output && evsel->immediate && evsel->disabled)
			evsel__enable(evsel);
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

/**
 * evlist__one_deferred_profile - is there only one event or group to show?
 * @evlist: the events
 *
 * Return: true if stacks are deferred, and all the other events are dummies.
 */
bool evlist__one_deferred_profile(struct evlist *evlist)
{
	struct evsel *first = evlist__first(evlist), *evsel;

	evlist__for_each_entry(evlist, evsel) {
		if (evsel != first && !evsel__is_dummy_event(evsel) &&
		    !(symbol_conf.event_group && evsel__leader(evsel) == first))
			return false;
	}
	return evlist__has_deferred_callchains(evlist);
}
