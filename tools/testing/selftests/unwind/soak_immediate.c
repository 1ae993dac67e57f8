// SPDX-License-Identifier: GPL-2.0
/*
 * soak_immediate SAMPLES [SEED]: compare every frame of the immediate walk with the
 * deferred walk of the same moment. This program has no frame pointers.
 *
 * Its threads map, unmap, dlopen, fork and exec, while the shrinker drops the tables.
 * Each source of samples has a deferred and an immediate event. An immediate sample
 * is compared with a cookie's stack if it has that cookie's registers, and is taken
 * while the cookie is pending.
 *
 * One wrong frame fails the test. After a miss, a stack may be short or skip callers.
 * A deferred stack is a reference only if user_unwind_reason has not reported it, and
 * its outer frames must then be those that libgcc has found for the workload.
 */
#include <asm/perf_regs.h>
#include <dlfcn.h>
#include <execinfo.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <linux/hw_breakpoint.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "../kselftest.h"
#include "ring.h"
#include "stack.h"
#include "util.h"
#include "verdict.h"

#define THREADS		4
#define MAX_DEPTH	30
#define NR_PATHS	(2 * MAX_DEPTH)
/* The samples between two runs of the shrinker. A slow kernel needs long to compile again. */
#define DROP_PERIOD	15000
#define MAX_CPUS	64
#define MAX_TIDS	(4 * 1024 * 1024)

/* What a walk starts from. The source of NMIs is the PMU, or with NULL a breakpoint. */
#ifdef __aarch64__
#define SAMPLED_REGS	(0xfULL << PERF_REG_ARM64_X29)	/* and x30, sp and pc */
#define NMI_SOURCE	"cycles"
#else
#define SAMPLED_REGS	(7 << PERF_REG_X86_BP)	/* and sp and ip */
#define NMI_SOURCE	NULL
#endif
#define NR_REGS		__builtin_popcountll(SAMPLED_REGS)

/* TRACE_FLAG_IRQS_OFF, TRACE_FLAG_HARDIRQ and TRACE_FLAG_NMI. */
#define IN_INTERRUPT	"0x49"

static __thread unsigned int seed;
static char watched;
static int zero;
static const char *plugins[3];

static int compare_slowly(const void *a, const void *b)
{
	return getppid() ? *(char *)a - *(char *)b : 0;
}

static void on_signal(int signal)
{
	getppid();
}

static void run_child(bool exec)
{
	pid_t pid = fork();

	if (!pid && exec)
		execl("/proc/self/exe", "soak_immediate", "--exit", NULL);
	if (!pid)
		_exit(0);
	waitpid(pid, NULL, 0);
}

