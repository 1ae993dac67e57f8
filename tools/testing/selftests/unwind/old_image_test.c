// SPDX-License-Identifier: GPL-2.0
/* After execve() or exit has released a task's memory, its saved registers give no frames. */
#include "../kselftest_harness.h"
#include "ftrace.h"
#include "immediate.h"

static const char * const true_argv[] = { "true", NULL };
static struct call exec_true = { SYS_execve, (long)"/bin/true", (long)true_argv };
static struct call exit_group = { SYS_exit_group };

static int in_child(struct call *call)
{
	pid_t pid = fork();

	if (!pid)
		_exit(descend(20, noted_syscall, call));
	return wait_for(pid);
}

WALKS_FIXTURE(perf, (void)0)
WITH_HEURISTICS(perf);

/* execve() allocates before and after it drops the old image. It renames the task after that. */
TEST_F(perf, samples_throughout_exec)
{
	unsigned int old = 0, empty = 0;
	uint64_t old_ip;

	/* Any system call of noted_syscall() has the same instruction pointer. */
	RECORD(&self->r, { ON_ENTER(SYS_getppid) }, ONE_TASK);
	SYSCALL_AT(1, SYS_getppid);
	STOP(&self->r);
	ASSERT_TRUE(all_whole(&self->r, 1));
	old_ip = self->r.samples[0].stack->ips[0];
	perf_tracer.close(&self->r);

	self->r = (struct recording) { &perf_tracer };
	RECORD(&self->r, { { "kmem/kmem_cache_alloc" }, { "task/task_rename" } }, .pages = 512,
	       .immediate = variant->immediate);
	ASSERT_EQ(0, in_child(&exec_true));
	STOP(&self->r);
	ASSERT_EQ(0, self->r.nr_lost);

	for (unsigned int i = 0; i < self->r.nr_samples; i++) {
		const struct sample *sample = &self->r.samples[i];
		const struct stack *stack = sample->stack;

		if (sample->tid == getpid())
			continue;
		empty += !stack->nr && !sample->cookie;
		if (stack->nr && stack->ips[0] == old_ip) {
			ASSERT_TRUE(whole(stack));
			old++;
		}
	}
	TH_LOG("%u samples have the old stack, and %u have no user frames", old, empty);
	EXPECT_LT(0, old);
	EXPECT_LT(0, empty);
}

FIXTURE(ftrace) {
	struct recording r;
};

FIXTURE_VARIANT(ftrace) {
	struct call	*call;
	const char	*before, *after;
};

FIXTURE_VARIANT_ADD(ftrace, exec) {
	&exec_true, "sched/sched_prepare_exec", "task/task_rename"
};

FIXTURE_VARIANT_ADD(ftrace, exit) {
	&exit_group, "syscalls/sys_enter_exit_group", "signal/signal_generate"
};

FIXTURE_SETUP(ftrace)
{
	const char *why = prepare_immediate(&self->r, true);

	if (why)
		SKIP(return, "%s", why);
	self->r.tracer = &ftrace_tracer;
	instance_make(&self->r);
}

FIXTURE_TEARDOWN(ftrace)
{
	self->r.tracer->close(&self->r);
	restore_settings();
}

/* The trace of @call, with only this event. */
static char *trace_of(struct recording *r, struct call *call, const char *event)
{
	instance_set(r, "trace", "\n");
	instance_set(r, text("events/%s/enable", event), "1");
	in_child(call);
	instance_set(r, text("events/%s/enable", event), "0");
	return read_file(instance_file(r, "trace"), NULL);
}

TEST_F(ftrace, userstacktrace_option)
{
	char *trace;

	instance_set(&self->r, "options/userstacktrace", "1");
	EXPECT_NE(NULL, strstr(trace_of(&self->r, variant->call, variant->before), " =>  <"));
	trace = trace_of(&self->r, variant->call, variant->after);
	EXPECT_NE(NULL, strstr(trace, strchr(variant->after, '/') + 1));
	EXPECT_EQ(NULL, strstr(trace, " =>  <"));
}

/* The histogram of @event's user stacks during @call. */
static char *histogram_of(struct recording *r, struct call *call, const char *event)
{
	instance_set(r, text("events/%s/trigger", event), "hist:keys=common_userstacktrace");
	in_child(call);
	return read_file(instance_file(r, text("events/%s/hist", event)), NULL);
}

TEST_F(ftrace, histogram_key)
{
	char *hist;

	if (access(instance_file(&self->r, text("events/%s/hist", variant->after)), F_OK))
		SKIP(return, "needs CONFIG_HIST_TRIGGERS");
	EXPECT_NE(NULL, strstr(histogram_of(&self->r, variant->call, variant->before), "  0x"));
	hist = histogram_of(&self->r, variant->call, variant->after);
	EXPECT_NE(NULL, strstr(hist, "hitcount: "));
	EXPECT_EQ(NULL, strstr(hist, "  0x"));
}

TEST_HARNESS_MAIN
