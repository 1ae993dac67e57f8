// SPDX-License-Identifier: GPL-2.0
/* A traced task, and the tracer that stops, while locks, swap and memory are scarce. */
#include <linux/loop.h>
#include <pthread.h>
#include <sys/ioctl.h>
#include <sys/swap.h>

#include "../../../../kernel/unwind/tests/test_unwind.h"
#include "fuse.h"
#include "ftrace.h"

#define STACK_SIZE	(64 * PAGE)
#define SAMPLES		50
#define SLEEPERS	100

RECORDING_FIXTURE(load)
RECORDING_VARIANT(load, perf, perf, true);

static char *map_stack(int flags)
{
	return mmap(NULL, STACK_SIZE, PROT_READ | PROT_WRITE, flags | MAP_ANONYMOUS, -1, 0);
}

/**
 * struct holder - two threads that make mmap_lock unavailable
 * @server: the file system, which stalls
 * @page: a page of its file. One thread reads that through /proc, with the lock held.
 * @threads: that thread, and one that then waits for the lock as a writer
 * @go: the pipe on which each waits for its turn
 * @tids: their IDs
 * @watcher: a process that starts the writer, and exits once that is asleep
 */
struct holder {
	struct server	*server;
	char		*page;
	pthread_t	threads[2];
	int		go[2][2];
	pid_t		tids[2];
	pid_t		watcher;
};

static struct holder holder;

static void *holder_main(void *arg)
{
	int mem = open("/proc/self/mem", O_RDONLY), i = !!arg;
	char byte;

	__atomic_store_n(&holder.tids[i], gettid(), __ATOMIC_RELAXED);
	if (read(holder.go[i][0], &byte, 1) != 1)
		return NULL;
	if (i)
		return map_stack(MAP_PRIVATE);
	return (void *)pread(mem, &byte, 1, (uintptr_t)holder.page);
}

/* Everything that needs the lock itself, as some page faults do, is done here beforehand. */
static void prepare_holder(void)
{
	int fd;

	holder.server = new_server("fp", STALL);
	for (long i = 0; i < 2; i++) {
		if (pipe(holder.go[i]) ||
		    pthread_create(&holder.threads[i], NULL, holder_main, (void *)i))
			fail("cannot start a thread");
		while (!__atomic_load_n(&holder.tids[i], __ATOMIC_RELAXED))
			usleep(1000);
		wait_until_in(holder.tids[i], SYS_read);
	}

	holder.watcher = fork();
	if (!holder.watcher) {
		wait_for_delay(holder.server);
		if (write(holder.go[1][1], "", 1) == 1)
			wait_until_in(holder.tids[1], SYS_mmap);
		_exit(0);
	}
	enter_mount(holder.server);
	fd = open("plugin.so", O_RDONLY);
	leave_mount();
	if (mlockall(MCL_CURRENT))
		fail("cannot lock the memory");
	holder.page = mmap(NULL, PAGE, PROT_READ, MAP_PRIVATE, fd, 16 * PAGE);
}

static void hold_lock(void)
{
	if (write(holder.go[0][1], "", 1) != 1 || wait_for(holder.watcher))
		fail("cannot have the lock held");
}

static void release_lock(void)
{
	__atomic_store_n(&holder.server->manner, RESPOND, __ATOMIC_RELAXED);
	pthread_join(holder.threads[0], NULL);
	pthread_join(holder.threads[1], NULL);
}

static long sleeps;

/* The first round faults in all that the second needs, which has the lock against it. */
static opaque long sample_under_held_lock(void *invalid_fp)
{
	FRAME();

	for (int round = 0; round < 2; round++) {
		if (round)
			hold_lock();
		sleeps = count_sleeps();
		for (int i = 0; i < SAMPLES; i++) {
			if (invalid_fp)
				getppid_with_fp(invalid_fp);
			else
				SYSCALL_AT(20, SYS_getppid);
			asm volatile("" : "+r"(i), "+r"(round));
		}
		sleeps = count_sleeps() - sleeps;
	}
	release_lock();
	return 0;
}

