// SPDX-License-Identifier: GPL-2.0
/* Recording through ftrace. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "ftrace.h"

const char *instance_file(const struct recording *r, const char *name)
{
	return text("%s/%s", r->instance, name);
}

void instance_set(const struct recording *r, const char *name, const char *value)
{
	int err = write_file(instance_file(r, name), value);

	if (err)
		fail("cannot write '%s' to %s: %s", value, name, strerror(-err));
}

void instance_make(struct recording *r)
{
	static unsigned int count;

	snprintf(r->instance, sizeof(r->instance), TRACEFS "/instances/unwind-%d-%u", getpid(),
		 count++);
	if (mkdir(r->instance, 0700))
		fail("cannot make %s", r->instance);
	instance_set(r, "options/event-fork", "1");
	instance_set(r, "set_event_pid", text("%d", gettid()));
}

static void ftrace_start(struct recording *r, const struct options *o)
{
	unsigned int i;

	instance_make(r);
	instance_set(r, "options/userstacktrace_delay", "1");
	for (i = 0; i < 2 && o->events[i].name; i++) {
		/* With CONFIG_DEBUG_PREEMPT, 6.12 warns of any uprobe under a PID filter. */
		if (!strncmp(o->events[i].name, "unwind/", 7))
			instance_set(r, "set_event_pid", "\n");
		if (o->events[i].filter)
			instance_set(r, text("events/%s/filter", o->events[i].name),
				     o->events[i].filter);
		instance_set(r, text("events/%s/enable", o->events[i].name), "1");
	}
}

/* "0xADDRESS" or "PATH+0xOFFSET", and perhaps a build ID. */
static uint64_t parse_frame(const char *maps, char *frame)
{
	char *offset = strrchr(frame, '+');

	if (!offset)
		return strtoull(frame, NULL, 16);
	*offset++ = '\0';
	return address_of(maps, frame, strtoull(offset, NULL, 16));
}

/* The thread ID in "  comm-123  [001] ...". */
static pid_t parse_tid(const char *line)
{
	const char *dash = strstr(line, " [");

	while (dash && dash > line && *dash != '-')
		dash--;
	return dash ? atoi(dash + 1) : -1;
}

struct deferred {
	uint64_t	cookie;
	pid_t		tid;
	unsigned int	depth;
	struct stack	*stack;
};

/* Find or begin the stack that a user_unwind_stack line belongs to. */
static struct deferred *parse_deferred(struct recording *r, struct deferred **records,
				       const char *line, const char *fields)
{
	struct deferred next = { .tid = parse_tid(line) }, *deferred;
	unsigned int first;

	if (sscanf(fields, "user_unwind_stack: cookie=%" SCNx64 " first=%u nr=%*u depth=%u",
		   &next.cookie, &first, &next.depth) != 3)
		fail("cannot parse: %s", line);

	if (!first) {
		*records = realloc(*records, ++r->nr_records * sizeof(next));
		next.stack = new_stack();
		(*records)[r->nr_records - 1] = next;
	}
	for (deferred = *records + r->nr_records; deferred != *records; deferred--) {
		if (deferred[-1].cookie == next.cookie && deferred[-1].stack->nr == first)
			return deferred - 1;
	}
	return NULL;	/* the buffer has wrapped over its beginning */
}

void parse_trace(struct recording *r, const char *trace)
{
	char *maps = read_file("/proc/self/maps", NULL), *copy = strdup(trace), *rest = copy;
	struct deferred *records = NULL, *open = NULL;
	unsigned int i, j, from = 0;
	char *line, *at;

	while ((line = strsep(&rest, "\n"))) {
		if (!strncmp(line, " => ", 4)) {
			if (open && open->stack->nr < MAX_FRAMES)
				open->stack->ips[open->stack->nr++] = parse_frame(maps, line + 4);
			continue;
		}
		at = strstr(line, "user_unwind_stack: ");
		open = at ? parse_deferred(r, &records, line, at) : NULL;
		at = strstr(line, "user_unwind_cookie: cookie=");
		if (at)
			add_sample(r, parse_tid(line), strtoull(strchr(at, '=') + 1, NULL, 16));
	}

	for (i = 0; i < r->nr_samples; i++) {
		struct sample *sample = &r->samples[i];

		/* It is seldom far from the last one. */
		for (j = 0; j < r->nr_records && !sample->delivered; j++) {
			struct deferred *deferred = &records[(from + j) % r->nr_records];

			if (deferred->cookie != sample->cookie || deferred->tid != sample->tid ||
			    deferred->stack->nr != deferred->depth)
				continue;
			sample->delivered = true;
			sample->stack = deferred->stack;
			from = deferred - records;
		}
	}
	free(records);
	free(copy);
	free(maps);
}

static void ftrace_stop(struct recording *r)
{
	/* No new cookies, but the stacks for the old ones still come. */
	instance_set(r, "options/userstacktrace_delay", "0");
	instance_set(r, "tracing_on", "0");
	r->trace = read_file(instance_file(r, "trace"), NULL);
	parse_trace(r, r->trace);
}

static void ftrace_close(struct recording *r)
{
	if (r->instance[0] && rmdir(r->instance))
		fail("cannot remove %s", r->instance);
	r->instance[0] = '\0';
}

const struct tracer ftrace_tracer = { ftrace_start, ftrace_stop, ftrace_close };
