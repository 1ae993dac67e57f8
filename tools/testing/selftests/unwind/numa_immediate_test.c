// SPDX-License-Identifier: GPL-2.0
/* The immediate walk and stack pages that NUMA balancing hides. One node is enough. */
#include <pthread.h>

#include "synthetic.h"

#define FRAMES		30
#define SCANS		2

DEFAULTS_FIXTURE(numa, (void)0);

static long long hidden_pages(void)
{
	return read_number("/proc/vmstat", "numa_pte_updates ");
}

struct scans {
	struct recording	*r;
	char			*code;
	unsigned int		seen;
	unsigned int		mended;
};

/* Run until pages have been hidden. The program never touches its outer frames meanwhile. */
static opaque long sample_after_scans(void *arg)
{
	FRAME();
	uint64_t end = now() + 120000000000ULL;
	struct scans *s = arg;

	while (s->seen < SCANS && now() < end) {
		long long before = hidden_pages(), after;
		bool whole;

		for (uint64_t pause = now() + 100000000; now() < pause; )
			;
		after = hidden_pages();
		if (after < before + FRAMES)
			continue;
		whole = whole_by_the_second(s->r, &s->code, 1);
		/* The next scan may have come just then. */
		if (after == hidden_pages()) {
			s->seen++;
			s->mended += whole;
		}
	}
	return 0;
}

static void *idle(void *unused)
{
	pause();
	return NULL;
}

TEST_F(numa, one_short_stack_for_each_scan)
{
	struct scans s = { &self->r, map_copy(IN_MEMORY, BUILD(PAGE), map_code) };
	pthread_t thread;

	if (!change_setting("/proc/sys/kernel/numa_balancing", 1))
		SKIP(return, "needs CONFIG_NUMA_BALANCING");
	/* A lone thread's pages are left alone on its own node. */
	ASSERT_EQ(0, pthread_create(&thread, NULL, idle, NULL));
	start_sampling(&self->r, true);
	descend_fat(FRAMES, sample_after_scans, &s);
	ASSERT_EQ(SCANS, s.seen);
	EXPECT_EQ(SCANS, s.mended);
}

TEST_HARNESS_MAIN
