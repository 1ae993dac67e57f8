// SPDX-License-Identifier: GPL-2.0
/*
 * record FILE WALKS PERIOD LIMIT SAMPLES COMMAND...
 *
 * Sample a command so that each sample has the kernel's call chain and a copy of the stack, which
 * perf record cannot ask of one event. WALKS is immediate, deferred, or both joined with a comma.
 * PERIOD is in nanoseconds, and LIMIT is the depth limit.
 *
 * This prints the command's process ID, and discards its output. Until SIGUSR1 arrives, it only
 * takes immediate walks that have the tables compiled. It then records SAMPLES for each walk, and
 * sends SIGTERM to the command's process group.
 */
#include <fcntl.h>
#include <limits.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "arch.h"
#include "util.h"
#include "writer.h"

#define RING_SIZE	(16UL << 20)
#define PAUSE_US	30000

/* The tracker owns the ring buffers, and reports mappings and processes. */
enum { TRACKER, WARM_UP, FIRST_WALK, MAX_EVENTS = FIRST_WALK + 2 };

struct cpu {
	int				fds[MAX_EVENTS];
	struct perf_event_mmap_page	*ring;
};

static struct written_event events[MAX_EVENTS];
static unsigned long nr_samples[MAX_EVENTS];
static unsigned int nr_events = FIRST_WALK, nr_cpus;
static struct cpu *cpus;

static unsigned long parse_count(const char *text, unsigned long most)
{
	char *end;
	unsigned long value = strtoul(text, &end, 10);

	if (*end || !value || value > most)
		errx(2, "'%s' is not a number from 1 to %lu", text, most);
	return value;
}

static void describe_events(char *walks, unsigned long period, unsigned int limit)
{
	struct perf_event_attr *tracker = &events[TRACKER].attr;

	for (char *walk = strtok(walks, ","); walk; walk = strtok(NULL, ",")) {
		bool deferred = !strcmp(walk, "deferred");

		if (nr_events == MAX_EVENTS || (!deferred && strcmp(walk, "immediate")))
			errx(2, "the walks are immediate and deferred");
		events[nr_events++].attr = sampling_attr(deferred, limit);
	}
	for (unsigned int i = 0; i < nr_events; i++) {
		struct perf_event_attr *attr = &events[i].attr;

		if (i < FIRST_WALK) {
			*attr = sampling_attr(false, limit);
			attr->sample_type &= ~(PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER);
			attr->enable_on_exec = 1;
		}
		attr->sample_period = period;
		attr->disabled = 1;
		attr->inherit = 1;
		events[i].ids = zalloc(nr_cpus * sizeof(*events->ids));
		events[i].nr_ids = nr_cpus;
	}
	tracker->config = PERF_COUNT_SW_DUMMY;
	tracker->mmap = 1;
	tracker->mmap2 = 1;
	tracker->comm = 1;
	tracker->task = 1;
}

static void open_events(pid_t pid, unsigned int n)
{
	struct cpu *cpu = &cpus[n];

	for (unsigned int i = 0; i < nr_events; i++) {
		int fd = syscall(SYS_perf_event_open, &events[i].attr, pid, n, -1, 0);

		if (fd < 0 || ioctl(fd, PERF_EVENT_IOC_ID, &events[i].ids[n]))
			err(1, "cannot open an event on CPU %u", n);
		cpu->fds[i] = fd;
		if (i == TRACKER)
			cpu->ring = mmap(NULL, getpagesize() + RING_SIZE, PROT_READ | PROT_WRITE,
					 MAP_SHARED, fd, 0);
		if (cpu->ring == MAP_FAILED ||
		    (i != TRACKER && ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, cpu->fds[TRACKER])))
			err(1, "cannot set up a ring buffer");
	}
}

/* This waits for the exec. The tracker does not report the mappings from before it. */
static pid_t start_command(char **argv)
{
	int go[2];
	pid_t pid;
	char byte;

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, go))
		err(1, "socketpair");
	pid = fork();
	if (pid < 0)
		err(1, "fork");
	if (!pid) {
		close(go[1]);
		setsid();
		dup2(open("/dev/null", O_WRONLY), STDOUT_FILENO);
		if (read(go[0], &byte, 1) == 1)
			execvp(argv[0], argv);
		err(127, "%s", argv[0]);
	}
	close(go[0]);
	for (unsigned int n = 0; n < nr_cpus; n++)
		open_events(pid, n);
	if (write(go[1], "", 1) != 1 || read(go[1], &byte, 1))
		err(1, "cannot start the command");
	return pid;
}

static void switch_events(unsigned int first, unsigned int end, unsigned long request)
{
	for (unsigned int n = 0; n < nr_cpus; n++) {
		for (unsigned int i = first; i < end; i++)
			ioctl(cpus[n].fds[i], request, 0);
	}
}

