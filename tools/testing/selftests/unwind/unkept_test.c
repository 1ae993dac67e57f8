// SPDX-License-Identifier: GPL-2.0
/* Deferred walks through a file that gets no table, and stopping with many sleepers in one. */
#include <pthread.h>
#include <sys/wait.h>

#include "synthetic.h"

#define SAMPLES		200
#define SLEEPERS	200

WALKS_FIXTURE(unkept, remove_kprobes("work"))
FIXTURE_VARIANT_ADD(unkept, deferred) { false, true };

#ifdef __x86_64__
TEST_F(unkept, rules_are_derived)
{
	struct synthetic *lib = BUILD(PAGE);

	memset(lib->bytes + lib->index, 0, lib->size - lib->index);
	ASSERT_TRUE(change_setting(SYSCTL_TABLES_KB, 0));
	start_sampling(&self->r, false);
	EXPECT_TRUE(whole_in(&self->r, map_copy(IN_MEMORY, lib, map_code) + 64));
	EXPECT_EQ(0, counter("table_bytes"));
}
#endif

static void *keep_forking(void *unused)
{
	for (;;) {
		pid_t pid = fork();

		if (!pid)
			_exit(0);
		waitpid(pid, NULL, 0);
	}
}

/* The loop writes to no page, because a fault would wait for the fork. */
static opaque long sample_often(void *unused)
{
	FRAME();

	NOTE();
	for (int i = 0; i < SAMPLES; i++)
		raw_syscall(SYS_getppid, 0, 0, 0);
	return 0;
}

/* fork() locks the VMAs in the order of their addresses, and unlocks all at its end. */
TEST_F(unkept, while_another_thread_forks)
{
	pthread_t thread;

	if (sysconf(_SC_NPROCESSORS_CONF) < 2)
		SKIP(return, "needs CONFIG_PER_VMA_LOCK, which a kernel for one CPU lacks");
	ASSERT_NE(MAP_FAILED, mmap(NULL, 64 << 20, PROT_READ | PROT_WRITE,
				   MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0));
	ASSERT_TRUE(change_setting(SYSCTL_TABLES_KB, 0));
	RECORD(&self->r, { ON_ENTER(SYS_getppid) }, ONE_TASK);
	ASSERT_EQ(0, pthread_create(&thread, NULL, keep_forking, NULL));
	descend(10, sample_often, NULL);
	STOP(&self->r);
	pthread_cancel(thread);
	pthread_join(thread, NULL);
	EXPECT_TRUE(all_whole(&self->r, SAMPLES));
}

static pid_t last_sleeper;

static void *sleep_in(void *function)
{
	__atomic_store_n(&last_sleeper, gettid(), __ATOMIC_RELAXED);
	call_below((char **)&function, 1, (struct call){ SYS_pause });
	return NULL;
}

static void start_sleepers(struct recording *r, char *code)
{
	RECORD(r, { ON_ENTER(SYS_pause) }, .pages = 256);
	for (int i = 0; i < SLEEPERS; i++) {
		pthread_t thread;

		last_sleeper = 0;
		if (pthread_create(&thread, NULL, sleep_in, code + i * CHUNK / 4))
			fail("cannot start a thread");
		while (!__atomic_load_n(&last_sleeper, __ATOMIC_RELAXED))
			sched_yield();
		wait_until_in(last_sleeper, SYS_pause);
	}
}

/* Each scan takes a hundredth of the deadline even on a fast machine, so not all can be made. */
TEST_F(unkept, sleepers_share_one_deadline)
{
	struct synthetic *lib = BUILD(2 * MB, .heavy = true, .unsorted = true);
	int scans;

	start_sleepers(&self->r, map_copy(IN_MEMORY, lib, map_code));
	ASSERT_TRUE(change_setting(SYSCTL_TABLES_KB, 0));
	add_kprobe("work", "unwind_eh_frame_scan");
	scans = count_hits(-1);
	ASSERT_LE(0, scans);
	STOP(&self->r);
	EXPECT_EQ(SLEEPERS, self->r.nr_records);
	EXPECT_GT(SLEEPERS, hits_of(scans));
}

TEST_F(unkept, sleepers_share_one_wait_for_a_file)
{
	struct synthetic *lib = BUILD(2 * MB, 1024);
	struct server *s = server_of(lib, HANG);
	long sleeps;

	NEEDS_FUSE();
	start_sleepers(&self->r, map_code(open_from(s), lib));
	sleeps = count_sleeps();
	STOP(&self->r);
	EXPECT_GT(sleeps + SLEEPERS / 10, count_sleeps());
	EXPECT_EQ(SLEEPERS, self->r.nr_records);
	EXPECT_LT(0, s->delays);
	kill_and_wait(s->pid);
}

TEST_HARNESS_MAIN
