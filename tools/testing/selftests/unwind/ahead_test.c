// SPDX-License-Identifier: GPL-2.0
/* Which files are compiled when they are mapped as code, or when a tracer starts. */
#include "synthetic.h"

DEFAULTS_FIXTURE(ahead, (void)0);

TEST_F(ahead, mmap_compiles_every_chunk_of_a_fresh_file)
{
	struct synthetic *lib = BUILD(16 * CHUNK);
	long long misses = counter("immediate_misses");
	char *code;

	start_sampling(&self->r, true);
	code = map_copy(ON_DISK, lib, map_code);
	for (size_t at = 0; at < lib->text; at += CHUNK / 2)
		EXPECT_TRUE(whole_in(&self->r, code + at));
	EXPECT_EQ(misses, counter("immediate_misses"));
}

TEST_F(ahead, file_that_is_not_in_the_page_cache)
{
	struct synthetic *lib = BUILD(16 * CHUNK);
	int fds[] = { save_in(ON_DISK, lib), save_in(ON_DISK, lib) };
	char *before;

	evict_pages(fds[0]);
	evict_pages(fds[1]);
	before = map_code(fds[0], lib);
	start_sampling(&self->r, true);
	EXPECT_TRUE(whole_in(&self->r, before + 9 * CHUNK));
	EXPECT_TRUE(whole_in(&self->r, map_code(fds[1], lib) + 9 * CHUNK));
}

TEST_F(ahead, data_mapping_and_mprotect_compile_nothing)
{
	struct synthetic *lib = BUILD(CHUNK);
	long long files;

	start_sampling(&self->r, true);
	files = counter("table_files");
	map_copy(IN_MEMORY, lib, map_cold);
	EXPECT_GE(files, counter("table_files"));
}

/* The compiler waits for the ticks after which another write would change ctime. */
TEST_F(ahead, memfd_that_has_just_been_written)
{
	struct synthetic *lib = BUILD(CHUNK);
	int fd = memfd_create("library", 0);

	start_sampling(&self->r, true);
	write_to(fd, lib);
	EXPECT_TRUE(whole_in(&self->r, map_code(fd, lib)));
}

/* The versions have one size, and may have one ctime, but their functions differ in place. */
TEST_F(ahead, file_that_is_rewritten_at_once)
{
	struct synthetic *both[] = { BUILD(2 * PAGE, 64, PAGE), BUILD(2 * PAGE, 128) };
	int fd = save_in(ON_DISK, both[1]);
	const char *path = strdup(text("/proc/self/fd/%d", fd));

	ASSERT_EQ(both[0]->size, both[1]->size);
	start_sampling(&self->r, true);
	for (int round = 0; round < 20; round++) {
		struct synthetic *lib = both[round % 2];
		long long files;
		char *code;

		save_as(path, lib);
		code = map_code(fd, lib);
		ASSERT_TRUE(whole_in(&self->r, code + (round % 2 ? 0 : PAGE + 64)));
		munmap(code, lib->text);

		files = counter("table_files");
		close(open(path, O_WRONLY));
		EXPECT_GT(files, counter("table_files"));
	}
}

TEST_F(ahead, code_beyond_the_budget_is_left_to_a_miss)
{
	struct synthetic *lib = BUILD(64 * MB, CHUNK / 2);
	int fd = save_in(IN_MEMORY, lib);
	char *code, *last;

	start_sampling(&self->r, true);
	code = map_code(fd, lib);
	last = code + lib->text - lib->stride;
	EXPECT_TRUE(whole_in(&self->r, code));
	EXPECT_FALSE(whole_in(&self->r, last));
	EXPECT_TRUE(whole_in(&self->r, last));
}

TEST_F(ahead, start_gets_past_a_mount_that_does_not_answer)
{
	struct synthetic *lib = BUILD(CHUNK);
	struct server *s = server_of(lib, HANG);
	char *above, *below;
	int fd;

	NEEDS_FUSE();
	fd = open_from(s);
	above = map_copy(IN_MEMORY, lib, map_code);
	map_code(fd, lib);
	below = map_copy(IN_MEMORY, lib, map_code);
	start_sampling(&self->r, true);
	EXPECT_LT(0, s->delays);
	EXPECT_TRUE(whole_in(&self->r, above));
	EXPECT_TRUE(whole_in(&self->r, below));
	kill_and_wait(s->pid);
}

/* The slow file has the lower address, and would take all of the tracer's time. */
TEST_F(ahead, start_takes_local_files_before_a_slow_mount)
{
	struct synthetic *lib = BUILD(4 * MB);
	struct server *s = server_of(lib, RESPOND);
	char *local;
	int fd;

	NEEDS_FUSE();
	s->latency = 400000;
	fd = open_from(s);
	local = map_copy(IN_MEMORY, BUILD(CHUNK), map_code);
	ASSERT_LT(map_code(fd, lib), local);
	start_sampling(&self->r, true);
	EXPECT_LT(0, s->served);
	EXPECT_TRUE(whole_in(&self->r, local));
	kill_and_wait(s->pid);
}

static void on_alarm(int signal)
{
}

/* The first miss compiles the rest, so that each further chunk does not cost a stack. */
TEST_F(ahead, miss_goes_on_where_the_start_was_interrupted)
{
	struct sigaction action = { .sa_handler = on_alarm, .sa_flags = SA_RESTART };
	struct synthetic *lib = BUILD(16 * MB);
	char *code = map_copy(IN_MEMORY, lib, map_cold);
	long long before, one_chunk;

	/* Nothing but this chunk is compiled here. */
	start_sampling(&self->r, false);
	whole_in(&self->r, code);
	before = counter("table_bytes");
	whole_in(&self->r, code + 2 * CHUNK);
	one_chunk = counter("table_bytes") - before;

	ASSERT_EQ(0, sigaction(SIGALRM, &action, NULL));
	ualarm(4000, 4000);
	start_sampling(&self->r, true);
	ualarm(0, 0);
	before = counter("table_bytes");
	EXPECT_FALSE(whole_in(&self->r, code + lib->text - lib->stride));
	EXPECT_LT(before + 4 * one_chunk, counter("table_bytes"));
}

/* map_code() fails the test on any error, such as EINTR. */
TEST_F(ahead, mmap_succeeds_on_a_mount_that_does_not_answer)
{
	struct sigaction action = { .sa_handler = on_alarm };
	struct synthetic *lib = BUILD(CHUNK);
	struct server *s = server_of(lib, HANG);
	int fd;

	NEEDS_FUSE();
	fd = open_from(s);
	start_sampling(&self->r, true);
	ASSERT_EQ(0, sigaction(SIGALRM, &action, NULL));
	ualarm(200000, 0);
	map_code(fd, lib);
	ualarm(0, 0);
	EXPECT_LT(0, s->delays);
	EXPECT_TRUE(whole_in(&self->r, map_copy(IN_MEMORY, lib, map_code)));
	kill_and_wait(s->pid);
}

TEST_HARNESS_MAIN
