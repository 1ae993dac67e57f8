// SPDX-License-Identifier: GPL-2.0
/* The kernel API, through test_unwind.ko and the sample module. */
#include <fcntl.h>
#include <limits.h>
#include <linux/hw_breakpoint.h>
#include <pthread.h>
#include <stddef.h>
#include <sys/ioctl.h>
#include <sys/klog.h>
#include <sys/stat.h>
#include <sys/user.h>

#include "../../../../kernel/unwind/tests/test_unwind.h"
#include "base.h"
#include "fixture.h"
#include "ftrace.h"

#define WORK(n)		(1ULL << (n))

/* enum unwind_user_end */
#define END_MOVED	6

#ifdef __aarch64__
#define NMI_EVENT	"irq/irq_handler_entry", "name == \"arm-pmu\""
#define IN_PAUSE	"__arm64_sys_ppoll"
#else
#define NMI_EVENT	"nmi/nmi_handler"
#define IN_PAUSE	"__do_sys_pause"
#endif

static int module;

FIXTURE(api) {
	struct test_unwind_call call;
};

static struct test_unwind_call ask(unsigned long command, struct test_unwind_call call)
{
	if (ioctl(module, command, &call))
		fail("the module refuses command %lx", command & 0xff);
	return call;
}

#define ASK(command, ...)	ask(TEST_UNWIND_##command, (struct test_unwind_call){ __VA_ARGS__ })
#define AT_DEPTH(depth, command, call) \
	SYSCALL_AT(depth, SYS_ioctl, module, TEST_UNWIND_##command, (long)(call))

#define load_sample(parameters)	load_module("samples/unwind", "whocalls", parameters)

FIXTURE_SETUP(api)
{
	if (access(DEBUGFS "/test_unwind", F_OK))
		load_module("kernel/unwind/tests", "test_unwind", "");
	module = open(DEBUGFS "/test_unwind", O_RDONLY);
	if (module < 0)
		SKIP(return, "needs root, and CONFIG_UNWIND_USER_TEST_MODULE");
	ASSERT_EQ(0, ASK(INIT, WORK(0)).ret);
	ASSERT_EQ(0, ASK(INIT, WORK(1)).ret);
	self->call.works = WORK(0);
}

FIXTURE_TEARDOWN(api)
{
	close(module);
	restore_settings();
}

static struct stack *stack_in(const struct test_unwind_call *call)
{
	struct stack *stack = new_stack();

	stack->nr = call->nr < TEST_UNWIND_ENTRIES ? call->nr : TEST_UNWIND_ENTRIES;
	memcpy(stack->ips, call->entries, stack->nr * sizeof(*stack->ips));
	return stack;
}

static void expect_nth_delivery(struct __test_metadata *_metadata, unsigned int work,
				uint64_t cookie, unsigned int nth)
{
	struct test_unwind_call result = ASK(RESULT, WORK(work));

	EXPECT_EQ(nth, result.finished);
	EXPECT_NE(0, cookie);
	EXPECT_EQ(cookie, result.cookie);
	EXPECT_EQ(cookie, result.delivered);
	EXPECT_TRUE(whole(stack_in(&result)));
}

static void expect_delivery(struct __test_metadata *_metadata, unsigned int work, uint64_t cookie)
{
	expect_nth_delivery(_metadata, work, cookie, 1);
}

/* Two works ask, and get one walk and one cookie. */
#define CONTEXT_TEST(name, where)					\
	TEST_F(api, name) {						\
		long long walks = counter("walks");			\
									\
		self->call.works = WORK(0) | WORK(1);			\
		self->call.context = TEST_UNWIND_##where;		\
		ASSERT_EQ(0, AT_DEPTH(20, REQUEST, &self->call));	\
		EXPECT_EQ(0, self->call.ret);				\
		expect_delivery(_metadata, 0, self->call.cookie);		\
		expect_delivery(_metadata, 1, self->call.cookie);		\
		EXPECT_EQ(walks + 1, counter("walks"));			\
	}

CONTEXT_TEST(from_the_task, TASK)
CONTEXT_TEST(with_interrupts_off, IRQS_OFF)
CONTEXT_TEST(from_an_interrupt, IRQ)
CONTEXT_TEST(from_nmi, NMI)

#ifdef __x86_64__
/* The second work asks from an NMI, at the first one's store to each word of the task's state. */
TEST_F(api, nmi_inside_a_request)
{
	unsigned int offset, stores = 0;

	for (offset = 0; ; offset += sizeof(long)) {
		long long walks = counter("walks");
		struct test_unwind_call call = { WORK(0), TEST_UNWIND_NESTED, .offset = offset };
		unsigned int before = ASK(RESULT, WORK(0)).finished;
		long err = AT_DEPTH(20, REQUEST, &call);

		if (err == -ERANGE)
			break;
		/* A request does not store to this word. */
		if (err == -ENOENT)
			continue;
		ASSERT_EQ(0, err);
		EXPECT_EQ(0, call.ret);
		expect_nth_delivery(_metadata, 0, call.cookie, before + 1);
		expect_nth_delivery(_metadata, 1, call.cookie, stores + 1);
		EXPECT_EQ(walks + 1, counter("walks"));
		stores++;
	}
	/* These are the cookie, the flags and the link of the task work. */
	EXPECT_LE(3, stores);
}
#endif

/* enum unwind_user_reason */
#define REASON_NONE		0
#define REASON_HEURISTIC	1
#define REASON_NO_ENTRY		3

long in_assembly(step_t leaf, void *arg);
#ifdef __aarch64__
asm(".text; .p2align 4;" LABEL(in_assembly)
	"stp x29, x30, [sp, -16]!; mov x29, 3; mov x9, x0; mov x0, x1;"
	"blr x9; ldp x29, x30, [sp], 16; ret");
#else
asm(".text; .p2align 4; in_assembly: push %rbp; mov $3, %ebp; mov %rdi, %rax; mov %rsi, %rdi;"
	"call *%rax; pop %rbp; ret");
#endif

static opaque long request_below(void *call)
{
	return AT_DEPTH(3, REQUEST, call);
}

TEST_F(api, first_frame_that_is_not_certain)
{
	struct test_unwind_call result;

	change_setting(SYSCTL_TABLES, 0);
	ASSERT_EQ(0, request_below(&self->call));
	EXPECT_EQ(1, ASK(RESULT, WORK(0)).nr_certain);
	if (!change_setting(SYSCTL_TABLES, 1))
		return;

	ASSERT_EQ(0, request_below(&self->call));
	result = ASK(RESULT, WORK(0));
	EXPECT_EQ(result.nr, result.nr_certain);
	EXPECT_EQ(REASON_NONE, result.reason);
	if (!change_setting(SYSCTL_HEURISTICS, 1))
		return;

	ASSERT_EQ(0, in_assembly(request_below, &self->call));
	result = ASK(RESULT, WORK(0));
#ifdef __aarch64__
	/* No rule is derived for a file, so the stack ends there. */
	EXPECT_EQ(REASON_NO_ENTRY, result.reason);
	ASSERT_EQ(result.nr_certain, result.nr);
#else
	EXPECT_EQ(REASON_HEURISTIC, result.reason);
	ASSERT_LT(result.nr_certain, result.nr);
#endif
	EXPECT_GT(32, result.entries[result.nr_certain - 1] - (uintptr_t)in_assembly);
}

TEST_F(api, second_request_returns_1)
{
	self->call.repeat = 5;
	ASSERT_EQ(0, AT_DEPTH(20, REQUEST, &self->call));
	EXPECT_EQ(1, self->call.ret);
	expect_delivery(_metadata, 0, self->call.cookie);
	EXPECT_EQ(0, ASK(RESULT, WORK(1)).calls);
}

TEST_F(api, kernel_thread_is_refused)
{
	self->call = ASK(REQUEST, WORK(0), TEST_UNWIND_KTHREAD);
	EXPECT_EQ(-EINVAL, self->call.ret);
	EXPECT_EQ(0, self->call.cookie);
}

static int spinning;

static opaque long spin(void *unused)
{
	FRAME();

	NOTE();
	__atomic_store_n(&spinning, gettid(), __ATOMIC_RELEASE);
	while (__atomic_load_n(&spinning, __ATOMIC_RELAXED))
		;
	return 0;
}

static void *spinner(void *unused)
{
	pin_to_cpu(1);
	return (void *)descend(20, spin, NULL);
}

/* An NMI does not run task work, so only the self-IPI gets this request delivered. */
TEST_F(api, nmi_from_user_mode)
{
	unsigned int round, delivered = 0, checked = 0;
	pthread_t thread;

	if (!pin_to_cpu(1) || !pin_to_cpu(0))
		SKIP(return, "needs two CPUs");
	pthread_create(&thread, NULL, spinner, NULL);
	while (!__atomic_load_n(&spinning, __ATOMIC_ACQUIRE))
		usleep(1000);

	for (round = 0; round < 10; round++) {
		if (ASK(REQUEST, WORK(0), TEST_UNWIND_OTHER_CPU, 1).ret)
			continue;
		while (ASK(RESULT, WORK(0)).finished == delivered)
			usleep(1000);
		self->call = ASK(RESULT, WORK(0));
		delivered++;
		EXPECT_EQ(self->call.cookie, self->call.delivered);
		/* The NMI may have found another process on that CPU. */
		if (self->call.tid != spinning)
			continue;
		checked++;
		EXPECT_TRUE(self->call.end == END_MOVED ? self->call.nr == 1 :
							  whole(stack_in(&self->call)));
	}
	spinning = 0;
	pthread_join(thread, NULL);
	EXPECT_LT(0, checked);
}

#ifdef __x86_64__
/* It begins as the kernel's struct pt_regs does. r15 is the last to be pushed. */
#define SAVED(reg)	offsetof(struct user_regs_struct, reg)
#define GETPPID_32	64

static opaque long by_syscall(void *unused)
{
	FRAME();

	NOTE();
	return raw_syscall(SYS_getppid, 0, 0, 0);
}

/* The second entry starts with the first one's number still in place. */
static opaque long by_interrupt(void *unused)
{
	FRAME();

	NOTE();
	asm volatile("mov %0, %%eax; int $0x80; mov %0, %%eax; int $0x80"
		     : : "i"(GETPPID_32) : "rax", "memory");
	return 0;
}

/* An NMI comes at an access to the saved register at @offset, after @skip others. */
static void sample_entry_code(struct __test_metadata *_metadata, step_t leaf, size_t offset,
			      unsigned int skip, int expected)
{
	struct test_unwind_call result;

	if (!system("grep -qw fred /proc/cpuinfo"))
		SKIP(return, "needs entry through the IDT");
	ASK(WATCH, .offset = offset, .skip = skip,
	    .syscall = leaf == by_syscall ? SYS_getppid : GETPPID_32);
	descend(20, leaf, NULL);
	result = ASK(RESULT, WORK(0));
	ASSERT_EQ(expected, result.ret);
	if (!expected)
		expect_delivery(_metadata, 0, result.cookie);
}

TEST_F(api, nmi_while_entry_code_pushes)
{
	sample_entry_code(_metadata, by_syscall, SAVED(r14), 0, REQUEST_IN_ENTRY_CODE);
}

TEST_F(api, nmi_after_entry_code_has_pushed)
{
	sample_entry_code(_metadata, by_syscall, SAVED(r15), 0, 0);
}

TEST_F(api, nmi_before_sysret)
{
	sample_entry_code(_metadata, by_syscall, SAVED(r14), 1, 0);
}

TEST_F(api, nmi_before_iret)
{
	sample_entry_code(_metadata, by_interrupt, SAVED(r14), 0, 0);
}

TEST_F(api, nmi_on_the_entry_stack)
{
	sample_entry_code(_metadata, by_interrupt, SAVED(r14), 1, REQUEST_IN_ENTRY_CODE);
}

/* If perf deferred these samples, the task would never get back to user mode. */
TEST_F(api, perf_breakpoint_on_every_return)
{
	struct perf_event_attr attr = event_attr("dummy");
	uint64_t hits = 0;
	int fd;

	attr.type = PERF_TYPE_BREAKPOINT;
	attr.config = 0;
	attr.bp_type = HW_BREAKPOINT_RW;
	attr.bp_addr = ASK(WHERE).address + SAVED(r14);
	attr.bp_len = HW_BREAKPOINT_LEN_8;
	attr.defer_callchain = 1;
	fd = open_event(&attr, 0, -1);
	ASSERT_LE(0, fd);
	ioctl(fd, PERF_EVENT_IOC_REFRESH, 1000);
	ioctl(fd, PERF_EVENT_IOC_DISABLE, 0);
	ASSERT_EQ(sizeof(hits), read(fd, &hits, sizeof(hits)));
	EXPECT_LT(0, hits);
	EXPECT_GT(1000, hits);
}
#endif

TEST_F(api, faultable_shares_the_walk)
{
	long long walks = counter("walks");

	self->call.repeat = 3;
	ASSERT_EQ(0, AT_DEPTH(20, FAULTABLE, &self->call));
	EXPECT_EQ(0, self->call.ret);
	EXPECT_TRUE(whole(stack_in(&self->call)));
	expect_delivery(_metadata, 0, ASK(RESULT, WORK(0)).cookie);
	EXPECT_EQ(walks + 1, counter("walks"));

	/* The next entry does not get that stack. */
	ASSERT_EQ(0, AT_DEPTH(20, FAULTABLE, &self->call));
	EXPECT_TRUE(whole(stack_in(&self->call)));
}

TEST_F(api, walk_now)
{
	for (int context = TEST_UNWIND_TASK; context <= TEST_UNWIND_IRQS_OFF; context++) {
		self->call = (struct test_unwind_call){ .context = context, .nr = 100 };
		ASSERT_EQ(0, AT_DEPTH(20, NOW, &self->call));
		EXPECT_EQ(0, self->call.ret);
		EXPECT_TRUE(whole(stack_in(&self->call)));
	}
	EXPECT_EQ(2, ASK(NOW, .nr = 2).nr);
	EXPECT_EQ(-EINVAL, ASK(NOW, .nr = 0).ret);
}

TEST_F(api, request_after_cancel)
{
	ASK(CANCEL, WORK(0));
	self->call = ASK(REQUEST, WORK(0));
	EXPECT_EQ(-EINVAL, self->call.ret);
	EXPECT_EQ(0, self->call.cookie);
	EXPECT_EQ(-EINVAL, ASK(REQUEST, WORK(9)).ret);
}

static pid_t request_in_child(struct test_unwind_call *call)
{
	pid_t pid = fork();

	if (!pid)
		_exit(AT_DEPTH(20, REQUEST, call));
	wait_until_in(pid, SYS_ioctl);
	while (!ASK(RESULT, call->works).cookie)
		usleep(1000);
	return pid;
}

TEST_F(api, cancelled_bit_is_reused_and_inherits_nothing)
{
	unsigned int next = 2;
	pid_t pid;

	while (!ASK(INIT, WORK(next)).ret)
		ASSERT_LT(++next, TEST_UNWIND_WORKS);
	EXPECT_EQ(-EBUSY, ASK(INIT, WORK(next)).ret);
	EXPECT_LE(16, next);

	self->call.hold = 1;
	pid = request_in_child(&self->call);
	ASK(CANCEL, WORK(0));
	ASSERT_EQ(0, ASK(INIT, WORK(next)).ret);
	ASK(RELEASE);
	EXPECT_EQ(0, wait_for(pid));
	EXPECT_EQ(0, ASK(RESULT, WORK(0)).calls);
	EXPECT_EQ(0, ASK(RESULT, WORK(next)).calls);

	self->call = (struct test_unwind_call){ WORK(next) };
	ASSERT_EQ(0, AT_DEPTH(20, REQUEST, &self->call));
	expect_delivery(_metadata, next, self->call.cookie);
}

TEST_F(api, cancel_waits_for_a_running_callback)
{
	pid_t pid;

	ASSERT_EQ(0, ASK(INIT, WORK(0), .slow_ms = 1500).ret);
	pid = request_in_child(&self->call);
	while (!ASK(RESULT, WORK(0)).calls)
		usleep(1000);
	EXPECT_EQ(1, ASK(CANCEL, WORK(0)).finished);
	EXPECT_EQ(0, wait_for(pid));
}

TEST_F(api, perf_two_instances_and_a_module_share_one_walk)
{
	static struct recording r[] = { { &perf_tracer }, { &ftrace_tracer }, { &ftrace_tracer } };
	struct event event = { "syscalls/sys_enter_ioctl" };
	long long walks;
	unsigned int i;

	event.filter = strdup(text("cmd == %lu", TEST_UNWIND_REQUEST));
	for (i = 0; i < 3; i++)
		RECORD(&r[i], { event });
	walks = counter("walks");
	ASSERT_EQ(0, AT_DEPTH(20, REQUEST, &self->call));
	EXPECT_EQ(walks + 1, counter("walks"));

	expect_delivery(_metadata, 0, self->call.cookie);
	for (i = 0; i < 3; i++) {
		STOP(&r[i]);
		r[i].tracer->close(&r[i]);
		ASSERT_TRUE(all_whole(&r[i], 1));
		EXPECT_EQ(self->call.cookie, r[i].samples[0].cookie);
		EXPECT_EQ(1, r[i].nr_records);
	}
}

TEST_F(api, ftrace_from_nmi)
{
	static struct recording r = { &ftrace_tracer };

	RECORD(&r, { { NMI_EVENT } });
	self->call = (struct test_unwind_call){ .context = TEST_UNWIND_NMI };
	ASSERT_EQ(0, AT_DEPTH(20, REQUEST, &self->call));
	STOP(&r);
	r.tracer->close(&r);
	EXPECT_LE(1, count_with(&r, 0, 1, noted));
}

static char *kernel_log(void)
{
	char *log = calloc(1, 1 << 20);

	klogctl(3 /* read all */, log, (1 << 20) - 1);
	return log;
}

TEST_F(api, sample_module_prints_the_stack)
{
	int err = load_sample("func=vfs_mkdir");
	char path[PATH_MAX], *log;
	unsigned int i;

	if (err == -ENODEV)
		SKIP(return, "needs CONFIG_SAMPLE_UNWIND");
	ASSERT_EQ(0, err);
	SYSCALL_AT(10, SYS_mkdirat, AT_FDCWD, (long)temporary("whocalls"));
	rmdir(temporary("whocalls"));
	ASSERT_EQ(0, syscall(SYS_delete_module, "whocalls", 0));

	log = strstr(kernel_log(), text("[%d] reached vfs_mkdir", getpid()));
	for (i = 0; i < noted->nr; i++) {
		unsigned long offset = file_offset_of(noted->ips[i], path);

		ASSERT_NE(NULL, log);
		log = strstr(log + 1, text("%s+%#lx\n", path, offset));
	}
	EXPECT_NE(NULL, log);
	EXPECT_EQ(-ENOENT, load_sample("func=no_such_function"));
}

TEST_F(api, unload_with_requests_pending)
{
	int err = load_sample("func=" IN_PAUSE), cpu;
	long long requests = counter("requests");
	pid_t pids[2];

	if (err == -ENODEV)
		SKIP(return, "needs CONFIG_SAMPLE_UNWIND");
	ASSERT_EQ(0, err);
	for (cpu = 0; cpu < 2; cpu++) {
		pids[cpu] = fork();
		if (!pids[cpu]) {
			pin_to_cpu(cpu);
			_exit(SYSCALL_AT(5, SYS_pause));
		}
		wait_until_in(pids[cpu], SYS_pause);
	}
	EXPECT_LE(requests + 2, counter("requests"));
	ASSERT_EQ(0, syscall(SYS_delete_module, "whocalls", 0));
	for (cpu = 0; cpu < 2; cpu++) {
		kill(pids[cpu], SIGKILL);
		EXPECT_EQ(SIGKILL, wait_for(pids[cpu]));
		EXPECT_EQ(NULL, strstr(kernel_log(), text("[%d] reached", pids[cpu])));
	}
}

TEST_HARNESS_MAIN
