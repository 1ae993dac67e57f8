// SPDX-License-Identifier: GPL-2.0
/* The delivered stack is the one at the request, wherever in the kernel that is made. */
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <sys/mman.h>

#include "variants.h"

TRACED_FIXTURE(moment);

static char *untouched_pages(unsigned int nr)
{
	char *pages = mmap(NULL, nr * PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS,
			   -1, 0);

	if (pages == MAP_FAILED)
		fail("cannot map pages");
	return pages;
}

static const char *within(const char *pages, unsigned int nr)
{
	return strdup(text("address >= %lu && address < %lu", (unsigned long)pages,
			   (unsigned long)pages + nr * PAGE));
}

/* Run @leaf twelve frames down in a child, and return how that ended. */
static int in_child(step_t leaf, void *arg)
{
	pid_t pid = fork();

	if (!pid)
		_exit(descend(12, leaf, arg));
	return wait_for(pid);
}

TEST_F(moment, system_call)
{
	RECORD(&self->r, { ON_ENTER(SYS_getppid) });
	SYSCALL_AT(20, SYS_getppid);
	STOP(&self->r);
	EXPECT_TRUE(all_whole(&self->r, 1));
}

TEST_F(moment, each_entry_has_its_own_stack)
{
	struct stack first;

	RECORD(&self->r, { ON_ENTER(SYS_getppid) });
	SYSCALL_AT(5, SYS_getppid);
	first = *noted;
	/* The registers are the same again; only a return address differs. */
	SYSCALL_AT(5, SYS_getppid);
	STOP(&self->r);
	ASSERT_EQ(2, self->r.nr_samples);
	EXPECT_NE(self->r.samples[0].cookie, self->r.samples[1].cookie);
	EXPECT_TRUE(check_frames(self->r.samples[0].stack, 1, &first));
	EXPECT_TRUE(whole(self->r.samples[1].stack));
}

#ifdef __aarch64__
/* There are no tracepoints for page faults here. */
static const char *fault_event(const char *mode)
{
	add_kprobe("fault", "handle_mm_fault address=$arg2");
	return "unwind/fault";
}

static __attribute__((__destructor__)) void remove_fault_event(void)
{
	remove_kprobes("fault");
}
#else
#define fault_event(mode)	"exceptions/page_fault_" mode
#endif

static opaque long touch(void *page)
{
	FRAME();

	NOTE();
	*(char *)page = 1;
	asm volatile("" : : : "memory");
	return 0;
}

TEST_F(moment, page_fault)
{
	char *page = untouched_pages(1);

	RECORD(&self->r, { { fault_event("user"), within(page, 1) } });
	descend(20, touch, page);
	STOP(&self->r);
	EXPECT_TRUE(all_whole(&self->r, 1));
}

TEST_F(moment, many_samples_have_one_walk_and_one_record)
{
	int zero = open("/dev/zero", O_RDONLY);
	char *pages = untouched_pages(16);
	long long walks = counter("walks");

	RECORD(&self->r, { { fault_event("kernel"), within(pages, 16) } });
	SYSCALL_AT(20, SYS_read, zero, (long)pages, 16 * PAGE);
	STOP(&self->r);
	ASSERT_TRUE(all_whole(&self->r, 16));
	EXPECT_EQ(self->r.samples[0].cookie, self->r.samples[15].cookie);
	EXPECT_EQ(1, self->r.nr_records);
	EXPECT_EQ(walks + 1, counter("walks"));
}

TEST_F(moment, exit)
{
	RECORD(&self->r, { ON_ENTER(SYS_exit) });
	EXPECT_EQ(0, in_child(noted_syscall, &(struct call){ SYS_exit }));
	STOP(&self->r);
	EXPECT_TRUE(all_whole(&self->r, 1));
}

TEST_F(moment, exit_group)
{
	RECORD(&self->r, { ON_ENTER(SYS_exit_group) });
	EXPECT_EQ(0, in_child(noted_syscall, &(struct call){ SYS_exit_group }));
	STOP(&self->r);
	EXPECT_TRUE(all_whole(&self->r, 1));
}

TEST_F(moment, fatal_signal)
{
	RECORD(&self->r, { { "signal/signal_deliver", "sig == 9" } });
	EXPECT_EQ(SIGKILL, in_child(signal_self, (void *)SIGKILL));
	STOP(&self->r);
	EXPECT_TRUE(all_whole(&self->r, 1));
}

static char *true_argv[] = { "/bin/true", NULL };
static struct call exec_true = { SYS_execve, (long)"/bin/true", (long)true_argv };

