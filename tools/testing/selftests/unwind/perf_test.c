// SPDX-License-Identifier: GPL-2.0
/* What only perf has: kinds of events, limits, and who may see what. */
#include <fcntl.h>
#include <linux/bpf.h>
#include <linux/io_uring.h>
#include <pthread.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/prctl.h>

#include "variants.h"

PERF_FIXTURE(perf);

static opaque long spin(void *rounds)
{
	FRAME();
	long left = (long)rounds;

	NOTE();
	while (--left)
		asm volatile("" : "+r"(left));
	return 0;
}

TEST_F(perf, user_mode)
{
	unsigned int i, inside = 0;

	RECORD(&self->r, { { "cpu-clock" } }, ONE_TASK, .exclude_kernel = true, .pages = 256);
	while (self->r.records.nr < 100) {
		descend(20, spin, (void *)5000000);
		perf_collect(&self->r);
	}
	STOP(&self->r);

	for (i = 0; i < self->r.nr_samples; i++) {
		ASSERT_TRUE(self->r.samples[i].delivered);
		inside += has_frames(self->r.samples[i].stack, 1, noted);
	}
	EXPECT_LE(10, inside);
}

#ifndef __aarch64__
/* The kernel hits the breakpoint, and that is an NMI. */
TEST_F(perf, nmi)
{
	int zero = open("/dev/zero", O_RDONLY);
	static char watched = 1;

	watched = 2;
	RECORD(&self->r, .scope = ONE_TASK, .watch = &watched);
	SYSCALL_AT(20, SYS_read, zero, (long)&watched, 1);
	STOP(&self->r);
	ASSERT_TRUE(all_whole(&self->r, 1));
	EXPECT_LT(0, self->r.samples[0].nr_kernel);
}
#endif

TEST_F(perf, exit_of_a_task_with_its_own_event)
{
	pid_t pid = fork();

	if (!pid) {
		raise(SIGSTOP);
		SYSCALL_AT(20, SYS_exit_group);
	}
	waitpid(pid, NULL, WUNTRACED);
	RECORD(&self->r, { ON_ENTER(SYS_exit_group) }, ONE_TASK, pid);
	kill(pid, SIGCONT);
	wait_for(pid);
	STOP(&self->r);
	EXPECT_TRUE(all_whole(&self->r, 1));
}

TEST_F(perf, dummy_event_gets_the_records)
{
	RECORD(&self->r, { ON_ENTER(SYS_getsid) }, ALL_TASKS);
	SYSCALL_AT(20, SYS_getsid);
	STOP(&self->r);
	EXPECT_EQ(1, count_with(&self->r, getpid(), 1, noted));
}

TEST_F(perf, migration_from_the_sampled_cpu)
{
	unsigned long second = 2;

	if (!pin_to_cpu(1) || !pin_to_cpu(0))
		SKIP(return, "needs two CPUs");
	RECORD(&self->r, { ON_ENTER(SYS_sched_setaffinity) }, ONE_CPU);
	SYSCALL_AT(20, SYS_sched_setaffinity, 0, sizeof(second), (long)&second);
	STOP(&self->r);
	EXPECT_EQ(1, count_with(&self->r, getpid(), 1, noted));
}

TEST_F(perf, two_sessions_share_a_walk)
{
	static struct recording other = { &perf_tracer };
	long long walks = counter("walks");

	RECORD(&self->r, { ON_ENTER(SYS_getppid) });
	RECORD(&other, { ON_EXIT(SYS_getppid) }, ONE_TASK);
	SYSCALL_AT(20, SYS_getppid);
	STOP(&other);
	STOP(&self->r);
	ASSERT_TRUE(all_whole(&self->r, 1));
	ASSERT_TRUE(all_whole(&other, 1));
	EXPECT_EQ(self->r.samples[0].cookie, other.samples[0].cookie);
	EXPECT_EQ(walks + 1, counter("walks"));
}

