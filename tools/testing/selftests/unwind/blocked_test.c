// SPDX-License-Identifier: GPL-2.0
/* /proc/PID/task/TID/user_stack, in a program without frame pointers and with no tracer. */
#include <pthread.h>
#include <sched.h>

#include "synthetic.h"

#define USER		1234
#define STACK_SIZE	(64 * PAGE)

static pid_t child;

DEFAULTS_FIXTURE(blocked, child ? kill_and_wait(child) : (void)0);

static char last_line[64];

static int open_stack(pid_t pid, pid_t tid)
{
	int fd = open(text("/proc/%d/task/%d/user_stack", pid, tid), O_RDONLY);

	return fd < 0 ? -errno : fd;
}

/* Returns 0 or a negative errno. */
static int read_stack(int fd, struct stack *stack)
{
	static char contents[MAX_FRAMES * 20];
	ssize_t size = fd < 0 ? fd : pread(fd, contents, sizeof(contents) - 1, 0);
	char *line = contents;

	if (size < 0)
		return fd < 0 ? fd : -errno;
	contents[size] = '\0';
	for (stack->nr = 0; !strncmp(line, "0x", 2); line++)
		stack->ips[stack->nr++] = strtoull(line, &line, 16);
	snprintf(last_line, sizeof(last_line), "%.60s", line);
	return 0;
}

static bool is_whole(pid_t pid)
{
	struct stack *stack = new_stack();
	int err = read_stack(open_stack(pid, pid), stack);

	if (err)
		fail("cannot read the stack of %d: %s", pid, strerror(-err));
	return whole(stack);
}

static void start(step_t body, void *arg, long call)
{
	child = fork();
	if (!child)
		_exit(descend(10, body, arg));
	wait_until_in(child, call);
}

static void start_sleeper(void)
{
	start(noted_syscall, &(struct call){ SYS_pause }, SYS_pause);
}

static long long switches_of(pid_t pid)
{
	return read_number(text("/proc/%d/status", pid), "voluntary_ctxt_switches:") +
	       read_number(text("/proc/%d/status", pid), "nonvoluntary_ctxt_switches:");
}

TEST_F(blocked, sleeper_in_a_new_file_is_whole_and_not_woken)
{
	struct synthetic *lib = BUILD(CHUNK);
	int fd = save_in(ON_DISK, lib);
	long long switches;

	child = fork();
	if (!child)
		call_below(&(char *){ map_code(fd, lib) }, 1, (struct call){ SYS_pause });
	wait_until_in(child, SYS_pause);
	evict_pages(fd);
	switches = switches_of(child);
	EXPECT_TRUE(is_whole(child));
	EXPECT_STREQ("end=outermost reason=none\n", last_line);
	EXPECT_EQ(switches, switches_of(child));
}

TEST_F(blocked, thousand_frames)
{
	child = fork();
	if (!child)
		SYSCALL_AT(1000, SYS_pause);
	wait_until_in(child, SYS_pause);
	EXPECT_TRUE(is_whole(child));
}

TEST_F(blocked, stopped_task)
{
	int status;

	child = fork();
	if (!child)
		SYSCALL_AT(10, SYS_kill, getpid(), SIGSTOP);
	ASSERT_EQ(child, waitpid(child, &status, WUNTRACED));
	/* It tells its parent before it leaves the CPU. */
	while (read_stack(open_stack(child, child), new_stack()) == -EBUSY)
		usleep(10000);
	EXPECT_TRUE(is_whole(child));
}

#ifdef __x86_64__
long read_byte(const char *address);
asm(".text; .p2align 4; read_byte: .cfi_startproc; movzbl (%rdi), %eax; ret; .cfi_endproc");

static opaque long read_from(void *address)
{
	FRAME();

	NOTE();
	return read_byte(address);
}

/* The probed instruction faults in its slot, on a file whose server does not answer. */
TEST_F(blocked, fault_while_stepping_out_of_line)
{
	struct synthetic *lib = BUILD(CHUNK);
	struct server *s = server_of(lib, HANG);
	struct stack *got = new_stack();
	char *bytes;

	NEEDS_FUSE();
	s->headers = true;
	bytes = mmap(NULL, PAGE, PROT_READ, MAP_PRIVATE, open_from(s), 0);
	add_probe('p', "read", read_byte);
	RECORD(&self->r, { { "unwind/read" } }, .immediate = true);
	child = fork();
	if (!child)
		descend(10, read_from, bytes);
	wait_for_delay(s);
	while (read_stack(open_stack(child, child), got) == -EBUSY)
		usleep(10000);
	kill_and_wait(s->pid);
	EXPECT_EQ((uintptr_t)read_byte, got->ips[0]);
	EXPECT_TRUE(check_frames(got, 2, noted));
	perf_tracer.close(&self->r);
	append_file(TRACEFS "/uprobe_events", "-:unwind/read\n");
}
#endif

static char *stack;

static opaque long page_out_and_pause(void *unused)
{
	FRAME();

	for (int tries = 0; tries < 10 && page_is_present(stack + STACK_SIZE - PAGE); tries++)
		madvise(stack + STACK_SIZE - 16 * PAGE, 16 * PAGE, MADV_PAGEOUT);
	if (page_is_present(stack + STACK_SIZE - PAGE))
		fail("the stack is not in swap");
	return SYSCALL_AT(1, SYS_pause);
}

