// SPDX-License-Identifier: GPL-2.0
/* The immediate walk, through perf and ftrace. This program has no frame pointers. */
#include <execinfo.h>
#include <pthread.h>
#include <sys/epoll.h>
#include <sys/ioctl.h>

#include "fuse.h"
#include "ftrace.h"
#include "immediate.h"

#define SAMPLE(r, ...)	RECORD(r, __VA_ARGS__, .immediate = true)

IMMEDIATE_FIXTURE(immediate)

static bool sample_is_whole(struct recording *r, step_t leaf, void *arg)
{
	perf_tracer.close(r);
	*r = (struct recording) { &perf_tracer };
	SAMPLE(r, { ON_ENTER(SYS_getppid) }, ONE_TASK);
	descend(20, leaf, arg);
	STOP(r);
	if (r->nr_samples != 1 || r->samples[0].cookie)
		fail("there is not one sample with frames");
	return has_frames(r->samples[0].stack, 1, noted);
}

static through_t new_plugin(const char *kind, const char *name)
{
	struct plugin p = load(kind);
	through_t through;

	write_plugin(temporary(name), &p, p.size);
	through = map_plugin(temporary(name), &p, NULL);
	unlink(temporary(name));
	let_settle(getenv("TMPDIR") ?: "/tmp");
	return through;
}

TEST_F(immediate, either_sysctl_gives_the_stock_walk)
{
	static const char * const sysctls[] = { SYSCTL_IMMEDIATE, SYSCTL_TABLES };

	for (int i = 0; i < 2; i++) {
		long long walks = counter("immediate_walks"), files;

		ASSERT_TRUE(sample_is_whole(&self->r, below_plugin, NULL));
		ASSERT_EQ(walks + 1, counter("immediate_walks"));
		files = counter("table_files");
		EXPECT_EQ(-EINVAL, write_file(sysctls[i], "2"));
		ASSERT_EQ(0, write_file(sysctls[i], "0"));
		EXPECT_FALSE(sample_is_whole(&self->r, call_plugin, new_plugin("big", "so")));
		EXPECT_EQ(walks + 1, counter("immediate_walks"));
		EXPECT_GE(files, counter("table_files"));
		ASSERT_EQ(0, write_file(sysctls[i], "1"));
	}
}

TEST_F(immediate, miss_has_all_mapped_files_compiled)
{
	through_t missed = new_plugin("big", "missed"), other = new_plugin("small", "other");
	long long misses = counter("immediate_misses");
	static struct stack wanted[3];

	set_executable(missed, false);
	set_executable(other, false);
	SAMPLE(&self->r, { ON_ENTER(SYS_getppid) }, ONE_TASK);
	set_executable(missed, true);
	set_executable(other, true);
	for (int i = 0; i < 3; i++) {
		descend(20, call_plugin, i < 2 ? missed : other);
		wanted[i] = *noted;
	}
	STOP(&self->r);
	ASSERT_EQ(3, self->r.nr_samples);
	EXPECT_FALSE(has_frames(self->r.samples[0].stack, 1, &wanted[0]));
	EXPECT_TRUE(check_frames(self->r.samples[1].stack, 1, &wanted[1]));
	EXPECT_TRUE(check_frames(self->r.samples[2].stack, 1, &wanted[2]));
	EXPECT_EQ(misses + 1, counter("immediate_misses"));
}

/* After a miss the walk has only the stock walk's frames, so these two make frame records. */
static opaque long getppid_with_record(void *unused)
{
	FRAME();

	asm volatile("" : : "r"(__builtin_frame_address(0)));
	NOTE();
	return raw_syscall(SYS_getppid, 0, 0, 0);
}

static opaque long call_plugin_with_fp(unsigned int depth, void *through)
{
	FRAME();
	unsigned int slot;

	asm volatile("" : : "r"(__builtin_frame_address(0)));
	if (depth > 1)
		return call_plugin_with_fp(depth - 1, through);
	slot = enter_frame(NULL);
	return ((through_t)through)(getppid_with_record, NULL, (void **)&callers.ips[slot]);
}

TEST_F(immediate, miss_takes_the_frame_pointer_and_waits_only_once)
{
	struct server *s = new_server("fp", HANG);
	through_t through;
	long sleeps;

	if (access("/dev/fuse", F_OK))
		SKIP(return, "needs FUSE");
	through = map_from(s, 0);
	descend(1, call_plugin, through);
	set_executable(through, false);
	SAMPLE(&self->r, { ON_ENTER(SYS_getppid) }, ONE_TASK);
	set_executable(through, true);
	for (int round = 0; round < 2; round++) {
		usleep(50000);
		sleeps = count_sleeps();
		call_plugin_with_fp(21, through);
		EXPECT_EQ(!round, count_sleeps() > sleeps);
		asm volatile("" : "+r"(round));
	}
	STOP(&self->r);
	EXPECT_TRUE(all_whole_at_once(&self->r, 2));
	wait_for_delay(s);
	stop_server(s, through);
}

