// SPDX-License-Identifier: GPL-2.0
/* What only ftrace has: instances, triggers, and the names of files. */
#include <fcntl.h>
#include <limits.h>
#include <linux/io_uring.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "fixture.h"
#include "ftrace.h"

#define GETPPID		"events/syscalls/sys_enter_getppid/"

RECORDING_FIXTURE(ftrace)
RECORDING_VARIANT(ftrace, fp, ftrace, false);

static unsigned int occurrences(const char *haystack, const char *needle)
{
	unsigned int count = 0;

	while ((haystack = strstr(haystack, needle))) {
		haystack++;
		count++;
	}
	return count;
}

TEST_F(ftrace, nothing_without_the_option)
{
	static struct recording asking = { &ftrace_tracer };

	instance_make(&self->r);
	instance_set(&self->r, GETPPID "enable", "1");
	RECORD(&asking, { ON_ENTER(SYS_getppid) });
	SYSCALL_AT(20, SYS_getppid);
	STOP(&asking);
	asking.tracer->close(&asking);
	STOP(&self->r);
	EXPECT_TRUE(all_whole(&asking, 1));
	EXPECT_EQ(1, occurrences(self->r.trace, "sys_getppid"));
	EXPECT_EQ(0, occurrences(self->r.trace, "user_unwind"));
}

TEST_F(ftrace, only_the_instance_that_asked)
{
	static struct recording other = { &ftrace_tracer };

	RECORD(&self->r, { ON_ENTER(SYS_getppid) });
	RECORD(&other, { ON_ENTER(SYS_getsid) });
	SYSCALL_AT(20, SYS_getppid);
	STOP(&other);
	other.tracer->close(&other);
	STOP(&self->r);
	EXPECT_TRUE(all_whole(&self->r, 1));
	EXPECT_EQ(0, occurrences(other.trace, "user_unwind"));
}

/* It has an address space and a copy of user registers, but never returns to user mode. */
TEST_F(ftrace, io_worker_gets_no_cookie)
{
	struct io_uring_params params = { .flags = IORING_SETUP_SQPOLL, .sq_thread_idle = 1 };
	unsigned int tries;

	RECORD(&self->r, { { "sched/sched_switch", "prev_comm ~ \"iou-sqp*\"" } });
	instance_set(&self->r, "set_event_pid", "\n");
	ASSERT_LE(0, syscall(SYS_io_uring_setup, 4, &params));
	for (tries = 0; tries < 300; tries++) {
		if (strstr(read_file(instance_file(&self->r, "trace"), NULL), "prev_comm=iou-sqp"))
			break;
		usleep(100000);
	}
	STOP(&self->r);
	EXPECT_LT(0, occurrences(self->r.trace, "prev_comm=iou-sqp"));
	EXPECT_EQ(0, occurrences(self->r.trace, "user_unwind"));
}

static void ignore(int signal)
{
}

/* The signal is picked after the first instance has had its stack. */
TEST_F(ftrace, instance_that_asks_late)
{
	static struct recording late = { &ftrace_tracer };

	signal(SIGUSR1, ignore);
	RECORD(&self->r, { ON_ENTER(SYS_kill) });
	RECORD(&late, { { "signal/signal_deliver" } });
	descend(20, signal_self, (void *)SIGUSR1);
	STOP(&late);
	late.tracer->close(&late);
	STOP(&self->r);
	ASSERT_TRUE(all_whole(&self->r, 1));
	ASSERT_TRUE(all_whole(&late, 1));
	EXPECT_EQ(self->r.samples[0].cookie, late.samples[0].cookie);
	EXPECT_EQ(1, self->r.nr_records);
}

/* More than a word has bits. */
#define INSTANCES	70

TEST_F(ftrace, many_instances)
{
	struct recording *many = calloc(INSTANCES, sizeof(*many));
	unsigned int i;

	for (i = 0; i < INSTANCES; i++) {
		many[i].tracer = &ftrace_tracer;
		snprintf(many[i].instance, sizeof(many[i].instance),
			 TRACEFS "/instances/unwind-many-%u", i);
		ASSERT_EQ(0, mkdir(many[i].instance, 0700));
		instance_set(&many[i], "buffer_size_kb", "8");
		instance_set(&many[i], "options/userstacktrace_delay", "1");
		instance_set(&many[i], "events/syscalls/sys_enter_getsid/enable", "1");
	}
	SYSCALL_AT(20, SYS_getsid);
	for (i = 0; i < INSTANCES; i++) {
		STOP(&many[i]);
		EXPECT_EQ(1, count_with(&many[i], getpid(), 1, noted));
		ftrace_tracer.close(&many[i]);
	}
}

