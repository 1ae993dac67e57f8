// SPDX-License-Identifier: GPL-2.0
/* Stacks that are hard to read, and frame pointers that are not to be trusted. */
#include <fcntl.h>
#include <limits.h>
#include <linux/userfaultfd.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <time.h>

#include "variants.h"

#define STACK_SIZE	(64 * PAGE)

TRACED_FIXTURE(stack);

static char *map(void *where, size_t size, int flags)
{
	char *pages = mmap(where, size, PROT_READ | PROT_WRITE, flags | MAP_ANONYMOUS, -1, 0);

	if (pages == MAP_FAILED)
		fail("mmap() failed");
	return pages;
}

struct coroutine {
	char	*stack;
	step_t	leaf;
	int	advice;
	bool	absent;
	int	signal;
};

static opaque long coroutine_main(void *arg)
{
	FRAME();
	struct coroutine *co = arg;

	return descend_fat(20, co->leaf, co);
}

/* call_on_stack() returns to here. */
static opaque long run_coroutine(void *arg)
{
	FRAME();
	struct coroutine *co = arg;

	enter_frame(NULL);
	return call_on_stack(co->stack + STACK_SIZE, coroutine_main, co);
}

static opaque long evict_and_call(void *arg)
{
	FRAME();
	struct coroutine *co = arg;
	char *outer = co->stack + STACK_SIZE - 16 * PAGE;
	unsigned int tries;

	for (tries = 0; tries < 10 && !co->absent; tries++) {
		madvise(outer, 16 * PAGE, co->advice);
		co->absent = !page_is_present(outer + 8 * PAGE);
	}
	NOTE();
	if (co->signal)
		return co->absent ? raw_syscall(SYS_kill, getpid(), co->signal, 0) : 0;
	return raw_syscall(SYS_getppid, 0, 0, 0);
}

static void absent_pages(struct __test_metadata *_metadata, struct recording *r, int flags,
			 int advice)
{
	struct coroutine co = { map(NULL, STACK_SIZE, flags), evict_and_call, advice };

	if (advice == MADV_PAGEOUT && read_number("/proc/meminfo", "SwapFree:") <= 0)
		SKIP(return, "needs swap");
	ASSERT_TRUE(pin_to_cpu(0));
	RECORD(r, { ON_ENTER(SYS_getppid) });
	descend(5, run_coroutine, &co);
	STOP(r);
	ASSERT_TRUE(co.absent);
	EXPECT_TRUE(all_whole(r, 1));
}

TEST_F(stack, swapped_out)
{
	absent_pages(_metadata, &self->r, MAP_PRIVATE, MADV_PAGEOUT);
}

TEST_F(stack, shared_and_swapped_out)
{
	absent_pages(_metadata, &self->r, MAP_SHARED, MADV_PAGEOUT);
}

TEST_F(stack, shared_and_dropped_from_the_page_table)
{
	absent_pages(_metadata, &self->r, MAP_SHARED, MADV_DONTNEED);
}

/* Whatever else is fatal gets its whole stack. SIGKILL waits for no disk. */
TEST_F(stack, killed_while_swapped_out)
{
	struct coroutine co = { map(NULL, STACK_SIZE, MAP_PRIVATE), evict_and_call, MADV_PAGEOUT };

	if (read_number("/proc/meminfo", "SwapFree:") <= 0)
		SKIP(return, "needs swap");
	ASSERT_TRUE(pin_to_cpu(0));
	RECORD(&self->r, { { "signal/signal_deliver", "sig == 9" } });
	for (int round = 0; round < 2; round++) {
		pid_t pid;

		co.signal = round ? SIGKILL : SIGTERM;
		pid = fork();
		if (!pid)
			_exit(descend(5, run_coroutine, &co));
		ASSERT_EQ(co.signal, wait_for(pid));
		asm volatile("" : "+r"(round));
	}
	STOP(&self->r);
	ASSERT_EQ(2, self->r.nr_records);
	EXPECT_TRUE(whole(self->r.samples[0].stack));
	EXPECT_GT(noted->nr, self->r.samples[1].stack->nr);
}

static opaque long just_call(void *unused)
{
	FRAME();

	NOTE();
	return raw_syscall(SYS_getppid, 0, 0, 0);
}

TEST_F(stack, coroutine_below_its_caller)
{
	struct coroutine co = { map((void *)0x100000, STACK_SIZE, MAP_PRIVATE), just_call };

	RECORD(&self->r, { ON_ENTER(SYS_getppid) });
	descend(5, run_coroutine, &co);
	STOP(&self->r);
	EXPECT_TRUE(all_whole(&self->r, 1));
}

TEST_F(stack, coroutine_above_its_caller)
{
	char above[STACK_SIZE] __aligned(16);
	struct coroutine co = { above, just_call };

	RECORD(&self->r, { ON_ENTER(SYS_getppid) });
	descend(5, run_coroutine, &co);
	STOP(&self->r);
	EXPECT_TRUE(all_whole(&self->r, 1));
}

static bool tables;

