// SPDX-License-Identifier: GPL-2.0
/*
 * bench_load pace none|immediate|defer [shared-stacks|invalid-fp]
 *
 * Run 64 threads for a second, sampled at 999 Hz. Half of them map, unmap and
 * mprotect. Print how many rounds of work the others finish, and the percentage of
 * exact stacks. With shared-stacks, their stacks are in the mapping that is being
 * changed. With invalid-fp, their frame pointer points at an untouched page of it.
 *
 * bench_load stop SLEEPERS IDLE [churn]
 *
 * Print the nanoseconds that it takes to stop a recording with that many sampled
 * and unsampled sleeping threads, and the percentage of exact stacks. With churn,
 * four more threads map and unmap meanwhile.
 *
 * The truth is what libgcc finds in the innermost function of each kind of thread.
 */
#include <execinfo.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>
#include <unwind.h>

#include "recording.h"
#include "verdict.h"

#define THREADS		64
#define STACK_SIZE	(32 * PAGE)

/* Those of start_thread() and clone(). */
#define LIBC_FRAMES	2

enum { WORKER, CHURNER, SLEEPER, NR_KINDS };

static struct stack truths[NR_KINDS];
static struct stack *next_truth;
static struct recording r = { &perf_tracer };
static unsigned long rounds;
static bool invalid_fp;
static char *arena;
static sem_t started, go;

/* Spin in code without a table, with the frame pointer at @fp. */
void spin_with_fp(void *fp, long count);
#ifdef __aarch64__
asm(".text; .p2align 4; nop; spin_with_fp: mov x9, x29; mov x29, x0;"
	"1: subs x1, x1, 1; b.ne 1b; mov x29, x9; ret");
#else
asm(".text; .p2align 4; nop; spin_with_fp: push %rbp; mov %rdi, %rbp;"
	"1: dec %rsi; jnz 1b; pop %rbp; ret");
#endif

static opaque long one_round(void *unused)
{
	if (invalid_fp)
		spin_with_fp(arena + 2 * PAGE, 5000);
	for (int i = 0; !invalid_fp && i < 5000; i++)
		asm volatile("");
	return __atomic_add_fetch(&rounds, 1, __ATOMIC_RELAXED);
}

/* Note the callers as the next truth, and end the thread. */
static opaque long note_truth(void *unused)
{
	void *frames[64];

	next_truth->nr = backtrace(frames, 64);
	for (unsigned int i = 0; i < next_truth->nr; i++)
		next_truth->ips[i] = (uintptr_t)frames[i];
	pthread_exit(NULL);
}

static void *work(void *leaf)
{
	sem_wait(&go);
	for (;;)
		descend(20, leaf, NULL);
	return NULL;
}

