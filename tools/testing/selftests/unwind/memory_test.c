// SPDX-License-Identifier: GPL-2.0
/* The memory cgroup charges of a walk. */
#include <fcntl.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "fixture.h"

#define THREADS		200

RECORDING_FIXTURE(memory)
RECORDING_VARIANT(memory, perf_fp, perf, false);

static pthread_barrier_t barrier;

/* Each thread makes one call for each step of the test, from a given depth. */
static void *stepper(void *unused)
{
	static const unsigned int depths[] = { 10, 1000, 10 };
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(depths); i++) {
		pthread_barrier_wait(&barrier);
		pthread_barrier_wait(&barrier);
		SYSCALL_AT(depths[i], SYS_getppid);
	}
	pthread_barrier_wait(&barrier);
	pthread_barrier_wait(&barrier);
	return NULL;
}

/* The kernel memory for each thread, once they have all taken the next step. */
static long long after_step(const char *cgroup)
{
	long long bytes;

	pthread_barrier_wait(&barrier);
	/* Statistics are brought up to date only once enough has changed. */
	munmap(mmap(NULL, 4096 * PAGE, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1,
		    0), 4096 * PAGE);
	bytes = read_number(text("%s/memory.stat", cgroup), "slab_unreclaimable ");
	pthread_barrier_wait(&barrier);
	return bytes / THREADS;
}

TEST_F(memory, is_charged_and_given_back)
{
	char *cgroup = strdup(text(CGROUPS "/unwind-%d", getpid()));
	long long untraced, shallow, deep, again;
	pthread_t threads[THREADS];
	pthread_attr_t attr;
	unsigned int i;

	if (write_file(CGROUPS "/cgroup.subtree_control", "+memory") || mkdir(cgroup, 0700))
		SKIP(return, "needs the memory controller on cgroup2");
	change_setting(SYSCTL_DEPTH, 1270);
	RECORD(&self->r, { ON_ENTER(SYS_getppid) }, .pages = 1);
	ASSERT_EQ(0, write_file(text("%s/cgroup.procs", cgroup), "0"));

	pthread_barrier_init(&barrier, NULL, THREADS + 1);
	pthread_attr_init(&attr);
	pthread_attr_setstacksize(&attr, 64 * PAGE);
	for (i = 0; i < THREADS; i++)
		ASSERT_EQ(0, pthread_create(&threads[i], &attr, stepper, NULL));
	untraced = after_step(cgroup);
	shallow = after_step(cgroup) - untraced;
	deep = after_step(cgroup) - untraced;
	again = after_step(cgroup) - untraced;
	for (i = 0; i < THREADS; i++)
		pthread_join(threads[i], NULL);
	write_file(CGROUPS "/cgroup.procs", "0");
	rmdir(cgroup);

	TH_LOG("bytes for each thread: %lld, deep %lld, then %lld", shallow, deep, again);
	EXPECT_LE(1000, shallow);
	EXPECT_LE(8000, deep);
	EXPECT_GT(deep / 2, again);
}

TEST_HARNESS_MAIN
