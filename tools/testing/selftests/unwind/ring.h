/* SPDX-License-Identifier: GPL-2.0 */
/* perf events and their ring buffers, at the level of the system call. */
#ifndef RING_H
#define RING_H

#include <linux/perf_event.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

/* Every event here has these, and perhaps PERF_SAMPLE_REGS_USER. */
#define RING_SAMPLE_TYPE	(PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_CALLCHAIN)

struct ring {
	struct perf_event_mmap_page	*page;
	size_t				size;
};

/* A record that was taken out of a ring. */
struct record {
	uint64_t	time;
	uint64_t	order;		/* among records of the same time */
	uint32_t	type;
	uint32_t	tid;
	uint64_t	cookie;		/* of a sample or a deferred record, or 0 */
	unsigned int	nr_kernel;	/* kernel frames */
	unsigned int	nr;		/* user frames */
	const uint64_t	*ips;
	const uint64_t	*regs;		/* what follows a sample's call chain */
	uint64_t	raw[];
};

struct records {
	struct record	**all;
	size_t		nr;
	size_t		room;
};

/* Disabled. @event is "system/name", "cpu-clock", "cycles", "page-faults" or "dummy". */
struct perf_event_attr event_attr(const char *event);

/* Copy the registers and 8 KiB of stack in place of a walk, as --call-graph dwarf does. */
void ask_for_stack_copy(struct perf_event_attr *attr);

/* Returns the file descriptor, or a negative errno. */
int open_event(struct perf_event_attr *attr, pid_t pid, int cpu);

void ring_map(struct ring *ring, int fd, unsigned int pages);
void ring_unmap(struct ring *ring);

/* Move what @ring has to @records. Fails the test on a record that breaks the ABI. */
void ring_read(struct ring *ring, struct records *records);
void records_sort(struct records *records);

#endif /* RING_H */
