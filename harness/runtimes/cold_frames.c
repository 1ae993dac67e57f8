// SPDX-License-Identifier: GPL-2.0
/*
 * cold_frames [huge]: a thread computes for ever, below frames on pages that it never touches again.
 * With "huge", its stack is a transparent huge page that is split and collapsed again and again.
 */
#include <err.h>
#include <linux/mman.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "spin.h"

#define STACK_SIZE	(2UL << 20)

static unsigned long sum;

static noinline void large_frame(int depth)
{
	char room[5000];

	asm volatile("" : : "r"(room) : "memory");
	if (depth)
		large_frame(depth - 1);
	while (!depth)
		sum = spin(sum, 100000);
	asm volatile("" : : "r"(room) : "memory");
}

static void *work(void *unused)
{
	large_frame(3);
	return NULL;
}

int main(int argc, char **argv)
{
	char *stack = aligned_alloc(STACK_SIZE, STACK_SIZE);
	pthread_attr_t attr;
	pthread_t thread;

	madvise(stack, STACK_SIZE, argc > 1 ? MADV_HUGEPAGE : MADV_NOHUGEPAGE);
	pthread_attr_init(&attr);
	pthread_attr_setstack(&attr, stack, STACK_SIZE);
	if (pthread_create(&thread, &attr, work, NULL))
		errx(1, "cannot start a thread");
	while (argc > 1) {
		madvise(stack, STACK_SIZE, MADV_COLLAPSE);
		sleep(1);
		/* Freeing a part of a huge page splits it. */
		madvise(stack, getpagesize(), MADV_FREE);
		sleep(1);
	}
	return pthread_join(thread, NULL);
}
