// SPDX-License-Identifier: GPL-2.0
/* Executable segments that are not all code: holes read as zeroes, and data costs nothing. */
#include "synthetic.h"

WALKS_FIXTURE(sparse, (void)0)
WITH_HEURISTICS(sparse);

static long long blocks_of(int fd)
{
	struct stat status;

	if (fstat(fd, &status))
		fail("cannot stat a file");
	return status.st_blocks;
}

/* The function is in the same chunk as the hole, which must stay one. */
static void expect_zeroes(struct __test_metadata *_metadata, struct recording *r, bool immediate,
			  const char *directory)
{
	struct synthetic *lib = BUILD(8 * PAGE, .hole = 2 * PAGE);
	long long failed = counter("reads_failed"), blocks;
	int fd = save_in(directory, lib);

	evict_pages(fd);
	blocks = blocks_of(fd);
	start_sampling(r, immediate);
	EXPECT_TRUE(whole_in(r, map_code(fd, lib) + lib->hole));
	EXPECT_EQ(failed, counter("reads_failed"));
	EXPECT_EQ(blocks, blocks_of(fd));
}

TEST_F(sparse, hole_on_tmpfs)
{
	expect_zeroes(_metadata, &self->r, variant->immediate, IN_MEMORY);
}

TEST_F(sparse, hole_on_a_disk)
{
	expect_zeroes(_metadata, &self->r, variant->immediate, ON_DISK);
}

TEST_F(sparse, hole_in_a_memfd)
{
	struct synthetic *lib = BUILD(8 * PAGE, .hole = 2 * PAGE);
	int fd = memfd_create("library", 0);

	write_to(fd, lib);
	let_settle(text("/proc/self/fd/%d", fd));
	start_sampling(&self->r, variant->immediate);
	EXPECT_TRUE(whole_in(&self->r, map_code(fd, lib) + lib->hole));
}

#ifdef __x86_64__
/* The memfd has no ELF header but a hole, and then code whose rules must be derived. */
TEST_F(sparse, hole_first_in_a_memfd)
{
	struct synthetic *lib = BUILD(PAGE);
	long long failed = counter("reads_failed");
	int fd = memfd_create("jit", 0);
	char *code;

	ASSERT_EQ(PAGE, pwrite(fd, lib->bytes + PAGE, PAGE, PAGE));
	let_settle(text("/proc/self/fd/%d", fd));
	start_sampling(&self->r, variant->immediate);
	code = map_code(fd, lib) + 64;
	EXPECT_TRUE(whole_by_the_second(&self->r, &code, 1));
	EXPECT_EQ(failed, counter("reads_failed"));
	EXPECT_EQ(PAGE / 512, blocks_of(fd));
}
#endif

static size_t cached_bytes(char *start, size_t size)
{
	unsigned char *pages = malloc(size / PAGE);
	size_t bytes = 0;

	if (mincore(start, size, pages))
		fail("cannot tell which pages are cached");
	for (size_t i = 0; i < size / PAGE; i++)
		bytes += (pages[i] & 1) * PAGE;
	free(pages);
	return bytes;
}

/* Map and sample a new copy of @lib. Returns the memory of its table. */
static long long cost_of(struct __test_metadata *_metadata, struct recording *r,
			 const struct synthetic *lib, char *(*map)(int, const struct synthetic *))
{
	long long before = counter("table_bytes");
	char *code = map_copy(ON_DISK, lib, map);

	for (size_t at = 0; at < lib->text; at += CHUNK)
		EXPECT_TRUE(whole_by_the_second(r, &(char *){ code + at }, 1));
	/* Readahead may cross the edges of the data. */
	EXPECT_GE(4 * MB, cached_bytes(code + lib->text, lib->data));
	return counter("table_bytes") - before;
}

/* The table may have a few words for each chunk of data. */
TEST_F(sparse, data_in_the_executable_segment)
{
	struct synthetic *plain = BUILD(2 * MB, 256), *padded = BUILD(2 * MB, 256, 0, 180 * MB);
	long long most;

	start_sampling(&self->r, variant->immediate);
	most = cost_of(_metadata, &self->r, plain, map_code) + 32 * padded->data / CHUNK;
	EXPECT_GE(most, cost_of(_metadata, &self->r, padded, map_code));
	EXPECT_GE(most, cost_of(_metadata, &self->r, padded, map_cold));
}

TEST_HARNESS_MAIN
