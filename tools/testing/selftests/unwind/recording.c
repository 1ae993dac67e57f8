// SPDX-License-Identifier: GPL-2.0
/* Recording through perf, and what both tracers do with their samples. */
#include <errno.h>
#include <linux/hw_breakpoint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "recording.h"

static struct stack no_frames;

void start_recording(struct recording *r, const struct options *options)
{
	r->tracer->start(r, options);
}

void stop_recording(struct recording *r)
{
	r->tracer->stop(r);
}

struct stack *new_stack(void)
{
	struct stack *stack = malloc(sizeof(*stack));

	if (!stack)
		fail("no memory for a stack");
	stack->nr = 0;
	return stack;
}

struct sample *add_sample(struct recording *r, pid_t tid, uint64_t cookie)
{
	if (r->nr_samples % 256 == 0)
		r->samples = realloc(r->samples, (r->nr_samples + 256) * sizeof(*r->samples));
	if (!r->samples)
		fail("no memory for samples");
	r->samples[r->nr_samples] = (struct sample) { tid, cookie, .stack = &no_frames };
	return &r->samples[r->nr_samples++];
}

unsigned int count_samples(const struct recording *r, pid_t tid)
{
	unsigned int count = 0, i;

	for (i = 0; i < r->nr_samples; i++)
		count += !tid || r->samples[i].tid == tid;
	return count;
}

unsigned int count_with(const struct recording *r, pid_t tid, unsigned int from,
			const struct stack *want)
{
	unsigned int count = 0, i;

	for (i = 0; i < r->nr_samples; i++) {
		if (!tid || r->samples[i].tid == tid)
			count += has_frames(r->samples[i].stack, from, want);
	}
	return count;
}

bool all_whole(const struct recording *r, unsigned int nr)
{
	unsigned int i;

	if (r->nr_samples != nr) {
		printf("# there are %u samples, not %u\n", r->nr_samples, nr);
		return false;
	}
	for (i = 0; i < nr; i++) {
		if (!r->samples[i].delivered) {
			printf("# sample %u was not %s\n", i,
			       r->samples[i].cookie ? "delivered" : "deferred");
			return false;
		}
		if (!whole(r->samples[i].stack))
			return false;
	}
	return true;
}

/* Open an event on @cpu. The first one there has the buffer. Returns -1 for an offline CPU. */
static int add_event(struct recording *r, const struct options *o, struct perf_event_attr *attr,
		     int cpu, int *first)
{
	int fd;

	attr->inherit = o->scope == THIS_FAMILY;
	attr->enable_on_exec = o->enable_on_exec;
	attr->exclude_kernel = o->exclude_kernel;
	attr->exclude_callchain_kernel = o->exclude_kernel || o->no_kernel_frames;
	attr->sample_max_stack = o->max_stack;
	attr->defer_output = *first < 0 && !o->immediate;
	attr->comm = *first < 0 && o->scope == THIS_FAMILY;

	fd = open_event(attr, o->scope >= ALL_TASKS ? -1 : o->pid, cpu);
	if (fd == -ENODEV)
		return -1;
	if (fd < 0)
		fail("cannot open an event: %s", strerror(-fd));
	r->fds[r->nr_fds++] = fd;

	if (*first < 0) {
		*first = fd;
		ring_map(&r->rings[cpu < 0 ? 0 : cpu], fd, o->pages ?: 32);
	} else if (ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, *first)) {
		fail("cannot share a buffer");
	}
	return fd;
}

