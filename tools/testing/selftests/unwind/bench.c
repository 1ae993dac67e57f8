// SPDX-License-Identifier: GPL-2.0
/*
 * bench [KEY=VALUE]...: the nanoseconds that a call chain adds to one kernel entry.
 *
 *	mode=immediate|defer|dwarf|ftrace, or off for the cost of the untraced entry
 *	depth=N		different functions on the stack
 *	files=N		the frames alternate between N files, and have no frame pointers.
 *			The depth is then 100 unless it is given.
 *	samples=N	samples in each entry
 *	fp=0		no frame pointers
 *	user=1		the sample hits user mode, at a breakpoint, and not getppid()
 *	nmi=1		the sample is an NMI: the kernel hits a breakpoint in read()
 *	cold=1		only the first entry, which compiles tables if this file is new
 *	threads=N	other threads, asleep
 *	processes=N	other processes, asleep
 *	libraries=N	other files, each mapped as code
 *	mappings=N	other mappings of this file's code
 *	churn=data|code	map and unmap such a page before each entry
 *	spawn=1		each entry is the only one of a new process, as in a build
 *	entries=N	entries in each run
 *	show=bytes	print the bytes that an entry puts into the buffer instead
 *	show=memory	print the kernel memory that a sample leaves in each thread instead
 *
 * The result is net of the same samples without a call chain, and the least of
 * five runs. Under QEMU's -icount shift=0 a nanosecond is an instruction.
 */
#include <fcntl.h>
#include <linux/hw_breakpoint.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <unistd.h>

#include "../kselftest.h"
#include "chain.h"
#include "ftrace.h"
#include "library.h"

#define MAX_SAMPLES	64
#define DEFAULT_DEPTH	32

static const char *mode = "defer", *show = "time", *churn = "";
static unsigned int depth, files, samples = 1, fp = 1, user, cold, threads, libraries, spawn;
static unsigned int nmi, processes, mappings, runs = 5, entries = 200;
static char watched = 1;
static pthread_barrier_t barrier;

static void run_process(void)
{
	pid_t pid = vfork();

	if (!pid) {
		execl("/proc/self/exe", "bench", fp ? "--once" : "--once-without-fp", NULL);
		_exit(1);
	}
	if (wait_for(pid))
		fail("a process failed");
}

static opaque long one_entry(void)
{
	return raw_syscall(SYS_getppid, 0, 0, 0) <= 0;
}

/* A new process may wait for I/O, so only its time on the CPU counts. */
static uint64_t clock_now(void)
{
	struct rusage usage;

	if (!spawn)
		return now();
	getrusage(RUSAGE_CHILDREN, &usage);
	return (usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) * 1000000000ULL +
	       (usage.ru_utime.tv_usec + usage.ru_stime.tv_usec) * 1000ULL;
}

static opaque long measure(void)
{
	int prot = strcmp(churn, "code") ? PROT_READ : PROT_READ | PROT_EXEC;
	int zero = open("/dev/zero", O_RDONLY);
	uint64_t least = UINT64_MAX;

	for (unsigned int run = 0; run < runs; run++) {
		uint64_t start = clock_now(), took;

		for (unsigned int i = 0; i < entries; i++) {
			if (*churn)
				munmap(mmap(NULL, PAGE, prot, MAP_PRIVATE, zero, 0), PAGE);
			if (spawn)
				run_process();
			else if (nmi)
				raw_syscall(SYS_read, zero, (long)&watched, 1);
			else if (user)
				__atomic_store_n(&watched, 0, __ATOMIC_RELAXED);
			else
				raw_syscall(SYS_getppid, 0, 0, 0);
		}
		took = clock_now() - start;
		least = took < least ? took : least;
	}
	return (least + entries / 2) / entries;
}

LIBRARY(hop, PLAIN_CIE, PLAIN_RULES, PUSH_FRAME HOP POP_FRAME);

static void *hops[CHAIN_DEPTH + 1];

static void map_files(void)
{
	for (unsigned int i = 0; i < depth; i++)
		hops[i] = i < files ? map_library(hop) : hops[i - files];
}

static long through_files(long (*leaf)(void))
{
	hops[depth] = leaf;
	return ((long (*)(void **))hops[0])(hops + 1);
}

