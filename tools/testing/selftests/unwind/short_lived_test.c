// SPDX-License-Identifier: GPL-2.0
/* Processes that have only one event, or that live too briefly to wait for their tables. */
#include "subject.h"
#include "synthetic.h"

#define WORKERS		8

DEFAULTS_FIXTURE(short_lived, (void)0);

static bool only_event_is_whole(struct recording *r, long call, const char *event)
{
	struct subject *s = start_subject(BEFORE_EXEC, call);

	RECORD(r, { { event } }, ONE_TASK, s->child, .immediate = true);
	finish_subject(s);
	remove_files(s);
	STOP(r);
	/* The execve() that starts the program comes first. */
	return r->nr_samples > (call == SYS_execve) &&
	       check_frames(r->samples[call == SYS_execve].stack, 1, &s->truth);
}

TEST_F(short_lived, only_event_is_exit)
{
	EXPECT_TRUE(only_event_is_whole(&self->r, SYS_exit_group, "syscalls/sys_enter_exit_group"));
}

TEST_F(short_lived, only_event_is_exec)
{
	EXPECT_TRUE(only_event_is_whole(&self->r, SYS_execve, "syscalls/sys_enter_execve"));
}

/* The first child misses in a call that does not return to its program. */
static void expect_second_child_whole(struct __test_metadata *_metadata, struct recording *r,
				      struct call call, const char *event)
{
	char *code;

	RECORD(r, { { event } }, .immediate = true);
	code = map_copy(IN_MEMORY, BUILD(CHUNK), map_cold);
	for (int round = 0; round < 2; round++) {
		pid_t pid = fork();

		if (!pid)
			call_below(&code, 1, call);
		ASSERT_EQ(0, wait_for(pid));
	}
	STOP(r);
	ASSERT_LE(2, r->nr_samples);
	EXPECT_FALSE(has_frames(r->samples[0].stack, 1, noted));
	EXPECT_TRUE(whole(r->samples[1].stack));
}

TEST_F(short_lived, miss_is_handled_before_exit)
{
	expect_second_child_whole(_metadata, &self->r, (struct call){ SYS_exit_group },
				  "syscalls/sys_enter_exit_group");
}

TEST_F(short_lived, miss_is_handled_before_exec)
{
	static const char * const argv[] = { "true", NULL };
	struct call call = { SYS_execve, (long)"/bin/true", (long)argv };

	expect_second_child_whole(_metadata, &self->r, call, "syscalls/sys_enter_execve");
}

/* A server that was idle when the tracer started goes to sleep for the first time. */
TEST_F(short_lived, only_event_is_a_context_switch)
{
	struct subject *s = start_subject(BEFORE_CALL, SYS_pause);
	const char *filter = strdup(text("prev_pid == %d && prev_state == 1", s->child));

	RECORD(&self->r, { { "sched/sched_switch", filter } }, ALL_TASKS, .immediate = true);
	kill(s->child, SIGCONT);
	wait_until_in(s->child, SYS_pause);
	STOP(&self->r);
	kill_and_wait(s->child);
	remove_files(s);
	EXPECT_TRUE(check_frames(first_sample(&self->r, s), 1, &s->truth));
}

TEST_F(short_lived, forty_new_programs)
{
	struct subject *all[40];
	unsigned int exact = 0;

	RECORD(&self->r, { ON_ENTER(SYS_getppid) }, .immediate = true);
	for (unsigned int i = 0; i < ARRAY_SIZE(all); i++) {
		all[i] = start_subject(NOWHERE, SYS_getppid);
		finish_subject(all[i]);
		remove_files(all[i]);
	}
	STOP(&self->r);
	for (unsigned int i = 0; i < ARRAY_SIZE(all); i++)
		exact += has_frames(first_sample(&self->r, all[i]), 1, &all[i]->truth);
	EXPECT_EQ(ARRAY_SIZE(all), exact);
}

static opaque long spin(void *unused)
{
	for (int i = 0; i < 2000000; i++)
		asm volatile("");
	return 0;
}

/* Run all over a new library. */
static __noreturn void work(int fd, const struct synthetic *lib)
{
	char *code = map_code(fd, lib);

	for (size_t at = 0; at < lib->text; at += 2 * CHUNK) {
		step_t leaf = spin;

		((step_t)(code + at))(&leaf);
	}
	_exit(0);
}

/* As in a parallel build, no CPU has time to spare for compiling in the background. */
TEST_F(short_lived, eight_busy_processes_on_one_cpu)
{
	struct synthetic *lib = BUILD(MB);
	unsigned int complete = 0;
	void *frames[32];
	int depth = backtrace(frames, ARRAY_SIZE(frames)), fds[WORKERS];
	pid_t pids[WORKERS];

	for (int i = 0; i < WORKERS; i++)
		fds[i] = save_in(IN_MEMORY, lib);
	ASSERT_TRUE(pin_to_cpu(0));
	RECORD(&self->r, { { "cpu-clock" } }, .immediate = true, .exclude_kernel = true,
	       .period = 1000000, .pages = 256);
	for (int i = 0; i < WORKERS; i++) {
		pids[i] = fork();
		if (!pids[i])
			work(fds[i], lib);
	}
	for (int i = 0; i < WORKERS; i++)
		EXPECT_EQ(0, wait_for(pids[i]));
	STOP(&self->r);

	for (unsigned int i = 0; i < self->r.nr_samples; i++) {
		const struct stack *stack = self->r.samples[i].stack;

		complete += stack->nr && stack->ips[stack->nr - 1] == (uintptr_t)frames[depth - 1];
	}
	EXPECT_LE(5 * WORKERS, self->r.nr_samples);
	EXPECT_LE(98 * self->r.nr_samples, 100 * complete);
}

SUBJECT_HARNESS_MAIN
