// SPDX-License-Identifier: GPL-2.0
/* Stacks through a file that not every user can read go only to those who may read the process. */
#include "synthetic.h"

#define DAEMON		1234
#define STRANGER	4321
#define SAMPLES		3

WALKS_FIXTURE(private, (void)0)
WITH_HEURISTICS(private);

/* Record every CPU as @user, who may do that only because the sysctl lets everyone. */
static struct recording *watch_call(uid_t user, bool immediate, struct event event)
{
	struct recording *r = calloc(1, sizeof(*r));

	r->tracer = &perf_tracer;
	if (!change_setting("/proc/sys/kernel/perf_event_paranoid", -1) || setresuid(user, user, 0))
		fail("cannot become user %u", user);
	/* For tracefs. This brings back no capability that perf looks at. */
	setfsuid(0);
	RECORD(r, { event }, ALL_TASKS, .immediate = immediate);
	if (setresuid(0, 0, 0))
		fail("cannot become root");
	return r;
}

static struct recording *watch_as(uid_t user, bool immediate)
{
	return watch_call(user, immediate, (struct event)ON_ENTER(SYS_getppid));
}

static char *map_with_mode(mode_t mode)
{
	struct synthetic *lib = BUILD(PAGE);
	int fd = save_in(IN_MEMORY, lib);

	if (fchmod(fd, mode))
		fail("cannot change the mode of a library");
	return map_code(fd, lib);
}

static void drop_privileges(bool dumpable)
{
	if (setgid(0) || setuid(DAEMON) || prctl(PR_SET_DUMPABLE, dumpable))
		fail("cannot drop privileges");
}

/* Have a child drop its privileges, and make its system calls below @code. */
static pid_t run_daemon(char *code, bool dumpable)
{
	pid_t pid = fork();

	if (!pid) {
		drop_privileges(dumpable);
		for (int i = 0; i < SAMPLES; i++) {
			call_below(&code, 1, (struct call){ SYS_getppid });
			asm volatile("" : "+r"(i));
		}
		_exit(0);
	}
	if (wait_for(pid))
		fail("the daemon has failed");
	return pid;
}

static unsigned int count_whole(struct recording *r, pid_t pid)
{
	STOP(r);
	perf_tracer.close(r);
	if (count_samples(r, pid) != SAMPLES)
		fail("there are %u samples", count_samples(r, pid));
	return count_with(r, pid, 1, noted);
}

/* No stack of @pid has any of the callers that only the tables lead to. */
static bool learns_nothing(struct recording *r, pid_t pid)
{
	count_whole(r, pid);
	for (const struct sample *s = r->samples; s < r->samples + r->nr_samples; s++) {
		for (unsigned int i = 0; s->tid == pid && i < s->stack->nr; i++) {
			if (s->stack->ips[i] == noted->ips[1])
				return false;
		}
	}
	return true;
}

TEST_F(private, tracer_of_a_task_that_drops_its_privileges)
{
	char *code = map_with_mode(0750);

	RECORD(&self->r, { ON_ENTER(SYS_getppid) }, .immediate = variant->immediate);
	EXPECT_EQ(SAMPLES, count_whole(&self->r, run_daemon(code, false)));
}

/* The tracers share the thread's cache and its deferred walk, in either order. */
TEST_F(private, root_between_two_strangers)
{
	char *code = map_with_mode(0711);
	struct recording *before = watch_as(STRANGER, variant->immediate);
	struct recording *root = watch_as(0, variant->immediate);
	struct recording *after = watch_as(STRANGER, variant->immediate);
	pid_t pid = run_daemon(code, true);

	EXPECT_EQ(SAMPLES, count_whole(root, pid));
	EXPECT_TRUE(learns_nothing(before, pid));
	EXPECT_TRUE(learns_nothing(after, pid));
}

TEST_F(private, stranger_gets_stacks_through_public_files)
{
	char *code = map_with_mode(0755);
	struct recording *r = watch_as(STRANGER, variant->immediate);

	EXPECT_EQ(SAMPLES, count_whole(r, run_daemon(code, false)));
	EXPECT_EQ(variant->immediate ? 0 : SAMPLES, r->nr_records);
}

