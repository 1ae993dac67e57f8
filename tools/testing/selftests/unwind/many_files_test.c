// SPDX-License-Identifier: GPL-2.0
/* Stacks through more files than a thread caches at first. */
#include "library.h"
#include "reasons.h"

#define HOPS		100

WALKS_FIXTURE(many_files, rmdir(REASONS))
WITH_HEURISTICS(many_files);

#ifdef __aarch64__
#define PADDED(call)	"sub sp, sp, 32; 9:" call "add sp, sp, 32;"
#else
#define PADDED(call)	"sub $32, %rsp; 9:" call "add $32, %rsp;"
#endif

/* The frames differ in size, so the rule of one file is wrong for the next. */
LIBRARY(small_hop, PLAIN_CIE, PLAIN_RULES, PUSH_FRAME HOP LABEL(small_site) POP_FRAME);
LIBRARY(big_hop, PLAIN_CIE, ".byte 2, 9f - 5f, 0x0e, 48;" SAVED_RULES,
	PUSH_FRAME PADDED(HOP LABEL(big_site)) POP_FRAME);
extern const char small_site[], big_site[];

static char *functions[HOPS + 1], *return_addresses[HOPS];

static opaque long last_hop(void *unused)
{
	NOTE();
	return raw_syscall(SYS_getppid, 0, 0, 0);
}

static opaque long first_hop(void *unused)
{
	FRAME();

	enter_frame(NULL);
	for (unsigned int i = 0; i < HOPS; i++)
		enter_frame(return_addresses[i]);
	return ((step_t)functions[0])(functions + 1);
}

static void expect_whole_through(struct __test_metadata *_metadata, struct recording *r,
				 bool immediate, unsigned int files)
{
	const size_t sites[] = { small_site - small_hop, big_site - big_hop };

	for (unsigned int i = 0; i < HOPS; i++) {
		functions[i] = i < files ? map_library(i % 2 ? big_hop : small_hop) :
					   functions[i - files];
		return_addresses[i] = functions[i] - LIBRARY_CODE + sites[i % files % 2];
	}
	functions[HOPS] = (char *)last_hop;
	ASSERT_TRUE(change_setting(SYSCTL_DEPTH, 2 * HOPS));
	usleep(50000);
	compile_mapped_files();

	/* Later walks find what earlier ones have cached. */
	for (int round = 0; round < 3; round++) {
		struct walk walk = walk_at(r, immediate, first_hop, NULL);

		EXPECT_TRUE(whole(walk.stack));
		EXPECT_STREQ("none", walk.reason);
	}
}

TEST_F(many_files, through_18)
{
	expect_whole_through(_metadata, &self->r, variant->immediate, 18);
}

TEST_F(many_files, through_100)
{
	expect_whole_through(_metadata, &self->r, variant->immediate, 100);
}

TEST_HARNESS_MAIN
