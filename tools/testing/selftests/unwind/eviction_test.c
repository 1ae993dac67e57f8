// SPDX-License-Identifier: GPL-2.0
/* When tables do not all fit, the chunks that are in use stay. */
#include "synthetic.h"

#define LIBRARIES	4
#define HOT_CHUNKS	24

DEFAULTS_FIXTURE(eviction, (void)0);

/* The memory of the table of @lib. */
static long long size_of_table(struct recording *r, const struct synthetic *lib)
{
	long long before, size;
	char *code;

	start_sampling(r, false);
	whole_in(r, map_copy(IN_MEMORY, lib, map_cold));
	before = counter("table_bytes");
	code = map_copy(IN_MEMORY, lib, map_cold);
	for (size_t at = 0; at < lib->text; at += CHUNK)
		whole_in(r, code + at);
	size = counter("table_bytes") - before;
	munmap(code, lib->text);
	return size;
}

/* Start again from empty tables, under a cap of @bytes. */
static void start_under_cap(struct recording *r, long long bytes)
{
	if (!change_setting(SYSCTL_TABLES_KB, 0) ||
	    !change_setting(SYSCTL_TABLES_KB, bytes / KB))
		fail("cannot set the cap");
	start_sampling(r, true);
}

TEST_F(eviction, two_hot_functions_in_a_library_larger_than_the_cap)
{
	struct synthetic *lib = BUILD(2 * MB);
	long long cap = size_of_table(&self->r, lib) / 2;
	int fd = save_in(IN_MEMORY, lib);
	char *hot[2];

	/* No table is kept for a file that has only just been written. */
	let_settle(text("/proc/self/fd/%d", fd));
	start_under_cap(&self->r, cap);
	hot[0] = map_code(fd, lib);
	hot[1] = hot[0] + lib->text - CHUNK / 2;
	for (int i = 0; i < 2; i++)
		EXPECT_TRUE(whole_by_the_second(&self->r, &hot[i], 1));
	for (int i = 0; i < 2; i++)
		EXPECT_TRUE(whole_in(&self->r, hot[i] + 64));
	EXPECT_GE(cap, counter("table_bytes"));
}

static char *hot[HOT_CHUNKS];

static void map_hot_chunks(const struct synthetic *lib)
{
	const unsigned int each = HOT_CHUNKS / LIBRARIES;

	for (unsigned int i = 0; i < HOT_CHUNKS; i++) {
		hot[i] = i % each ? hot[i - 1] + lib->text / each / CHUNK * CHUNK :
				    map_copy(IN_MEMORY, lib, map_code);
	}
}

/* Sample each hot chunk, in a function whose rule the thread has not cached. */
static unsigned int count_short(struct recording *r)
{
	static unsigned int round;
	unsigned int count = 0;

	round++;
	for (unsigned int i = 0; i < HOT_CHUNKS; i++)
		count += !whole_in(r, hot[i] + round % 256 * 64);
	return count;
}

static void warm_up(struct recording *r)
{
	for (int round = 0; round < 3; round++)
		count_short(r);
}

/* The hot chunks take three eighths of the cap, and the libraries twice the cap. */
TEST_F(eviction, hot_chunks_that_fit_are_not_compiled_again)
{
	struct synthetic *lib = BUILD(MB);
	long long evictions, misses;

	start_under_cap(&self->r, 2 * size_of_table(&self->r, lib));
	map_hot_chunks(lib);
	warm_up(&self->r);
	evictions = counter("table_evictions");
	misses = counter("table_misses");
	for (int round = 0; round < 10; round++)
		EXPECT_EQ(0, count_short(&self->r));
	EXPECT_EQ(misses, counter("table_misses"));
	EXPECT_EQ(evictions, counter("table_evictions"));
}

TEST_F(eviction, compiling_ahead_displaces_no_hot_chunk)
{
	struct synthetic *lib = BUILD(MB);

	start_under_cap(&self->r, 2 * size_of_table(&self->r, lib));
	map_hot_chunks(lib);
	warm_up(&self->r);
	for (int i = 0; i < LIBRARIES; i++)
		map_copy(IN_MEMORY, lib, map_code);
	EXPECT_EQ(0, count_short(&self->r));
}

TEST_F(eviction, lower_cap_takes_cold_chunks_first)
{
	struct synthetic *lib = BUILD(MB);
	long long cap;

	start_under_cap(&self->r, 64 * MB);
	map_hot_chunks(lib);
	warm_up(&self->r);
	cap = counter("table_bytes") / 2;
	ASSERT_TRUE(change_setting(SYSCTL_TABLES_KB, cap / KB));
	EXPECT_GE(cap, counter("table_bytes"));
	EXPECT_EQ(0, count_short(&self->r));
}

/* Fill the page cache with @bytes of a hole, which reclaim can take at no cost. */
static void cache_a_hole(int fd, size_t bytes)
{
	if (ftruncate(fd, bytes))
		fail("cannot grow a file");
	munmap(mmap(NULL, bytes, PROT_READ, MAP_SHARED | MAP_POPULATE, fd, 0), bytes);
}

/*
 * Reclaim more and more, until the shrinker has taken a quarter of the tables. Reclaim that runs
 * out of page cache makes a shrinker free all that it has, so this refills the page cache each
 * time. The multi-gen LRU hardly calls so small a shrinker before that point.
 */
TEST_F(eviction, memory_pressure_takes_cold_chunks_first)
{
	int fd = open(temporary("hole"), O_RDWR | O_CREAT, 0600);
	struct synthetic *lib = BUILD(4 * MB, 64 * 64);
	long long goal;

	unlink(temporary("hole"));
	if (access(CGROUPS "/memory.reclaim", F_OK))
		SKIP(return, "needs the memory controller on cgroup2");
	change_setting("/sys/kernel/mm/lru_gen/enabled", 0);
	start_under_cap(&self->r, 64 * MB);
	map_hot_chunks(BUILD(MB));
	for (int i = 0; i < LIBRARIES; i++)
		map_copy(IN_MEMORY, lib, map_code);
	warm_up(&self->r);
	ASSERT_EQ(0, count_short(&self->r));
	goal = counter("table_bytes") / 4 * 3;
	for (size_t bytes = MB; counter("table_bytes") > goal; bytes += bytes / 4) {
		ASSERT_GT(read_number("/proc/meminfo", "MemTotal:") * KB, bytes);
		cache_a_hole(fd, 32 * MB);
		write_file(CGROUPS "/memory.reclaim", text("%zu swappiness=0", bytes));
		ASSERT_EQ(0, count_short(&self->r)) {
			TH_LOG("after %zu bytes of reclaim, with %lld of tables", bytes,
			       counter("table_bytes"));
		}
	}
}

TEST_HARNESS_MAIN
