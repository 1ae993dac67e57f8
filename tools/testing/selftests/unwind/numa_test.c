// SPDX-License-Identifier: GPL-2.0
/* Stack pages that NUMA balancing hides. Needs CONFIG_NUMA_BALANCING, but only one node. */
#include <pthread.h>

#include "fixture.h"

#define FRAMES		30

RECORDING_FIXTURE(numa)
RECORDING_VARIANT(numa, perf_fp, perf, false);

static int faults;

/* How many page faults the kernel takes in one sampled call. */
static opaque uint64_t faults_of_a_walk(void)
{
	FRAME();
	uint64_t before = 0, after = 0;

	if (read(faults, &before, sizeof(before)) < 0)
		fail("cannot count page faults");
	SYSCALL_AT(1, SYS_getppid);
	if (read(faults, &after, sizeof(after)) < 0)
		fail("cannot count page faults");
	return after - before;
}

/* Run until a walk meets hidden pages. Returns how many later walks still do, or -1. */
static opaque long slow_walks(void *unused)
{
	FRAME();
	uint64_t end = now() + 120000000000ULL;
	long slow = 0;

	do {
		for (uint64_t pause = now() + 200000000; now() < pause; )
			;
		if (now() > end)
			return -1;
	} while (faults_of_a_walk() < FRAMES / 2);

	for (int round = 0; round < 5; round++)
		slow += faults_of_a_walk() >= FRAMES / 2;
	return slow;
}

static void *idle(void *unused)
{
	pause();
	return NULL;
}

TEST_F(numa, hidden_pages_slow_one_walk_only)
{
	struct perf_event_attr attr = event_attr("exceptions/page_fault_kernel");
	pthread_t thread;
	long slow;

	if (!change_setting("/proc/sys/kernel/numa_balancing", 1))
		SKIP(return, "needs CONFIG_NUMA_BALANCING");
	/* A lone thread's pages are left alone on its own node. */
	ASSERT_EQ(0, pthread_create(&thread, NULL, idle, NULL));
	attr.sample_period = 0;
	attr.disabled = 0;
	faults = open_event(&attr, 0, -1);

	RECORD(&self->r, { ON_ENTER(SYS_getppid) }, ONE_TASK, .pages = 128);
	slow = descend_fat(FRAMES, slow_walks, NULL);
	STOP(&self->r);
	ASSERT_LE(0, slow);
	/* The next scan may come just then. */
	EXPECT_GE(1, slow);
	EXPECT_TRUE(whole(self->r.samples[self->r.nr_samples - 1].stack));
}

TEST_HARNESS_MAIN