/* Both have a frame that returns to the same address, by different rules. */
TEST_F(immediate, another_library_at_the_same_address)
{
	struct plugin both[] = { load("small"), load("big") };
	static const char * const names[] = { "plugin_small.so", "plugin_big.so" };
	char *where;

	for (int i = 0; i < 2; i++)
		where = (char *)map_plugin(beside_program(names[i]), &both[i], NULL) -
			both[i].function;
	usleep(50000);
	compile_mapped_files();
	for (int i = 0; i < 6; i++) {
		through_t through = map_plugin(beside_program(names[i % 2]), &both[i % 2], where);

		EXPECT_TRUE(sample_is_whole(&self->r, call_plugin, through));
	}
}

#ifndef __aarch64__
TEST_F(immediate, nmi)
{
	int zero = open("/dev/zero", O_RDONLY);
	static char watched = 1;

	watched = 2;
	SAMPLE(&self->r, .scope = ONE_TASK, .watch = &watched);
	SYSCALL_AT(20, SYS_read, zero, (long)&watched, 1);
	STOP(&self->r);
	EXPECT_TRUE(all_whole_at_once(&self->r, 1));
}
#endif

TEST_F(immediate, max_stack_of_8)
{
	SAMPLE(&self->r, { ON_ENTER(SYS_getppid) }, .max_stack = 8);
	SYSCALL_AT(20, SYS_getppid);
	STOP(&self->r);
	ASSERT_EQ(1, self->r.nr_samples);
	EXPECT_EQ(8, self->r.samples[0].nr_kernel + self->r.samples[0].stack->nr);
}

/* The child has no VMA cache, and no page of the libraries is in its page table. */
TEST_F(immediate, first_sample_of_a_forked_process)
{
	SAMPLE(&self->r, { ON_ENTER(SYS_getppid) });
	for (int round = 0; round < 20; round++) {
		pid_t pid = fork();

		if (!pid)
			_exit(SYSCALL_AT(20, SYS_getppid) <= 0);
		ASSERT_EQ(0, wait_for(pid));
	}
	STOP(&self->r);
	EXPECT_TRUE(all_whole_at_once(&self->r, 20));
}

/* Make one system call. The child of a fork exits at once. */
static opaque long call_once(void *arg)
{
	FRAME();
	struct call *call = arg;
	long ret;

	NOTE();
	ret = raw_syscall(call->nr, call->a, call->b, call->c);
	if (!ret && call->nr == SYS_clone)
		raw_syscall(SYS_exit_group, 0, 0, 0);
	return ret;
}

/* These allocate while executable VMAs are write-locked, or are being changed. */
TEST_F(immediate, inside_the_allocator_and_mm)
{
	char *code = mmap(NULL, 3 * PAGE, PROT_READ | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS,
			  -1, 0);
	struct call calls[] = {
		{ SYS_clone, SIGCHLD }, { SYS_mprotect, (long)code + PAGE, PAGE, PROT_READ },
		{ SYS_munmap, (long)code, 3 * PAGE },
	};
	void *frames[20];
	int depth = backtrace(frames, ARRAY_SIZE(frames));

	for (unsigned int i = 0; i < ARRAY_SIZE(calls); i++) {
		unsigned int inside = 0;
		uint64_t start, end, last;
		long ret;

		perf_tracer.close(&self->r);
		self->r = (struct recording) { &perf_tracer };
		SAMPLE(&self->r,
		       { { "kmem/kmem_cache_alloc" }, { "mmap_lock/mmap_lock_released" } },
		       ONE_TASK, .pages = 256);
		start = now();
		ret = descend(20, call_once, &calls[i]);
		end = now();
		STOP(&self->r);
		if (ret > 0)
			wait_for(ret);
		for (unsigned int n = 0; n < self->r.nr_samples; n++) {
			struct sample *sample = &self->r.samples[n];

			/* Page faults add samples with other stacks. All must end in _start(). */
			if (sample->time < start || sample->time > end)
				continue;
			inside += has_frames(sample->stack, 1, noted);
			last = sample->stack->ips[sample->stack->nr - 1];
			ASSERT_EQ((uintptr_t)frames[depth - 1], last) {
				TH_LOG("in system call %ld", calls[i].nr);
			}
		}
		EXPECT_LT(0, inside);
	}
}

enum blocker { EPOLL_WAIT, NANOSLEEP, COND_WAIT };

static opaque long block_in_libc(void *how)
{
	FRAME();
	static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
	static pthread_cond_t cond = PTHREAD_COND_INITIALIZER;
	struct epoll_event event;

	NOTE();
	if (how == (void *)EPOLL_WAIT)
		return epoll_wait(epoll_create(1), &event, 1, -1);
	if (how == (void *)NANOSLEEP)
		return nanosleep(&(struct timespec){ 1000 }, NULL);
	pthread_mutex_lock(&mutex);
	return pthread_cond_wait(&cond, &mutex);
}

