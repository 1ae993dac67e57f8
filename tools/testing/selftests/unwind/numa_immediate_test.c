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
	long long		hidden;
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
		long long before = s->hidden;

		for (uint64_t pause = now() + 100000000; now() < pause; )
			;
		perf_collect(s->r);
		s->hidden = hidden_pages();
		if (s->hidden == before)
			continue;
		SYSCALL_AT(1, SYS_getppid);
		SYSCALL_AT(1, SYS_getppid);
		/* The next scan may have come just then. */
		if (s->hidden >= before + FRAMES && s->hidden == hidden_pages()) {
			s->seen++;
			s->mended += last_is_whole(s->r);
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
	struct scans s = { &self->r, hidden_pages() };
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