TEST_F(perf, other_session_gets_no_cookie)
{
	static struct recording plain = { &perf_tracer };
	unsigned int i;

	/* The event that was enabled last is served first. */
	RECORD(&plain, { { "page-faults" } }, ONE_TASK, .immediate = true);
	RECORD(&self->r, { { "page-faults" } }, ONE_TASK);
	*(char *)mmap(NULL, PAGE, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) = 1;
	STOP(&self->r);
	STOP(&plain);
	ASSERT_LT(0, self->r.nr_records);
	ASSERT_LT(0, plain.nr_samples);
	for (i = 0; i < plain.nr_samples; i++)
		ASSERT_EQ(0, plain.samples[i].cookie);
}

TEST_F(perf, max_stack_of_8)
{
	RECORD(&self->r, { ON_ENTER(SYS_getppid) }, .max_stack = 8);
	SYSCALL_AT(20, SYS_getppid);
	STOP(&self->r);
	noted->nr = 7;
	ASSERT_TRUE(all_whole(&self->r, 1));
	EXPECT_EQ(8, self->r.samples[0].stack->nr);
}

/* The kernel frames fill the buffer, and no context may be written. */
TEST_F(perf, marker_and_cookie_whatever_the_limits)
{
	change_setting(SYSCTL_DEPTH, 2);
	change_setting("/proc/sys/kernel/perf_event_max_contexts_per_stack", 1);
	RECORD(&self->r, { ON_ENTER(SYS_getppid) });
	SYSCALL_AT(20, SYS_getppid);
	STOP(&self->r);
	noted->nr = 1;
	ASSERT_TRUE(all_whole(&self->r, 1));
	EXPECT_EQ(2, self->r.samples[0].nr_kernel);
}

static opaque long recurse(long depth)
{
	long ret = depth ? recurse(depth - 1) : raw_syscall(SYS_getppid, 0, 0, 0);

	asm volatile("" : "+r"(ret));
	return ret;
}

TEST_F(perf, record_fits_its_16_bit_size)
{
	change_setting(SYSCTL_DEPTH, 20000);
	RECORD(&self->r, { ON_ENTER(SYS_getppid) }, ONE_TASK);
	recurse(10000);
	STOP(&self->r);
	ASSERT_EQ(2, self->r.records.nr);
	EXPECT_EQ((UINT16_MAX - 40) / 8, self->r.records.all[1]->nr);
}

/* A deep stack is lost where a sample, or a shallow stack, still fits. */
TEST_F(perf, full_buffer_never_gives_another_stack)
{
	enum { BATCH = PAGE / 200 };	/* enough calls to fill the buffer twice */
	unsigned int i, call = 0, delivered = 0;
	uint64_t after[10 * BATCH];

	RECORD(&self->r, { ON_ENTER(SYS_getppid) }, ONE_TASK, .pages = 1);
	for (i = 0; i < ARRAY_SIZE(after); i++) {
		/* The depth grows, so that the buffer does not always fill at a sample. */
		SYSCALL_AT(i % 2 ? 100 + i / BATCH : 3, SYS_getppid);
		after[i] = now();
		if (i % BATCH == BATCH - 1)
			perf_collect(&self->r);
	}
	STOP(&self->r);

	for (i = 0; i < self->r.nr_samples; i++) {
		struct sample *sample = &self->r.samples[i];

		while (after[call] < sample->time)
			call++;
		delivered += sample->delivered;
		if (sample->delivered)
			ASSERT_EQ(call % 2, sample->stack->nr > 100);
	}
	EXPECT_LT(0, self->r.nr_lost);
	EXPECT_LT(0, delivered);
	EXPECT_LT(delivered, self->r.nr_samples);
}