TEST_F(load, held_lock_and_an_ordinary_stack)
{
	prepare_holder();
	RECORD(&self->r, { ON_ENTER(SYS_getppid) }, ONE_TASK);
	descend(5, sample_under_held_lock, NULL);
	STOP(&self->r);
	EXPECT_EQ(0, sleeps);
	EXPECT_TRUE(all_whole(&self->r, 2 * SAMPLES));
}

TEST_F(load, held_lock_and_a_stray_frame_pointer)
{
	char *untouched;

	prepare_holder();
	untouched = map_stack(MAP_PRIVATE);
	RECORD(&self->r, { ON_ENTER(SYS_getppid) }, ONE_TASK);
	descend(5, sample_under_held_lock, untouched + 8 * PAGE);
	STOP(&self->r);
	EXPECT_EQ(0, sleeps);
	EXPECT_EQ(2 * SAMPLES, self->r.nr_records);
	EXPECT_FALSE(page_is_present(untouched + 8 * PAGE));
}

struct coroutine {
	char	*stack;
	step_t	main;
	int	ready, go;
};

/* call_on_stack() returns to here. */
static opaque long run_coroutine(void *arg)
{
	FRAME();
	struct coroutine *co = arg;

	enter_frame(NULL);
	return call_on_stack(co->stack + STACK_SIZE, co->main, co);
}

static bool finished;

static void *protect_forever(void *page)
{
	while (!__atomic_load_n(&finished, __ATOMIC_RELAXED)) {
		mprotect(page, PAGE, PROT_READ);
		mprotect(page, PAGE, PROT_READ | PROT_WRITE);
	}
	return NULL;
}

/* Each change of the other mapping makes the walk look its stack up again. */
static opaque long sample_beside_mprotect(void *arg)
{
	FRAME();
	struct coroutine *co = arg;
	pthread_t thread;

	for (int i = 0; i <= 10 * SAMPLES; i++) {
		SYSCALL_AT(20, SYS_getppid);
		getppid_with_fp(co->stack + 8 * PAGE);
		if (!i) {
			pthread_create(&thread, NULL, protect_forever, co->stack);
			getppid_with_fp(NULL);
			sleeps = count_sleeps();
		}
		asm volatile("" : "+r"(i));
	}
	sleeps = count_sleeps() - sleeps;
	__atomic_store_n(&finished, true, __ATOMIC_RELAXED);
	return pthread_join(thread, NULL);
}

TEST_F(load, stack_in_a_mapping_that_another_thread_changes)
{
	struct coroutine co = { map_stack(MAP_PRIVATE), sample_beside_mprotect };

	RECORD(&self->r, { ON_ENTER(SYS_getppid) }, ONE_TASK, .pages = 256);
	descend(5, run_coroutine, &co);
	STOP(&self->r);
	EXPECT_EQ(0, sleeps);
	EXPECT_EQ(10 * SAMPLES + 1, count_with(&self->r, 0, 1, noted));
}

static void *sleeper(void *tid)
{
	__atomic_store_n((pid_t *)tid, gettid(), __ATOMIC_RELAXED);
	SYSCALL_AT(20, SYS_pause);
	return NULL;
}

static void start_sleepers(struct recording *r)
{
	static pid_t tids[SLEEPERS];
	pthread_t thread;

	RECORD(r, { ON_ENTER(SYS_pause) });
	for (int i = 0; i < SLEEPERS; i++) {
		if (pthread_create(&thread, NULL, sleeper, &tids[i]))
			fail("cannot start a thread");
		while (!__atomic_load_n(&tids[i], __ATOMIC_RELAXED))
			sched_yield();
		wait_until_in(tids[i], SYS_pause);
	}
}

