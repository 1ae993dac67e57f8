// SPDX-License-Identifier: GPL-2.0
/* Whole stacks through the C library, the loader and the vDSO, which have only .eh_frame. */
#include <alloca.h>
#include <pthread.h>
#include <signal.h>
#include <time.h>

#include "steps.h"

#ifndef SFRAME
#define SFRAME 0
#endif

RECORDING_FIXTURE(libc)
RECORDING_VARIANT(libc, perf, perf, true);

/* The one sample is whole, below up to @most frames of the C library. */
static bool whole_after_library(const struct recording *r, unsigned int most)
{
	unsigned int from;

	if (r->nr_samples != 1 || !r->samples[0].delivered)
		return all_whole(r, 1);
	for (from = 2; from < most + 2; from++) {
		if (has_frames(r->samples[0].stack, from, noted))
			return true;
	}
	return check_frames(r->samples[0].stack, 2, noted);
}

static opaque long call_wrapper(void *unused)
{
	FRAME();

	NOTE();
	return getppid();
}

TEST_F(libc, library_wrapper_and_its_caller)
{
	long long outermost = counter("end_outermost");

	RECORD(&self->r, { ON_ENTER(SYS_getppid) });
	descend(20, call_wrapper, NULL);
	STOP(&self->r);
	/* In 32 bits there is the vDSO too. */
	EXPECT_TRUE(whole_after_library(&self->r, 8 / sizeof(long)));
	/* The start-up files have no SFrame. */
	if (!SFRAME)
		EXPECT_EQ(outermost + 1, counter("end_outermost"));
}

static opaque int compare(const void *a, const void *b)
{
	FRAME();

	return SYSCALL_AT(3, SYS_getppid) & 0;
}

static opaque long sort_two(void *outer)
{
	FRAME();
	int two[2] = {};

	note_callers(outer);
	qsort(two, 2, sizeof(two[0]), compare);
	return 0;
}

TEST_F(libc, callback_from_qsort)
{
	static struct stack outer;

	RECORD(&self->r, { ON_ENTER(SYS_getppid) });
	descend(20, sort_two, &outer);
	STOP(&self->r);
	noted->nr -= outer.nr;
	ASSERT_TRUE(all_whole(&self->r, 1));
	*noted = outer;
	EXPECT_TRUE(whole_after_library(&self->r, 12));
}

static opaque void handler(int signal, siginfo_t *info, void *context)
{
	unsigned int depth = enter_frame((void *)context_ip(context));

	{
		FRAME();

		SYSCALL_AT(3, SYS_getppid);
	}
	leave_frame(&depth);
}

static opaque long interrupted(void *unused)
{
	FRAME();

	return raw_syscall(SYS_kill, getpid(), SIGUSR1, 0);
}

TEST_F(libc, signal_handler)
{
	sigaction(SIGUSR1, &(struct sigaction){ .sa_sigaction = handler, .sa_flags = SA_SIGINFO },
		  NULL);
	RECORD(&self->r, { ON_ENTER(SYS_getppid) });
	descend(10, interrupted, NULL);
	STOP(&self->r);
	EXPECT_TRUE(all_whole(&self->r, 1));
}

#ifdef __LP64__
static void *do_nothing(void *unused)
{
	return NULL;
}

static opaque long start_thread(void *unused)
{
	FRAME();
	pthread_t thread;

	NOTE();
	return pthread_create(&thread, NULL, do_nothing, NULL) ?: pthread_join(thread, NULL);
}

/* On x86, glibc has no rule for this one system call. */
TEST_F(libc, clone)
{
	RECORD(&self->r, { { "task/task_newtask" } });
	descend(10, start_thread, NULL);
	STOP(&self->r);
	EXPECT_TRUE(whole_after_library(&self->r, 6));
}
#endif

static opaque int leaf(const void *a, const void *b)
{
	return *(int *)a - *(int *)b;
}

static opaque void realigned_leaf(size_t size)
{
	char aligned[64] __aligned(256);

	leaf(memset(aligned, 0, 4), memset(alloca(size), 0, 4));
}

/* Prologues, epilogues, a leaf, PLT stubs, the first call through one, and the vDSO. */
static opaque long stepped(void *offset)
{
	size_t size = 16 + (size_t)offset;
	int three[] = { 3, 1, 2 };
	struct timespec time;

	/* This frame is found by its frame pointer, so it shows if a callee gets that wrong. */
	asm volatile("" : : "r"(alloca(size)) : "memory");
	if (SFRAME != 2)
		realigned_leaf(size);
	/* With its address taken, it is called through .plt.got. */
	asm volatile("" : : "r"(getuid));
	getuid();
	/* For most clocks the vDSO starts again if a tick comes between, as here one would. */
	clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &time);
	/* The 32-bit one calls a memcpy() whose table omits a push. */
	if (sizeof(long) == 8)
		qsort(three, 3, sizeof(three[0]), leaf);
	return getpgrp() + three[0];
}

TEST_F(libc, every_instruction)
{
	EXPECT_EQ(0, wrong_steps(&self->r, false, stepped, 200));
}

TEST_HARNESS_MAIN
