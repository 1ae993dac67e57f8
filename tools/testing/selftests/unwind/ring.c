// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "ring.h"
#include "util.h"

struct perf_event_attr event_attr(const char *event)
{
	struct perf_event_attr attr = {
		.size = sizeof(attr),
		.type = PERF_TYPE_SOFTWARE,
		.sample_type = RING_SAMPLE_TYPE,
		.sample_period = 1,
		.sample_id_all = 1,
		.disabled = 1,
		.use_clockid = 1,
		.clockid = CLOCK_MONOTONIC,
	};
	long long id;

	if (!strcmp(event, "dummy")) {
		attr.config = PERF_COUNT_SW_DUMMY;
	} else if (!strcmp(event, "page-faults")) {
		attr.config = PERF_COUNT_SW_PAGE_FAULTS;
	} else if (!strcmp(event, "cpu-clock")) {
		attr.config = PERF_COUNT_SW_CPU_CLOCK;
		attr.sample_period = 2000000;
	} else if (!strcmp(event, "cycles")) {
		attr.type = PERF_TYPE_HARDWARE;
		attr.config = PERF_COUNT_HW_CPU_CYCLES;
		attr.sample_period = 2000000;
	} else {
		id = read_number(text(TRACEFS "/events/%s/id", event), "");
		if (id < 0)
			fail("there is no event %s", event);
		attr.type = PERF_TYPE_TRACEPOINT;
		attr.config = id;
	}
	return attr;
}

void ask_for_stack_copy(struct perf_event_attr *attr)
{
	attr->exclude_callchain_user = 1;
	attr->sample_type |= PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
	/* On x86, all but the data segment registers. */
	attr->sample_regs_user = 0xff0fff;
	attr->sample_stack_user = 8192;
}

int open_event(struct perf_event_attr *attr, pid_t pid, int cpu)
{
	int fd = syscall(SYS_perf_event_open, attr, pid, cpu, -1, PERF_FLAG_FD_CLOEXEC);

	return fd < 0 ? -errno : fd;
}

void ring_map(struct ring *ring, int fd, unsigned int pages)
{
	ring->size = (size_t)pages * 4096 < PAGE ? PAGE : (size_t)pages * 4096;
	ring->page = mmap(NULL, PAGE + ring->size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	if (ring->page == MAP_FAILED)
		fail("cannot map a ring buffer");
}

void ring_unmap(struct ring *ring)
{
	if (ring->page)
		munmap(ring->page, PAGE + ring->size);
	ring->page = NULL;
}

/* Never 0, not canonical with 48 or 57 bits, and no context marker. */
static uint64_t checked_cookie(uint64_t cookie)
{
	if (cookie >> 56 == 0 || cookie >> 56 == 0xff)
		fail("%llx is no cookie", (unsigned long long)cookie);
	return cookie;
}

static void parse_sample(struct record *r, unsigned int words)
{
	const uint64_t *ip = &r->raw[4], *end = ip + r->raw[3];

	if (words < 4 || r->raw[3] > words - 4)
		fail("a call chain overruns its sample");
	r->tid = r->raw[1] >> 32;
	r->time = r->raw[2];
	r->regs = end;

	if (ip < end && *ip == PERF_CONTEXT_KERNEL) {
		for (ip++; ip < end && *ip < PERF_CONTEXT_MAX; ip++)
			r->nr_kernel++;
	}
	if (ip < end && *ip == PERF_CONTEXT_USER_DEFERRED) {
		if (end - ip != 2)
			fail("the marker and the cookie are not the last two words");
		r->cookie = checked_cookie(ip[1]);
	} else if (ip < end) {
		if (*ip != PERF_CONTEXT_USER)
			fail("a call chain has the context %lld", (long long)*ip);
		r->ips = ip + 1;
		r->nr = end - r->ips;
	}
}

static void parse(struct record *r)
{
	const struct perf_event_header *header = (void *)r->raw;
	unsigned int words = header->size / sizeof(uint64_t), i;

	r->type = header->type;
	if (r->type == PERF_RECORD_SAMPLE) {
		parse_sample(r, words);
		return;
	}

	r->tid = r->raw[words - 2] >> 32;
	r->time = r->raw[words - 1];
	if (r->type != PERF_RECORD_CALLCHAIN_DEFERRED)
		return;

	if (header->misc != PERF_RECORD_MISC_USER || !r->raw[2] || r->raw[2] + 5 != words)
		fail("a deferred record has misc %u and %u words", header->misc, words);
	r->cookie = checked_cookie(r->raw[1]);
	r->nr = r->raw[2];
	r->ips = &r->raw[3];
	for (i = 0; i < r->nr; i++) {
		if (r->ips[i] >> 63)
			fail("a deferred record has a kernel address");
	}
}

static void copy_out(struct ring *ring, uint64_t from, void *to, size_t size)
{
	size_t at = from % ring->size, first = ring->size - at < size ? ring->size - at : size;
	char *data = (char *)ring->page + PAGE;

	memcpy(to, data + at, first);
	memcpy((char *)to + first, data, size - first);
}

static __thread uint64_t order;

void ring_read(struct ring *ring, struct records *records)
{
	uint64_t head = __atomic_load_n(&ring->page->data_head, __ATOMIC_ACQUIRE);
	uint64_t tail = ring->page->data_tail;

	while (tail != head) {
		struct perf_event_header header;
		struct record *r;

		copy_out(ring, tail, &header, sizeof(header));
		if (records->nr == records->room) {
			records->room = 2 * records->room + 64;
			records->all = realloc(records->all, records->room * sizeof(r));
		}
		r = calloc(1, sizeof(*r) + header.size);
		if (!r || !records->all || header.size < 3 * sizeof(uint64_t))
			fail("cannot keep a record of %u bytes", header.size);

		copy_out(ring, tail, r->raw, header.size);
		r->order = order++;
		parse(r);
		records->all[records->nr++] = r;
		tail += header.size;
	}
	__atomic_store_n(&ring->page->data_tail, tail, __ATOMIC_RELEASE);
}

static int by_time(const void *left, const void *right)
{
	const struct record *a = *(struct record **)left, *b = *(struct record **)right;

	if (a->time != b->time)
		return a->time < b->time ? -1 : 1;
	return a->order < b->order ? -1 : 1;
}

void records_sort(struct records *records)
{
	if (records->nr)
		qsort(records->all, records->nr, sizeof(*records->all), by_time);
}
