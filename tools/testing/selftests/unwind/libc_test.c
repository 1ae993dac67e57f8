// SPDX-License-Identifier: GPL-2.0
/* Whole stacks through the C library, the loader and the vDSO, which have only .eh_frame. */
#include <alloca.h>
#include <pthread.h>
#include <signal.h>
#include <time.h>
#include <ucontext.h>

#include "fixture.h"

#ifndef SFRAME
#define SFRAME 0
#endif

#ifdef __x86_64__
#define REG_IP	REG_RIP
#define REG_SP	REG_RSP
#else
#define REG_IP	REG_EIP
#define REG_SP	REG_ESP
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
	greg_t *regs = ((ucontext_t *)context)->uc_mcontext.gregs;
	unsigned int depth = enter_frame((void *)regs[REG_IP]);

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

#ifdef __x86_64__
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

/* glibc has no rule for this one system call. */
TEST_F(libc, clone)
{
	RECORD(&self->r, { { "task/task_newtask" } });
	descend(10, start_thread, NULL);
	STOP(&self->r);
	EXPECT_TRUE(whole_after_library(&self->r, 6));
}
#endif

/*
 * Single-stepping. The handler follows calls and returns by what they do to the
 * stack, and so knows the callers at each instruction without any table.
 */
#define MAX_STEPS	6000
#define MAX_CALLS	24

static struct step {
	unsigned int	nr;
	uintptr_t	ip;
	uintptr_t	returns[MAX_CALLS];	/* outermost first */
} steps[MAX_STEPS];
static unsigned int nr_steps;

static void on_step(int signal, siginfo_t *info, void *context)
{
	greg_t *regs = ((ucontext_t *)context)->uc_mcontext.gregs;
	uintptr_t ip = regs[REG_IP], *sp = (uintptr_t *)regs[REG_SP];
	static uintptr_t *slots[MAX_CALLS], *last_sp;
	struct step *step = &steps[nr_steps];

	if (nr_steps == MAX_STEPS)
		fail("too many steps");
	if (nr_steps++)
		*step = step[-1];

	/* A retpoline ends its call by overwriting the return address. */
	while (step->nr && (slots[step->nr - 1] < sp ||
			    (slots[step->nr - 1] == sp && *sp != step->returns[step->nr - 1])))
		step->nr--;
	if (sp == last_sp - 1 && *sp - step->ip - 1 < 15 && ip != *sp && step->nr < MAX_CALLS) {
		slots[step->nr] = sp;
		step->returns[step->nr++] = *sp;
	}
	step->ip = ip;
	last_sp = sp;
}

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
static opaque long stepped(size_t size)
{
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

static opaque long step_through(void *unused)
{
	FRAME();
	pid_t pid = getpid();

	NOTE();
	raw_syscall(SYS_kill, pid, SIGUSR2, 0);
	/* The first trap must not be after a call. */
	asm volatile("nop");
	stepped(pid % 2 + 16);
	raw_syscall(SYS_kill, pid, SIGUSR2, 0);
	return 0;
}

static void toggle_stepping(int signal, siginfo_t *info, void *context)
{
	((ucontext_t *)context)->uc_mcontext.gregs[REG_EFL] ^= 0x100;
}

/* The thunk of a retpoline PLT cannot tell at its return that the PLT's header has called it. */
static bool returns_to_resolver(const struct step *step)
{
	return !memcmp((char *)step[-1].ip, "\x4c\x89\x1c\x24\xc3", 5) &&
	       !memcmp((char *)step[-2].ip, "\xe8\x0e\0\0\0\xf3\x90", 7);
}

TEST_F(libc, every_instruction)
{
	struct sigaction action = { .sa_sigaction = on_step, .sa_flags = SA_SIGINFO };
	unsigned int i, j, wrong = 0;
	static struct stack want;

	sigaction(SIGTRAP, &action, NULL);
	action.sa_sigaction = toggle_stepping;
	sigaction(SIGUSR2, &action, NULL);
	RECORD(&self->r, { { "signal/signal_deliver", "sig == 5" } }, ONE_TASK, .pages = 1024);
	descend(3, step_through, NULL);
	STOP(&self->r);

	ASSERT_EQ(nr_steps, self->r.nr_samples);
	ASSERT_LT(200, nr_steps);
	for (i = 0; i < nr_steps; i++) {
		if (i >= 2 && returns_to_resolver(&steps[i]))
			continue;
		want.nr = 0;
		want.ips[want.nr++] = steps[i].ip;
		for (j = steps[i].nr; j--; )
			want.ips[want.nr++] = steps[i].returns[j];
		for (j = 0; j < noted->nr; j++)
			want.ips[want.nr++] = noted->ips[j];
		if (!has_frames(self->r.samples[i].stack, 0, &want) && wrong++ < 3)
			check_frames(self->r.samples[i].stack, 0, &want);
	}
	TH_LOG("%u instructions", nr_steps);
	EXPECT_EQ(0, wrong);
}

TEST_HARNESS_MAIN
