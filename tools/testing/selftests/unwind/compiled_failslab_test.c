// SPDX-License-Identifier: GPL-2.0
/* A failed allocation for the tables costs one stack some callers. Needs CONFIG_FAILSLAB. */
#include "plugins.h"
#include "verdict.h"

#define FAILSLAB	DEBUGFS "/failslab"
#define ALLOCATIONS	10

RECORDING_FIXTURE(compiled)
RECORDING_VARIANT(compiled, perf, perf, true);

static int fail_nth;
static const char *nth;

/* The write that arms the failure is the call that is sampled. */
static opaque long arm(void *unused)
{
	FRAME();

	return SYSCALL_AT(3, SYS_write, fail_nth, (long)nth, 4);
}

static opaque long arm_below_plugin(void *through)
{
	FRAME();
	unsigned int slot = enter_frame(NULL);

	return ((through_t)through)(arm, NULL, (void **)&callers.ips[slot]);
}

/* The frame pointer may skip callers. The outermost of them are not noted. */
static bool has_only_callers(const struct stack *got)
{
	struct frames found = { got->ips + 1, got->nr - 1 }, all = { noted->ips, noted->nr };
	unsigned int inside = first_frame_outside(found, all);

	return inside == found.nr || (inside && found.ips[inside - 1] == all.ips[all.nr - 1]);
}

TEST_F(compiled, failed_allocation_invents_and_keeps_nothing)
{
	char *ignoring = read_file(FAILSLAB "/ignore-gfp-wait", NULL);
	struct plugin p = load("big");
	through_t through = map_plugin(beside_program("plugin_big.so"), &p, NULL);
	unsigned int failed = 0;

	if (!ignoring)
		SKIP(return, "needs CONFIG_FAILSLAB and CONFIG_FAULT_INJECTION_DEBUG_FS");
	change_setting(FAILSLAB "/verbose", 0);
	fail_nth = open("/proc/thread-self/fail-nth", O_RDWR);
	/* This allocates the thread's own buffer, and reads the tables into the page cache. */
	EXPECT_WHOLE(through);

	write_file(FAILSLAB "/ignore-gfp-wait", "N\n");
	for (unsigned int i = 1; i <= ALLOCATIONS; i++) {
		char left = 0;

		self->r.tracer->close(&self->r);
		self->r = (struct recording) { &perf_tracer };
		drop_tables();
		RECORD(&self->r,
		       { { "raw_syscalls/sys_exit", "id == " NUMBER(SYS_write) " && ret == 4" } },
		       ONE_TASK);
		nth = text("%03o\n", i);
		descend(10, arm_below_plugin, through);
		/* The count is 0 if the failure has happened. */
		failed += pread(fail_nth, &left, 1, 0) == 1 && left == '0';
		EXPECT_EQ(1, write(fail_nth, "0", 1));
		STOP(&self->r);
		ASSERT_EQ(1, self->r.nr_records);
		EXPECT_TRUE(has_only_callers(self->r.samples[0].stack));
		EXPECT_WHOLE(through);
	}
	write_file(FAILSLAB "/ignore-gfp-wait", ignoring);
	/* At least a table, a compiler and a chunk, for this program and for the plugin. */
	EXPECT_LE(6, failed);
}

TEST_HARNESS_MAIN
