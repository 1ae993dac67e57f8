// SPDX-License-Identifier: GPL-2.0
/* How much work a stack takes, and which task does it, counted in calls and in bytes. */
#include "synthetic.h"

WALKS_FIXTURE(work, remove_kprobes("work"))
WITH_HEURISTICS(work);

/* The time of the task itself counts against cpu.max and any other limit that it has. */
TEST_F(work, task_compiles_for_itself)
{
	int cpus = sysconf(_SC_NPROCESSORS_CONF), all[MAX_RECORDED_CPUS], own;
	struct synthetic *lib = BUILD(8 * CHUNK);
	uint64_t own_hits, all_hits = 0;
	char *code;

	add_kprobe("work", "unwind_compile_chunk");
	start_sampling(&self->r, variant->immediate);
	own = count_hits(-1);
	for (int cpu = 0; cpu < cpus; cpu++)
		all[cpu] = count_hits(cpu);
	EXPECT_TRUE(whole_in(&self->r, map_copy(IN_MEMORY, lib, map_code)));
	code = map_copy(IN_MEMORY, lib, map_cold);
	EXPECT_TRUE(whole_by_the_second(&self->r, &code, 1));
	own_hits = hits_of(own);
	for (int cpu = 0; cpu < cpus; cpu++)
		all_hits += hits_of(all[cpu]);
	EXPECT_LE(2, own_hits);
	EXPECT_EQ(own_hits, all_hits);
}

/* The lookups of mappings in five warm walks of 100 frames through @files files. */
static uint64_t lookups_through(struct __test_metadata *_metadata, struct recording *r,
				unsigned int files)
{
	struct synthetic *lib = BUILD(PAGE);
	char *functions[MAX_HOPS];
	int counter = -1;

	for (unsigned int i = 0; i < MAX_HOPS; i++)
		functions[i] = i < files ? map_copy(IN_MEMORY, lib, map_code) :
					   functions[i - files];
	for (int round = 0; round < 10; round++) {
		if (round == 5)
			counter = count_hits(-1);
		EXPECT_TRUE(whole_below(r, functions, MAX_HOPS) || round < 5);
	}
	ASSERT_LE(0, counter);
	return hits_of(counter);
}

/* Either count may include a lookup or two of the stack for each walk. */
TEST_F(work, stack_through_18_files)
{
	uint64_t few;

	add_kprobe("work", "vma_peek");
	start_sampling(&self->r, variant->immediate);
	few = lookups_through(_metadata, &self->r, 8);
	EXPECT_GE(2 * few + 10, lookups_through(_metadata, &self->r, 18));
}

/* The tables are evicted from the page cache after the first sample, so a second scan shows. */
TEST_F(work, unsorted_eh_frame_is_scanned_once)
{
	struct synthetic *lib = BUILD(7 * MB, 256, .unsorted = true);
	struct server *s = server_of(lib, RESPOND);
	char *code, *functions[10];
	int fd;

	NEEDS_FUSE();
	fd = open_from(s);
	ASSERT_EQ(lib->size, read(fd, malloc(lib->size), lib->size));
	start_sampling(&self->r, variant->immediate);
	code = map_code(fd, lib);
	EXPECT_TRUE(whole_in(&self->r, code));

	evict_pages(fd);
	s->served = 0;
	for (int i = 0; i < 10; i++)
		functions[i] = code + 5 * MB + i * CHUNK;
	EXPECT_TRUE(whole_by_the_second(&self->r, functions, 10));
	EXPECT_GT((lib->size - lib->index) / 2, s->served);
	kill_and_wait(s->pid);
}

WALKS_FIXTURE(unkept, remove_kprobes("work"))
FIXTURE_VARIANT_ADD(unkept, deferred) { false, true };

/* The frames are in ten chunks of the file. */
TEST_F(unkept, walk_scans_an_unsorted_eh_frame_once)
{
	struct synthetic *lib = BUILD(MB, 256, .unsorted = true);
	char *code = map_copy(IN_MEMORY, lib, map_code), *functions[10];
	int scans;

	for (int i = 0; i < 10; i++)
		functions[i] = code + 3 * i * CHUNK;
	add_kprobe("work", "unwind_eh_frame_scan");
	ASSERT_TRUE(change_setting(SYSCTL_TABLES_KB, 0));
	start_sampling(&self->r, false);
	scans = count_hits(-1);
	EXPECT_TRUE(whole_below(&self->r, functions, 10));
	EXPECT_EQ(1, hits_of(scans));
}

TEST_HARNESS_MAIN