static void remap(int prot)
{
	char *pages = mmap(NULL, 4 * PAGE, PROT_READ | PROT_WRITE | prot,
			   MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	pages[PAGE] = 1;
	mprotect(pages, PAGE, PROT_READ | prot);
	munmap(pages, 4 * PAGE);
}

static opaque long act(void *unused)
{
	unsigned int what = rand_r(&seed) % 200;
	char bytes[] = "unsorted";

	if (what < 2)
		run_child(what);
	else if (what < 20)
		remap(what % 2 ? PROT_EXEC : 0);
	else if (what < 30)
		raise(SIGUSR1);
	else if (what < 40)
		qsort(bytes, sizeof(bytes), 1, compare_slowly);
	else if (what < 45)
		usleep(300);
	else if (what < 100)
		what = read(zero, &watched, 1);
	else
		for (what *= 5; what--;)
			snprintf(bytes, sizeof(bytes), "%u", what % 1000);
	return what;
}

static opaque long act_through_plugin(void *unused)
{
	void *handle = dlopen(plugins[rand_r(&seed) % ARRAY_SIZE(plugins)], RTLD_NOW), *noted;
	long (*through)(step_t, void *, void **) = handle ? dlsym(handle, "through") : NULL;

	if (!through)
		fail("cannot open a plugin");
	for (int round = 0; round < 10; round++)
		through(act, NULL, &noted);
	return dlclose(handle);
}

/* The stacks of act()'s callers at each depth, in the first thread and in the others. */
static struct stack *paths;
static bool noting;

static opaque long note_path(void *depth)
{
	struct stack *path = &paths[(gettid() != getpid()) * MAX_DEPTH + (uintptr_t)depth - 1];

	path->nr = backtrace((void **)path->ips, MAX_FRAMES);
	return 0;
}

/* Returns the depth of the next call, or 0 at the end. Both processes then make the same call. */
static opaque uintptr_t choose(uintptr_t last, step_t *leaf)
{
	if (noting) {
		*leaf = note_path;
		return (last + 1) % (MAX_DEPTH + 1);
	}
	*leaf = rand_r(&seed) % 50 ? act : act_through_plugin;
	return 1 + rand_r(&seed) % MAX_DEPTH;
}

static opaque void *work(void *first_seed)
{
	uintptr_t depth = 0;
	step_t leaf;

	seed = (uintptr_t)first_seed;
	for (;;) {
		/* Otherwise the compiler might give the first round its own calls. */
		asm volatile("" : "+r"(depth));
		depth = choose(depth, &leaf);
		if (!depth)
			return NULL;
		descend(depth, leaf, (void *)depth);
	}
}

/* This returns twice: in a child that notes the paths, and then in the process to be sampled. */
static opaque void note_paths_first(void)
{
	pid_t pid = fork();

	noting = !pid;
	if (noting)
		return;
	if (wait_for(pid))
		fail("cannot note the paths");
	raise(SIGSTOP);
}

static __noreturn void run_workload(unsigned int first_seed)
{
	pthread_t thread;

	setpgid(0, 0);
	note_paths_first();
	for (uintptr_t i = 1; i < THREADS; i++)
		pthread_create(&thread, NULL, work, (void *)(first_seed + i));
	work((void *)(uintptr_t)first_seed);
	pthread_exit(NULL);
}

static struct {
	unsigned long long	compared, in_nmi, on_a_path, no_reference;
	unsigned long long	verdicts[NR_VERDICTS], skipping, wrong, lost;
	unsigned int		drops;
} total;

/* A thread's first sample with its pending cookie, and then the immediate ones to compare. */
static struct records held[MAX_TIDS];

/* Has the walk for a thread's pending cookie been reported as short or doubtful? */
static bool reported[MAX_TIDS];

static struct frames frames_of(const struct record *r)
{
	return (struct frames) { r->ips, r->nr };
}

/* The word after the end of a sample. */
static const uint64_t *end_of(const struct record *sample)
{
	return sample->raw + (sample->raw[0] >> 48) / 8;
}

/* The last registers of a sample, which are SAMPLED_REGS. */
static const uint64_t *regs_of(const struct record *sample)
{
	return end_of(sample) - NR_REGS;
}

static bool is_within(struct frames got, struct frames all)
{
	return first_frame_outside(got, all) == got.nr;
}

/* The frames from the one that has called act() on. There are none outside act(). */
static struct frames outer_part(struct frames all)
{
	while (all.nr && all.ips[0] != paths[0].ips[1]) {
		all.ips++;
		all.nr--;
	}
	return all;
}

/* Is @outer one of the paths? Unless it is to be @whole, it may lack frames of that. */
static bool is_on_a_path(struct frames outer, bool whole)
{
	for (unsigned int i = 0; i < NR_PATHS; i++) {
		struct frames path = { paths[i].ips + 1, paths[i].nr - 1 };

		if (whole ? verdict_of(outer, path, UINT_MAX) == EXACT : is_within(outer, path))
			return true;
	}
	return false;
}

static void count_wrong(const char *why, struct frames got, struct frames want)
{
	if (total.wrong++ >= 5)
		return;
	ksft_print_msg("%s:\n", why);
	for (unsigned int i = 0; i < got.nr || i < want.nr; i++)
		ksft_print_msg("%3u: %16" PRIx64 " %16" PRIx64 "\n", i, i < got.nr ? got.ips[i] : 0,
			       i < want.nr ? want.ips[i] : 0);
}

static void check_by_paths(const struct record *r, bool whole)
{
	struct frames outer = outer_part(frames_of(r));

	if (outer.nr && !is_on_a_path(outer, whole))
		count_wrong(r->cookie ? "a deferred stack is on no path" :
			    "an immediate stack is on no path", frames_of(r), (struct frames){});
}

static void compare(const struct record *immediate, const struct record *deferred, bool whole)
{
	struct frames got = frames_of(immediate), truth = frames_of(deferred);
	enum verdict verdict = verdict_of(got, truth, UINT_MAX);

	if (!whole) {
		total.no_reference++;
		check_by_paths(immediate, false);
		return;
	}

	total.compared++;
	total.in_nmi += immediate->regs + 1 < regs_of(immediate);
	total.on_a_path += !!outer_part(truth).nr;
	if (verdict != FALSE_FRAME)
		total.verdicts[verdict]++;
	else if (is_within(got, truth))
		total.skipping++;
	else
		count_wrong("an immediate stack has a frame that the deferred one lacks", got,
			    truth);
}

static bool matches(const struct record *immediate, const struct record *deferred)
{
	return immediate->nr && !memcmp(regs_of(immediate), regs_of(deferred), NR_REGS * 8);
}

static void judge(struct record *r)
{
	struct records *mine = &held[r->tid % MAX_TIDS];
	const struct record *first = mine->nr ? mine->all[0] : NULL;

	if (r->type == PERF_RECORD_LOST) {
		total.lost += r->raw[2];
	} else if (r->type == PERF_RECORD_CALLCHAIN_DEFERRED) {
		bool whole = !reported[r->tid % MAX_TIDS];

		check_by_paths(r, whole);
		for (size_t i = 1; i < mine->nr && first->cookie == r->cookie; i++)
			compare(mine->all[i], r, whole);
		while (mine->nr)
			free(mine->all[--mine->nr]);
		reported[r->tid % MAX_TIDS] = false;
	} else if (r->type == PERF_RECORD_SAMPLE && r->regs == end_of(r)) {
		reported[r->tid % MAX_TIDS] = true;
	} else if (r->type == PERF_RECORD_SAMPLE && (first ? matches(r, first) : r->cookie)) {
		if (mine->nr == mine->room) {
			mine->room = 2 * mine->room + 4;
			mine->all = realloc(mine->all, mine->room * sizeof(r));
		}
		mine->all[mine->nr++] = r;
		return;
	}
	free(r);
}

static struct ring rings[MAX_CPUS];
static int nr_cpus;

/* Judge all that is older than @until. Another CPU may yet write something newer. */
static void judge_until(uint64_t until)
{
	static struct records fresh;
	size_t i;

	for (int cpu = 0; cpu < nr_cpus; cpu++)
		ring_read(&rings[cpu], &fresh);
	records_sort(&fresh);
	for (i = 0; i < fresh.nr && fresh.all[i]->time < until; i++)
		judge(fresh.all[i]);
	fresh.nr -= i;
	memmove(fresh.all, fresh.all + i, fresh.nr * sizeof(*fresh.all));
}

/*
 * Only these samples have no registers. The filter leaves out the immediate walks, which run
 * in an interrupt or an NMI, or inside a software event, where perf drops a nested one.
 */
static void watch_reasons(int cpu, pid_t pid, int output)
{
	struct perf_event_attr attr = event_attr("unwind/user_unwind_reason");
	int fd;

	attr.disabled = 0;
	attr.inherit = 1;
	attr.exclude_callchain_kernel = 1;
	attr.exclude_callchain_user = 1;
	fd = open_event(&attr, pid, cpu);
	if (fd < 0 || ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, output) ||
	    ioctl(fd, PERF_EVENT_IOC_SET_FILTER, "!(common_flags & " IN_INTERRUPT ")"))
		fail("cannot watch the reasons on CPU %d", cpu);
}