TEST_F(blocked, stack_in_swap)
{
	if (read_number("/proc/meminfo", "SwapFree:") <= 0)
		SKIP(return, "needs swap");
	ASSERT_TRUE(pin_to_cpu(0));
	stack = mmap(NULL, STACK_SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	start(on_fat_stack, &(struct fat_stack){ stack + STACK_SIZE, 20, page_out_and_pause },
	      SYS_pause);
	EXPECT_TRUE(is_whole(child));
}

TEST_F(blocked, running_task_is_refused)
{
	child = fork();
	while (!child)
		asm volatile("");
	/* Its first instructions may still fault, and sleep for that. */
	usleep(200000);
	for (int i = 0; i < 20; i++)
		EXPECT_EQ(-EBUSY, read_stack(open_stack(child, child), new_stack()));
	EXPECT_EQ(-EBUSY, read_stack(open_stack(getpid(), gettid()), new_stack()));
}

static struct stack truths[2];
static pid_t restless_tid;
static int wakeup[2];

static opaque long wait_for_a_byte(void *truth)
{
	FRAME();
	char byte;

	if (!((struct stack *)truth)->nr)
		note_callers(truth);
	return raw_syscall(SYS_read, wakeup[0], (long)&byte, 1);
}

static opaque long wait_in_a_frame(void *truth)
{
	FRAME();

	return descend(200, wait_for_a_byte, truth);
}

/* Sleep with two different stacks in turn, which overwrite each other. */
static void *restless(void *unused)
{
	pin_to_cpu(0);
	__atomic_store_n(&restless_tid, gettid(), __ATOMIC_RELAXED);
	for (;;) {
		descend(300, wait_for_a_byte, &truths[0]);
		descend_fat(3, wait_in_a_frame, &truths[1]);
	}
	return NULL;
}

static void *wake_often(void *unused)
{
	pin_to_cpu(0);
	for (unsigned int i = 0; write(wakeup[1], "", 1) == 1; i++)
		usleep(1 << i % 15);
	return NULL;
}

TEST_F(blocked, stack_is_never_torn)
{
	unsigned int seen[2] = {}, refused = 0;
	struct stack *got = new_stack();
	pthread_t thread;
	int fd;

	if (!pin_to_cpu(1))
		SKIP(return, "needs two CPUs");
	ASSERT_EQ(0, pipe(wakeup));
	ASSERT_EQ(0, pthread_create(&thread, NULL, restless, NULL));
	ASSERT_EQ(0, pthread_create(&thread, NULL, wake_often, NULL));
	while (!__atomic_load_n(&truths[1].nr, __ATOMIC_RELAXED))
		usleep(1000);
	usleep(100000);
	fd = open_stack(getpid(), restless_tid);
	while (seen[0] < 500 || seen[1] < 500 || refused < 20) {
		int err = read_stack(fd, got);
		bool second;

		if (err) {
			ASSERT_EQ(-EBUSY, err);
			refused++;
			continue;
		}
		second = got->nr < truths[0].nr;
		ASSERT_TRUE(check_frames(got, 1, &truths[second]));
		seen[second]++;
	}
}

static void become_user(uid_t user)
{
	if (setresuid(user, user, 0) || prctl(PR_SET_DUMPABLE, 1))
		fail("cannot become user %u", user);
}

static void become_root(void)
{
	if (setresuid(0, 0, 0))
		fail("cannot become root");
}

static opaque long pause_as_user(void *dumpable)
{
	FRAME();

	if (setuid(USER) || prctl(PR_SET_DUMPABLE, !!dumpable))
		fail("cannot drop privileges");
	return SYSCALL_AT(1, SYS_pause);
}

TEST_F(blocked, only_who_may_attach_can_read)
{
	int roots;

	start(pause_as_user, &child, SYS_pause);
	roots = open_stack(child, child);
	become_user(USER + 1);
	/* This lets the user past the mode of the file. */
	setfsuid(0);
	EXPECT_EQ(-EACCES, open_stack(child, child));
	EXPECT_EQ(-EACCES, read_stack(roots, new_stack()));
	become_root();
	become_user(USER);
	EXPECT_TRUE(is_whole(child));
	become_root();
}

TEST_F(blocked, process_that_is_not_dumpable)
{
	start(pause_as_user, NULL, SYS_pause);
	EXPECT_TRUE(is_whole(child));
	become_user(USER);
	EXPECT_EQ(-EACCES, open_stack(child, child));
	become_root();
}

static opaque long exec_when_woken(void *unused)
{
	wait_for_a_byte(noted);
	return execlp("sleep", "sleep", "1000", NULL);
}

TEST_F(blocked, descriptor_does_not_outlast_an_exec)
{
	int fd;

	ASSERT_EQ(0, pipe(wakeup));
	start(exec_when_woken, NULL, SYS_read);
	fd = open_stack(child, child);
	EXPECT_EQ(0, read_stack(fd, new_stack()));
	ASSERT_EQ(1, write(wakeup[1], "", 1));
	wait_until_in(child, SYS_clock_nanosleep);
	EXPECT_EQ(-ESRCH, read_stack(fd, new_stack()));
	EXPECT_EQ(0, read_stack(open_stack(child, child), new_stack()));
}

TEST_F(blocked, kernel_thread_and_zombie_have_none)
{
	siginfo_t info;
	int fd;

	EXPECT_EQ(-ESRCH, open_stack(2, 2));
	start_sleeper();
	fd = open_stack(child, child);
	kill(child, SIGKILL);
	ASSERT_EQ(0, waitid(P_PID, child, &info, WEXITED | WNOWAIT));
	EXPECT_EQ(-ESRCH, read_stack(fd, new_stack()));
}

TEST_HARNESS_MAIN