static void copy_out(const struct cpu *cpu, uint64_t position, void *to, size_t size)
{
	const char *data = (char *)cpu->ring + getpagesize();
	size_t start = position % RING_SIZE, first = RING_SIZE - start;

	if (first > size)
		first = size;
	memcpy(to, data + start, first);
	memcpy((char *)to + first, data, size - first);
}

static uint64_t word_at(const struct cpu *cpu, uint64_t position, size_t index)
{
	uint64_t word;

	copy_out(cpu, position + index * sizeof(word), &word, sizeof(word));
	return word;
}

/* A sample has room for the largest copy. Keep only the part that the kernel has filled. */
static void copy_sample(const struct cpu *cpu, uint64_t position, uint64_t *words)
{
	struct perf_event_header *header = (void *)words;
	uint64_t filled = word_at(cpu, position, header->size / 8 - 1) / 8;
	size_t regs = 5 + word_at(cpu, position, 4);
	size_t room = regs + 1 + __builtin_popcountll(PERF_REGS);

	if (word_at(cpu, position, regs) == PERF_SAMPLE_REGS_ABI_NONE) {
		copy_out(cpu, position, words, header->size);
		return;
	}
	copy_out(cpu, position, words, 8 * (room + 1 + filled));
	words[room] = 8 * filled;
	words[room + 1 + filled] = 8 * filled;
	header->size = 8 * (room + 2 + filled);
}

static void drain(unsigned int n)
{
	static uint64_t words[(UINT16_MAX + 1) / 8];
	struct perf_event_header *header = (void *)words;
	const struct cpu *cpu = &cpus[n];
	uint64_t head = __atomic_load_n(&cpu->ring->data_head, __ATOMIC_ACQUIRE);

	for (uint64_t tail = cpu->ring->data_tail, size; tail < head; tail += size) {
		words[0] = word_at(cpu, tail, 0);
		size = header->size;
		if (header->type != PERF_RECORD_SAMPLE) {
			copy_out(cpu, tail, words, size);
			write_record(header);
			continue;
		}
		for (unsigned int i = FIRST_WALK; i < nr_events; i++) {
			if (word_at(cpu, tail, 1) != events[i].ids[n])
				continue;
			copy_sample(cpu, tail, words);
			write_record(header);
			nr_samples[i]++;
		}
	}
	__atomic_store_n(&cpu->ring->data_tail, head, __ATOMIC_RELEASE);
}

static void drain_all(void)
{
	for (unsigned int n = 0; n < nr_cpus; n++)
		drain(n);
}

static bool has_enough(unsigned long wanted)
{
	for (unsigned int i = FIRST_WALK; i < nr_events; i++) {
		if (nr_samples[i] < wanted)
			return false;
	}
	return true;
}

static void collect(pid_t pid, unsigned long wanted)
{
	struct timespec pause = { .tv_nsec = 1000 * PAUSE_US };
	bool started = false;
	sigset_t start;

	sigemptyset(&start);
	sigaddset(&start, SIGUSR1);
	sigprocmask(SIG_BLOCK, &start, NULL);
	/* Busy threads must not starve the reader. */
	sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){ 1 });
	dprintf(STDOUT_FILENO, "%d\n", pid);

	do {
		started |= sigtimedwait(&start, NULL, &pause) == SIGUSR1;
		/*
		 * Repeat this, because a task in mid-fork can inherit an event's old state.
		 * When its parent swaps contexts with it, all later children inherit that too.
		 */
		if (started) {
			switch_events(WARM_UP, FIRST_WALK, PERF_EVENT_IOC_DISABLE);
			switch_events(FIRST_WALK, nr_events, PERF_EVENT_IOC_ENABLE);
		}
		if (waitpid(pid, NULL, WNOHANG))
			errx(1, "the command has ended too early");
		drain_all();
	} while (!has_enough(wanted));
	switch_events(FIRST_WALK, nr_events, PERF_EVENT_IOC_DISABLE);
	drain_all();
}

int main(int argc, char **argv)
{
	unsigned long wanted;
	pid_t pid;

	if (argc < 7)
		errx(2, "usage: record FILE WALKS PERIOD LIMIT SAMPLES COMMAND...");
	nr_cpus = sysconf(_SC_NPROCESSORS_ONLN);
	cpus = zalloc(nr_cpus * sizeof(*cpus));
	describe_events(argv[2], parse_count(argv[3], LONG_MAX), parse_count(argv[4], UINT16_MAX));
	wanted = parse_count(argv[5], LONG_MAX);

	start_writing(argv[1]);
	pid = start_command(argv + 6);
	collect(pid, wanted);
	finish_writing(events, nr_events);
	kill(-pid, SIGTERM);
	waitpid(pid, NULL, 0);
	return 0;
}
