// SPDX-License-Identifier: GPL-2.0
/* Stacks that are pending when a perf event is disabled or enabled. */
#include <sched.h>
#include <sys/ioctl.h>
#include <sys/mman.h>

#include "variants.h"

#define HUGE_PAGE	(512 * PAGE)
#define CPU1_ONLINE	"/sys/devices/system/cpu/cpu1/online"

PERF_FIXTURE(stop);

/* Start recording, and a child that is sampled as it goes to sleep for good. */
static pid_t start_sleeper(struct recording *r, struct options options)
{
	pid_t pid;

	options.events[0] = (struct event)ON_ENTER(SYS_pause);
	if (options.scope != ONE_TASK)
		start_recording(r, &options);
	pid = fork();
	if (!pid) {
		raise(SIGSTOP);
		_exit(descend_fat(20, noted_syscall, &(struct call){ SYS_pause }));
	}
	waitpid(pid, NULL, WUNTRACED);
	options.pid = pid;
	if (options.scope == ONE_TASK)
		start_recording(r, &options);
	kill(pid, SIGCONT);
	sched_yield();
	wait_until_in(pid, SYS_pause);
	return pid;
}

#define SLEEPER(r, ...)	start_sleeper(r, (struct options){ __VA_ARGS__ })

/* Stop recording. The sleeper has its stack, and was not woken for it. */
static void is_delivered(struct __test_metadata *_metadata, struct recording *r, pid_t pid)
{
	const char *status = strdup(text("/proc/%d/status", pid));
	long long wakes = read_number(status, "voluntary_ctxt_switches:");

	STOP(r);
	EXPECT_EQ(1, count_with(r, pid, 1, noted));
	EXPECT_EQ(wakes, read_number(status, "voluntary_ctxt_switches:"));
	kill(pid, SIGKILL);
	EXPECT_EQ(SIGKILL, wait_for(pid));
}

TEST_F(stop, asleep_with_its_own_event)
{
	is_delivered(_metadata, &self->r, SLEEPER(&self->r, .scope = ONE_TASK));
	EXPECT_EQ(1, self->r.nr_records);
}

TEST_F(stop, asleep_with_an_inherited_event)
{
	is_delivered(_metadata, &self->r, SLEEPER(&self->r, .scope = THIS_FAMILY));
	EXPECT_EQ(1, self->r.nr_records);
}

/*
 * The bit stays set in an event that was enabled in another way, and in its children.
 * Nor does the time tell that it was on: when parent and child switch straight to
 * each other, they swap contexts, and the sleeper is left with one that never ran.
 */
TEST_F(stop, asleep_with_an_event_that_awaited_an_exec)
{
	ASSERT_TRUE(pin_to_cpu(sched_getcpu()));
	sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){ 1 });
	is_delivered(_metadata, &self->r, SLEEPER(&self->r, .enable_on_exec = true));
	EXPECT_EQ(1, self->r.nr_records);
}

/* The sleeper's stack is in a transparent huge page, if the kernel has those. */
static opaque long sleep_on_huge_page(void *unused)
{
	FRAME();
	char *area = mmap(NULL, 2 * HUGE_PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS,
			  -1, 0);

	madvise(area, 2 * HUGE_PAGE, MADV_HUGEPAGE);
	enter_frame(NULL);
	return call_on_stack(area + 2 * HUGE_PAGE - (uintptr_t)area % HUGE_PAGE, noted_syscall,
			     &(struct call){ SYS_pause });
}

TEST_F(stop, asleep_on_a_huge_page)
{
	pid_t pid;

	RECORD(&self->r, { ON_ENTER(SYS_pause) });
	pid = fork();
	if (!pid)
		_exit(descend(5, sleep_on_huge_page, NULL));
	wait_until_in(pid, SYS_pause);
	is_delivered(_metadata, &self->r, pid);
}

TEST_F(stop, asleep_under_a_cpu_wide_event)
{
	is_delivered(_metadata, &self->r, SLEEPER(&self->r, .scope = ALL_TASKS));
}

TEST_F(stop, asleep_when_only_the_group_leader_is_disabled)
{
	pid_t pid = SLEEPER(&self->r, .scope = ONE_TASK);
	struct perf_event_attr attr = event_attr("dummy");
	int leader = open_event(&attr, pid, -1), sibling;
	struct records records = {};
	struct ring ring;

	attr.disabled = 0;
	attr.defer_output = 1;
	sibling = syscall(SYS_perf_event_open, &attr, pid, -1, leader, 0);
	ring_map(&ring, sibling, 4);
	EXPECT_EQ(0, ioctl(leader, PERF_EVENT_IOC_ENABLE, 0));
	EXPECT_EQ(0, ioctl(leader, PERF_EVENT_IOC_DISABLE, 0));
	ring_read(&ring, &records);

	is_delivered(_metadata, &self->r, pid);
	ASSERT_EQ(1, records.nr);
	EXPECT_EQ(self->r.samples[0].cookie, records.all[0]->cookie);
	EXPECT_EQ(self->r.samples[0].stack->nr, records.all[0]->nr);
}

static void sampled_on_a_cpu_that_left(struct __test_metadata *_metadata, struct recording *r,
				       enum scope scope, bool comes_back)
{
	pid_t pid;

