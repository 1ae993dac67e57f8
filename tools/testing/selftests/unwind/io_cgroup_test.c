// SPDX-License-Identifier: GPL-2.0
/* Reads of tables count against the task's io.max. Needs CONFIG_BLK_CGROUP. */
#include "synthetic.h"

WALKS_FIXTURE(io, (void)0)
WITH_HEURISTICS(io);

/* io.stat counts the requests that io.max would throttle, with a line for each device. */
static long long bytes_read_by(const char *cgroup)
{
	char *stat = read_file(text("%s/io.stat", cgroup), NULL);
	long long bytes = 0;

	while (stat && (stat = strstr(stat, "rbytes=")))
		bytes += strtoll(stat + strlen("rbytes="), &stat, 10);
	return bytes;
}

/* The process runs only one page of each chunk, so most of what it reads is for tables. */
TEST_F(io, reads_are_charged)
{
	char *cgroup = strdup(text(CGROUPS "/unwind-%d", getpid()));
	struct synthetic *lib = BUILD(32 * CHUNK, 32);
	int fd = save_in(ON_DISK, lib);
	pid_t pid;

	if (write_file(CGROUPS "/cgroup.subtree_control", "+io +memory") || mkdir(cgroup, 0700))
		SKIP(return, "needs the io and memory controllers on cgroup2");
	evict_pages(fd);
	pid = fork();
	if (!pid) {
		struct recording *r = sample_as(0, variant->immediate);
		char *code;

		if (write_file(text("%s/cgroup.procs", cgroup), "0"))
			fail("cannot enter %s", cgroup);
		code = map_code(fd, lib);
		for (size_t at = 0; at < lib->text; at += CHUNK)
			EXPECT_TRUE(whole_in(r, code + at));
		_exit(0);
	}
	EXPECT_EQ(0, wait_for(pid));
	EXPECT_LE((lib->size - lib->entries) / 10 * 9, bytes_read_by(cgroup));
	rmdir(cgroup);
}

TEST_HARNESS_MAIN