/* Are all frames of @now in @later, in order? With @gaps, others may be between them. */
static bool extends(const struct stack *later, const struct stack *now, bool gaps)
{
	unsigned int i, at = 0;

	for (i = 0; i < now->nr; i++, at++) {
		while (gaps && at < later->nr && later->ips[at] != now->ips[i])
			at++;
		if (at >= later->nr || later->ips[at] != now->ips[i])
			return check_frames(later, 0, now);
	}
	return now->nr;
}

static opaque long call_library(void *unused)
{
	FRAME();

	return getppid();
}

TEST_F(perf, deferred_equals_or_extends_immediate)
{
	static struct recording immediate = { &perf_tracer };
	unsigned int i;

	RECORD(&self->r, { ON_ENTER(SYS_getppid) }, ONE_TASK, .pages = 256);
	RECORD(&immediate, { ON_ENTER(SYS_getppid) }, ONE_TASK, .pages = 256, .immediate = true);
	for (i = 1; i <= 100; i++) {
		SYSCALL_AT(2 * i, SYS_getppid);
		descend_fat(i % 10, noted_syscall, &(struct call){ SYS_getppid });
		descend(i, call_library, NULL);
	}
	STOP(&immediate);
	STOP(&self->r);

	ASSERT_EQ(300, immediate.nr_samples);
	ASSERT_EQ(300, self->r.nr_records);
	/* Tables also find the frames that have no frame pointer. */
	for (i = 0; i < 300; i++) {
		ASSERT_TRUE(extends(self->r.samples[i].stack, immediate.samples[i].stack,
				    variant->tables));
	}
}

TEST_F(perf, kernel_threads_and_io_workers_are_refused)
{
	struct io_uring_params params = { .flags = IORING_SETUP_SQPOLL, .sq_thread_idle = 1 };
	unsigned int i, kthreads = 0, workers = 0;

	RECORD(&self->r, { { "sched/sched_switch" } }, ALL_TASKS, .pages = 256);
	ASSERT_LE(0, syscall(SYS_io_uring_setup, 4, &params));
	/* A kernel worker takes a ring down. */
	close(syscall(SYS_io_uring_setup, 4, &(struct io_uring_params){}));
	usleep(200000);
	STOP(&self->r);

	for (i = 0; i < self->r.nr_samples; i++) {
		struct sample *sample = &self->r.samples[i];
		char *comm = read_file(text("/proc/%d/comm", sample->tid), NULL);
		bool kthread = comm && !strncmp(comm, "kworker/", 8);
		bool worker = comm && !strncmp(comm, "iou-sqp", 7);

		if (kthread || worker)
			ASSERT_EQ(0, sample->cookie | sample->stack->nr);
		kthreads += kthread;
		workers += worker;
		free(comm);
	}
	EXPECT_LT(0, kthreads);
	EXPECT_LT(0, workers);
}

/* It lets a sample through only if it finds 8 user frames. */
static int load_stack_program(void)
{
	static const struct bpf_insn program[] = {
		{ BPF_ALU64 | BPF_MOV | BPF_X, 2, 10 },
		{ BPF_ALU64 | BPF_ADD | BPF_K, 2, 0, 0, -64 },
		{ BPF_ALU64 | BPF_MOV | BPF_K, 3, 0, 0, 64 },
		{ BPF_ALU64 | BPF_MOV | BPF_K, 4, 0, 0, BPF_F_USER_STACK },
		{ BPF_JMP | BPF_CALL, 0, 0, 0, BPF_FUNC_get_stack },
		{ BPF_JMP | BPF_JEQ | BPF_K, 0, 0, 1, 64 },
		{ BPF_ALU64 | BPF_MOV | BPF_K, 0, 0, 0, 0 },
		{ BPF_JMP | BPF_EXIT },
	};
	union bpf_attr attr = {};

	attr.prog_type = BPF_PROG_TYPE_PERF_EVENT;
	attr.insns = (uintptr_t)program;
	attr.insn_cnt = ARRAY_SIZE(program);
	attr.license = (uintptr_t)"GPL";
	return syscall(SYS_bpf, BPF_PROG_LOAD, &attr, sizeof(attr));
}

