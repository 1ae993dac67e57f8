// SPDX-License-Identifier: GPL-2.0
/* A miss in an NMI from user mode, on a CPU without a tick. Needs nohz_full= and a PMU. */
#include <ctype.h>
#include <sys/ioctl.h>

#include "synthetic.h"

DEFAULTS_FIXTURE(nohz, (void)0);

static struct perf_event_mmap_page *page;

/* Make no system call until two more samples have come. */
static opaque long spin(void *unused)
{
	NOTE();
	for (int i = 0; i < 2; i++) {
		uint64_t head = __atomic_load_n(&page->data_head, __ATOMIC_RELAXED);

		while (head == __atomic_load_n(&page->data_head, __ATOMIC_RELAXED))
			;
	}
	return 0;
}

static opaque long spin_below(void *code)
{
	FRAME();
	step_t leaf = spin;

	enter_frame(NULL);
	enter_frame(code + (model_return - MODEL_FUNCTION));
	return ((step_t)code)(&leaf);
}

/* Only the NMIs interrupt the task, so the first must have its miss handled by itself. */
TEST_F(nohz, miss_is_handled_before_the_next_sample)
{
	char *cpus = read_file("/sys/devices/system/cpu/nohz_full", NULL), *code;
	struct perf_event_attr attr = event_attr("cycles");
	struct recording *r = &self->r;
	int fd;

	if (!cpus || !isdigit(*cpus) || !pin_to_cpu(atoi(cpus)))
		SKIP(return, "needs a CPU in nohz_full=");
	attr.exclude_kernel = 1;
	attr.sample_period = 100000000;
	fd = open_event(&attr, 0, -1);
	if (fd < 0)
		SKIP(return, "needs a PMU");
	r->fds[r->nr_fds++] = fd;
	ring_map(&r->rings[0], fd, 8);
	page = r->rings[0].page;
	ASSERT_EQ(0, ioctl(fd, PERF_EVENT_IOC_ENABLE, 0));
	code = map_copy(IN_MEMORY, BUILD(PAGE), map_cold);
	descend(3, spin_below, code);
	STOP(r);
	ASSERT_LE(2, r->nr_samples);
	EXPECT_EQ(1, count_with(r, 0, 1, noted));
}

TEST_HARNESS_MAIN
