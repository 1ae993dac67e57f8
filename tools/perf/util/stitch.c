// SPDX-License-Identifier: GPL-2.0
/*
 * Merging deferred user call chains into their samples.
 *
 * Events are pushed in time order, and are delivered as if nothing had been
 * deferred: the samples have their user frames, and the deferred records are
 * gone. So no command needs to know about deferral.
 *
 * To keep the order, all events wait in a spool behind the oldest sample whose
 * stack is pending. Where they cannot wait indefinitely, that sample is parked
 * instead, and is delivered out of order once its stack arrives.
 */
#include <errno.h>
#include <linux/bitops.h>
#include <linux/hash.h>
#include <linux/kernel.h>
#include <linux/list.h>
#include <linux/log2.h>
#include <linux/string.h>
#include <stdlib.h>
#include <string.h>

#include "callchain-deferred.h"
#include "debug.h"
#include "event.h"
#include "evlist.h"
#include "evsel.h"
#include "hashmap.h"
#include "memswap.h"
#include "sample.h"
#include "spool.h"
#include "stitch.h"

/* Beyond this many bytes of parked samples, a sample is delivered without user frames. */
#define MAX_PARKED_BYTES	(64 << 20)

/* The deferred records that a live command keeps, for samples that it reads after them. */
#define RECENT_RECORDS		256

#define NOWHERE			(~0ULL)

enum held_kind {
	HELD_EVENT,	/* ready as it is */
	HELD_WAITING,	/* a sample whose stack is pending */
	HELD_SETTLED,	/* a sample whose deferred record is at held::link, or NOWHERE */
	HELD_DEFERRED,	/* a deferred record, which is not delivered */
};

/**
 * struct held - what the spool has in front of each event
 * @link: for HELD_WAITING, the previous sample with this cookie, or NOWHERE
 * @file_offset: where the event came from
 * @file_path: likewise
 * @size: the size of the event
 * @chain: for a sample, where its struct ip_callchain is in the event
 * @max_stack: for a sample, its event's limit on frames, or 0
 * @kind: an &enum held_kind
 */
struct held {
	u64		link;
	u64		file_offset;
	const char	*file_path;
	u16		size;
	u16		chain;
	u16		max_stack;
	u16		kind;
};

struct parked {
	struct list_head	node;
	struct held		held;
	u64			event[];
};

/**
 * struct waiter - a thread's samples that wait for one cookie
 * @cookie: the cookie
 * @newest: where the last of them is in the spool, or NOWHERE
 * @parked: those that have left the spool, oldest first
 */
struct waiter {
	u64			cookie;
	u64			newest;
	struct list_head	parked;
};

struct event_buffer {
	u64 words[PERF_SAMPLE_MAX_SIZE / sizeof(u64)];
};

/**
 * struct stitcher - the state of stitching
 * @deliver: gets the events
 * @arg: its first argument
 * @wait: one of STITCH_WAIT_*
 * @evlist: the events of the recording
 * @spool: the events that wait, each behind a &struct held
 * @blocked: the oldest of them is known to be HELD_WAITING
 * @refused: the last delivery failed, so nothing is to be flushed after it
 * @waiters: by waiter_key()
 * @recent: with STITCH_WAIT_LIVE, copies of the last deferred records, by recent_slot()
 * @parked_bytes: the size of all parked samples
 * @unresolved: the number of samples that were delivered without user frames
 * @event: the event that is leaving the spool
 * @deferred: its deferred record
 * @whole: the two together
 */
struct stitcher {
	stitcher__deliver_t	deliver;
	void			*arg;
	u64			wait;
	struct evlist		*evlist;
	struct spool		spool;
	bool			blocked;
	bool			refused;
	struct hashmap		waiters;
	union perf_event	*recent[RECENT_RECORDS];
	u64			parked_bytes;
	unsigned long		unresolved;
	struct event_buffer	event, deferred, whole;
};

/* Tasks outside perf's PID namespace all have the same thread ID. */
static long waiter_key(pid_t tid, u64 cookie)
{
	return tid > 0 ? tid : (long)(cookie | 1UL << (sizeof(long) * 8 - 1));
}

static size_t hash_key(long key, void *unused __maybe_unused)
{
	return key;
}

static bool keys_equal(long a, long b, void *unused __maybe_unused)
{
	return a == b;
}

static int deliver(struct stitcher *s, const struct held *held, void *event)
{
	int err = s->deliver(s->arg, event, held->file_offset, held->file_path);

	s->refused = err;
	return err;
}

