// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <linux/kernel.h>
#include <stdlib.h>
#include <string.h>

#include "debug.h"
#include "event.h"
#include "evlist.h"
#include "evsel.h"
#include "sample.h"
#include "stitch.h"
#include "tests.h"

#define KERNEL_IP	0xffffffff81000000ULL
#define COOKIE(n)	(1ULL << 63 | (n))
#define USER_FRAMES	3

/* A sample's time is also its file offset, and its weight, which follows the call chain. */
struct stitch_test {
	struct evlist	*evlist;
	struct stitcher	*stitcher;
	u64		now;
	u64		newest;
	unsigned int	delivered, whole, late, wrong;
};

static int on_event(void *arg, union perf_event *event, u64 offset, const char *path)
{
	struct stitch_test *t = arg;
	struct perf_sample sample = {};
	struct ip_callchain *chain;

	if (evlist__parse_sample(t->evlist, event, &sample))
		return -EINVAL;
	chain = sample.callchain;
	t->delivered++;
	t->late += sample.time < t->newest;
	t->newest = max(t->newest, sample.time);
	/* The frames of cookie n start at 16 n, and the sample's ip is n. */
	t->whole += chain->nr == 3 + USER_FRAMES;
	t->wrong += offset != sample.time || path || sample.weight != sample.time ||
		    chain->ips[1] != KERNEL_IP ||
		    (chain->nr != 2 &&
		     (chain->ips[2] != PERF_CONTEXT_USER || chain->ips[3] != 16 * sample.ip));
	return 0;
}

static int begin(struct stitch_test *t, u64 wait, u16 max_stack)
{
	struct perf_event_attr attr = {
		.type = PERF_TYPE_SOFTWARE,
		.sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME |
			       PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_WEIGHT,
		.sample_id_all = 1,
		.sample_max_stack = max_stack,
	};
	struct evsel *evsel = evsel__new(&attr);

	*t = (struct stitch_test) {
		.evlist = evlist__new(),
		.stitcher = stitcher__new(on_event, t, wait),
	};
	if (!evsel || !t->evlist || !t->stitcher)
		return -ENOMEM;
	evlist__add(t->evlist, evsel);
	return 0;
}

static int end(struct stitch_test *t)
{
	int err = stitcher__flush(t->stitcher);

	stitcher__delete(t->stitcher);
	evlist__delete(t->evlist);
	return err ?: (int)t->wrong;
}

static int push(struct stitch_test *t, u32 type, const u64 *words, size_t size)
{
	union perf_event event;

	memcpy(&event, words, size);
	event.header = (struct perf_event_header) { type, PERF_RECORD_MISC_USER, size };
	return stitcher__push(t->stitcher, t->evlist, &event, t->now, NULL);
}

static int sample(struct stitch_test *t, u64 tid, u64 n)
{
	u64 time = ++t->now;
	u64 words[] = { 0, n, tid << 32 | tid, time, 4, PERF_CONTEXT_KERNEL, KERNEL_IP,
			PERF_CONTEXT_USER_DEFERRED, COOKIE(n), time };

	return push(t, PERF_RECORD_SAMPLE, words, sizeof(words));
}

static int deferred_with(struct stitch_test *t, u64 tid, u64 n, u64 nr, size_t cut)
{
	u64 words[] = { 0, COOKIE(n), nr, 16 * n, 16 * n + 1, 16 * n + 2, tid << 32 | tid,
			++t->now };

	return push(t, PERF_RECORD_CALLCHAIN_DEFERRED, words, sizeof(words) - cut);
}

#define deferred(t, tid, n)	deferred_with(t, tid, n, USER_FRAMES, 0)

/* One thread sleeps, while another is sampled @count times. */
static int with_a_sleeper(struct stitch_test *t, unsigned int count)
{
	unsigned int n;
	int err = sample(t, 1, 1) ?: sample(t, 1, 1);

	for (n = 2; n < count + 2 && !err; n++)
		err = sample(t, 2, n) ?: deferred(t, 2, n);
	return err ?: deferred(t, 1, 1);
}

/* Enough to go through the temporary file, and then to need it again. */
static int test__order(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	struct stitch_test t;

	TEST_ASSERT_EQUAL("begin", begin(&t, STITCH_WAIT_FILE, 0), 0);
	TEST_ASSERT_EQUAL("push", with_a_sleeper(&t, 30000) ?: with_a_sleeper(&t, 30000), 0);
	TEST_ASSERT_EQUAL("whole before the end", t.whole, 60004);
	TEST_ASSERT_EQUAL("late", t.late, 0);
	TEST_ASSERT_EQUAL("end", end(&t), 0);
	return TEST_OK;
}

