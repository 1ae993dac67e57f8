/* SPDX-License-Identifier: GPL-2.0 */
/* Every kind of tracer, each on the getppid() of a process that runs on CPU 0. */
#ifndef TRACERS_H
#define TRACERS_H

#include <sys/ioctl.h>

#include "bpf_program.h"
#include "ftrace.h"
#include "immediate.h"

#define GETPPID		"syscalls/sys_enter_getppid"

enum tool { NO_TOOL, PERF, BPF, FTRACE_OPTION, HIST_KEY };
enum target { TASK, TASK_FROM_EXEC, INHERITED, CPU, CGROUP };
enum stacks { USER_STACKS, DEFERRED_STACKS, KERNEL_STACKS, NO_STACKS };

/* @helper is for BPF, whose event has no call chains of its own. */
struct kind {
	enum tool	tool;
	enum target	target;
	enum stacks	stacks;
	int		helper;
};

struct session {
	struct kind		kind;
	struct recording	r;
	struct program		program;
	int			program_fd;
	char			*cgroup;
};

/* Returns why the test cannot run, or NULL. Call this before the process is forked. */
static inline const char *prepare_session(struct session *s, struct kind kind)
{
	const char *why = prepare_immediate(&s->r, true);

	s->kind = kind;
	if (why)
		return why;
	if (kind.tool == FTRACE_OPTION || kind.tool == HIST_KEY) {
		if (kind.tool == HIST_KEY && access(TRACEFS "/events/" GETPPID "/hist", F_OK))
			return "needs CONFIG_HIST_TRIGGERS";
		s->r.tracer = &ftrace_tracer;
		instance_make(&s->r);
	}
	if (kind.target != CGROUP)
		return NULL;
	s->cgroup = strdup(text(CGROUPS "/unwind-%d", getpid()));
	/* The perf_event controller is enabled implicitly, along with the first other one. */
	if (read_number("/proc/cgroups", "perf_event") < 0 ||
	    write_file(CGROUPS "/cgroup.subtree_control", "+memory") || mkdir(s->cgroup, 0700))
		return "needs the perf and memory controllers on cgroup2";
	return NULL;
}

static inline void start_event(struct session *s, pid_t pid)
{
	struct perf_event_attr attr = event_attr(GETPPID);
	enum target target = s->kind.target;
	int fd;

	attr.inherit = target == INHERITED;
	attr.enable_on_exec = target == TASK_FROM_EXEC;
	attr.defer_callchain = s->kind.stacks == DEFERRED_STACKS;
	attr.defer_output = attr.defer_callchain;
	attr.exclude_callchain_user = s->kind.tool == PERF && s->kind.stacks == KERNEL_STACKS;
	if (s->kind.tool == BPF || s->kind.stacks == NO_STACKS)
		attr.sample_type &= ~PERF_SAMPLE_CALLCHAIN;
	if (target == CGROUP) {
		if (write_file(text("%s/cgroup.procs", s->cgroup), text("%d", pid)))
			fail("cannot move %d to %s", pid, s->cgroup);
		fd = syscall(SYS_perf_event_open, &attr, open(s->cgroup, O_RDONLY), 0, -1,
			     PERF_FLAG_PID_CGROUP);
	} else {
		fd = open_event(&attr, target == CPU ? -1 : pid, 0);
	}
	if (fd < 0)
		fail("cannot open an event");
	s->r.fds[s->r.nr_fds++] = fd;
	ring_map(&s->r.rings[0], fd, 8);
	if (s->program_fd && ioctl(fd, PERF_EVENT_IOC_SET_BPF, s->program_fd))
		fail("cannot attach a BPF program");
	if (!attr.enable_on_exec && ioctl(fd, PERF_EVENT_IOC_ENABLE, 0))
		fail("cannot enable an event");
}

static inline void start_session(struct session *s, pid_t pid)
{
	static const char * const options[] = {
		"userstacktrace", "userstacktrace_delay", "stacktrace",
	};
	bool kernel = s->kind.stacks == KERNEL_STACKS;

	switch (s->kind.tool) {
	case NO_TOOL:
		break;
	case BPF:
		s->program = (struct program) {
			s->kind.helper, .type = BPF_PROG_TYPE_TRACEPOINT, .kernel = kernel,
		};
		s->program_fd = load_program(&s->program);
		if (s->program_fd < 0)
			fail("cannot load the program");
		start_event(s, pid);
		break;
	case PERF:
		start_event(s, pid);
		break;
	case FTRACE_OPTION:
		instance_set(&s->r, text("options/%s", options[s->kind.stacks]), "1");
		instance_set(&s->r, "events/" GETPPID "/enable", "1");
		break;
	case HIST_KEY:
		instance_set(&s->r, "events/" GETPPID "/trigger",
			     text("hist:keys=common_%sstacktrace", kernel ? "" : "user"));
		break;
	}
}

/* The user stack of the one getppid() that the tracer has seen. */
static inline const struct stack *stack_of_session(struct session *s)
{
	const char *hist = "events/" GETPPID "/hist";

	switch (s->kind.tool) {
	case BPF:
		return stack_of_program(&s->program);
	case FTRACE_OPTION:
		return parse_frames(read_file(instance_file(&s->r, "trace"), NULL), " =>  <");
	case HIST_KEY:
		return parse_frames(read_file(instance_file(&s->r, hist), NULL), "         0x");
	default:
		STOP(&s->r);
		if (!s->r.nr_samples)
			fail("there is no sample");
		return s->r.samples[0].stack;
	}
}

static inline void close_session(struct session *s)
{
	s->r.tracer->close(&s->r);
	if (s->program_fd > 0)
		close(s->program_fd);
	s->program_fd = 0;
	if (s->cgroup)
		rmdir(s->cgroup);
}

#define SESSION_FIXTURE(name)							\
	FIXTURE(name) {								\
		struct session s;						\
	};									\
	FIXTURE_VARIANT(name) {							\
		struct kind kind;						\
	};									\
	FIXTURE_SETUP(name) {							\
		const char *why = prepare_session(&self->s, variant->kind);	\
										\
		if (why)							\
			SKIP(break, "%s", why);					\
	}									\
	FIXTURE_TEARDOWN(name) {						\
		close_session(&self->s);					\
		restore_settings();						\
	}

#define SESSION_VARIANT(name, variant, ...) \
	FIXTURE_VARIANT_ADD(name, variant) { { __VA_ARGS__ } }

#endif /* TRACERS_H */