/* Deliver a sample with the frames of @deferred, which may be NULL, in place of its cookie. */
static int deliver_whole(struct stitcher *s, const struct held *held, const void *sample,
			 const struct perf_record_callchain_deferred *deferred)
{
	const struct ip_callchain *old = sample + held->chain;
	struct ip_callchain *new = (void *)s->whole.words + held->chain;
	union perf_event *whole = (void *)s->whole.words;
	size_t rest = sample + held->size - (void *)&old->ips[old->nr];
	u64 room = (UINT16_MAX - held->size) / sizeof(u64) + 1, frames = 0, i;

	memcpy(whole, sample, (void *)&old->ips[old->nr - 2] - sample);
	new->nr = old->nr - 2;
	for (i = 0; i < new->nr; i++)
		frames += new->ips[i] < PERF_CONTEXT_MAX;
	/* As when nothing is deferred, the limit counts kernel frames too. */
	if (held->max_stack)
		room = min(room, frames < held->max_stack ? held->max_stack - frames : 0);

	/* A kernel may have put a context in front of the marker. */
	if (new->nr && new->ips[new->nr - 1] == PERF_CONTEXT_USER)
		new->nr--;
	if (deferred && deferred->nr && room) {
		new->ips[new->nr++] = PERF_CONTEXT_USER;
		for (i = 0; i < deferred->nr && i < room; i++)
			new->ips[new->nr++] = deferred->ips[i];
	}
	s->unresolved += !deferred;

	memcpy(&new->ips[new->nr], &old->ips[old->nr], rest);
	whole->header.size = (void *)&new->ips[new->nr] + rest - (void *)whole;
	return deliver(s, held, whole);
}

static int hold(struct stitcher *s, const struct held *held, const union perf_event *event)
{
	return spool__append(&s->spool, held, sizeof(*held), event, held->size);
}

/* Resolve a waiter's samples with @deferred, or with NULL if no stack will arrive. */
static int settle(struct stitcher *s, long key, struct waiter *waiter, union perf_event *deferred)
{
	u64 pos = waiter->newest, deferred_pos = NOWHERE;
	struct parked *parked, *next;
	struct held held = { .kind = HELD_DEFERRED };
	int err = 0;

	list_for_each_entry_safe(parked, next, &waiter->parked, node) {
		err = err ?: deliver_whole(s, &parked->held, parked->event,
					   deferred ? &deferred->callchain_deferred : NULL);
		s->parked_bytes -= parked->held.size;
		free(parked);
	}
	hashmap__delete(&s->waiters, key, NULL, NULL);
	free(waiter);

	if (!err && deferred && pos != NOWHERE && pos >= s->spool.head) {
		deferred_pos = s->spool.tail;
		held.size = deferred->header.size;
		err = hold(s, &held, deferred);
	}
	while (!err && pos != NOWHERE && pos >= s->spool.head) {
		u64 at = pos;

		err = spool__read(&s->spool, at, &held, sizeof(held));
		pos = held.link;
		held.kind = HELD_SETTLED;
		held.link = deferred_pos;
		err = err ?: spool__write(&s->spool, at, &held, sizeof(held));
		if (at == s->spool.head)
			s->blocked = false;
	}
	return err;
}

/* The number of words that PERF_SAMPLE_READ takes, given the first of them. */
static u64 read_words(u64 format, u64 first)
{
	u64 times = hweight64(format & (PERF_FORMAT_TOTAL_TIME_ENABLED |
					PERF_FORMAT_TOTAL_TIME_RUNNING));

	if (format & PERF_FORMAT_GROUP)
		return 1 + times + min_t(u64, first, UINT16_MAX) *
				   (sample_read_value_size(format) / sizeof(u64));
	return times + sample_read_value_size(format) / sizeof(u64);
}

/*
 * Returns the cookie of @event and sets *@key and @held, or returns 0 if it is
 * not a sample with a cookie. This runs for every sample, so it does not parse
 * them in full. A truncated sample is passed on, and its consumer reports the
 * error.
 */
static u64 sample_cookie(struct stitcher *s, union perf_event *event, long *key, struct held *held)
{
	const __u64 *words = event->sample.array;
	u64 size = event->header.size / sizeof(u64), type, at, nr, i;
	struct evsel *evsel;
	pid_t tid = 0;

	if (event->header.type != PERF_RECORD_SAMPLE || !size--)
		return 0;
	evsel = evlist__event2evsel(s->evlist, event);
	if (!evsel || !evsel__has_callchain(evsel))
		return 0;

	type = evsel->core.attr.sample_type;
	at = hweight64(type & PERF_SAMPLE_MASK);
	if (type & PERF_SAMPLE_READ && at < size)
		at += read_words(evsel->core.attr.read_format, words[at]);
	if (at >= size)
		return 0;
	nr = words[at];
	if (nr < 2 || nr >= size - at || words[at + nr - 1] != PERF_CONTEXT_USER_DEFERRED)
		return 0;
	/* A corrupt frame pointer can yield frames that look like a marker. */
	for (i = 1; i + 2 < nr; i++) {
		if (words[at + i] == PERF_CONTEXT_USER)
			return 0;
	}

	if (type & PERF_SAMPLE_TID) {
		union u64_swap ids = {
			.val64 = words[hweight64(type & (PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP))],
		};

		/* Byte-swapping the 64-bit word has exchanged the PID and the TID. */
		tid = ids.val32[!evsel->needs_swap];
	}
	*key = waiter_key(tid, words[at + nr]);
	held->chain = (void *)&words[at] - (void *)event;
	held->max_stack = evsel->core.attr.sample_max_stack;
	return words[at + nr];
}