TEST_F(load, stopping_while_the_lock_is_held)
{
	prepare_holder();
	start_sleepers(&self->r);
	hold_lock();
	for (unsigned int i = self->r.nr_fds; i--;)
		raw_syscall(SYS_ioctl, self->r.fds[i], PERF_EVENT_IOC_DISABLE, 0);
	release_lock();
	perf_collect(&self->r);
	EXPECT_LE(2 * SLEEPERS, self->r.records.nr);
	STOP(&self->r);
	EXPECT_EQ(SLEEPERS, count_with(&self->r, 0, 1, noted));
}

TEST_F(load, prctl_delivers_the_stacks_of_sleepers)
{
	unsigned int records = 0;

	start_sleepers(&self->r);
	ASSERT_EQ(0, prctl(PR_TASK_PERF_EVENTS_DISABLE));
	perf_collect(&self->r);
	for (size_t i = 0; i < self->r.records.nr; i++)
		records += self->r.records.all[i]->type == PERF_RECORD_CALLCHAIN_DEFERRED;
	EXPECT_EQ(SLEEPERS, records);
	STOP(&self->r);
	EXPECT_EQ(SLEEPERS, count_with(&self->r, 0, 1, noted));
}

static opaque long pause_below_plugin(void *unused)
{
	return SYSCALL_AT(3, SYS_pause);
}

static void on_alarm(int signal)
{
}

/*
 * The sleeper's tables are on a file system that hangs. A wait that ends by its timeout
 * makes the tracer back off, so its next stop tells whether the signal has ended this one.
 */
TEST_F(load, signal_ends_the_wait_of_a_stop)
{
	struct server *both[] = { new_server("fp", HANG), new_server("fp", HANG) };
	void *unused;

	signal(SIGALRM, on_alarm);
	for (int round = 0; round < 2; round++) {
		through_t through = map_from(both[round], 0);
		pid_t pid, signaller;

		perf_tracer.close(&self->r);
		self->r = (struct recording) { &perf_tracer };
		RECORD(&self->r, { ON_ENTER(SYS_getppid) }, ONE_TASK);
		descend(1, below_plugin, NULL);
		perf_tracer.close(&self->r);
		self->r = (struct recording) { &perf_tracer };
		RECORD(&self->r, { ON_ENTER(SYS_pause) });
		pid = fork();
		if (!pid)
			_exit(through(pause_below_plugin, NULL, &unused));
		wait_until_in(pid, SYS_pause);

		/* It fails unless it finds the tracer asleep in the ioctl. */
		signaller = fork();
		if (!signaller) {
			wait_for_delay(both[round]);
			wait_until_in(getppid(), SYS_ioctl);
			_exit(kill(getppid(), SIGALRM));
		}
		STOP(&self->r);
		EXPECT_EQ(0, wait_for(signaller));
		EXPECT_EQ(1, count_with(&self->r, pid, 1, noted));
		kill(pid, SIGKILL);
		wait_for(pid);
		stop_server(both[round], through);
	}
}

/* Exits with 0 if the lookup on the second file system does not wait. */
static __noreturn void look_up_on_both(through_t *through)
{
	descend(1, call_plugin, through[0]);
	sleeps = count_sleeps();
	descend(1, call_plugin, through[1]);
	_exit(sleeps != count_sleeps());
}

