// SPDX-License-Identifier: GPL-2.0
/* The first sample of every immediate tracer is whole, in a running process and in a new one. */
#include "subject.h"
#include "tracers.h"

SESSION_FIXTURE(first)

#ifdef WITH_CGROUP
SESSION_VARIANT(first, cgroup, PERF, CGROUP);
#else
SESSION_VARIANT(first, task, PERF, TASK);
SESSION_VARIANT(first, inherited, PERF, INHERITED);
SESSION_VARIANT(first, cpu, PERF, CPU);
SESSION_VARIANT(first, bpf_get_stack, BPF, .helper = BPF_FUNC_get_stack);
SESSION_VARIANT(first, bpf_get_stackid, BPF, .helper = BPF_FUNC_get_stackid);
SESSION_VARIANT(first, userstacktrace, FTRACE_OPTION);
SESSION_VARIANT(first, hist_key, HIST_KEY);
#endif

static bool is_whole_after(struct session *session, enum stop stop)
{
	struct subject *s = start_subject(stop, SYS_getppid);

	start_session(session, s->child);
	finish_subject(s);
	remove_files(s);
	return check_frames(stack_of_session(session), 1, &s->truth);
}

TEST_F(first, running_process)
{
	EXPECT_TRUE(is_whole_after(&self->s, BEFORE_CALL));
}

TEST_F(first, library_that_is_loaded_later)
{
	EXPECT_TRUE(is_whole_after(&self->s, BEFORE_DLOPEN));
}

TEST_F(first, new_process)
{
	bool one_task = variant->kind.tool != FTRACE_OPTION && variant->kind.tool != HIST_KEY &&
			variant->kind.target == TASK;

	EXPECT_TRUE(is_whole_after(&self->s, one_task ? BEFORE_EXEC : BEFORE_FORK));
}

#ifndef WITH_CGROUP
SESSION_FIXTURE(command)
SESSION_VARIANT(command, enable_on_exec, PERF, TASK_FROM_EXEC);

/* This is how perf record runs its command. */
TEST_F(command, new_process)
{
	EXPECT_TRUE(is_whole_after(&self->s, BEFORE_EXEC));
}
#endif

SUBJECT_HARNESS_MAIN
