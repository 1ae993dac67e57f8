// SPDX-License-Identifier: GPL-2.0
/* After one short stack of the immediate walk, the next is whole, whatever the first lacked. */
#include "synthetic.h"

#define STACK_SIZE	(64 * PAGE)

DEFAULTS_FIXTURE(recovery, (void)0);

TEST_F(recovery, hundred_cold_files)
{
	struct synthetic *lib = BUILD(PAGE);
	char *functions[MAX_HOPS];

	start_sampling(&self->r, true);
	for (int i = 0; i < MAX_HOPS; i++)
		functions[i] = map_copy(IN_MEMORY, lib, map_cold);
	EXPECT_FALSE(whole_below(&self->r, functions, MAX_HOPS));
	EXPECT_TRUE(whole_below(&self->r, functions, MAX_HOPS));
}

/* A deferred walk gives the file a table with one chunk, so it is not compiled whole later. */
TEST_F(recovery, hundred_cold_chunks_of_one_file)
{
	struct synthetic *lib = BUILD((MAX_HOPS + 1) * CHUNK, 1024);
	int fd = save_in(IN_MEMORY, lib);
	char *functions[MAX_HOPS], *code;

	start_sampling(&self->r, false);
	code = map_cold(fd, lib);
	ASSERT_TRUE(whole_in(&self->r, code));
	munmap(code, lib->text);

	start_sampling(&self->r, true);
	code = map_cold(fd, lib);
	for (int i = 0; i < MAX_HOPS; i++)
		functions[i] = code + (i + 1) * CHUNK;
	EXPECT_FALSE(whole_below(&self->r, functions, MAX_HOPS));
	EXPECT_TRUE(whole_below(&self->r, functions, MAX_HOPS));
}

/* Each round has other functions, because the thread caches the rules that it has used. */
TEST_F(recovery, daemon_after_drop_caches)
{
	struct synthetic *lib = BUILD(2 * CHUNK);
	char *functions[8];
	int fds[8];

	start_sampling(&self->r, true);
	for (int i = 0; i < 8; i++) {
		fds[i] = save_in(ON_DISK, lib);
		functions[i] = map_code(fds[i], lib);
	}
	for (int round = 0; round < 3; round++) {
		for (int i = 0; i < 8; i++) {
			functions[i] += 64;
			evict_pages(fds[i]);
		}
		drop_tables();
		EXPECT_FALSE(whole_below(&self->r, functions, 8));
		EXPECT_TRUE(whole_below(&self->r, functions, 8));
	}
}

/* The file becomes ELF by a write to a page that is dirty already, which leaves ctime alone. */
TEST_F(recovery, library_that_was_finished_through_a_mapping)
{
	struct synthetic *lib = BUILD(CHUNK);
	int fd = memfd_create("library", 0);
	char *bytes, *code;

	/* Otherwise it would be whole from the start, as generated code. */
	change_setting(SYSCTL_HEURISTICS, 0);
	write_to(fd, lib);
	bytes = mmap(NULL, PAGE, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	bytes[0] = 0;
	let_settle(text("/proc/self/fd/%d", fd));
	start_sampling(&self->r, true);
	code = map_code(fd, lib);
	EXPECT_FALSE(whole_in(&self->r, code));
	bytes[0] = ELFMAG0;
	munmap(bytes, PAGE);
	EXPECT_TRUE(whole_by_the_second(&self->r, &code, 1));
}

static char *stack;

static opaque long sample_twice(void *unused)
{
	FRAME();
	char *outer = stack + STACK_SIZE - 16 * PAGE;

	for (int tries = 0; tries < 10 && page_is_present(outer + 8 * PAGE); tries++)
		madvise(outer, 16 * PAGE, MADV_PAGEOUT);
	for (int round = 0; round < 2; round++) {
		SYSCALL_AT(1, SYS_getppid);
		asm volatile("" : "+r"(round));
	}
	return 0;
}

/* The program itself does not touch the outer pages between the samples. */
TEST_F(recovery, outer_stack_pages_in_swap)
{
	if (read_number("/proc/meminfo", "SwapFree:") <= 0)
		SKIP(return, "needs swap");
	ASSERT_TRUE(pin_to_cpu(0));
	stack = mmap(NULL, STACK_SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	start_sampling(&self->r, true);
	descend(3, on_fat_stack, &(struct fat_stack){ stack + STACK_SIZE, 20, sample_twice });
	STOP(&self->r);
	ASSERT_EQ(2, self->r.nr_samples);
	EXPECT_FALSE(has_frames(self->r.samples[0].stack, 1, noted));
	EXPECT_TRUE(whole(self->r.samples[1].stack));
}

TEST_HARNESS_MAIN
