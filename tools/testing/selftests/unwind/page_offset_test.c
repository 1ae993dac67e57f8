// SPDX-License-Identifier: GPL-2.0
/* mremap() can take a mapping's page offset so far that its offset in bytes wraps around. */
#include <linux/const.h>
#include <setjmp.h>
#include <signal.h>

#include "library.h"
#include "reasons.h"

/* The largest power of two for which an address space of 47 bits has room. */
#define STRIDE		_BITUL(46)

IMMEDIATE_FIXTURE(page_offset)

LIBRARY(library, PLAIN_CIE, PLAIN_RULES, PUSH_FRAME HOP POP_FRAME);

/* Grow the mapping of one page by @bytes. */
static char *grow(char *page, size_t bytes)
{
	page = mremap(page, PAGE, PAGE + bytes, MREMAP_MAYMOVE);
	if (page == MAP_FAILED)
		fail("cannot extend the mapping");
	return page;
}

/* Map the pages of a file on both sides of the offset 2^64. mmap() takes offsets up to 2^63. */
static char *map_across_the_wrap(int fd)
{
	uint64_t offset = (1ULL << 63) - STRIDE - PAGE;
	char *page = mmap(NULL, PAGE, PROT_READ | PROT_EXEC, MAP_PRIVATE, fd, offset);

	if (page == MAP_FAILED)
		fail("cannot map the library");
	for (; offset + PAGE; offset += STRIDE) {
		page = grow(page, STRIDE);
		munmap(page, STRIDE);
		page += STRIDE;
	}
	return grow(page, PAGE);
}

static sigjmp_buf back;

static opaque void on_bus_error(int signal)
{
	raw_syscall(SYS_getppid, 0, 0, 0);
	siglongjmp(back, 1);
}

/* The address is past the end of the file, so it is on the stack as a signal's context. */
static opaque long call_and_fault(void *function)
{
	if (!sigsetjmp(back, 1))
		((step_t)function)(NULL);
	return 0;
}

/* The mapping takes long to make, so one test has both walks. */
TEST_F(page_offset, wrapped_offset_has_no_table)
{
	char *pages = map_across_the_wrap(write_library(library));
	char *function = ((struct library *)(pages + PAGE))->contents + LIBRARY_CODE;
	long long files = counter("table_files");

	signal(SIGBUS, on_bus_error);
	/* In the last two rounds, the whole mapping is past the wrap. */
	for (int round = 0; round < 4; round++) {
		long long misses = counter("immediate_misses");
		struct walk walk = walk_at(&self->r, round % 2 == 0, call_and_fault, function);

		ASSERT_LE(3, walk.stack->nr);
		EXPECT_EQ((uintptr_t)function, walk.stack->ips[2]);
		EXPECT_EQ(misses, counter("immediate_misses"));
		EXPECT_GE(files, counter("table_files"));
		if (round == 1)
			munmap(pages, PAGE);
	}
}

TEST_HARNESS_MAIN