static void open_on_cpu(struct recording *r, const struct options *o, int cpu)
{
	struct perf_event_attr attr = event_attr("dummy");
	int first = -1, fd, i;

	if (o->scope >= ALL_TASKS && add_event(r, o, &attr, cpu, &first) < 0)
		return;
	if (o->scope == ONE_CPU && cpu)
		return;

	for (i = 0; i < 2 && (o->events[i].name || (o->watch && !i)); i++) {
		attr = event_attr(o->events[i].name ?: "dummy");
		attr.defer_callchain = !o->immediate;
		attr.sample_period = o->period ?: attr.sample_period;
		if (o->watch && !i) {
			attr.type = PERF_TYPE_BREAKPOINT;
			attr.config = 0;
			attr.bp_type = HW_BREAKPOINT_W;
			attr.bp_addr = (uintptr_t)o->watch;
			attr.bp_len = HW_BREAKPOINT_LEN_1;
		}

		fd = add_event(r, o, &attr, cpu, &first);
		if (fd < 0)
			return;
		if (o->events[i].filter &&
		    ioctl(fd, PERF_EVENT_IOC_SET_FILTER, o->events[i].filter))
			fail("cannot set the filter %s", o->events[i].filter);
		if (o->bpf_program && ioctl(fd, PERF_EVENT_IOC_SET_BPF, o->bpf_program))
			fail("cannot attach a BPF program");
	}
}

static void perf_start(struct recording *r, const struct options *o)
{
	int cpus = sysconf(_SC_NPROCESSORS_CONF), cpu;
	unsigned int i;

	if (cpus > MAX_RECORDED_CPUS)
		fail("there are more than %d CPUs", MAX_RECORDED_CPUS);
	if (o->scope == ONE_TASK)
		open_on_cpu(r, o, -1);
	for (cpu = 0; o->scope != ONE_TASK && cpu < cpus; cpu++)
		open_on_cpu(r, o, cpu);
	for (i = 0; i < r->nr_fds; i++)
		ioctl(r->fds[i], PERF_EVENT_IOC_ENABLE, 0);
}

void perf_collect(struct recording *r)
{
	unsigned int i;

	for (i = 0; i < MAX_RECORDED_CPUS; i++) {
		if (r->rings[i].page)
			ring_read(&r->rings[i], &r->records);
	}
}

static struct stack *stack_of(const struct record *record)
{
	struct stack *stack = new_stack();

	stack->nr = record->nr < MAX_FRAMES ? record->nr : MAX_FRAMES;
	if (stack->nr)
		memcpy(stack->ips, record->ips, stack->nr * sizeof(*stack->ips));
	return stack;
}

/* Like the strictest reader, release all held samples of a thread at its next record. */
static void release(struct recording *r, const struct record *deferred, bool *released)
{
	struct stack *stack = stack_of(deferred);
	unsigned int i;

	for (i = r->nr_samples; i--; ) {
		struct sample *sample = &r->samples[i];

		if (sample->tid != (pid_t)deferred->tid || !sample->cookie)
			continue;
		if (released[i])
			break;
		released[i] = true;
		if (sample->cookie == deferred->cookie) {
			sample->delivered = true;
			sample->stack = stack;
		}
	}
	r->nr_records++;
}

static void perf_stop(struct recording *r)
{
	bool *released;
	size_t i;

	/* Those that get records were opened first. */
	for (i = r->nr_fds; i--; )
		ioctl(r->fds[i], PERF_EVENT_IOC_DISABLE, 0);
	perf_collect(r);
	records_sort(&r->records);

	released = calloc(r->records.nr + 1, sizeof(*released));
	for (i = 0; i < r->records.nr; i++) {
		const struct record *record = r->records.all[i];
		struct sample *sample;

		if (record->type == PERF_RECORD_SAMPLE) {
			sample = add_sample(r, record->tid, record->cookie);
			sample->nr_kernel = record->nr_kernel;
			sample->time = record->time;
			if (record->nr)
				sample->stack = stack_of(record);
		} else if (record->type == PERF_RECORD_CALLCHAIN_DEFERRED) {
			release(r, record, released);
		} else if (record->type == PERF_RECORD_LOST) {
			r->nr_lost += record->raw[2];
		}
	}
	free(released);
}

/* The samples stay, for as long as the test's process. */
static void perf_close(struct recording *r)
{
	unsigned int i;

	for (i = 0; i < MAX_RECORDED_CPUS; i++)
		ring_unmap(&r->rings[i]);
	while (r->nr_fds)
		close(r->fds[--r->nr_fds]);
}

const struct tracer perf_tracer = { perf_start, perf_stop, perf_close };
