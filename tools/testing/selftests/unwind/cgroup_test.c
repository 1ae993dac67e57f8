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

/* An event on a cgroup, and a task asleep on each side of it. All are on CPU 0. */
struct scene {
	char		*cgroup;
	int		fd;
	struct ring	ring;
	struct records	records;
	pid_t		inside;
	pid_t		outside;
};

#define NO_CGROUP	"needs the perf and memory controllers on cgroup2"

/*
 * The ioctl @request enables the event. Both sleepers have a pending cookie,
 * because @other samples them too. Returns false if no cgroup can be created.
 */
static bool set_up(struct scene *s, struct recording *other, struct perf_event_attr attr,
		   unsigned long request, int arg)
{
	*s = (struct scene) { strdup(text(CGROUPS "/unwind-%d", getpid())) };

	/* The perf_event controller is enabled implicitly, along with the first other one. */
	if (read_number("/proc/cgroups", "perf_event") < 0 ||
	    write_file(CGROUPS "/cgroup.subtree_control", "+memory") || mkdir(s->cgroup, 0700))
		return false;
	attr.defer_output = 1;
	s->fd = syscall(SYS_perf_event_open, &attr, open(s->cgroup, O_RDONLY), 0, -1,
			PERF_FLAG_PID_CGROUP);
	if (s->fd < 0 || !pin_to_cpu(0))
		fail("cannot watch %s on CPU 0", s->cgroup);
	ring_map(&s->ring, s->fd, 32);
	if (ioctl(s->fd, request, arg))
		fail("cannot turn the event on");

	RECORD(other, { ON_ENTER(SYS_pause) }, ALL_TASKS);
	s->inside = sleeper_in(s->cgroup);
	s->outside = sleeper_in(CGROUPS);
	return true;
}

static void end_sleepers(struct scene *s)
{
	kill(s->inside, SIGKILL);
	kill(s->outside, SIGKILL);
	wait_for(s->inside);
	wait_for(s->outside);
	rmdir(s->cgroup);
}

TEST_F(cgroup, stop_delivers_only_for_its_members)
{
	struct scene s;

	if (!set_up(&s, &self->r, event_attr("dummy"), PERF_EVENT_IOC_ENABLE, 0))
		SKIP(return, NO_CGROUP);
	EXPECT_EQ(0, ioctl(s.fd, PERF_EVENT_IOC_DISABLE, 0));
	ring_read(&s.ring, &s.records);
	end_sleepers(&s);

	ASSERT_EQ(1, s.records.nr);
	EXPECT_EQ(PERF_RECORD_CALLCHAIN_DEFERRED, s.records.all[0]->type);
	EXPECT_EQ(s.inside, s.records.all[0]->tid);
}

/* The last sample turns the event off, and its CPU then forgets which cgroup runs. */
TEST_F(cgroup, limit_on_overflows)
{
	struct perf_event_attr attr = event_attr(PAUSE_EVENT);
	struct scene s;

	attr.defer_callchain = 1;
	if (!set_up(&s, &self->r, attr, PERF_EVENT_IOC_REFRESH, 1))
		SKIP(return, NO_CGROUP);
	end_sleepers(&s);
	ring_read(&s.ring, &s.records);

	ASSERT_EQ(2, s.records.nr);
	EXPECT_EQ(PERF_RECORD_CALLCHAIN_DEFERRED, s.records.all[1]->type);
	EXPECT_EQ(s.records.all[0]->cookie, s.records.all[1]->cookie);
}

TEST_HARNESS_MAIN
