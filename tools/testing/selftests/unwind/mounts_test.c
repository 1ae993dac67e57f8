// SPDX-License-Identifier: GPL-2.0
/* Tables on file systems that hang, fail, refuse root, are replaced, or hide a file's mode. */
#include <sys/prctl.h>

#include "fuse.h"

#define SOMEBODY	1234

RECORDING_FIXTURE(mounts)
RECORDING_VARIANT(mounts, perf, perf, true);

TEST_F(mounts, unresponsive_file_system)
{
	struct server *s = new_server("fp", HANG);
	long long failed = counter("reads_failed");
	through_t through;

	if (access("/dev/fuse", F_OK))
		SKIP(return, "needs FUSE");
	through = map_from(s, 0);
	EXPECT_WHOLE(through);
	/* Both walks lack the table, and the second cannot have the file revalidated either. */
	EXPECT_EQ(failed + 3, counter("reads_failed"));
	stop_server(s, through);
}

/* The timeout is the task's own, so a second file system does not make it wait again. */
TEST_F(mounts, backs_off_after_a_timeout)
{
	struct server *both[] = { new_server("fp", HANG), new_server("fp", HANG) };
	through_t through[2];
	long sleeps;

	if (access("/dev/fuse", F_OK))
		SKIP(return, "needs FUSE");
	through[0] = map_from(both[0], 0);
	through[1] = map_from(both[1], 0);
	descend(1, call_plugin, through[1]);
	EXPECT_WHOLE(through[0]);

	record_afresh(&self->r);
	sleeps = count_sleeps();
	descend(10, call_plugin, through[1]);
	EXPECT_EQ(sleeps, count_sleeps());
	STOP(&self->r);
	EXPECT_TRUE(all_whole(&self->r, 1));
	/* Reads are started all the same, so that later walks get further. */
	record_afresh(&self->r);
	for (int tries = 0; tries < 100 && !both[1]->delays; tries++) {
		usleep(10000);
		descend(10, call_plugin, through[1]);
	}
	EXPECT_EQ(1, both[1]->delays);
	stop_server(both[0], through[0]);
	stop_server(both[1], through[1]);
}

/* More file systems hang than one user has reads for. Another user is not affected. */
TEST_F(mounts, one_user_cannot_take_all_reads)
{
	struct server *healthy = new_server("big", RESPOND), *stuck[40];
	through_t through[ARRAY_SIZE(stuck)], other;
	unsigned int i, delays = 0;
	pid_t pid;

	if (access("/dev/fuse", F_OK))
		SKIP(return, "needs FUSE");
	for (i = 0; i < ARRAY_SIZE(stuck); i++) {
		stuck[i] = new_server("fp", HANG);
		setresuid(SOMEBODY, -1, -1);
		through[i] = map_from(stuck[i], SOMEBODY);
		setresuid(0, -1, -1);
		descend(1, call_plugin, through[i]);
	}
	pid = fork();
	if (!pid) {
		record_afresh(&self->r);
		for (i = 0; i < ARRAY_SIZE(stuck); i++)
			descend(1, call_plugin, through[i]);
		_exit(0);
	}
	ASSERT_EQ(0, wait_for(pid));

	other = map_from(healthy, 0);
	EXPECT_WHOLE(other);
	for (i = 0; i < ARRAY_SIZE(stuck); i++) {
		delays += stuck[i]->delays;
		stop_server(stuck[i], through[i]);
	}
	EXPECT_LT(0, delays);
	EXPECT_GE(32, delays);
}

TEST_F(mounts, read_as_whoever_opened_the_file)
{
	struct server *s = new_server("big", REFUSE_ROOT);
	through_t through;

	if (access("/dev/fuse", F_OK))
		SKIP(return, "needs FUSE");
	through = map_from(s, SOMEBODY);
	EXPECT_WHOLE(through);
	EXPECT_EQ(0, s->refusals);
	stop_server(s, through);
}

TEST_F(mounts, failed_read_is_repeated_only_for_another_user)
{
	struct server *s = new_server("big", REFUSE_ROOT);
	unsigned int refusals;
	through_t through[2];

	if (access("/dev/fuse", F_OK))
		SKIP(return, "needs FUSE");
	map_as(s, (uid_t []){ 0, SOMEBODY }, through, 2);
	EXPECT_CUT(through[0]);
	/* One read() asks twice for a page: in readahead, and when that has failed. */
	refusals = s->refusals;
	EXPECT_LT(0, refusals);
	EXPECT_GE(2, refusals);
	EXPECT_CUT(through[0]);
	EXPECT_EQ(refusals, s->refusals);
	EXPECT_WHOLE(through[1]);
	stop_server(s, through[0]);
}

/* Reproducible images have equal numbers and times. Even the inode address is reused. */
TEST_F(mounts, another_image_with_the_same_numbers)
{
	struct server *both[] = { new_server("small", RESPOND), new_server("big", RESPOND) };

	if (access("/dev/fuse", F_OK))
		SKIP(return, "needs FUSE");
	ASSERT_TRUE(pin_to_cpu(0));
	for (int round = 0; round < 8; round++) {
		through_t through = map_from(both[round % 2], 0);

		EXPECT_WHOLE(through);
		stop_server(both[round % 2], through);
	}
}

TEST_HARNESS_MAIN