TEST_F(private, own_user_only_if_the_process_is_dumpable)
{
	char *code = map_with_mode(0700);
	struct recording *r = watch_as(DAEMON, variant->immediate);

	EXPECT_EQ(SAMPLES, count_whole(r, run_daemon(code, true)));
	r = watch_as(DAEMON, variant->immediate);
	EXPECT_TRUE(learns_nothing(r, run_daemon(code, false)));
}

TEST_F(private, own_user_with_another_group)
{
	char *code = map_with_mode(0750);
	struct recording *r;

	ASSERT_EQ(0, setresgid(STRANGER, STRANGER, 0));
	r = watch_as(DAEMON, variant->immediate);
	EXPECT_TRUE(learns_nothing(r, run_daemon(code, true)));
}

/* A deferred stack is then walked by the tracer. */
TEST_F(private, sleeper_at_the_end_of_a_recording)
{
	const struct event pauses = ON_ENTER(SYS_pause);
	char *code = map_with_mode(0700);
	struct recording *own = watch_call(DAEMON, variant->immediate, pauses);
	struct recording *stranger = watch_call(STRANGER, variant->immediate, pauses);
	pid_t pid = fork();

	if (!pid) {
		drop_privileges(true);
		call_below(&code, 1, (struct call){ SYS_pause });
	}
	wait_until_in(pid, SYS_pause);
	STOP(own);
	STOP(stranger);
	kill_and_wait(pid);
	EXPECT_EQ(1, count_with(own, pid, 1, noted));
	EXPECT_EQ(1, count_samples(stranger, pid));
	EXPECT_EQ(0, count_with(stranger, pid, 1, noted));
}

TEST_F(private, stranger_cannot_open_the_tracepoint)
{
	struct perf_event_attr attr = event_attr("unwind/user_unwind_reason");

	EXPECT_LE(0, open_event(&attr, -1, 0));
	ASSERT_TRUE(change_setting("/proc/sys/kernel/perf_event_paranoid", -1));
	ASSERT_EQ(0, setresuid(STRANGER, STRANGER, 0));
	EXPECT_EQ(-EPERM, open_event(&attr, -1, 0));
	ASSERT_EQ(0, setresuid(0, 0, 0));
}

TEST_F(private, execute_only_mapping)
{
	char *code = map_with_mode(0755);
	struct recording *stranger, *root;
	pid_t pid;

	ASSERT_EQ(0, mprotect(code, PAGE, PROT_EXEC));
	stranger = watch_as(STRANGER, variant->immediate);
	root = watch_as(0, variant->immediate);
	pid = run_daemon(code, true);
	EXPECT_EQ(SAMPLES, count_whole(root, pid));
	EXPECT_TRUE(learns_nothing(stranger, pid));
}

/* The mapping stays with the lower file, which anyone may read. */
TEST_F(private, mode_on_an_overlay)
{
	char *dir = strdup(temporary("overlay")), *code;
	struct synthetic *lib = BUILD(PAGE);
	struct recording *r;

	ASSERT_EQ(0, mkdir(dir, 0700) || mount("unwind", dir, "tmpfs", 0, NULL) || chdir(dir));
	ASSERT_EQ(0, mkdir("lower", 0700) || mkdir("upper", 0700) || mkdir("work", 0700));
	save_as("lower/library", lib);
	ASSERT_EQ(0, chmod("lower/library", 0755));
	if (mount("unwind", "lower", "overlay", 0, "lowerdir=lower,upperdir=upper,workdir=work"))
		SKIP(umount2(dir, MNT_DETACH); rmdir(dir); return, "needs overlayfs");
	code = map_code(open("lower/library", O_RDONLY), lib);
	r = watch_as(STRANGER, variant->immediate);
	EXPECT_EQ(SAMPLES, count_whole(r, run_daemon(code, false)));

	EXPECT_EQ(0, chmod("lower/library", 0711));
	r = watch_as(STRANGER, variant->immediate);
	EXPECT_TRUE(learns_nothing(r, run_daemon(code, false)));
	ASSERT_EQ(0, chdir("/") || umount2(dir, MNT_DETACH) || rmdir(dir));
}

TEST_HARNESS_MAIN
