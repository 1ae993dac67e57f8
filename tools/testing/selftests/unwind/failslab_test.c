// SPDX-License-Identifier: GPL-2.0
/* A stack is delivered whichever allocation of a walk fails. Needs CONFIG_FAILSLAB. */
#include <fcntl.h>

#include "variants.h"

#define FAILSLAB	DEBUGFS "/failslab"
#define ALLOCATIONS	8

TRACED_FIXTURE(failslab);

/* The write that arms the failure is the call that is sampled. */
static int fail_nth(unsigned int nth)
{
	int fd = open("/proc/thread-self/fail-nth", O_WRONLY);

	return SYSCALL_AT(200, SYS_write, fd, (long)text("+%u\n", nth), 3) != 3;
}

TEST_F(failslab, stack_has_the_innermost_frame)
{
	unsigned int i, shortest = MAX_FRAMES, longest = 0;
	char *ignoring = read_file(FAILSLAB "/ignore-gfp-wait", NULL);

	if (!ignoring)
		SKIP(return, "needs CONFIG_FAILSLAB and CONFIG_FAULT_INJECTION_DEBUG_FS");
	change_setting(FAILSLAB "/verbose", 0);
	change_setting(SYSCTL_DEPTH, 1270);
	RECORD(&self->r,
	       { { "raw_syscalls/sys_exit", "id == " NUMBER(SYS_write) " && ret == 3" } });
	write_file(FAILSLAB "/ignore-gfp-wait", "N\n");
	/* Each child has nothing allocated yet. */
	for (i = 1; i <= ALLOCATIONS; i++) {
		pid_t pid = fork();

		if (!pid)
			_exit(fail_nth(i));
		EXPECT_EQ(0, wait_for(pid));
	}
	write_file(FAILSLAB "/ignore-gfp-wait", ignoring);
	STOP(&self->r);

	ASSERT_EQ(ALLOCATIONS, self->r.nr_samples);
	for (i = 0; i < ALLOCATIONS; i++) {
		const struct stack *stack = self->r.samples[i].stack;
		struct stack known = *noted;

		ASSERT_TRUE(self->r.samples[i].delivered);
		EXPECT_EQ(self->r.samples[0].stack->ips[0], stack->ips[0]);
		if (known.nr >= stack->nr)
			known.nr = stack->nr - 1;
		EXPECT_TRUE(!known.nr || check_frames(stack, 1, &known));
		shortest = stack->nr < shortest ? stack->nr : shortest;
		longest = stack->nr > longest ? stack->nr : longest;
	}
	EXPECT_EQ(1, shortest);
	EXPECT_LT(200, longest);
}

TEST_HARNESS_MAIN
