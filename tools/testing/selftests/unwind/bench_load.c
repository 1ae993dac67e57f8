// SPDX-License-Identifier: GPL-2.0
/*
 * bench_load pace none|immediate|defer [shared-stacks|stray]
 *
 * Run 64 threads for a second, sampled at 999 Hz. Half of them map, unmap and
 * mprotect. Print how many rounds of work the others finish, and the percentage of
 * whole stacks. With shared-stacks, their stacks are in the mapping that is being
 * changed. With stray, their frame pointer points at an untouched page of it.
 *
 * bench_load stop SLEEPERS IDLE [churn]
 *
 * Print the nanoseconds that it takes to stop a recording with that many sampled
 * and unsampled sleeping threads, and the percentage of whole stacks. With churn,
 * four more threads map and unmap meanwhile.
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

#include "recording.h"

#define THREADS		64
#define STACK_SIZE	(32 * PAGE)

static struct recording r = { &perf_tracer };
static unsigned long rounds;
static uint64_t outermost;
static bool stray;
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
	if (stray)
		spin_with_fp(arena + 2 * PAGE, 5000);
	for (int i = 0; !stray && i < 5000; i++)
		asm volatile("");
	return __atomic_add_fetch(&rounds, 1, __ATOMIC_RELAXED);
}

static void *work(void *unused)
{
	sem_wait(&go);
	for (;;)
		descend(20, one_round, NULL);
	return NULL;
}

static void *churn(void *unused)
{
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

static void *sleeper(void *sampled)
{
	sem_post(&started);
	return (void *)(sampled ? SYSCALL_AT(20, SYS_pause) : sleep(1000000));
}

/* The C library's own unwinder says where a thread's stack ends. */
static void *find_outermost(void *unused)
{
	void *frames[8];

	outermost = (uintptr_t)frames[backtrace(frames, 8) - 1];
	return NULL;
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

static int report(unsigned long long figure)
{
	unsigned int all = 0, whole = 0;

	for (unsigned int i = 0; i < r.nr_samples; i++) {
		const struct stack *stack = r.samples[i].stack;

		if (r.samples[i].tid == getpid())
			continue;
		all++;
		whole += stack->nr && stack->ips[stack->nr - 1] == outermost;
	}
	printf("%llu %.2f\n", figure, all ? 100.0 * whole / all : 0);
	return 0;
}

static int pace(const char *mode, const char *kind)
{
	bool shared = !strcmp(kind, "shared-stacks");
	unsigned long finished;

	stray = !strcmp(kind, "stray");
	RECORD(&r, { { strcmp(mode, "none") ? "cpu-clock" : "dummy" } }, .period = 1001001,
	       .immediate = strcmp(mode, "defer"), .pages = 2048);
	for (int i = 1; i <= THREADS / 2; i++) {
		start(work, 0, shared ? arena + i * STACK_SIZE : NULL);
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
		start(sleeper, i < sleepers, NULL);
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
	pthread_join(start(find_outermost, 0, NULL), NULL);

	if (argc >= 3 && !strcmp(argv[1], "pace"))
		return pace(argv[2], argv[3] ?: "");
	if (argc >= 4 && !strcmp(argv[1], "stop"))
		return stop(atoi(argv[2]), atoi(argv[3]), argv[4]);
	fputs("usage: bench_load pace none|immediate|defer [shared-stacks|stray]\n"
	      "       bench_load stop SLEEPERS IDLE [churn]\n", stderr);
	return 2;
}