/* At worst, each sample has one more file compiled. */
static void compile_files(void)
{
	for (unsigned int i = 0; i < files + 10; i++) {
		through_files(one_entry);
		usleep(20000);
	}
}

static long measure_deep(void)
{
	if (files)
		return through_files(measure);
	return run_chain(fp ? chain_fp : chain_no_fp, depth - 1, measure);
}

/* Let each thread make one entry. */
static long measure_memory(void)
{
	long long before = read_number("/proc/meminfo", "Slab:");

	pthread_barrier_wait(&barrier);
	pthread_barrier_wait(&barrier);
	return (read_number("/proc/meminfo", "Slab:") - before) * 1024 / threads;
}

static void *other_thread(void *unused)
{
	if (!strcmp(show, "memory")) {
		pthread_barrier_wait(&barrier);
		run_chain(chain_fp, depth, one_entry);
		pthread_barrier_wait(&barrier);
	}
	pause();
	return NULL;
}

static void map_code(int fd)
{
	if (mmap(NULL, PAGE, PROT_READ | PROT_EXEC, MAP_PRIVATE, fd, 0) == MAP_FAILED)
		fail("cannot map code");
}

static void start_sleeper(void)
{
	pid_t pid = fork();

	if (pid < 0)
		fail("cannot start a process");
	if (!pid) {
		prctl(PR_SET_PDEATHSIG, SIGKILL);
		_exit(pause());
	}
}

static void crowd(void)
{
	int self = open("/proc/self/exe", O_RDONLY);
	pthread_attr_t attr;
	pthread_t thread;
	unsigned int i;

	pthread_barrier_init(&barrier, NULL, threads + 1);
	pthread_attr_init(&attr);
	pthread_attr_setstacksize(&attr, 32 * PAGE);
	for (i = 0; i < threads; i++) {
		if (pthread_create(&thread, &attr, other_thread, NULL))
			fail("cannot start a thread");
	}
	for (i = 0; i < processes; i++)
		start_sleeper();
	for (i = 0; i < libraries; i++) {
		int fd = memfd_create("library", 0);

		map_code(fd);
		close(fd);
	}
	for (i = 0; i < mappings; i++)
		map_code(self);
	if (files)
		map_files();
	usleep(100000);
}

static long with_perf(bool chain)
{
	bool watch = user || nmi;
	struct perf_event_attr attr = event_attr(watch ? "dummy" : "syscalls/sys_enter_getppid");
	int fds[MAX_SAMPLES];
	unsigned int i;
	struct perf_event_mmap_page *buffer = NULL;
	uint64_t start, bytes;
	long took;

	attr.disabled = 0;
	attr.inherit = spawn || !strcmp(show, "memory");
	attr.use_clockid = 0;
	attr.clockid = 0;
	attr.exclude_callchain_kernel = 1;
	if (watch) {
		attr.type = PERF_TYPE_BREAKPOINT;
		attr.config = 0;
		attr.bp_type = HW_BREAKPOINT_W;
		attr.bp_addr = (uintptr_t)&watched;
		attr.bp_len = HW_BREAKPOINT_LEN_1;
	}
	if (!chain)
		attr.sample_type &= ~PERF_SAMPLE_CALLCHAIN;
	else if (!strcmp(mode, "dwarf"))
		ask_for_stack_copy(&attr);
	else
		attr.defer_callchain = !strcmp(mode, "defer");

	/* A buffer that is mapped read-only is overwritten, so nobody has to empty it. */
	for (i = 0; i < samples; i++) {
		attr.defer_output = attr.defer_callchain && !i;
		fds[i] = open_event(&attr, 0, attr.inherit ? 0 : -1);
		if (fds[i] < 0)
			fail("cannot open an event: %s", strerror(-fds[i]));
		if (!i)
			buffer = mmap(NULL, 1025 * PAGE, PROT_READ, MAP_SHARED, fds[0], 0);
		if (buffer == MAP_FAILED || (i && ioctl(fds[i], PERF_EVENT_IOC_SET_OUTPUT, fds[0])))
			fail("cannot map the buffer");
	}
	if (!strcmp(show, "memory")) {
		crowd();
		return measure_memory();
	}
	if (files && chain && !cold)
		compile_files();
	start = buffer->data_head;
	took = measure_deep();
	bytes = (buffer->data_head - start) / (runs * entries);
	if (files && chain && !cold && bytes < depth * sizeof(uint64_t))
		fail("the stacks through %u files are short", files);
	if (!strcmp(show, "bytes"))
		took = bytes;
	munmap(buffer, 1025 * PAGE);
	while (i--)
		close(fds[i]);
	return took;
}

