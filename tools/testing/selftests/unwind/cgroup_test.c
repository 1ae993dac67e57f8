// SPDX-License-Identifier: GPL-2.0
/* A perf event that is limited to a cgroup. */
#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/stat.h>

#include "fixture.h"

RECORDING_FIXTURE(cgroup)
RECORDING_VARIANT(cgroup, perf_fp, perf, false);

static pid_t sleeper_in(const char *cgroup)
{
	pid_t pid = fork();

	if (!pid) {
		if (write_file(text("%s/cgroup.procs", cgroup), "0"))
			fail("cannot enter %s", cgroup);
		_exit(SYSCALL_AT(5, SYS_pause));
	}
	wait_until_in(pid, SYS_pause);
	return pid;
}

/* Returns NULL if there is none to be had. */
static char *make_cgroup(void)
{
	char *cgroup = strdup(text(CGROUPS "/unwind-%d", getpid()));

	/* perf's controller has no switch. It comes on with the first other one. */
	if (read_number("/proc/cgroups", "perf_event") < 0 ||
	    write_file(CGROUPS "/cgroup.subtree_control", "+memory") || mkdir(cgroup, 0700))
		return NULL;
	return cgroup;
}

/* On CPU 0, where this thread and its children then stay. */
static int open_on(const char *cgroup, struct perf_event_attr *attr)
{
	int dir = open(cgroup, O_RDONLY);

	attr->defer_output = 1;
	return pin_to_cpu(0) ? syscall(SYS_perf_event_open, attr, dir, 0, -1,
				       PERF_FLAG_PID_CGROUP) : -1;
}

/* Both sleepers are owed a stack, because another tracer has sampled them. */
TEST_F(cgroup, stop_answers_only_for_its_members)
{
	struct perf_event_attr attr = event_attr("dummy");
	char *cgroup = make_cgroup();
	struct records records = {};
	pid_t inside, outside;
	struct ring ring;
	int fd;

	if (!cgroup)
		SKIP(return, "needs the perf and memory controllers on cgroup2");
	fd = open_on(cgroup, &attr);
	ASSERT_LE(0, fd);
	ring_map(&ring, fd, 32);
	ASSERT_EQ(0, ioctl(fd, PERF_EVENT_IOC_ENABLE, 0));

	RECORD(&self->r, { ON_ENTER(SYS_pause) }, ALL_TASKS);
	inside = sleeper_in(cgroup);
	outside = sleeper_in(CGROUPS);
	EXPECT_EQ(0, ioctl(fd, PERF_EVENT_IOC_DISABLE, 0));
	ring_read(&ring, &records);

	kill(inside, SIGKILL);
	kill(outside, SIGKILL);
	wait_for(inside);
	wait_for(outside);
	rmdir(cgroup);
	ASSERT_EQ(1, records.nr);
	EXPECT_EQ(PERF_RECORD_CALLCHAIN_DEFERRED, records.all[0]->type);
	EXPECT_EQ(inside, records.all[0]->tid);
}

/* The last sample turns the event off, and its CPU then forgets which cgroup runs. */
TEST_F(cgroup, limit_on_overflows)
{
	struct perf_event_attr attr = event_attr("syscalls/sys_enter_pause");
	char *cgroup = make_cgroup();
	struct records records = {};
	pid_t inside, outside;
	struct ring ring;
	int fd;

	if (!cgroup)
		SKIP(return, "needs the perf and memory controllers on cgroup2");
	attr.defer_callchain = 1;
	fd = open_on(cgroup, &attr);
	ASSERT_LE(0, fd);
	ring_map(&ring, fd, 32);
	ASSERT_EQ(0, ioctl(fd, PERF_EVENT_IOC_REFRESH, 1));

	RECORD(&self->r, { ON_ENTER(SYS_pause) }, ALL_TASKS);
	inside = sleeper_in(cgroup);
	outside = sleeper_in(CGROUPS);
	kill(inside, SIGKILL);
	kill(outside, SIGKILL);
	wait_for(inside);
	wait_for(outside);
	rmdir(cgroup);

	ring_read(&ring, &records);
	ASSERT_EQ(2, records.nr);
	EXPECT_EQ(PERF_RECORD_CALLCHAIN_DEFERRED, records.all[1]->type);
	EXPECT_EQ(records.all[0]->cookie, records.all[1]->cookie);
}

TEST_HARNESS_MAIN
