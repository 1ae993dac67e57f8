// SPDX-License-Identifier: GPL-2.0
/*
 * soak_immediate SAMPLES [SEED]: compare every frame of the immediate walk with the
 * deferred walk of the same moment. This program has no frame pointers.
 *
 * Its threads map, unmap, dlopen, fork and exec, while the shrinker drops the tables.
 * Each source of samples has a deferred and an immediate event. An immediate sample
 * is compared with a cookie's stack if it has that cookie's registers, and is taken
 * while the cookie is pending.
 */
#include <asm/perf_regs.h>
#include <dlfcn.h>
#include <fcntl.h>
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

#define THREADS		4
/* The samples between two runs of the shrinker. A slow kernel needs long to compile again. */
#define DROP_PERIOD	15000
#define MAX_CPUS	64
#define MAX_TIDS	(4 * 1024 * 1024)

/* What a walk starts from. The source of NMIs is the PMU, or with NULL a breakpoint. */
#ifdef __aarch64__
#define SAMPLED_REGS	(0xfULL << PERF_REG_ARM64_X29)	/* and x30, sp and pc */
#define NMI_SOURCE	"cycles"
#define SKIPS_FRAMES	true
#else
#define SAMPLED_REGS	(7 << PERF_REG_X86_BP)	/* and sp and ip */
#define NMI_SOURCE	NULL
#define SKIPS_FRAMES	false
#endif
#define NR_REGS		__builtin_popcountll(SAMPLED_REGS)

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

/* The address at which raise() takes its signal. */
static uint64_t interrupted;