/* Set aside the waiting sample that has just left the spool. */
static int park(struct stitcher *s, struct held *held)
{
	struct parked *parked = NULL;
	struct waiter *waiter;
	long key = 0;

	sample_cookie(s, (void *)s->event.words, &key, held);
	if (s->parked_bytes < MAX_PARKED_BYTES && hashmap__find(&s->waiters, key, &waiter))
		parked = malloc(sizeof(*parked) + held->size);
	if (!parked)
		return deliver_whole(s, held, s->event.words, NULL);

	parked->held = *held;
	memcpy(parked->event, s->event.words, held->size);
	list_add_tail(&parked->node, &waiter->parked);
	s->parked_bytes += held->size;
	return 0;
}

static int read_event(struct stitcher *s, u64 pos, struct held *held, struct event_buffer *to)
{
	return spool__read(&s->spool, pos, held, sizeof(*held)) ?:
	       spool__read(&s->spool, pos + sizeof(*held), to->words, held->size);
}

/* Deliver the events that are ready, or that have waited too long. */
static int drain(struct stitcher *s)
{
	struct spool *spool = &s->spool;
	struct held held, deferred;
	int err = 0;

	while (!err && spool->head != spool->tail) {
		bool may_wait = spool->tail - spool->head <= s->wait;

		if (s->blocked && may_wait)
			break;
		err = read_event(s, spool->head, &held, &s->event);
		s->blocked = !err && held.kind == HELD_WAITING && may_wait;
		if (err || s->blocked)
			break;
		spool->head += sizeof(held) + held.size;

		if (held.kind == HELD_EVENT)
			err = deliver(s, &held, s->event.words);
		else if (held.kind == HELD_WAITING)
			err = park(s, &held);
		else if (held.kind == HELD_SETTLED && held.link == NOWHERE)
			err = deliver_whole(s, &held, s->event.words, NULL);
		else if (held.kind == HELD_SETTLED)
			err = read_event(s, held.link, &deferred, &s->deferred) ?:
			      deliver_whole(s, &held, s->event.words, (void *)s->deferred.words);
	}
	return err;
}

/* A live command sorts only what it has read in one go, and a task may change CPUs. */
static union perf_event **recent_slot(struct stitcher *s, u64 cookie)
{
	return &s->recent[hash_64(cookie, ilog2(RECENT_RECORDS))];
}

static int push_deferred(struct stitcher *s, union perf_event *event)
{
	struct perf_sample sample = {};
	struct waiter *waiter;
	long key;
	int err;

	err = perf_event__check_callchain_deferred(s->evlist, event) ?:
	      evlist__parse_sample(s->evlist, event, &sample);
	if (err)
		return err;
	key = waiter_key(sample.tid, event->callchain_deferred.cookie);

	if (s->wait == STITCH_WAIT_LIVE) {
		union perf_event **slot = recent_slot(s, event->callchain_deferred.cookie);

		free(*slot);
		*slot = memdup(event, event->header.size);
	}

	/* Another recording may have asked for it, or it is a duplicate. */
	if (!hashmap__find(&s->waiters, key, &waiter) ||
	    waiter->cookie != event->callchain_deferred.cookie)
		return 0;
	return settle(s, key, waiter, event);
}

static int push_waiting(struct stitcher *s, union perf_event *event, struct held *held, long key,
			u64 cookie)
{
	union perf_event *recent = *recent_slot(s, cookie);
	struct waiter *waiter = NULL;
	int err;

	if (recent && recent->callchain_deferred.cookie == cookie)
		return deliver_whole(s, held, event, &recent->callchain_deferred);

	/* The thread has a new cookie, so the record for its previous one was lost. */
	if (hashmap__find(&s->waiters, key, &waiter) && waiter->cookie != cookie) {
		err = settle(s, key, waiter, NULL);
		if (err)
			return err;
		waiter = NULL;
	}
	if (!waiter) {
		waiter = malloc(sizeof(*waiter));
		if (!waiter || hashmap__add(&s->waiters, key, waiter)) {
			free(waiter);
			return -ENOMEM;
		}
		waiter->cookie = cookie;
		waiter->newest = NOWHERE;
		INIT_LIST_HEAD(&waiter->parked);
	}

	held->kind = HELD_WAITING;
	held->link = waiter->newest;
	err = hold(s, held, event);
	if (!err)
		waiter->newest = s->spool.tail - held->size - sizeof(*held);
	return err;
}