TEST_F(ftrace, stacktrace_trigger)
{
	char *kernel, *cookie;

	instance_make(&self->r);
	instance_set(&self->r, GETPPID "trigger", "stacktrace");
	SYSCALL_AT(10, SYS_getppid);
	instance_set(&self->r, "options/userstacktrace_delay", "1");
	SYSCALL_AT(20, SYS_getppid);
	STOP(&self->r);
	ASSERT_TRUE(all_whole(&self->r, 1));

	cookie = strstr(self->r.trace, "user_unwind_cookie");
	kernel = strstr(cookie, "<stack trace>");
	EXPECT_EQ(2, occurrences(self->r.trace, "<stack trace>"));
	EXPECT_EQ(NULL, kernel);
}

TEST_F(ftrace, userstacktrace_trigger)
{
	const char *trigger = "events/syscalls/sys_enter_getsid/trigger";
	long pid;

	instance_make(&self->r);
	instance_set(&self->r, GETPPID "enable", "1");
	instance_set(&self->r, trigger, "userstacktrace:2 if pid > 1000002");
	EXPECT_NE(NULL, strstr(read_file(instance_file(&self->r, trigger), NULL),
			       "userstacktrace:count=2 if pid > 1000002"));
	for (pid = 1000000; pid < 1000008; pid++)
		SYSCALL_AT(20, SYS_getsid, pid);
	getppid();
	instance_set(&self->r, trigger, "!userstacktrace");
	EXPECT_NE(NULL, strstr(read_file(instance_file(&self->r, trigger), NULL),
			       "Available triggers"));
	STOP(&self->r);
	EXPECT_TRUE(all_whole(&self->r, 2));
	EXPECT_EQ(0, occurrences(self->r.trace, "<stack trace>"));
}

TEST_F(ftrace, sched_switch)
{
	RECORD(&self->r, { { "sched/sched_switch" } });
	SYSCALL_AT(20, SYS_nanosleep, (long)&(struct timespec){ .tv_nsec = 50000000 });
	STOP(&self->r);
	EXPECT_LE(1, count_with(&self->r, getpid(), 1, noted));
}

/* This also traces the walker, the callback and the exit path. */
TEST_F(ftrace, function_tracer)
{
	unsigned int i;
	int on;

	instance_make(&self->r);
	instance_set(&self->r, "set_ftrace_pid", text("%d", getpid()));
	instance_set(&self->r, "tracing_on", "0");
	instance_set(&self->r, "current_tracer", "function");
	instance_set(&self->r, "options/userstacktrace_delay", "1");
	/* Open it first. Tracing every function of open() could wrap the buffer. */
	on = open(instance_file(&self->r, "tracing_on"), O_WRONLY);
	ASSERT_EQ(1, write(on, "1", 1));
	for (i = 0; i < 3; i++)
		SYSCALL_AT(20, SYS_getppid);
	ASSERT_EQ(1, write(on, "0", 1));
	close(on);
	instance_set(&self->r, "options/userstacktrace_delay", "0");
	self->r.trace = read_file(instance_file(&self->r, "trace"), NULL);
	parse_trace(&self->r, self->r.trace);
	EXPECT_LT(0, occurrences(self->r.trace, "unwind_walk_run <-"));
	EXPECT_LT(3, count_with(&self->r, getpid(), 1, noted));
}

/* Without tables, a stack ends in the C library unless that has frame pointers. */
#ifdef __aarch64__
#define WITHOUT_TABLES	" reason=none\n"
#else
#define WITHOUT_TABLES	" reason=no_frame_pointer\n"
#endif

TEST_F(ftrace, trace_pipe_continues_a_deep_stack)
{
	char *trace = calloc(1, 1 << 20);
	size_t used = 0;
	ssize_t got;
	int fd;

	RECORD(&self->r, { ON_ENTER(SYS_getppid) });
	SYSCALL_AT(1000, SYS_getppid);
	fd = open(instance_file(&self->r, "trace_pipe"), O_RDONLY | O_NONBLOCK);
	while ((got = read(fd, trace + used, (1 << 20) - 1 - used)) > 0)
		used += got;
	close(fd);
	parse_trace(&self->r, trace);
	EXPECT_TRUE(all_whole(&self->r, 1));
	EXPECT_LT(1, occurrences(trace, "user_unwind_stack"));
	EXPECT_EQ(occurrences(trace, "user_unwind_stack"), occurrences(trace, WITHOUT_TABLES));
}