static void note_interrupted(int signal, siginfo_t *info, void *context)
{
	interrupted = context_ip(context);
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

static void *work(void *first_seed)
{
	for (seed = (uintptr_t)first_seed;;)
		descend(1 + rand_r(&seed) % 30, rand_r(&seed) % 50 ? act : act_through_plugin, 0);
	return NULL;
}

static __noreturn void run_workload(unsigned int first_seed)
{
	pthread_t thread;

	setpgid(0, 0);
	raise(SIGSTOP);
	for (uintptr_t i = 1; i < THREADS; i++)
		pthread_create(&thread, NULL, work, (void *)(first_seed + i));
	work((void *)(uintptr_t)first_seed);
	_exit(0);
}

static struct {
	unsigned long long	compared, in_nmi, equal, shorter, longer, stale, link, wrong, lost;
	unsigned int		drops;
} total;

/* A thread's first sample with its pending cookie, and then the immediate ones to compare. */
static struct records held[MAX_TIDS];

/* Does @part start as @all does, and have no frame that @all lacks? */
static bool is_part_of(const struct record *part, const struct record *all)
{
	unsigned int i, at = 0;

	for (i = 0; i < part->nr; i++, at++) {
		while (i && at < all->nr && all->ips[at] != part->ips[i])
			at++;
		if (at >= all->nr || all->ips[at] != part->ips[i])
			return false;
	}
	return true;
}

/* How many frames of @r come before @ip, from frame @from on? UINT_MAX if it is not there. */
static unsigned int distance_to(const struct record *r, unsigned int from, uint64_t ip)
{
	for (unsigned int i = from; i < r->nr; i++) {
		if (r->ips[i] == ip)
			return i - from;
	}
	return UINT_MAX;
}

/*
 * On arm64, a walk that lacks a table skips frames and goes on. A deferred walk does so
 * after a timeout, so each stack may lack frames of the other, but not in the same place.
 */
static bool differ_by_gaps(const struct record *a, const struct record *b)
{
	for (unsigned int i = 0, j = 0; i < a->nr && j < b->nr; i++, j++) {
		unsigned int in_a = distance_to(a, i, b->ips[j]);
		unsigned int in_b = distance_to(b, j, a->ips[i]);

		if (in_a == UINT_MAX && in_b == UINT_MAX)
			return false;
		if (in_a < in_b)
			i += in_a;
		else
			j += in_b;
	}
	return true;
}

/* After a miss, a frame pointer that holds data can add up to two frames before it fails. */
static bool has_stale_end(const struct record *immediate, const struct record *deferred)
{
	struct record start = *immediate;

	if (immediate->ips[immediate->nr - 1] == deferred->ips[deferred->nr - 1])
		return false;
	start.nr = immediate->nr > 2 ? immediate->nr - 2 : 1;
	return is_part_of(&start, deferred);
}

/* Copy the frames of @r to @ips, but for those at or just before the interrupted instruction. */
static struct record without_raise(const struct record *r, uint64_t *ips)
{
	struct record rest = { .ips = ips };

	for (unsigned int i = 0; i < r->nr && i < MAX_FRAMES; i++) {
		if (interrupted - r->ips[i] >= 64)
			ips[rest.nr++] = r->ips[i];
	}
	return rest;
}

/*
 * If either walk lacks a table, the frame record in arm64's signal frame yields the link register
 * in place of the interrupted instruction, as in the stock walk. In raise(), the two are close.
 */
static bool has_link_register(const struct record *immediate, const struct record *deferred)
{
	uint64_t ips[2][MAX_FRAMES];
	struct record a = without_raise(immediate, ips[0]), b = without_raise(deferred, ips[1]);

	return SIGNAL_RECORDS && differ_by_gaps(&a, &b);
}

/* The last registers of a sample, which are SAMPLED_REGS. */
static const uint64_t *regs_of(const struct record *sample)
{
	return sample->raw + (sample->raw[0] >> 48) / 8 - NR_REGS;
}

static void compare(const struct record *immediate, const struct record *deferred)
{
	static struct stack got, want;
	bool part = is_part_of(immediate, deferred);

	total.compared++;
	total.in_nmi += immediate->regs + 1 < regs_of(immediate);
	if (part && immediate->nr == deferred->nr) {
		total.equal++;
	} else if (part) {
		total.shorter++;
	} else if (is_part_of(deferred, immediate) ||
		   (SKIPS_FRAMES && differ_by_gaps(immediate, deferred))) {
		total.longer++;
	} else if (has_stale_end(immediate, deferred)) {
		total.stale++;
	} else if (has_link_register(immediate, deferred)) {
		total.link++;
	} else if (total.wrong++ < 5) {
		got.nr = immediate->nr;
		memcpy(got.ips, immediate->ips, got.nr * sizeof(*got.ips));
		want.nr = deferred->nr;
		memcpy(want.ips, deferred->ips, want.nr * sizeof(*want.ips));
		check_frames(&got, 0, &want);
	}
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
		for (size_t i = 1; i < mine->nr && first->cookie == r->cookie; i++)
			compare(mine->all[i], r);
		while (mine->nr)
			free(mine->all[--mine->nr]);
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
}

static int run(unsigned long long wanted, unsigned int first_seed)
{
	struct sigaction noting = { .sa_sigaction = note_interrupted, .sa_flags = SA_SIGINFO };
	unsigned long long next_drop = DROP_PERIOD / 2;
	pid_t pid;

	nr_cpus = sysconf(_SC_NPROCESSORS_ONLN);
	if (nr_cpus > MAX_CPUS)
		fail("there are more than %d CPUs", MAX_CPUS);
	zero = open("/dev/zero", O_RDONLY);
	plugins[0] = strdup(beside_program("plugin_small.so"));
	plugins[1] = strdup(beside_program("plugin_big.so"));
	plugins[2] = strdup(beside_program("plugin_fp.so"));
	sigaction(SIGUSR1, &noting, NULL);
	raise(SIGUSR1);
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

	while (total.compared < wanted) {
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

	ksft_print_msg("seed %u: %llu compared, %llu from NMIs, tables dropped %u times\n",
		       first_seed, total.compared, total.in_nmi, total.drops);
	ksft_print_msg("%llu equal, %llu lack frames, %llu have more, %llu end in stale frames\n",
		       total.equal, total.shorter, total.longer, total.stale);
	ksft_print_msg("%llu have a signal frame's link register\n", total.link);
	ksft_print_msg("%llu otherwise wrong, %llu records lost\n", total.wrong, total.lost);
	ksft_test_result(!total.wrong && !total.lost && total.stale <= total.shorter / 50 + 20 &&
			 total.link <= total.shorter / 5 + 20,
			 "only the frame pointer fallback adds wrong frames, and rarely\n");
	ksft_test_result(total.equal > total.compared / 2 && total.in_nmi &&
			 total.longer <= total.compared / 100,
			 "most stacks are equal, few deferred ones are short, some are from NMIs\n");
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