static long with_ftrace(bool chain)
{
	static struct recording r;
	long took;

	instance_make(&r);
	instance_set(&r, "options/userstacktrace_delay", chain ? "1" : "0");
	instance_set(&r, "events/syscalls/sys_enter_getppid/enable", "1");
	took = measure_deep();
	ftrace_tracer.close(&r);
	return took;
}

static bool parse(const char *arg)
{
	static const struct {
		const char	*key;
		unsigned int	*value, least, most;
	} numbers[] = {
		{ "depth=", &depth, 2, CHAIN_DEPTH }, { "samples=", &samples, 1, MAX_SAMPLES },
		{ "fp=", &fp, 0, 1 }, { "user=", &user, 0, 1 }, { "cold=", &cold, 0, 1 },
		{ "threads=", &threads, 0, 30000 }, { "libraries=", &libraries, 0, 30000 },
		{ "spawn=", &spawn, 0, 1 }, { "entries=", &entries, 1, 10000000 },
		{ "nmi=", &nmi, 0, 1 }, { "processes=", &processes, 0, 30000 },
		{ "mappings=", &mappings, 0, 60000 }, { "files=", &files, 1, CHAIN_DEPTH },
	};
	char *end;

	if (!strncmp(arg, "mode=", 5)) {
		mode = arg + 5;
		return strstr(" off immediate defer dwarf ftrace ", text(" %s ", mode));
	}
	if (!strncmp(arg, "show=", 5)) {
		show = arg + 5;
		return strstr(" time bytes memory ", text(" %s ", show));
	}
	if (!strncmp(arg, "churn=", 6)) {
		churn = arg + 6;
		return strstr(" data code ", text(" %s ", churn));
	}
	for (unsigned int i = 0; i < ARRAY_SIZE(numbers); i++) {
		unsigned long value;

		if (strncmp(arg, numbers[i].key, strlen(numbers[i].key)))
			continue;
		value = strtoul(arg + strlen(numbers[i].key), &end, 10);
		*numbers[i].value = value;
		return !*end && value >= numbers[i].least && value <= numbers[i].most;
	}
	return false;
}

int main(int argc, char **argv)
{
	long (*with)(bool chain), without;

	/* The C library has no frame pointer. End the chain at a fixed, misaligned value. */
	__atomic_store_n((long *)__builtin_frame_address(0), 1, __ATOMIC_RELAXED);

	if (argc == 2 && !strncmp(argv[1], "--once", 6))
		return run_chain(argv[1][6] ? chain_no_fp : chain_fp, DEFAULT_DEPTH, one_entry);
	while (*++argv) {
		if (!parse(*argv)) {
			fprintf(stderr, "bench: '%s' is no setting, or is out of range\n", *argv);
			return 2;
		}
	}
	depth = depth ?: files ? 100 : DEFAULT_DEPTH;
	if (files && (files > depth || spawn)) {
		fprintf(stderr, "bench: files= must not exceed the depth, and excludes spawn=1\n");
		return 2;
	}
	pin_to_cpu(0);
	if (!strcmp(show, "memory")) {
		threads = threads ?: 2000;
		return printf("%ld\n", with_perf(true)) < 0;
	}
	crowd();
	if (!strcmp(show, "bytes"))
		return printf("%ld\n", with_perf(true)) < 0;
	if (!strcmp(mode, "off"))
		return printf("%ld\n", measure_deep()) < 0;

	with = strcmp(mode, "ftrace") ? with_perf : with_ftrace;
	without = with(false);
	if (cold) {
		runs = 1;
		entries = 1;
	}
	return printf("%ld\n", with(true) - without) < 0;
}
