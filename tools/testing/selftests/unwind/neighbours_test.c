// SPDX-License-Identifier: GPL-2.0
/* What other users have to compile does not keep a task's stacks short. */
#include "synthetic.h"

#define FIRST_USER	1234
#define MAX_HOGS	50

static pid_t hogs[MAX_HOGS];
static unsigned int nr_hogs;
static char *cgroup;

static void end_hogs(void)
{
	for (unsigned int i = 0; i < nr_hogs; i++)
		kill(hogs[i], SIGKILL);
	while (nr_hogs)
		wait_for(hogs[--nr_hogs]);
	if (cgroup)
		rmdir(cgroup);
}

DEFAULTS_FIXTURE(neighbours, end_hogs());

/* A process of @user that is sampled all over @nr files, for good. */
static void start_hog(uid_t user, const struct synthetic *lib, const int *fds, unsigned int nr)
{
	char **code = calloc(nr, sizeof(*code));
	pid_t pid = fork();
	int status;

	if (pid) {
		hogs[nr_hogs++] = pid;
		if (waitpid(pid, &status, WUNTRACED) != pid || !WIFSTOPPED(status))
			fail("a process of user %u has not started", user);
		free(code);
		return;
	}
	sample_as(user, true);
	for (unsigned int i = 0; i < nr; i++) {
		code[i] = map_cold(fds[i], lib);
		__atomic_load_n(code[i], __ATOMIC_RELAXED);
	}
	raise(SIGSTOP);
	for (unsigned int i = 0;; i++) {
		call_below(&code[i % nr], 1, (struct call){ SYS_getppid });
		usleep(12000);
	}
}

/* While the hogs compile, a file that @user maps is whole at once, and one that misses next. */
static void expect_unaffected(struct __test_metadata *_metadata, uid_t user)
{
	struct synthetic *lib = BUILD(10 * CHUNK, 1024);
	int fds[] = { save_in(IN_MEMORY, lib), save_in(IN_MEMORY, lib) }, status;
	pid_t pid = fork();

	if (!pid) {
		struct recording *r = sample_as(user, true);
		char *functions[2][10];

		raise(SIGSTOP);
		for (int i = 0; i < 10; i++) {
			functions[0][i] = i ? functions[0][0] + i * CHUNK : map_code(fds[0], lib);
			functions[1][i] = i ? functions[1][0] + i * CHUNK : map_cold(fds[1], lib);
		}
		EXPECT_TRUE(whole_below(r, functions[0], 10));
		EXPECT_TRUE(whole_by_the_second(r, functions[1], 10));
		_exit(0);
	}
	ASSERT_EQ(pid, waitpid(pid, &status, WUNTRACED));
	for (unsigned int i = 0; i < nr_hogs; i++)
		kill(hogs[i], SIGCONT);
	for (int tries = 0; !counter("table_queued"); tries++) {
		ASSERT_GT(1000, tries);
		usleep(10000);
	}
	kill(pid, SIGCONT);
	EXPECT_EQ(0, wait_for(pid));
}

static void start_heavy_hogs(uid_t user)
{
	struct synthetic *lib = BUILD(MB, .heavy = true);

	for (int i = 0; i < 8; i++)
		start_hog(user, lib, &(int){ save_in(IN_MEMORY, lib) }, 1);
}

TEST_F(neighbours, root_beside_huge_entries)
{
	start_heavy_hogs(FIRST_USER);
	expect_unaffected(_metadata, 0);
}

TEST_F(neighbours, another_user_beside_huge_entries)
{
	start_heavy_hogs(FIRST_USER);
	expect_unaffected(_metadata, FIRST_USER + 1);
}

TEST_F(neighbours, root_beside_root_in_another_cgroup)
{
	cgroup = strdup(text(CGROUPS "/unwind-%d", getpid()));
	if (mkdir(cgroup, 0700))
		SKIP(return, "needs cgroup2");
	for (int i = 0; i < 2; i++)
		start_heavy_hogs(0);
	for (unsigned int i = 0; i < nr_hogs; i++)
		ASSERT_EQ(0, write_file(text("%s/cgroup.procs", cgroup), text("%d", hogs[i])));
	expect_unaffected(_metadata, 0);
}

/* Start @nr hogs with @each files of @s, for one user or for one user each. */
static void start_hogs_on(struct server *s, const struct synthetic *lib, unsigned int nr,
			  unsigned int each, bool one_user)
{
	int *fds = calloc(each, sizeof(*fds));

	enter_mount(s);
	for (unsigned int i = 0; i < nr; i++) {
		uid_t user = FIRST_USER + (one_user ? 0 : i);

		/* Reads count against the user who has opened the file. */
		if (setresuid(user, -1, -1))
			fail("cannot become user %u", user);
		for (unsigned int n = 0; n < each; n++)
			fds[n] = open(text("%u", i * each + n), O_RDONLY);
		if (setresuid(0, -1, -1))
			fail("cannot become root");
		start_hog(user, lib, fds, each);
	}
	leave_mount();
}

TEST_F(neighbours, root_beside_128_files_on_a_slow_mount)
{
	struct synthetic *lib = BUILD(MB);
	struct server *s = server_of(lib, RESPOND);

	NEEDS_FUSE();
	s->latency = 200000;
	start_hogs_on(s, lib, 8, 16, true);
	expect_unaffected(_metadata, 0);
	kill_and_wait(s->pid);
}

TEST_F(neighbours, another_user_beside_50_on_a_hung_mount)
{
	struct synthetic *lib = BUILD(CHUNK);
	struct server *s = server_of(lib, HANG);

	NEEDS_FUSE();
	start_hogs_on(s, lib, MAX_HOGS, 1, false);
	expect_unaffected(_metadata, FIRST_USER + MAX_HOGS);
	kill_and_wait(s->pid);
}

/* All start together, and each has two stacks through 100 of its own files. */
TEST_F(neighbours, fifty_users_with_200_cold_files_each)
{
	struct synthetic *lib = BUILD(PAGE, PAGE);
	pid_t pids[MAX_HOGS];
	int status;

	for (int i = 0; i < MAX_HOGS; i++) {
		pids[i] = fork();
		if (!pids[i]) {
			struct recording *r = sample_as(FIRST_USER + i, true);
			char *functions[2 * MAX_HOPS];

			for (int n = 0; n < 2 * MAX_HOPS; n++)
				functions[n] = map_copy(IN_MEMORY, lib, map_cold);
			raise(SIGSTOP);
			_exit(!whole_by_the_second(r, functions, MAX_HOPS) ||
			      !whole_by_the_second(r, functions + MAX_HOPS, MAX_HOPS));
		}
		ASSERT_EQ(pids[i], waitpid(pids[i], &status, WUNTRACED));
	}
	for (int i = 0; i < MAX_HOGS; i++)
		kill(pids[i], SIGCONT);
	status = 0;
	for (int i = 0; i < MAX_HOGS; i++)
		status += !!wait_for(pids[i]);
	EXPECT_EQ(0, status) {
		TH_LOG("%d users have a second short stack", status);
	}
}

TEST_HARNESS_MAIN