static opaque void handler(int signal, siginfo_t *info, void *context)
{
	/* Only tables find the interrupted instruction. */
	unsigned int depth = tables || SIGNAL_RECORDS ? enter_frame(NULL) : callers.nr;

	{
		FRAME();

		SYSCALL_AT(5, SYS_getppid);
	}
	leave_frame(&depth);
}

static opaque long interrupted(void *unused)
{
	FRAME();

	return raw_syscall(SYS_kill, getpid(), SIGUSR1, 0);
}

TEST_F(stack, handler_on_an_alternate_stack)
{
	struct sigaction action = { .sa_sigaction = handler, .sa_flags = SA_SIGINFO | SA_ONSTACK };
	char above[STACK_SIZE];

	tables = variant->tables;
	sigaltstack(&(stack_t){ .ss_sp = above, .ss_size = sizeof(above) }, NULL);
	sigaction(SIGUSR1, &action, NULL);
	RECORD(&self->r, { ON_ENTER(SYS_getppid) });
	descend(10, interrupted, NULL);
	STOP(&self->r);
	EXPECT_TRUE(all_whole(&self->r, 1));
}

TEST_F(stack, thousand_frames)
{
	change_setting(SYSCTL_DEPTH, 1270);
	RECORD(&self->r, { ON_ENTER(SYS_getppid) });
	SYSCALL_AT(1000, SYS_getppid);
	STOP(&self->r);
	EXPECT_TRUE(all_whole(&self->r, 1));
}

static void remove_probe(struct recording *r, const char *name)
{
	r->tracer->close(r);
	if (append_file(TRACEFS "/uprobe_events", text("-:unwind/%s\n", name)))
		fail("cannot remove a uprobe");
}

TEST_F(stack, uprobe_on_the_first_instruction)
{
	add_probe('p', "entry", just_call);
	RECORD(&self->r, { { "unwind/entry" } });
	descend(20, just_call, NULL);
	STOP(&self->r);
	remove_probe(&self->r, "entry");
	ASSERT_TRUE(all_whole(&self->r, 1));
	EXPECT_EQ((uintptr_t)just_call, self->r.samples[0].stack->ips[0]);
}

struct probed_call {
	struct recording	*r;
	step_t			leaf;
	struct options		options;
};

/* Under the probe the program cannot note its own return addresses, so it does so before. */
static opaque long twice(void *arg)
{
	FRAME();
	struct probed_call *call = arg;
	static struct stack before;
	unsigned int round;

	for (round = 0; round < 2; round++) {
		descend_fat(10, call->leaf, NULL);
		if (round)
			break;
		before = *noted;
		start_recording(call->r, &call->options);
		asm volatile("" : "+r"(round));
	}
	*noted = before;
	return 0;
}

TEST_F(stack, under_uretprobes)
{
	struct probed_call call = {
		&self->r, just_call, { { ON_ENTER(SYS_getppid), { "unwind/return" } } }
	};
	unsigned int i;

	add_probe('r', "return", descend_fat);
	descend(5, twice, &call);
	STOP(&self->r);
	remove_probe(&self->r, "return");
	ASSERT_EQ(11, self->r.nr_samples);
	EXPECT_TRUE(whole(self->r.samples[0].stack));
	/* At each return, the stack is one frame shorter. */
	for (i = 1; i < 11; i++) {
		memmove(noted->ips, noted->ips + 1, --noted->nr * sizeof(*noted->ips));
		EXPECT_TRUE(check_frames(self->r.samples[i].stack, 0, noted));
	}
}

#ifdef __x86_64__
static opaque long just_fork(void *unused)
{
	FRAME();
	long pid;

	NOTE();
	pid = raw_syscall(SYS_fork, 0, 0, 0);
	if (!pid)
		raw_syscall(SYS_exit_group, 0, 0, 0);
	return wait_for(pid);
}

/* The child is walked before it has a trampoline. arm64 has no event that early. */
TEST_F(stack, forked_under_uretprobes)
{
	struct probed_call call = {
		&self->r, just_fork,
		{ { ON_EXIT(SYS_fork), { "unwind/return", "common_pid == 0" } } }
	};

	add_probe('r', "return", descend_fat);
	descend(5, twice, &call);
	STOP(&self->r);
	remove_probe(&self->r, "return");
	EXPECT_TRUE(all_whole(&self->r, 2));
}
#endif

/* The walk from @fp finds @nr frames, and ends for the reason that @end counts. */
static void stops(struct __test_metadata *_metadata, struct recording *r, void *fp,
		  unsigned int nr, const char *end)
{
	long long before = counter(end);

	RECORD(r, { ON_ENTER(SYS_getppid) });
	getppid_with_fp(fp);
	STOP(r);
	ASSERT_EQ(1, r->nr_samples);
	EXPECT_TRUE(r->samples[0].delivered);
	EXPECT_EQ(nr, r->samples[0].stack->nr);
	EXPECT_EQ(before + 1, counter(end));
}

static opaque void *return_address(void)
{
	return __builtin_return_address(0);
}