/* Make room for one more event. If the disk is full, park samples instead. */
static int reserve(struct stitcher *s)
{
	if (s->spool.head == s->spool.tail ||
	    !spool__reserve(&s->spool, sizeof(struct held) + PERF_SAMPLE_MAX_SIZE))
		return 0;

	pr_warning("The samples of threads that sleep for long will be out of order.\n");
	s->wait = min_t(u64, s->wait, SPOOL_MEMORY / 4);
	return drain(s);
}

/**
 * stitcher__push - take the next event, and deliver all that is ready
 * @s: the stitcher
 * @evlist: the events of the recording
 * @event: the event, in our byte order; it is copied if it has to wait
 * @file_offset: passed on with it
 * @file_path: likewise; it must last until stitcher__flush()
 *
 * Return: 0, a negative errno, or what a delivery failed with.
 */
int stitcher__push(struct stitcher *s, struct evlist *evlist, union perf_event *event,
		   u64 file_offset, const char *file_path)
{
	struct held held = {
		.file_offset = file_offset,
		.file_path = file_path,
		.size = event->header.size,
	};
	struct waiter *waiter;
	u64 cookie;
	long key;
	int err;

	s->evlist = evlist;
	err = reserve(s);
	if (err)
		return err;

	if (event->header.type == PERF_RECORD_CALLCHAIN_DEFERRED)
		return push_deferred(s, event) ?: drain(s);

	cookie = sample_cookie(s, event, &key, &held);
	if (cookie)
		return push_waiting(s, event, &held, key, cookie) ?: drain(s);

	if (event->header.type == PERF_RECORD_EXIT && held.size >= sizeof(event->fork) &&
	    hashmap__find(&s->waiters, (long)event->fork.tid, &waiter)) {
		err = settle(s, event->fork.tid, waiter, NULL) ?: drain(s);
		if (err)
			return err;
	}
	if (s->spool.head == s->spool.tail)
		return deliver(s, &held, event);
	return hold(s, &held, event) ?: drain(s);
}

/**
 * stitcher__flush - deliver all that still waits, because no more stacks will arrive
 * @s: the stitcher, or NULL
 *
 * Return: As stitcher__push().
 */
int stitcher__flush(struct stitcher *s)
{
	struct hashmap_entry *entry, *next;
	size_t bucket;
	int err = 0;

	if (!s || s->refused)
		return 0;
	hashmap__for_each_entry_safe((&s->waiters), entry, next, bucket)
		err = err ?: settle(s, entry->key, entry->pvalue, NULL);
	return err ?: drain(s);
}

/**
 * stitcher__warn - report how many samples got no user stack, if any
 * @s: the stitcher, or NULL
 */
void stitcher__warn(const struct stitcher *s)
{
	if (s && s->unresolved)
		ui__warning("%lu samples have no user stack: its record was lost, or too late.\n\n",
			    s->unresolved);
}

/**
 * stitcher__new - make a stitcher
 * @func: gets the events
 * @arg: its first argument
 * @wait: one of STITCH_WAIT_*
 *
 * Return: The stitcher, or NULL without memory.
 */
struct stitcher *stitcher__new(stitcher__deliver_t func, void *arg, u64 wait)
{
	struct stitcher *s = calloc(1, sizeof(*s));

	if (!s)
		return NULL;
	s->deliver = func;
	s->arg = arg;
	s->wait = wait;
	spool__init(&s->spool);
	hashmap__init(&s->waiters, hash_key, keys_equal, NULL);
	return s;
}

/**
 * stitcher__delete - free a stitcher, and drop what still waits
 * @s: the stitcher, or NULL
 */
void stitcher__delete(struct stitcher *s)
{
	struct hashmap_entry *entry;
	struct parked *parked, *next;
	size_t bucket;

	if (!s)
		return;
	hashmap__for_each_entry((&s->waiters), entry, bucket) {
		struct waiter *waiter = entry->pvalue;

		list_for_each_entry_safe(parked, next, &waiter->parked, node)
			free(parked);
		free(waiter);
	}
	hashmap__clear(&s->waiters);
	for (bucket = 0; bucket < RECENT_RECORDS; bucket++)
		free(s->recent[bucket]);
	spool__exit(&s->spool);
	free(s);
}