/* The build ID is in the first page, which the file systems do not deliver. */
TEST_F(load, ftrace_lookup_holds_up_no_cancel_and_backs_off)
{
	struct server *both[] = { new_server("fp", HANG), new_server("fp", HANG) };
	static struct test_unwind_call call = { .works = 1 };
	through_t through[2];
	int module;
	pid_t pid;

	load_module("kernel/unwind/tests", "test_unwind", "");
	module = open(DEBUGFS "/test_unwind", O_RDONLY);
	if (module < 0)
		SKIP(return, "needs CONFIG_UNWIND_USER_TEST_MODULE");
	ASSERT_EQ(0, ioctl(module, TEST_UNWIND_INIT, &call));
	ASSERT_EQ(0, write_file(SYSCTL_TABLES, "0"));
	for (int i = 0; i < 2; i++) {
		both[i]->headers = true;
		through[i] = map_from(both[i], 0);
	}

	self->r.tracer = &ftrace_tracer;
	RECORD(&self->r, { ON_ENTER(SYS_getppid) });
	pid = fork();
	if (!pid) {
		for (int i = 0; i < 2; i++)
			__atomic_load_n((char *)through[i], __ATOMIC_RELAXED);
		look_up_on_both(through);
	}
	wait_for_delay(both[0]);
	EXPECT_EQ(0, ioctl(module, TEST_UNWIND_CANCEL, &call));
	EXPECT_EQ(0, both[1]->delays);
	EXPECT_EQ(SYS_getppid, read_number(text("/proc/%d/syscall", pid), ""));
	EXPECT_EQ(0, wait_for(pid));

	ftrace_tracer.close(&self->r);
	write_file(SYSCTL_TABLES, "1");
	stop_server(both[0], through[0]);
	stop_server(both[1], through[1]);
}

static opaque long spin_for_samples(void *unused)
{
	for (uint64_t end = now() + 1000000000; now() < end;) {
		for (int i = 0; i < 100000; i++)
			asm volatile("");
	}
	return 0;
}

static unsigned int count_throttles(unsigned int percent)
{
	struct perf_event_attr attr = event_attr("cpu-clock");
	struct records records = {};
	unsigned int throttles = 0;
	struct ring ring;
	int fd;

	change_setting("/proc/sys/kernel/perf_cpu_time_max_percent", percent);
	attr.sample_period = 250000;
	attr.defer_callchain = 1;
	attr.exclude_callchain_kernel = 1;
	attr.disabled = 0;
	fd = open_event(&attr, 0, -1);
	ring_map(&ring, fd, 256);
	descend(1000, spin_for_samples, NULL);
	ioctl(fd, PERF_EVENT_IOC_DISABLE, 0);
	ring_read(&ring, &records);
	for (size_t i = 0; i < records.nr; i++)
		throttles += records.all[i]->type == PERF_RECORD_THROTTLE;
	ring_unmap(&ring);
	close(fd);
	return throttles;
}

/* The rate is far below perf_event_max_sample_rate, so only the walks' time can throttle. */
TEST_F(load, deep_walks_are_throttled)
{
	change_setting(SYSCTL_DEPTH, 1270);
	change_setting("/proc/sys/kernel/perf_event_max_sample_rate", 100000);
	EXPECT_LT(0, count_throttles(1));
	EXPECT_EQ(0, count_throttles(100));
}

TEST_F(load, disabled_inherited_event_gets_no_records)
{
	static struct recording other = { &perf_tracer };
	size_t records;
	int go[2];
	pid_t pid;

	ASSERT_EQ(0, pipe(go));
	RECORD(&self->r, { ON_ENTER(SYS_getppid) });
	RECORD(&other, { ON_ENTER(SYS_getppid) });
	pid = fork();
	if (!pid) {
		if (read(go[0], go, 1) == 1)
			prctl(PR_SET_NAME, "renamed");
		_exit(SYSCALL_AT(20, SYS_getppid) <= 0);
	}
	STOP(&self->r);
	records = self->r.records.nr;
	ASSERT_EQ(1, write(go[1], "", 1));
	EXPECT_EQ(0, wait_for(pid));
	perf_collect(&self->r);
	EXPECT_EQ(records, self->r.records.nr);
	STOP(&other);
	EXPECT_TRUE(all_whole(&other, 1));
}