static opaque long store(void *byte)
{
	FRAME();

	NOTE();
	__atomic_store_n((char *)byte, 0, __ATOMIC_RELAXED);
	return 0;
}

TEST_F(perf, bpf_program_gets_what_it_did)
{
	int program = load_stack_program();
	static char watched = 1;

	ASSERT_LT(0, program);
	watched = 2;
	RECORD(&self->r, .scope = ONE_TASK, .watch = &watched, .bpf_program = program);
	descend(20, store, &watched);
	STOP(&self->r);
	ASSERT_EQ(1, self->r.nr_samples);
	EXPECT_EQ(0, self->r.samples[0].cookie);
	/* In some point releases the helper cuts the sample to the size of its own buffer. */
	noted->nr = 6;
	EXPECT_TRUE(whole(self->r.samples[0].stack));
}

TEST_F(perf, cpu_hotplug_reuses_no_cookie)
{
	const char *online = "/sys/devices/system/cpu/cpu1/online";
	unsigned int i, j;

	if (!pin_to_cpu(1) || access(online, W_OK))
		SKIP(return, "needs a second CPU that can go offline");
	RECORD(&self->r, { ON_ENTER(SYS_getppid) }, ONE_TASK);
	for (i = 0; i < 3; i++) {
		ASSERT_TRUE(pin_to_cpu(1));
		for (j = 0; j < 10; j++)
			SYSCALL_AT(5, SYS_getppid);
		ASSERT_TRUE(pin_to_cpu(0));
		ASSERT_EQ(0, write_file(online, "0"));
		ASSERT_EQ(0, write_file(online, "1"));
	}
	STOP(&self->r);
	ASSERT_TRUE(all_whole(&self->r, 30));
	for (i = 0; i < 30; i++) {
		for (j = 0; j < i; j++)
			ASSERT_NE(self->r.samples[j].cookie, self->r.samples[i].cookie);
	}
}

/* Exits with the number of the first thing that is wrong. */
static int record_unprivileged(void)
{
	static struct recording r = { &perf_tracer };
	struct perf_event_attr attr = event_attr("dummy");
	static char watched = 1;

	watched = 2;
	if (setuid(65534) || prctl(PR_SET_DUMPABLE, 1))
		return 1;
	attr.exclude_kernel = 1;
	attr.exclude_callchain_kernel = 1;
	attr.defer_output = 1;
	if (open_event(&attr, getppid(), -1) != -EACCES || open_event(&attr, -1, 0) != -EACCES)
		return 2;

	/* Root samples the system call. We sample the store. */
	RECORD(&r, .scope = ONE_TASK, .watch = &watched, .exclude_kernel = true);
	SYSCALL_AT(20, SYS_getsid);
	__atomic_store_n(&watched, 0, __ATOMIC_RELAXED);
	STOP(&r);
	if (r.nr_samples != 1 || !r.samples[0].delivered)
		return 3;
	if (r.samples[0].nr_kernel)
		return 4;
	for (unsigned int i = 0; i < r.samples[0].stack->nr; i++) {
		if (r.samples[0].stack->ips[i] >> 63)
			return 5;
	}
	return r.nr_records == 1 ? 0 : 6;
}

TEST_F(perf, unprivileged_event_learns_nothing_of_the_kernel)
{
	pid_t pid;

	change_setting("/proc/sys/kernel/perf_event_paranoid", 2);
	RECORD(&self->r, { ON_ENTER(SYS_getsid) });
	pid = fork();
	if (!pid)
		_exit(record_unprivileged());
	EXPECT_EQ(0, wait_for(pid));
	STOP(&self->r);
	EXPECT_TRUE(all_whole(&self->r, 1));
}

TEST_HARNESS_MAIN