static void sample_on(int cpu, pid_t pid)
{
	/* The timer's tracepoint stands for a sample at any instruction. */
	static const char * const sources[] = {
		"raw_syscalls/sys_enter", NMI_SOURCE, TIMER_EVENT, "cpu-clock",
		"sched/sched_switch", "mmap_lock/mmap_lock_released", "page-faults",
	};
	int first = -1;

	for (unsigned int i = 0; i < 2 * ARRAY_SIZE(sources); i++) {
		struct perf_event_attr attr = event_attr(sources[i / 2] ?: "dummy");
		int fd;

		if (!sources[i / 2]) {
			attr.type = PERF_TYPE_BREAKPOINT;
			attr.config = 0;
			attr.bp_type = HW_BREAKPOINT_W;
			attr.bp_addr = (uintptr_t)&watched;
			attr.bp_len = HW_BREAKPOINT_LEN_1;
		}
		attr.disabled = 0;
		attr.inherit = 1;
		attr.defer_callchain = i % 2;
		attr.defer_output = !i;
		attr.exclude_callchain_kernel = 1;
		attr.sample_type |= PERF_SAMPLE_REGS_USER;
		/* Only the NMIs have one more register, which tells their samples apart. */
		attr.sample_regs_user = SAMPLED_REGS | (i / 2 == 1);
		fd = open_event(&attr, pid, cpu);
		if (fd < 0 || (i && ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, first)))
			fail("cannot sample %s on CPU %d", sources[i / 2] ?: "a breakpoint", cpu);
		if (!i) {
			first = fd;
			ring_map(&rings[cpu], fd, 4096);
		}
	}
	watch_reasons(cpu, pid, first);
}

