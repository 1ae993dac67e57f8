/* SPDX-License-Identifier: GPL-2.0 */
/* Recording events with their user stacks, in the same way through perf or ftrace. */
#ifndef RECORDING_H
#define RECORDING_H

#include "ring.h"
#include "stack.h"
#include "util.h"

#define MAX_RECORDED_CPUS	256

struct event {
	const char *name;	/* as for event_attr() */
	const char *filter;
};

#define ON_ENTER(nr)	{ "raw_syscalls/sys_enter", "id == " NUMBER(nr) }
#define ON_EXIT(nr)	{ "raw_syscalls/sys_exit", "id == " NUMBER(nr) }

enum scope {
	THIS_FAMILY,	/* this thread and its children, with a buffer for each CPU */
	ONE_TASK,	/* perf: options::pid alone, with one buffer */
	ALL_TASKS,	/* perf: every CPU, with a dummy event that gets the records */
	ONE_CPU,	/* perf: the same, but only CPU 0 is sampled */
};

struct options {
	struct event	events[2];
	enum scope	scope;
	pid_t		pid;
	/* The rest is for perf. */
	const void	*watch;		/* a data breakpoint in place of the first event */
	bool		immediate;
	bool		exclude_kernel;
	bool		no_kernel_frames;
	bool		enable_on_exec;
	unsigned int	period;
	unsigned int	max_stack;
	unsigned int	pages;
	int		bpf_program;
};

struct sample {
	pid_t		tid;
	uint64_t	cookie;		/* 0 if the frames came with the sample */
	bool		delivered;
	unsigned int	nr_kernel;	/* perf only */
	uint64_t	time;		/* likewise */
	struct stack	*stack;		/* never NULL */
};

struct recording;

struct tracer {
	void (*start)(struct recording *r, const struct options *options);
	void (*stop)(struct recording *r);
	void (*close)(struct recording *r);
};

struct recording {
	const struct tracer	*tracer;
	/* After stop(): */
	struct sample		*samples;
	unsigned int		nr_samples;
	unsigned int		nr_records;
	unsigned int		nr_lost;
	/* perf */
	int			fds[3 * MAX_RECORDED_CPUS];
	unsigned int		nr_fds;
	struct ring		rings[MAX_RECORDED_CPUS];
	struct records		records;
	/* ftrace */
	char			instance[128];
	char			*trace;
};

extern const struct tracer perf_tracer;

void start_recording(struct recording *r, const struct options *options);
void stop_recording(struct recording *r);

/* Start recording with the fields of a struct options. */
#define RECORD(r, ...)	start_recording(r, &(struct options){ __VA_ARGS__ })
#define STOP(r)		stop_recording(r)

/* Take what the buffers have so far, to make room. */
void perf_collect(struct recording *r);

struct sample *add_sample(struct recording *r, pid_t tid, uint64_t cookie);
struct stack *new_stack(void);

/* How many of @tid's samples there are, and how many have @want from frame @from on. 0 is any. */
unsigned int count_samples(const struct recording *r, pid_t tid);
unsigned int count_with(const struct recording *r, pid_t tid, unsigned int from,
			const struct stack *want);

/* There are @nr samples, and each was deferred, delivered and whole. Says what is wrong. */
bool all_whole(const struct recording *r, unsigned int nr);

#endif /* RECORDING_H */