	if (!pin_to_cpu(1) || access(CPU1_ONLINE, W_OK))
		SKIP(return, "needs a second CPU that can go offline");
	pid = SLEEPER(r, .scope = scope);
	EXPECT_TRUE(pin_to_cpu(0));
	EXPECT_TRUE(change_setting(CPU1_ONLINE, 0));
	if (comes_back)
		EXPECT_EQ(0, write_file(CPU1_ONLINE, "1"));
	is_delivered(_metadata, r, pid);
}

TEST_F(stop, asleep_on_an_offline_cpu)
{
	sampled_on_a_cpu_that_left(_metadata, &self->r, THIS_FAMILY, false);
}

TEST_F(stop, asleep_under_the_event_of_an_offline_cpu)
{
	sampled_on_a_cpu_that_left(_metadata, &self->r, ALL_TASKS, false);
}

/* A CPU-wide event stays off when its CPU is back. */
TEST_F(stop, asleep_under_the_event_of_a_cpu_that_was_offline)
{
	sampled_on_a_cpu_that_left(_metadata, &self->r, ALL_TASKS, true);
}

TEST_F(stop, the_call_that_stops_is_delivered)
{
	RECORD(&self->r, { ON_ENTER(SYS_ioctl) }, ONE_TASK);
	SYSCALL_AT(20, SYS_ioctl, self->r.fds[0], PERF_EVENT_IOC_DISABLE, PERF_IOC_FLAG_GROUP);
	STOP(&self->r);
	EXPECT_TRUE(all_whole(&self->r, 1));
}

/* The last sample turns the event off before its stack comes. */
TEST_F(stop, limit_on_overflows)
{
	static struct recording other = { &perf_tracer };
	size_t records;

	RECORD(&self->r, { ON_ENTER(SYS_getppid) }, ONE_TASK);
	ASSERT_EQ(0, ioctl(self->r.fds[0], PERF_EVENT_IOC_REFRESH, 1));
	/* The limit outlasts a pause. */
	ASSERT_EQ(0, ioctl(self->r.fds[0], PERF_EVENT_IOC_DISABLE, 0));
	ASSERT_EQ(0, ioctl(self->r.fds[0], PERF_EVENT_IOC_ENABLE, 0));
	SYSCALL_AT(20, SYS_getppid);
	getppid();
	STOP(&self->r);
	EXPECT_TRUE(all_whole(&self->r, 1));

	/* Now that it has been disabled, it receives no more records. */
	records = self->r.records.nr;
	RECORD(&other, { ON_ENTER(SYS_getppid) }, ONE_TASK);
	getppid();
	perf_collect(&self->r);
	EXPECT_EQ(records, self->r.records.nr);
}

/* This is slow, and the same for any program and any kind of walk. */
#ifdef __x86_64__
RECORDING_FIXTURE(start);
RECORDING_VARIANT(start, perf_fp, perf, false);

/*
 * Inherited events are enabled one at a time, in the order of the forks.
 * Meanwhile the first child swaps contexts with the last whenever it goes to
 * sleep.
 */
TEST_F(start, children_swap_contexts_while_those_come_on)
{
	/* A byte for each sleep, so that the buffer holds all samples on any machine. */
	const char sleeps[40] = {};
	unsigned int i, undelivered = 0;
	pid_t children[120];
	int go[2], wake[2];
	char byte;

	if (!pin_to_cpu(1))
		SKIP(return, "needs a second CPU");
	ASSERT_EQ(0, pipe(go) || pipe(wake));
	ASSERT_EQ(0, sched_setscheduler(0, SCHED_BATCH, &(struct sched_param){ 0 }));
	RECORD(&self->r, { ON_ENTER(SYS_nanosleep) }, THIS_FAMILY, .pages = 128);
	for (i = 0; i < ARRAY_SIZE(children); i++) {
		children[i] = fork();
		if (children[i])
			continue;
		while (i == 0 && read(go[0], &byte, 1) == 1 && write(wake[1], &byte, 1) == 1)
			syscall(SYS_nanosleep, (long []){ 0, 200000 }, NULL);
		while (i == ARRAY_SIZE(children) - 1 && read(wake[0], &byte, 1) == 1)
			;
		_exit(pause());
	}

	EXPECT_TRUE(pin_to_cpu(0));
	for (i = 0; i < 15; i++) {
		ioctl(self->r.fds[1], PERF_EVENT_IOC_DISABLE, 0);
		EXPECT_EQ(sizeof(sleeps), write(go[1], sleeps, sizeof(sleeps)));
		ioctl(self->r.fds[1], PERF_EVENT_IOC_ENABLE, 0);
		wait_until_in(children[0], SYS_read);
	}
	/* One sample at least is taken with all copies on. */
	EXPECT_EQ(1, write(go[1], sleeps, 1));
	wait_until_in(children[0], SYS_read);
	STOP(&self->r);
	for (i = 0; i < ARRAY_SIZE(children); i++) {
		kill(children[i], SIGKILL);
		wait_for(children[i]);
	}

	for (i = 0; i < self->r.nr_samples; i++)
		undelivered += self->r.samples[i].cookie && !self->r.samples[i].delivered;
	EXPECT_LT(0, self->r.nr_records);
	EXPECT_EQ(0, undelivered);
}
#endif

TEST_HARNESS_MAIN