static int run(unsigned long long wanted, unsigned int first_seed)
{
	unsigned long long next_drop = DROP_PERIOD / 2, misses = counter("immediate_misses");
	pid_t pid;

	nr_cpus = sysconf(_SC_NPROCESSORS_ONLN);
	if (nr_cpus > MAX_CPUS)
		fail("there are more than %d CPUs", MAX_CPUS);
	zero = open("/dev/zero", O_RDONLY);
	plugins[0] = strdup(beside_program("plugin_small.so"));
	plugins[1] = strdup(beside_program("plugin_big.so"));
	plugins[2] = strdup(beside_program("plugin_fp.so"));
	paths = mmap(NULL, NR_PATHS * sizeof(*paths), PROT_READ | PROT_WRITE,
		     MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	signal(SIGUSR1, on_signal);
	prctl(PR_SET_CHILD_SUBREAPER, 1);

	pid = fork();
	if (!pid)
		run_workload(first_seed);
	waitpid(pid, NULL, WUNTRACED);
	for (int cpu = 0; cpu < nr_cpus; cpu++)
		sample_on(cpu, pid);
	sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){ 1 });
	kill(pid, SIGCONT);

	while (total.compared < wanted && total.no_reference < wanted) {
		usleep(200000);
		judge_until(now() - 1000000000);
		if (total.compared >= next_drop) {
			total.drops += !write_file("/proc/sys/vm/drop_caches", "2");
			next_drop += DROP_PERIOD;
		}
		if (waitpid(pid, NULL, WNOHANG))
			fail("the workload has ended");
	}
	kill(-pid, SIGKILL);
	while (wait(NULL) > 0)
		;

	misses = counter("immediate_misses") - misses;

	ksft_print_msg("seed %u: %llu compared, %llu from NMIs, tables dropped %u times\n",
		       first_seed, total.compared, total.in_nmi, total.drops);
	ksft_print_msg("%llu exact, %llu short, %llu skip callers, after %llu misses\n",
		       total.verdicts[EXACT], total.verdicts[SHORT], total.skipping, misses);
	ksft_print_msg("%llu checked against libgcc, %llu more had no whole deferred stack\n",
		       total.on_a_path, total.no_reference);
	ksft_print_msg("%llu wrong, %llu records lost\n", total.wrong, total.lost);
	ksft_test_result(!total.wrong && !total.lost && total.skipping <= misses,
			 "no frame is wrong, and only a miss skips a caller\n");
	ksft_test_result(total.verdicts[EXACT] > total.compared / 2 && total.in_nmi &&
			 total.on_a_path > total.compared / 4 &&
			 total.no_reference <= total.compared / 100,
			 "most stacks are exact, few deferred ones are short, some are from NMIs\n");
	ksft_finished();
}

int main(int argc, char **argv)
{
	unsigned long long wanted;
	char *end = "";

	if (argc == 2 && !strcmp(argv[1], "--exit"))
		return 0;
	wanted = argc > 1 ? strtoull(argv[1], &end, 10) : 30000;
	if (*end || !wanted || argc > 3)
		ksft_exit_fail_msg("usage: soak_immediate [SAMPLES [SEED]]\n");

	ksft_print_header();
	if (geteuid() || read_number(SYSCTL_IMMEDIATE, "") != 1)
		ksft_exit_skip("needs root and kernel.unwind_user_immediate=1\n");
	ksft_set_plan(2);
	return run(wanted, argc > 2 ? atoi(argv[2]) : 1);
}