static int test__bound(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	const u64 waits[] = { STITCH_WAIT_LIVE, 10000 };
	struct stitch_test t;
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(waits); i++) {
		TEST_ASSERT_EQUAL("begin", begin(&t, waits[i], 0), 0);
		TEST_ASSERT_EQUAL("push", with_a_sleeper(&t, 1000), 0);
		TEST_ASSERT_EQUAL("whole", t.whole, 1002);
		TEST_ASSERT_EQUAL("late", t.late, 2);
		TEST_ASSERT_EQUAL("end", end(&t), 0);
	}
	return TEST_OK;
}

static int test__no_disk(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	const char *dir = getenv("TMPDIR");
	struct stitch_test t;
	int err;

	TEST_ASSERT_EQUAL("begin", begin(&t, STITCH_WAIT_FILE, 0), 0);
	setenv("TMPDIR", "/dev/null", 1);
	err = with_a_sleeper(&t, 30000);
	setenv("TMPDIR", dir ?: "", 1);
	if (!dir)
		unsetenv("TMPDIR");
	TEST_ASSERT_EQUAL("push", err, 0);
	TEST_ASSERT_EQUAL("whole", t.whole, 30002);
	TEST_ASSERT_EQUAL("late", t.late, 2);
	TEST_ASSERT_EQUAL("end", end(&t), 0);
	return TEST_OK;
}

static int test__early(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	struct stitch_test t;

	TEST_ASSERT_EQUAL("begin", begin(&t, STITCH_WAIT_LIVE, 0), 0);
	TEST_ASSERT_EQUAL("push", deferred(&t, 1, 1) ?: sample(&t, 1, 1) ?: sample(&t, 1, 2), 0);
	TEST_ASSERT_EQUAL("end", end(&t), 0);
	TEST_ASSERT_EQUAL("delivered", t.delivered, 2);
	TEST_ASSERT_EQUAL("whole", t.whole, 1);
	return TEST_OK;
}

static int test__lost(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	struct stitch_test t;

	TEST_ASSERT_EQUAL("begin", begin(&t, STITCH_WAIT_FILE, 0), 0);
	TEST_ASSERT_EQUAL("push", sample(&t, 1, 1) ?: sample(&t, 1, 2), 0);
	TEST_ASSERT_EQUAL("released by the next cookie", t.delivered, 1);
	TEST_ASSERT_EQUAL("stray", deferred(&t, 1, 1) ?: deferred(&t, 2, 2), 0);
	TEST_ASSERT_EQUAL("not by a stray record", t.delivered, 1);
	/* Outside perf's PID namespace, all threads are number 0. */
	TEST_ASSERT_EQUAL("no TID", sample(&t, 0, 3) ?: sample(&t, 0, 4) ?: deferred(&t, 0, 3), 0);
	TEST_ASSERT_EQUAL("end", end(&t), 0);
	TEST_ASSERT_EQUAL("delivered", t.delivered, 4);
	TEST_ASSERT_EQUAL("whole", t.whole, 1);
	return TEST_OK;
}

static int test__depth(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	struct stitch_test t;
	unsigned int depth;

	for (depth = 1; depth <= 1 + USER_FRAMES; depth++) {
		TEST_ASSERT_EQUAL("begin", begin(&t, STITCH_WAIT_FILE, depth), 0);
		TEST_ASSERT_EQUAL("push", sample(&t, 1, 1) ?: deferred(&t, 1, 1) ?: end(&t), 0);
		TEST_ASSERT_EQUAL("whole", t.whole, (unsigned int)(depth > USER_FRAMES));
	}
	return TEST_OK;
}

static int test__corrupt(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	struct stitch_test t;
	size_t cut;

	TEST_ASSERT_EQUAL("begin", begin(&t, STITCH_WAIT_FILE, 0) ?: sample(&t, 1, 1), 0);
	TEST_ASSERT_EQUAL("too many", deferred_with(&t, 1, 1, USER_FRAMES + 1, 0), -EINVAL);
	TEST_ASSERT_EQUAL("overflow", deferred_with(&t, 1, 1, 1ULL << 61, 0), -EINVAL);
	for (cut = 4; cut <= 56; cut += 4)
		TEST_ASSERT_EQUAL("cut", deferred_with(&t, 1, 1, USER_FRAMES, cut), -EINVAL);
	TEST_ASSERT_EQUAL("end", end(&t), 0);
	return TEST_OK;
}

static struct test_case tests__stitch[] = {
	TEST_CASE("Keep the order behind a sleeping thread", order),
	TEST_CASE("Deliver a sleeper late where events cannot wait", bound),
	TEST_CASE("Deliver a sleeper late without a temporary file", no_disk),
	TEST_CASE("Use a stack that a live command reads before its sample", early),
	TEST_CASE("Keep the kernel frames when a stack is lost", lost),
	TEST_CASE("Keep to the sample's depth", depth),
	TEST_CASE("Refuse a corrupt record", corrupt),
	{ .name = NULL, }
};

struct test_suite suite__stitch = {
	.desc = "Stitch deferred call chains",
	.test_cases = tests__stitch,
};