TEST_F(moment, failed_exec)
{
	RECORD(&self->r, { ON_ENTER(SYS_execve) });
	EXPECT_EQ(-ENOENT, SYSCALL_AT(20, SYS_execve, (long)"/no/such/file", (long)true_argv));
	STOP(&self->r);
	EXPECT_TRUE(all_whole(&self->r, 1));
}

TEST_F(moment, exec)
{
	size_t i;

	RECORD(&self->r, { { "sched/sched_prepare_exec" } });
	EXPECT_EQ(0, in_child(noted_syscall, &exec_true));
	STOP(&self->r);
	EXPECT_TRUE(all_whole(&self->r, 1));

	/* perf resolves the addresses when the record comes. */
	for (i = 0; i < self->r.records.nr; i++) {
		if (self->r.records.all[i]->type == PERF_RECORD_CALLCHAIN_DEFERRED)
			break;
		EXPECT_NE(PERF_RECORD_COMM, self->r.records.all[i]->type);
	}
}

TEST_F(moment, requests_work_again_after_exec)
{
	RECORD(&self->r, { { "sched/sched_process_exec" } });
	EXPECT_EQ(0, in_child(noted_syscall, &exec_true));
	STOP(&self->r);
	ASSERT_EQ(1, self->r.nr_samples);
	EXPECT_TRUE(self->r.samples[0].delivered);
	EXPECT_EQ(1, self->r.samples[0].stack->nr);
}

static void *exec_thread(void *unused)
{
	return (void *)descend(12, noted_syscall, &exec_true);
}

static long exec_from_thread(void *unused)
{
	pthread_t thread;

	pthread_create(&thread, NULL, exec_thread, NULL);
	pthread_join(thread, NULL);
	return 1;
}

TEST_F(moment, exec_from_another_thread)
{
	RECORD(&self->r, { { "sched/sched_prepare_exec" } });
	EXPECT_EQ(0, in_child(exec_from_thread, NULL));
	STOP(&self->r);
	EXPECT_TRUE(all_whole(&self->r, 1));
}

static uintptr_t trampoline;

static opaque void handler(int signal, siginfo_t *info, void *context)
{
	trampoline = (uintptr_t)__builtin_return_address(0);
}

static void handle_sigusr1(void)
{
	struct sigaction action = { .sa_sigaction = handler, .sa_flags = SA_SIGINFO };

	sigaction(SIGUSR1, &action, NULL);
}

TEST_F(moment, signal_being_delivered)
{
	handle_sigusr1();
	RECORD(&self->r, { { "signal/signal_deliver", "sig == 10" } });
	descend(20, signal_self, (void *)SIGUSR1);
	STOP(&self->r);
	EXPECT_TRUE(all_whole(&self->r, 1));
}

TEST_F(moment, sigreturn)
{
	struct sample *sample;

	handle_sigusr1();
	RECORD(&self->r, { ON_ENTER(SYS_rt_sigreturn) });
	descend(20, signal_self, (void *)SIGUSR1);
	STOP(&self->r);
	ASSERT_EQ(1, self->r.nr_samples);
	sample = &self->r.samples[0];
	ASSERT_TRUE(sample->delivered);
	EXPECT_GT(16, sample->stack->ips[0] - trampoline);
	/* Only tables know where the signal frame keeps the interrupted instruction. */
	EXPECT_TRUE(check_frames(sample->stack, 1 + (variant->tables || SIGNAL_RECORDS), noted));
}

/* The signal is picked after task work has run. */
TEST_F(moment, sample_after_the_record)
{
	handle_sigusr1();
	RECORD(&self->r, { ON_ENTER(SYS_kill), { "signal/signal_deliver", "sig == 10" } });
	descend(20, signal_self, (void *)SIGUSR1);
	STOP(&self->r);
	EXPECT_EQ(2, self->r.nr_samples);
	EXPECT_EQ(2, count_with(&self->r, 0, 1, noted));
	EXPECT_EQ(1, self->r.nr_records);
}

#ifndef __aarch64__
/* Another task takes the FPU, so the exit path loads it again after its last flag check. */
static opaque long wait_for_child(void *unused)
{
	FRAME();
	int ends[2];
	pid_t pid;

	if (pipe(ends))
		fail("cannot make a pipe");
	pid = fork();
	if (!pid) {
		wait_until_in(getppid(), SYS_read);
		_exit(write(ends[1], "", 1));
	}
	NOTE();
	raw_syscall(SYS_read, ends[0], (long)&ends[1], 1);
	return wait_for(pid);
}

