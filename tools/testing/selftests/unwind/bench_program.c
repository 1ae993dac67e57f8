// SPDX-License-Identifier: GPL-2.0
/*
 * bench_program [-r] [-p PERIOD] none|immediate|defer|dwarf COMMAND...
 *
 * Run a command on CPU 0, sampled by cpu-clock with one kind of user call chain,
 * and print four numbers:
 *
 *  - the CPU time of the command and of all kernel threads, in nanoseconds
 *  - the number of samples
 *  - their mean depth
 *  - the longest time from a sample in user mode to its deferred record
 *
 * PERIOD is in nanoseconds. With -r, the address space is randomized as usual, which adds noise.
 * Under QEMU's -icount shift=0 a nanosecond is an instruction.
 */
#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/personality.h>
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

#include "ring.h"
#include "util.h"

#define RING_PAGES	65536
#define KTHREADD	2

/* The unwinder reads files in workers, and RCU frees its memory. */
static uint64_t kernel_threads_time(void)
{
	DIR *proc = opendir("/proc");
	struct dirent *entry;
	uint64_t total = 0;

	while ((entry = readdir(proc))) {
		pid_t pid = atoi(entry->d_name);
		struct timespec time;
		clockid_t clock;

		if (pid && read_number(text("/proc/%d/status", pid), "PPid:") == KTHREADD &&
		    !clock_getcpuclockid(pid, &clock) && !clock_gettime(clock, &time))
			total += time.tv_sec * 1000000000ULL + time.tv_nsec;
	}
	closedir(proc);
	return total;
}

static uint64_t children_time(void)
{
	struct rusage usage;

	getrusage(RUSAGE_CHILDREN, &usage);
	return (usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) * 1000000000ULL +
	       (usage.ru_utime.tv_usec + usage.ru_stime.tv_usec) * 1000ULL;
}

static int open_sampler(const char *mode, long period)
{
	struct perf_event_attr attr = event_attr("cpu-clock");

	attr.sample_period = period;
	attr.inherit = 1;
	attr.enable_on_exec = 1;
	attr.use_clockid = 0;
	attr.clockid = 0;
	attr.exclude_callchain_kernel = 1;
	if (!strcmp(mode, "none")) {
		attr.exclude_callchain_user = 1;
	} else if (!strcmp(mode, "dwarf")) {
		ask_for_stack_copy(&attr);
	} else if (!strcmp(mode, "defer")) {
		attr.defer_callchain = 1;
		attr.defer_output = 1;
	} else if (strcmp(mode, "immediate")) {
		fail("the mode '%s' is not none, immediate, defer or dwarf", mode);
	}
	return open_event(&attr, 0, 0);
}

static void report(uint64_t time, const struct records *records)
{
	uint64_t samples = 0, stacks = 0, frames = 0, stall = 0;
	const struct record *last = NULL;

	for (size_t i = 0; i < records->nr; i++) {
		const struct record *r = records->all[i];
		const struct perf_event_header *header = (void *)r->raw;

		if (r->type == PERF_RECORD_SAMPLE) {
			samples++;
			if ((header->misc & PERF_RECORD_MISC_CPUMODE_MASK) == PERF_RECORD_MISC_USER)
				last = r;
		} else if (r->type != PERF_RECORD_CALLCHAIN_DEFERRED) {
			fail("samples were lost or throttled: record type %u", r->type);
		} else if (last && last->cookie == r->cookie && r->time - last->time > stall) {
			stall = r->time - last->time;
		}
		stacks += !!r->nr;
		frames += r->nr;
	}
	printf("%llu %llu %.1f %llu\n", (unsigned long long)time, (unsigned long long)samples,
	       stacks ? (double)frames / stacks : 0, (unsigned long long)stall);
}

int main(int argc, char **argv)
{
	struct records records = {};
	static char padding[8192];
	bool randomize = false;
	uint64_t before, time;
	long period = 250000;
	struct ring ring;
	pid_t pid;
	int fd, option;

	while ((option = getopt(argc, argv, "+rp:")) != -1 && option != '?') {
		randomize |= option == 'r';
		period = option == 'p' ? atol(optarg) : period;
	}
	argv += optind;
	if (option == '?' || argc - optind < 2) {
		fputs("usage: bench_program [-r] [-p PERIOD] MODE COMMAND...\n", stderr);
		return 2;
	}
	/*
	 * With fixed addresses, a program does the same work in each run. Its stack then
	 * ends at the top of user space, so pad it, or a copy would be shorter than 8 KiB.
	 */
	if (!randomize) {
		personality(ADDR_NO_RANDOMIZE);
		setenv("PADDING", memset(padding, 'x', sizeof(padding) - 1), 1);
	}
	pin_to_cpu(0);
	fd = open_sampler(argv[0], period);
	if (fd < 0)
		fail("cannot open the event: %s", strerror(-fd));
	ring_map(&ring, fd, RING_PAGES);

	before = kernel_threads_time();
	pid = vfork();
	if (!pid) {
		dup2(open("/dev/null", O_WRONLY), STDOUT_FILENO);
		execvp(argv[1], argv + 1);
		_exit(127);
	}
	if (wait_for(pid))
		fail("%s failed", argv[1]);
	time = children_time() + kernel_threads_time() - before;

	ring_read(&ring, &records);
	report(time, &records);
	return 0;
}