static void *churn(void *noting)
{
	if (noting)
		note_truth(NULL);
	sem_wait(&go);
	for (;;) {
		char *pages = mmap(NULL, 8 * PAGE, PROT_READ | PROT_WRITE,
				   MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

		pages[0] = 1;
		mprotect(arena, PAGE, PROT_READ);
		mprotect(arena, PAGE, PROT_READ | PROT_WRITE);
		munmap(pages, 8 * PAGE);
	}
	return NULL;
}

static void *sleeper(void *leaf)
{
	sem_post(&started);
	return (void *)(leaf ? descend(20, leaf, &(struct call){ SYS_pause }) : sleep(1000000));
}

static pthread_t start(void *(*function)(void *), long arg, char *stack)
{
	pthread_attr_t attr;
	pthread_t thread;

	pthread_attr_init(&attr);
	if (stack)
		pthread_attr_setstack(&attr, stack, STACK_SIZE);
	else
		pthread_attr_setstacksize(&attr, STACK_SIZE);
	if (pthread_create(&thread, &attr, function, (void *)arg))
		fail("cannot create a thread");
	return thread;
}

/* In other threads of this kind, @leaf takes the place of note_truth(). */
static void find_truth(int kind, void *(*function)(void *), step_t leaf)
{
	next_truth = &truths[kind];
	pthread_join(start(function, (long)note_truth, NULL), NULL);
	next_truth->ips[0] = leaf ? (uintptr_t)leaf + 1 : 0;
}

/* The function of the instruction before @ip, or NULL. */
static void *function_of(uint64_t ip)
{
	return _Unwind_FindEnclosingFunction((void *)ip);
}

/* The frames must be exact from the first that is in one of the thread's own functions. */
static bool is_exact(const struct stack *got, const struct stack *truth)
{
	bool own = false;

	for (unsigned int i = 0; i < got->nr && !own; i++) {
		struct frames callers = { got->ips + i + 1, got->nr - i - 1 };
		void *function = function_of(got->ips[i] + !i);

		for (unsigned int at = 0; function && at + LIBC_FRAMES < truth->nr; at++) {
			struct frames rest = { truth->ips + at + 1, truth->nr - at - 1 };

			if (function != function_of(truth->ips[at]))
				continue;
			if (verdict_of(callers, rest, MAX_FRAMES) == EXACT)
				return true;
			own = true;
		}
	}
	return false;
}

static int report(unsigned long long figure)
{
	unsigned int all = 0, exact = 0;

	for (unsigned int i = 0; i < r.nr_samples; i++) {
		const struct stack *stack = r.samples[i].stack;

		if (r.samples[i].tid == getpid())
			continue;
		all++;
		exact += is_exact(stack, &truths[WORKER]) || is_exact(stack, &truths[CHURNER]) ||
			 is_exact(stack, &truths[SLEEPER]);
	}
	printf("%llu %.2f\n", figure, all ? 100.0 * exact / all : 0);
	return 0;
}

static int pace(const char *mode, const char *kind)
{
	bool shared = !strcmp(kind, "shared-stacks");
	unsigned long finished;

	invalid_fp = !strcmp(kind, "invalid-fp");
	RECORD(&r, { { strcmp(mode, "none") ? "cpu-clock" : "dummy" } }, .period = 1001001,
	       .immediate = strcmp(mode, "defer"), .pages = 2048);
	for (int i = 1; i <= THREADS / 2; i++) {
		start(work, (long)one_round, shared ? arena + i * STACK_SIZE : NULL);
		start(churn, 0, NULL);
	}
	/* From here on the main thread runs whenever it can, so that it ends the others in time. */
	pthread_setschedparam(pthread_self(), SCHED_FIFO, &(struct sched_param){ 1 });
	for (int i = 0; i < THREADS; i++)
		sem_post(&go);
	sleep(1);
	finished = __atomic_load_n(&rounds, __ATOMIC_RELAXED);
	STOP(&r);
	return report(finished);
}

static int stop(int sleepers, int idle, bool churning)
{
	uint64_t took;

	RECORD(&r, { ON_ENTER(SYS_pause) }, .pages = 4096);
	for (int i = 0; i < sleepers + idle; i++) {
		start(sleeper, i < sleepers ? (long)noted_syscall : 0, NULL);
		sem_wait(&started);
	}
	sleep(1);
	for (int i = 0; churning && i < 4; i++)
		start(churn, 0, NULL);
	for (int i = 0; i < 4; i++)
		sem_post(&go);

	took = now();
	for (unsigned int i = r.nr_fds; i--;)
		ioctl(r.fds[i], PERF_EVENT_IOC_DISABLE, 0);
	took = now() - took;
	STOP(&r);
	return report(took);
}

int main(int argc, char **argv)
{
	arena = mmap(NULL, THREADS * STACK_SIZE, PROT_READ | PROT_WRITE,
		     MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	sem_init(&started, 0, 0);
	sem_init(&go, 0, 0);
	sem_post(&go);
	find_truth(WORKER, work, one_round);
	find_truth(CHURNER, churn, NULL);
	find_truth(SLEEPER, sleeper, noted_syscall);
	sem_wait(&started);

	if (argc >= 3 && !strcmp(argv[1], "pace"))
		return pace(argv[2], argv[3] ?: "");
	if (argc >= 4 && !strcmp(argv[1], "stop"))
		return stop(atoi(argv[2]), atoi(argv[3]), argv[4]);
	fputs("usage: bench_load pace none|immediate|defer [shared-stacks|invalid-fp]\n"
	      "       bench_load stop SLEEPERS IDLE [churn]\n", stderr);
	return 2;
}
