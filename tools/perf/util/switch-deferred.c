// SPDX-License-Identifier: GPL-2.0
/*
 * Keeping samples and their deferred stacks in one file with --switch-output.
 *
 * The kernel delivers the stacks of sleeping tasks when an event with
 * defer_output is disabled. Disabling the receiver itself would lose the stacks
 * that arrive before it is enabled again. So a standby event is enabled and
 * disabled instead.
 */
#include "event.h"
#include "evlist.h"
#include "evsel.h"
#include "mmap.h"
#include "record-deferred.h"
#include "strbuf.h"
#include "switch-deferred.h"

static void add_standby(struct evlist *evlist, struct evsel *receiver, struct record_opts *opts)
{
	struct perf_event_attr *attr = &receiver->core.attr;
	struct evsel *standby = evlist__add_receiver(evlist, opts, attr->write_backward);

	if (!standby)
		return;
	standby->core.attr.inherit = attr->inherit;
	standby->core.attr.sample_max_stack = attr->sample_max_stack;
	standby->disabled = true;
	standby->standby = true;
}

/**
 * evlist__add_standbys - add a second event for each that receives deferred stacks
 * @evlist: events that evlist__config_deferred_callchains() has seen
 * @opts: how they are recorded
 */
void evlist__add_standbys(struct evlist *evlist, struct record_opts *opts)
{
	struct evsel *evsel;

	evlist__for_each_entry(evlist, evsel) {
		if (evsel->core.attr.defer_output && !evsel->standby)
			add_standby(evlist, evsel, opts);
	}
}

static struct evsel *find_standby(struct evlist *evlist, bool backward)
{
	struct evsel *evsel;

	evlist__for_each_entry(evlist, evsel) {
		if (evsel->standby && evsel->core.attr.write_backward == backward)
			return evsel;
	}
	return NULL;
}

/* Make the kernel write the stack of every earlier sample. */
static void flush_pending(struct evsel *standby)
{
	evsel__enable(standby);
	evsel__disable(standby);
}

/**
 * evlist__flush_before_pause - deliver the pending stacks of overwritable rings
 * @evlist: the events, whose rings are about to be paused and read
 */
void evlist__flush_before_pause(struct evlist *evlist)
{
	struct evsel *standby = find_standby(evlist, true);

	if (standby)
		flush_pending(standby);
}

static int append(struct mmap *map __maybe_unused, void *to, void *data, size_t size)
{
	return strbuf_add(to, data, size);
}

static int empty_rings(struct evlist *evlist, struct strbuf *to)
{
	int i, err = 0;

	for (i = 0; i < evlist->core.nr_mmaps && err >= 0; i++) {
		if (evlist->mmap[i].core.base)
			err = perf_mmap__push(&evlist->mmap[i], to, append);
	}
	return err < 0 ? err : 0;
}

/**
 * evlist__part_deferred - take what is in the rings, and share it between two files
 * @evlist: the events, whose rings have just been read
 * @old: gets the events that end the present file
 * @new: gets those that start the next
 *
 * The rings are read one by one, and a task may change CPUs. So no round ends
 * between all samples and their stacks: a stack can be read a round before its
 * sample, as well as after it. This reads one more round for each file, and gives
 * both files the stacks of both.
 *
 * Return: 0, or a negative number without memory.
 */
int evlist__part_deferred(struct evlist *evlist, struct strbuf *old, struct strbuf *new)
{
	struct evsel *standby = find_standby(evlist, false);
	struct strbuf rounds = STRBUF_INIT;
	union perf_event *event;
	size_t at, second;
	int err;

	if (!standby)
		return 0;

	err = empty_rings(evlist, &rounds);
	second = rounds.len;
	flush_pending(standby);
	err = err ?: empty_rings(evlist, &rounds);

	for (at = 0; !err && at < rounds.len; at += event->header.size) {
		bool for_old = at < second, for_new = !for_old;

		event = (union perf_event *)(rounds.buf + at);
		if (event->header.type == PERF_RECORD_CALLCHAIN_DEFERRED) {
			for_old = true;
			/* Sleepers deliver these again later, and they might fill a small file. */
			for_new = evlist__event2evsel(evlist, event) != standby;
		}
		if (for_old)
			err = strbuf_add(old, event, event->header.size);
		if (for_new)
			err = err ?: strbuf_add(new, event, event->header.size);
	}
	strbuf_release(&rounds);
	return err;
}