/* Code that makes a system call and returns, in this file, or in none with -1. */
static step_t code_in_fd(int fd, int flags)
{
	static const char code[] = JIT_GETPPID;
	char *page;

	if (fd >= 0 && pwrite(fd, code, sizeof(code), 2 * PAGE) < 0)
		fail("cannot write code");
	page = mmap(NULL, PAGE, PROT_READ | PROT_WRITE | PROT_EXEC, flags, fd, 2 * PAGE);
	if (page == MAP_FAILED)
		fail("cannot map code");
	copy_code(page, code, sizeof(code));
	close(fd);
	return (void *)page;
}

static step_t code_in(const char *path)
{
	return code_in_fd(open(path, O_RDWR | O_CREAT | O_EXCL, 0700), MAP_PRIVATE);
}

TEST_F(ftrace, frame_without_a_file)
{
	step_t code[] = {
		code_in_fd(-1, MAP_PRIVATE | MAP_ANONYMOUS),
		code_in_fd(-1, MAP_SHARED | MAP_ANONYMOUS),
		code_in_fd(memfd_create("jit", 0), MAP_SHARED),
	};
	unsigned int i;

	RECORD(&self->r, { ON_ENTER(SYS_getppid) });
	for (i = 0; i < ARRAY_SIZE(code); i++)
		code[i](NULL);
	STOP(&self->r);
	for (i = 0; i < ARRAY_SIZE(code); i++)
		EXPECT_EQ(1, occurrences(self->r.trace,
					 text("\n => %p\n", (char *)code[i] + JIT_GETPPID_IP)));
}

TEST_F(ftrace, path_cannot_forge_a_line)
{
	char *path = strdup(temporary("a\n => b\\ c\303\244"));
	pid_t pid;

	RECORD(&self->r, { ON_ENTER(SYS_getppid) });
	pid = fork();
	if (!pid)
		_exit(code_in(path)(NULL) <= 0);
	EXPECT_EQ(0, wait_for(pid));
	unlink(path);
	STOP(&self->r);
	EXPECT_EQ(1, occurrences(self->r.trace, text("-a\\012 => b\\134 c\\303\\244+%#lx\n",
						     2UL * PAGE + JIT_GETPPID_IP)));
	EXPECT_EQ(0, occurrences(self->r.trace, "\n => b"));
}

TEST_F(ftrace, paths_are_right_after_the_buffer_wraps)
{
	step_t code[2] = { code_in(temporary("first")), code_in(temporary("second")) };
	unsigned int i, delivered = 0;

	RECORD(&self->r, { ON_ENTER(SYS_getppid) });
	instance_set(&self->r, "buffer_size_kb", "8");
	ASSERT_TRUE(pin_to_cpu(0));
	for (i = 0; i < 500; i++) {
		if (i == 100)
			instance_set(&self->r, "trace", "\n");
		code[i % 2](NULL);
	}
	STOP(&self->r);
	unlink(temporary("first"));
	unlink(temporary("second"));

	ASSERT_GT(400, self->r.nr_samples);
	for (i = 0; i < self->r.nr_samples; i++) {
		struct sample *sample = &self->r.samples[self->r.nr_samples - 1 - i];

		delivered += sample->delivered;
		EXPECT_EQ((uintptr_t)code[(i + 1) % 2] + JIT_GETPPID_IP, sample->stack->ips[0]);
	}
	EXPECT_LE(10, delivered);
}

static void *load(void *running)
{
	while (__atomic_load_n((int *)running, __ATOMIC_RELAXED))
		SYSCALL_AT(20, SYS_getppid);
	return NULL;
}

TEST_F(ftrace, toggled_and_removed_under_load)
{
	unsigned int round, i, good = 0;
	pthread_t thread;
	int running = 1;

	pthread_create(&thread, NULL, load, &running);
	for (round = 0; round < 3; round++) {
		self->r = (struct recording) { &ftrace_tracer };
		RECORD(&self->r, { ON_ENTER(SYS_getppid) });
		instance_set(&self->r, "buffer_size_kb", "16");
		instance_set(&self->r, "set_event_pid", "\n");
		for (i = 0; i < 11; i++) {
			instance_set(&self->r, "options/userstacktrace_delay", i % 2 ? "0" : "1");
			usleep(20000);
		}
		instance_set(&self->r, "tracing_on", "0");
		parse_trace(&self->r, read_file(instance_file(&self->r, "trace"), NULL));
		instance_set(&self->r, "tracing_on", "1");
		ftrace_tracer.close(&self->r);
		for (i = 0; i < self->r.nr_samples; i++) {
			if (self->r.samples[i].delivered)
				ASSERT_TRUE(whole(self->r.samples[i].stack));
			good += self->r.samples[i].delivered;
		}
	}
	__atomic_store_n(&running, 0, __ATOMIC_RELAXED);
	pthread_join(thread, NULL);
	EXPECT_LT(0, good);
}

TEST_HARNESS_MAIN