/* Returns the address after a call in new generated code, which has a frame record. */
static void *new_call_site(void)
{
	void *jit = mmap(NULL, PAGE, PROT_READ | PROT_WRITE | PROT_EXEC,
			 MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	copy_code(jit, JIT_CALL, sizeof(JIT_CALL));
	return ((void *(*)(void *))jit)(return_address);
}

TEST_F(stack, loop)
{
	void *frames[4] = { &frames[2], new_call_site(), &frames[0], new_call_site() };

	stops(_metadata, &self->r, frames, 3, "end_loop");
}

TEST_F(stack, misaligned)
{
	stops(_metadata, &self->r, (char *)&self + 1, 1, "end_bad_frame");
}

#ifdef __LP64__
TEST_F(stack, kernel_address)
{
	stops(_metadata, &self->r, (void *)0xffffffff81000000, 1, "end_bad_frame");
}
#endif

TEST_F(stack, unmapped)
{
	stops(_metadata, &self->r, (void *)0x10000, 1, "end_unreadable");
}

TEST_F(stack, untouched_memory_stays_so)
{
	char *page = map(NULL, PAGE, MAP_PRIVATE);

	stops(_metadata, &self->r, page, 1, "end_unreadable");
	EXPECT_FALSE(page_is_present(page));
}

TEST_F(stack, userfaultfd)
{
	int fd = syscall(SYS_userfaultfd, O_CLOEXEC);
	char *page = map(NULL, PAGE, MAP_PRIVATE);
	struct uffdio_register range = { { (uintptr_t)page, PAGE }, UFFDIO_REGISTER_MODE_MISSING };

	if (fd < 0)
		SKIP(return, "needs userfaultfd");
	ASSERT_EQ(0, ioctl(fd, UFFDIO_API, &(struct uffdio_api){ .api = UFFD_API }));
	ASSERT_EQ(0, ioctl(fd, UFFDIO_REGISTER, &range));
	stops(_metadata, &self->r, page, 1, "end_unreadable");
}

TEST_F(stack, data_file_is_not_read)
{
	int fd = open(temporary("data"), O_RDWR | O_CREAT | O_EXCL, 0600);
	unsigned char cached;
	char *page;

	unlink(temporary("data"));
	ASSERT_EQ(0, ftruncate(fd, PAGE));
	page = mmap(NULL, PAGE, PROT_READ, MAP_SHARED, fd, 0);
	stops(_metadata, &self->r, page, 1, "end_unreadable");
	ASSERT_EQ(0, mincore(page, PAGE, &cached));
	EXPECT_EQ(0, cached & 1);
}

/* To the kernel the vDSO's data is a device mapping, and it is present once the clock is read. */
TEST_F(stack, device_is_not_read)
{
	char *maps = read_file("/proc/self/maps", NULL), *line = strstr(maps, "[vvar]");
	struct timespec time;
	char *data;

	ASSERT_FALSE(!line);
	while (line > maps && line[-1] != '\n')
		line--;
	data = (char *)strtoul(line, NULL, 16);
	clock_gettime(CLOCK_MONOTONIC_COARSE, &time);
	asm volatile("" : : "r"(*(long *)data));
	stops(_metadata, &self->r, data, 1, "end_unreadable");
}

#ifndef __LP64__
#include <asm/ldt.h>

static opaque long getppid_on_segment(void *selector)
{
	FRAME();
	long nr = SYS_getppid;

	NOTE();
	asm volatile("mov %%ss, %%edx; mov %k1, %%ss; int $0x80; mov %%edx, %%ss"
		     : "+a"(nr) : "c"(selector) : "edx", "memory");
	return nr;
}

/* The request is refused. perf then walks at once, and ftrace has no stack. */
TEST_F(stack, ldt_segments)
{
	struct user_desc segment = { .limit = 0xfffff, .limit_in_pages = 1 };
	long long refusals = counter("refusals");

	/* Without CONFIG_X86_16BIT, the first segment is of 32 bits too. */
	if (syscall(SYS_modify_ldt, 1, &segment, sizeof(segment)) && errno == EINVAL)
		segment.seg_32bit = 1;
	ASSERT_EQ(0, syscall(SYS_modify_ldt, 1, &segment, sizeof(segment)));
	segment.entry_number = 1;
	segment.seg_32bit = 1;
	ASSERT_EQ(0, syscall(SYS_modify_ldt, 1, &segment, sizeof(segment)));

	RECORD(&self->r, { ON_ENTER(SYS_getppid) });
	for (long selector = 7; selector <= 15; selector += 8)
		descend(10, getppid_on_segment, (void *)selector);
	STOP(&self->r);
	EXPECT_EQ(refusals + 2, counter("refusals"));
	noted->nr = 10;
	EXPECT_EQ(variant->tracer == &perf_tracer ? 2 : 0, count_with(&self->r, 0, 1, noted));
	EXPECT_EQ(0, self->r.nr_records);
}
#endif

TEST_HARNESS_MAIN