/* Such an event cannot have a buffer of its own. */
TEST_F(load, inherited_event_for_any_cpu_with_another_buffer)
{
	struct perf_event_attr attr = event_attr("syscalls/sys_enter_getppid");
	pid_t pid;
	int fd;

	RECORD(&self->r, { { "dummy" } }, ONE_TASK);
	attr.disabled = 0;
	attr.inherit = 1;
	attr.defer_callchain = 1;
	attr.defer_output = 1;
	fd = open_event(&attr, 0, -1);
	ASSERT_EQ(0, ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, self->r.fds[0]));
	pid = fork();
	if (!pid)
		_exit(SYSCALL_AT(20, SYS_getppid) <= 0);
	EXPECT_EQ(0, wait_for(pid));
	STOP(&self->r);
	EXPECT_TRUE(all_whole(&self->r, 1));
}

/* With the outer frames in swap and all else locked, wait for the parent, sample, and exit. */
static opaque long sample_when_told(void *arg)
{
	FRAME();
	struct coroutine *co = arg;
	char *outer = co->stack + STACK_SIZE - 16 * PAGE, byte;
	int ready = co->ready, go = co->go;

	NOTE();
	raw_syscall(SYS_mlockall, MCL_CURRENT, 0, 0);
	raw_syscall(SYS_munlock, (long)outer, 16 * PAGE, 0);
	for (int tries = 0; tries < 3; tries++)
		raw_syscall(SYS_madvise, (long)outer, 16 * PAGE, MADV_PAGEOUT);
	raw_syscall(SYS_write, ready, (long)"", 1);
	raw_syscall(SYS_read, go, (long)&byte, 1);
	raw_syscall(SYS_getppid, 0, 0, 0);
	return raw_syscall(SYS_exit_group, 0, 0, 0);
}

static opaque long descend_to_swap(void *co)
{
	FRAME();

	return descend_fat(20, sample_when_told, co);
}

/* Start a child in a new cgroup, and wait until its stack is in swap. *@go lets it sample. */
static pid_t start_swapped_child(const char *cgroup, const char *swap_max, int *go)
{
	int ready[2], told[2];
	pid_t pid;

	if (pipe(ready) || pipe(told) || mkdir(cgroup, 0700) ||
	    write_file(text("%s/memory.swap.max", cgroup), swap_max))
		fail("cannot make %s", cgroup);
	pid = fork();
	if (!pid) {
		write_file(text("%s/cgroup.procs", cgroup), "0");
		pin_to_cpu(0);
		/* With swap, the walk is to get that far, so let it allocate its buffers now. */
		if (strcmp(swap_max, "0"))
			getppid();
		descend(5, run_coroutine, &(struct coroutine){
			map_stack(MAP_PRIVATE), descend_to_swap, ready[1], told[0] });
	}
	if (read(ready[0], go, 1) != 1)
		fail("the child has died");
	wait_until_in(pid, SYS_read);
	*go = told[1];
	return pid;
}

static bool has_swap_and_memcg(void)
{
	return read_number("/proc/meminfo", "SwapFree:") > 0 &&
	       !write_file(CGROUPS "/cgroup.subtree_control", "+memory");
}

TEST_F(load, cgroup_at_its_limit)
{
	char *cgroup = strdup(text(CGROUPS "/unwind-%d", getpid()));

	if (!has_swap_and_memcg())
		SKIP(return, "needs swap, and the memory controller on cgroup2");
	RECORD(&self->r, { ON_ENTER(SYS_getppid) });
	for (int swap = 0; swap < 2; swap++) {
		int go;
		pid_t pid = start_swapped_child(cgroup, swap ? "max" : "0", &go);

		EXPECT_EQ(swap, read_number(text("%s/memory.swap.current", cgroup), "") > 0);
		/* Nothing more can go to swap. A low memory.high frees all that can be freed. */
		EXPECT_EQ(0, write_file(text("%s/memory.swap.max", cgroup), "0"));
		EXPECT_EQ(0, write_file(text("%s/memory.high", cgroup), "0"));
		EXPECT_EQ(0, write_file(text("%s/memory.high", cgroup), "max"));
		EXPECT_EQ(0, write_file(text("%s/memory.max", cgroup),
					read_file(text("%s/memory.current", cgroup), NULL)));
		ASSERT_EQ(1, write(go, "", 1));
		EXPECT_EQ(0, wait_for(pid));
		EXPECT_EQ(0, read_number(text("%s/memory.events", cgroup), "oom "));
		rmdir(cgroup);
	}
	STOP(&self->r);
	EXPECT_EQ(3, self->r.nr_records);
}