/* This runs under the run queue lock. */
TEST_F(immediate, off_cpu)
{
	static const long waits[] = { SYS_epoll_wait, SYS_clock_nanosleep, SYS_futex };

	SAMPLE(&self->r, { { "sched/sched_switch", "prev_state == 1" } });
	for (long how = EPOLL_WAIT; how <= COND_WAIT; how++) {
		unsigned int found = 0;
		pid_t pid = fork();

		if (!pid)
			_exit(descend(20, block_in_libc, (void *)how));
		wait_until_in(pid, waits[how]);
		STOP(&self->r);
		/* The wrapper has up to three frames, and block_in_libc() has one. */
		for (unsigned int from = 2; from <= 4; from++)
			found += count_with(&self->r, pid, from, noted);
		EXPECT_EQ(1, found);
		kill(pid, SIGKILL);
		wait_for(pid);
		perf_tracer.close(&self->r);
		self->r = (struct recording) { &perf_tracer };
		SAMPLE(&self->r, { { "sched/sched_switch", "prev_state == 1" } });
	}
}

TEST_F(immediate, uprobe_and_uretprobe)
{
	static struct stack before;

	add_probe('p', "entry", noted_syscall);
	add_probe('r', "return", below_plugin);
	for (int round = 0; round < 2; round++) {
		if (round)
			SAMPLE(&self->r,
			       { { "unwind/entry" }, { "unwind/return", "common_pid == 0" } },
			       ONE_TASK);
		descend(20, below_plugin, NULL);
		if (!round)
			before = *noted;
		asm volatile("" : "+r"(round));
	}
	STOP(&self->r);
	perf_tracer.close(&self->r);
	append_file(TRACEFS "/uprobe_events", "-:unwind/entry\n-:unwind/return\n");
	*noted = before;
	/* The compiler may have given each round its own call. */
	noted->nr--;
	EXPECT_TRUE(all_whole_at_once(&self->r, 1));
}

TEST_F(immediate, userstacktrace_option)
{
	struct stack *stack;

	self->r.tracer = &ftrace_tracer;
	instance_make(&self->r);
	instance_set(&self->r, "options/userstacktrace", "1");
	instance_set(&self->r, "events/syscalls/sys_enter_getppid/enable", "1");
	SYSCALL_AT(20, SYS_getppid);
	instance_set(&self->r, "tracing_on", "0");
	stack = parse_frames(read_file(instance_file(&self->r, "trace"), NULL), " =>  <");
	EXPECT_EQ(8, stack->nr);
	noted->nr = 7;
	EXPECT_TRUE(whole(stack));
}

#define WRITE_EVENT	"events/syscalls/sys_enter_write/"

TEST_F(immediate, histogram_key)
{
	int null = open("/dev/null", O_WRONLY);
	char *hist;

	self->r.tracer = &ftrace_tracer;
	instance_make(&self->r);
	if (access(instance_file(&self->r, WRITE_EVENT "hist"), F_OK))
		SKIP(return, "needs CONFIG_HIST_TRIGGERS");
	EXPECT_EQ(-EINVAL, write_file(instance_file(&self->r, WRITE_EVENT "trigger"),
				      "hist:keys=fd:vals=common_userstacktrace"));
	instance_set(&self->r, WRITE_EVENT "trigger",
		     "hist:keys=common_pid,common_userstacktrace:vals=count if count == 4321");
	for (int round = 0; round < 3; round++) {
		SYSCALL_AT(100, SYS_write, null, (long)noted, 4321);
		asm volatile("" : "+r"(round));
	}

	hist = read_file(instance_file(&self->r, WRITE_EVENT "hist"), NULL);
	EXPECT_NE(NULL, strstr(hist, "hist:keys=common_pid,common_userstacktrace:vals="));
	EXPECT_NE(NULL, strstr(hist, "hitcount:          3  count:      12963\n"));
	EXPECT_TRUE(whole(parse_frames(hist, "         0x")));
}

/* Each of these walks, and so hits the probes again. The task must get through. */
TEST_F(immediate, tracers_on_the_walker)
{
	static const char * const functions[] = {
		"unwind_immediate", "unwind_walk_run", "unwind_code_rule", "vma_peek",
		"handle_miss",
	};
	static struct recording traced = { &ftrace_tracer };
	through_t through = new_plugin("big", "so");
	long long walks = counter("immediate_walks");

	for (unsigned int i = 0; i < ARRAY_SIZE(functions); i++)
		add_kprobe("walker", functions[i]);
	set_executable(through, false);
	instance_make(&traced);
	instance_set(&traced, "options/userstacktrace", "1");
	instance_set(&traced, "events/unwind/walker/enable", "1");
	write_file(instance_file(&traced, "events/unwind/walker/trigger"),
		   "hist:keys=common_userstacktrace");
	SAMPLE(&self->r, { ON_ENTER(SYS_getppid), { "unwind/walker" } }, ONE_TASK, .pages = 256);
	set_executable(through, true);
	descend(20, call_plugin, through);
	descend(20, call_plugin, through);
	STOP(&self->r);
	perf_tracer.close(&self->r);
	ftrace_tracer.close(&traced);
	EXPECT_EQ(0, remove_kprobes("walker"));

	EXPECT_LE(1, count_with(&self->r, 0, 1, noted));
	EXPECT_LT(walks + 2, counter("immediate_walks"));
}

TEST_HARNESS_MAIN