TEST_F(moment, request_after_the_last_flag_check)
{
	ASSERT_TRUE(pin_to_cpu(0));
	RECORD(&self->r, { { "x86_fpu/x86_fpu_regs_activated" } });
	descend(20, wait_for_child, NULL);
	STOP(&self->r);
	EXPECT_LE(1, count_with(&self->r, getpid(), 1, noted));
}
#endif

TEST_F(moment, migration)
{
	unsigned long second = 2;

	if (!pin_to_cpu(1) || !pin_to_cpu(0))
		SKIP(return, "needs two CPUs");
	RECORD(&self->r, { ON_ENTER(SYS_sched_setaffinity) });
	SYSCALL_AT(20, SYS_sched_setaffinity, 0, sizeof(second), (long)&second);
	EXPECT_EQ(1, sched_getcpu());
	STOP(&self->r);
	EXPECT_TRUE(all_whole(&self->r, 1));
}

static opaque long raw_fork(void *unused)
{
	FRAME();
	long pid;

	NOTE();
	pid = raw_syscall(SYS_clone, SIGCHLD, 0, 0);
	if (!pid)
		_exit(0);
	return pid;
}

/* On arm64, a new task passes no sys_exit tracepoint. A kprobe stands in for that. */
#ifdef __aarch64__
#define IN_NEW_TASK	{ "unwind/new_task" }
#define CLONE_EVENTS	{ ON_ENTER(SYS_clone), IN_NEW_TASK }
#define CLONE_SAMPLES	2

static void probe_new_tasks(bool on)
{
	/* Only schedule_tail() calls this, once the task's perf events are scheduled. */
	if (on)
		add_kprobe("new_task", "calculate_sigpending");
	else
		remove_kprobes("new_task");
}
#else
#define IN_NEW_TASK	{}
#define CLONE_EVENTS	{ ON_ENTER(SYS_clone), ON_EXIT(SYS_clone) }
#define CLONE_SAMPLES	3

static void probe_new_tasks(bool on) { }
#endif

TEST_F(moment, child_has_its_own_cookie)
{
	unsigned int i;
	pid_t child;

	/* The parent has a request pending while it is copied. */
	probe_new_tasks(true);
	RECORD(&self->r, CLONE_EVENTS);
	child = descend(20, raw_fork, NULL);
	wait_for(child);
	STOP(&self->r);
	self->r.tracer->close(&self->r);
	probe_new_tasks(false);
	ASSERT_TRUE(all_whole(&self->r, CLONE_SAMPLES));
	EXPECT_EQ(1, count_samples(&self->r, child));
	for (i = 1; i < CLONE_SAMPLES; i++) {
		EXPECT_EQ(self->r.samples[i].tid == child,
			  self->r.samples[i].cookie != self->r.samples[0].cookie);
	}
}

static void *do_nothing(void *unused)
{
	return NULL;
}

TEST_F(moment, thread_has_its_own_cookie)
{
	const char *clones = "id == " NUMBER(SYS_clone) " || id == " NUMBER(SYS_clone3);
	pthread_t thread;

	probe_new_tasks(true);
	RECORD(&self->r, { { "raw_syscalls/sys_exit", clones }, IN_NEW_TASK });
	ASSERT_EQ(0, pthread_create(&thread, NULL, do_nothing, NULL));
	pthread_join(thread, NULL);
	STOP(&self->r);
	self->r.tracer->close(&self->r);
	probe_new_tasks(false);
	ASSERT_EQ(2, self->r.nr_samples);
	EXPECT_NE(self->r.samples[0].tid, self->r.samples[1].tid);
	EXPECT_NE(self->r.samples[0].cookie, self->r.samples[1].cookie);
	EXPECT_TRUE(self->r.samples[0].delivered && self->r.samples[1].delivered);
#ifdef __aarch64__
	/* The new thread has its creator's link register, but no caller. */
	if (variant->tables)
		EXPECT_EQ(1, self->r.samples[self->r.samples[0].tid == gettid()].stack->nr);
#endif
}

/* A thread's first walk allocates. */
TEST_F(moment, tracer_traces_the_unwinder)
{
	unsigned int i;

	RECORD(&self->r, { ON_ENTER(SYS_getpgid), { "kmem/kmalloc" } }, .pages = 256);
	EXPECT_TRUE(WIFEXITED(in_child(noted_syscall, &(struct call){ SYS_getpgid })));
	STOP(&self->r);
	EXPECT_LE(2, count_with(&self->r, 0, 1, noted));
	for (i = 0; i < self->r.nr_samples; i++)
		EXPECT_EQ(!!self->r.samples[i].cookie, self->r.samples[i].delivered);
}

TEST_HARNESS_MAIN
