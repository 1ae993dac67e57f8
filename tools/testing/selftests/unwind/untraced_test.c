// SPDX-License-Identifier: GPL-2.0
/* Nothing is compiled ahead for a task that no immediate tracer of user stacks covers. */
#include "subject.h"
#include "tracers.h"

/* The shrinker is not asked, because it would also drop the inodes of the C library. */
static void empty_tables(void)
{
	long long cap = read_number(SYSCTL_TABLES_KB, "");

	if (write_file(SYSCTL_TABLES_KB, "0") || write_file(SYSCTL_TABLES_KB, text("%lld", cap)))
		fail("cannot change the cap");
}

/* Do exec and dlopen() in a new process, which makes no traced call, compile anything? */
static bool new_process_compiles(void)
{
	struct subject *s;
	long long bytes;

	empty_tables();
	s = start_subject(NOWHERE, SYS_getpid);
	finish_subject(s);
	bytes = counter("table_bytes");
	remove_files(s);
	return bytes;
}

/* A BPF program is freed some time after its last user has gone. */
static bool compiling_ends(void)
{
	for (int tries = 0; tries < 20; tries++) {
		if (!new_process_compiles())
			return true;
		usleep(100000);
	}
	return false;
}

SESSION_FIXTURE(other)
SESSION_VARIANT(other, no_tracer, NO_TOOL);
SESSION_VARIANT(other, no_call_chains, PERF, CPU, NO_STACKS);
SESSION_VARIANT(other, kernel_call_chains, PERF, CPU, KERNEL_STACKS);
SESSION_VARIANT(other, deferred_task, PERF, TASK, DEFERRED_STACKS);
SESSION_VARIANT(other, deferred_cpu, PERF, CPU, DEFERRED_STACKS);
SESSION_VARIANT(other, before_enable_on_exec, PERF, TASK_FROM_EXEC);
SESSION_VARIANT(other, bpf_kernel_stack, BPF, TASK, KERNEL_STACKS, BPF_FUNC_get_stack);
SESSION_VARIANT(other, bpf_kernel_stackid, BPF, TASK, KERNEL_STACKS, BPF_FUNC_get_stackid);
SESSION_VARIANT(other, userstacktrace_delay, FTRACE_OPTION, .stacks = DEFERRED_STACKS);
SESSION_VARIANT(other, stacktrace, FTRACE_OPTION, .stacks = KERNEL_STACKS);
SESSION_VARIANT(other, kernel_hist_key, HIST_KEY, .stacks = KERNEL_STACKS);

TEST_F(other, nothing_is_compiled)
{
	struct subject *s = start_subject(BEFORE_DLOPEN, SYS_getpid);

	empty_tables();
	start_session(&self->s, s->child);
	EXPECT_EQ(0, counter("table_bytes"));
	/* An event that waits for exec covers the task from then on, at the latest. */
	if (variant->kind.target == TASK_FROM_EXEC)
		kill_and_wait(s->child);
	else
		finish_subject(s);
	EXPECT_EQ(0, counter("table_bytes"));
	remove_files(s);
	EXPECT_FALSE(new_process_compiles());
}

SESSION_FIXTURE(beside)
SESSION_VARIANT(beside, task, PERF, TASK);
SESSION_VARIANT(beside, inherited, PERF, INHERITED);

TEST_F(beside, only_the_traced_task_is_compiled)
{
	struct subject *traced = start_subject(BEFORE_CALL, SYS_getpid);
	struct subject *untraced = start_subject(BEFORE_CALL, SYS_getpid);
	long long files = counter("table_files");
	static struct recording r = { &perf_tracer };

	start_session(&self->s, traced->child);
	EXPECT_LE(files + 2, counter("table_files"));
	/* The other process has its program and its plugin still to compile. */
	files = counter("table_files");
	RECORD(&r, { ON_ENTER(SYS_getppid) }, ONE_TASK, untraced->child, .immediate = true);
	EXPECT_EQ(files + 2, counter("table_files"));
	EXPECT_FALSE(new_process_compiles());
	finish_subject(traced);
	finish_subject(untraced);
	remove_files(traced);
	remove_files(untraced);
}

SESSION_FIXTURE(ended)
SESSION_VARIANT(ended, inherited, PERF, INHERITED);
SESSION_VARIANT(ended, cpu, PERF, CPU);
SESSION_VARIANT(ended, bpf, BPF, .helper = BPF_FUNC_get_stack);
SESSION_VARIANT(ended, userstacktrace, FTRACE_OPTION);
SESSION_VARIANT(ended, hist_key, HIST_KEY);

TEST_F(ended, compiling_ends_with_the_tracer)
{
	start_session(&self->s, 0);
	EXPECT_TRUE(new_process_compiles());
	close_session(&self->s);
	EXPECT_TRUE(compiling_ends());
}

SUBJECT_HARNESS_MAIN