/* Whatever the priority of @device, a CPU first takes the slots that it has set aside. */
static void use_up_other_slots(const char *device)
{
	long used = 0;

	pin_to_cpu(0);
	while (!used) {
		madvise(memset(map_stack(MAP_PRIVATE), 1, STACK_SIZE), STACK_SIZE, MADV_PAGEOUT);
		if (sscanf(strstr(read_file("/proc/swaps", NULL), device), "%*s %*s %*d %ld",
			   &used) != 1)
			fail("cannot read /proc/swaps");
	}
}

/* Swap on a loop device, whose file is served by @s. Returns the device's path. */
static char *swap_on_server(struct server *s)
{
	struct loop_config config = { .info.lo_flags = LO_FLAGS_AUTOCLEAR };
	char *path = strdup(text("/dev/loop%d", ioctl(open("/dev/loop-control", O_RDWR),
						      LOOP_CTL_GET_FREE)));
	int loop;

	s->uncached = true;
	s->plugin.size = 1024 * PAGE;
	s->plugin.bytes = calloc(1024, PAGE);
	/* The header's version, its last page, and its magic. The first pages do not stall. */
	memcpy(s->plugin.bytes + 1024, (uint32_t []){ 1, 1023 }, 8);
	memcpy(s->plugin.bytes + PAGE - 10, "SWAPSPACE2", 10);
	enter_mount(s);
	config.fd = open("plugin.so", O_RDWR);
	leave_mount();
	loop = open(path, O_RDWR);
	if (ioctl(loop, LOOP_CONFIGURE, &config) || swapon(path, SWAP_FLAG_PREFER | 100))
		fail("cannot swap on %s: %m", path);
	use_up_other_slots(path);
	close(loop);
	close(config.fd);
	return path;
}

TEST_F(load, stack_on_a_slow_swap_device)
{
	char *cgroup = strdup(text(CGROUPS "/unwind-%d", getpid())), *device;
	struct server *s = new_server("fp", RESPOND);
	static struct recording locks = { &perf_tracer };
	unsigned int before;
	pid_t pid;
	int go;

	if (!has_swap_and_memcg() || access("/dev/loop-control", F_OK))
		SKIP(return, "needs swap, loop devices, and the memory controller on cgroup2");
	device = swap_on_server(s);
	RECORD(&self->r, { ON_ENTER(SYS_getppid) });
	pid = start_swapped_child(cgroup, "max", &go);
	/* The pages stay in the swap cache until they have been written. */
	for (int tries = 0; tries < 20 ||
	     read_number(text("%s/memory.stat", cgroup), "swapcached "); tries++) {
		usleep(10000);
		write_file(text("%s/memory.reclaim", cgroup), "1G");
	}
	RECORD(&locks, { { "mmap_lock/mmap_lock_acquire_returned" } }, ONE_TASK, pid,
	       .immediate = true);

	s->manner = STALL;
	ASSERT_EQ(1, write(go, "", 1));
	wait_for_delay(s);
	perf_collect(&locks);
	before = locks.records.nr;
	kill(pid, SIGKILL);
	EXPECT_EQ(SIGKILL, wait_for(pid));
	EXPECT_EQ(0, before);

	s->manner = RESPOND;
	EXPECT_EQ(0, swapoff(device));
	rmdir(cgroup);
	STOP(&self->r);
	EXPECT_EQ(2, self->r.nr_records);
}

TEST_HARNESS_MAIN
