// SPDX-License-Identifier: GPL-2.0
/*
 * known_stacks cpu-clock|cycles|precise immediate|deferred|context
 *
 * Sample the code of paths.h on all CPUs at once, compare every frame with the known answer, and
 * print the counts. The threads map and unmap code meanwhile. "context" prints instead how many
 * walks have run in an NMI. The status is KSFT_SKIP if the machine cannot sample that event.
 *
 * This is a part of unwind-check. It changes no setting.
 */
#include <asm/perf_regs.h>
#include <errno.h>
#include <execinfo.h>
#include <fcntl.h>
#include <inttypes.h>
#include <linux/const.h>
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "../kselftest.h"
#include "paths.h"
#include "ring.h"
#include "stack.h"
#include "util.h"
#include "verdict.h"

#ifdef __aarch64__
#define SAMPLED_REGS	(_BITULL(PERF_REG_ARM64_X9) | _BITULL(PERF_REG_ARM64_PC))
enum { PATH_AT = 1, IP_AT };
#else
#define SAMPLED_REGS	(_BITULL(PERF_REG_X86_IP) | _BITULL(PERF_REG_X86_R9))
enum { IP_AT = 1, PATH_AT };
#endif

#define STACKS_PER_CPU	5000
#define MAX_NS		30000000000ULL
/* A slice lasts at least this long, and its samples fit into the ring buffer. */
#define SLICE_NS	20000000
/* In nanoseconds or cycles. IBS needs a multiple of 16. */
#define PERIOD		1000016
#define MAX_CALLERS	16
#define TRACE_FLAG_NMI	0x40

struct counts {
	unsigned long	stacks, verdicts[NR_VERDICTS];
	unsigned long	deferred, late, unanswered, lost, in_entry_code, in_nmi;
};

struct worker {
	pthread_t	thread;
	int		cpu;
	struct counts	counts;
	/* Those of follow_paths(), as libgcc finds them. */
	void		*callers[MAX_CALLERS];
	int		nr_callers;
};

static uint64_t paths[NR_PATHS];
static struct perf_event_attr sampling;
static pthread_barrier_t start;
static bool only_context;
static int program;

static __noreturn void cannot_sample(int cpu, const char *why)
{
	static pthread_mutex_t once = PTHREAD_MUTEX_INITIALIZER;

	pthread_mutex_lock(&once);
	printf("CPU %d %s.\n", cpu, why);
	fflush(stdout);
	_exit(KSFT_SKIP);
}

/* Write the stack of a thread that is at @ip on @path to @ips. */
static struct frames true_stack(const struct worker *w, uint64_t ip, uint64_t path, uint64_t *ips)
{
	uint64_t level = (ip - (uintptr_t)path_functions) / PATH_STRIDE / PATH_CHOICES;
	unsigned int nr = 0;

	ips[nr++] = ip;
	if (level < PATH_LEVELS) {
		while (level--) {
			unsigned int choice = (path >> 2 * level) % PATH_CHOICES;

			ips[nr++] = path_returns[1 + level * PATH_CHOICES + choice];
		}
		ips[nr++] = path_returns[0];
	}
	for (int i = 0; i < w->nr_callers; i++)
		ips[nr++] = (uintptr_t)w->callers[i];
	return (struct frames) { ips, nr };
}

static void show_false(struct frames got, struct frames truth)
{
	static unsigned int shown;

	if (__atomic_fetch_add(&shown, 1, __ATOMIC_RELAXED))
		return;
	fprintf(stderr, "a false stack, and the true one; the functions start at %p:\n",
		path_functions);
	for (unsigned int i = 0; i < got.nr || i < truth.nr; i++)
		fprintf(stderr, "%3u: %12" PRIx64 " %12" PRIx64 "\n", i,
			i < got.nr ? got.ips[i] : 0, i < truth.nr ? truth.ips[i] : 0);
}

/*
 * A precise sample has the registers of an earlier moment than its stack, and one in the entry
 * code may have none. Such a stack must be that of some path.
 */
static enum verdict judge_stack(const struct worker *w, const struct record *sample,
				struct frames got)
{
	bool has_regs = !sampling.precise_ip && sample->regs[0] != PERF_SAMPLE_REGS_ABI_NONE;
	unsigned int limit = sampling.sample_max_stack - (sample->cookie ? 0 : sample->nr_kernel);
	uint64_t ips[1 + PATH_LEVELS + MAX_CALLERS];
	enum verdict verdict = FALSE_FRAME;
	struct frames truth = {};

	if (!got.nr)
		return SHORT;
	for (unsigned int i = 0; i < (has_regs ? 1 : NR_PATHS) && verdict == FALSE_FRAME; i++) {
		truth = has_regs ? true_stack(w, sample->regs[IP_AT], sample->regs[PATH_AT], ips) :
				   true_stack(w, got.ips[0], paths[i], ips);
		verdict = verdict_of(got, truth, limit);
	}
	if (verdict == FALSE_FRAME)
		show_false(got, truth);
	return verdict;
}

/* The record with the frames of sample @at. That is the next deferred one, if it has a cookie. */
static const struct record *frames_for(const struct records *records, size_t at)
{
	uint64_t cookie = records->all[at]->cookie;

	if (!cookie)
		return records->all[at];
	while (at < records->nr && records->all[at]->type != PERF_RECORD_CALLCHAIN_DEFERRED)
		at++;
	return at < records->nr && records->all[at]->cookie == cookie ? records->all[at] : NULL;
}

/*
 * On x86, an NMI can come before the entry code has saved the user registers. The kernel then makes
 * the stock walk, which finds one frame here.
 */
static bool is_in_entry_code(const struct record *sample)
{
#ifdef __x86_64__
	return sampling.type == PERF_TYPE_HARDWARE && sample->nr_kernel && sample->nr == 1;
#else
	return false;
#endif
}

static void judge_sample(struct worker *w, const struct record *sample, const struct record *with)
{
	enum verdict verdict;

	if (is_in_entry_code(sample)) {
		w->counts.in_entry_code++;
		return;
	}
	w->counts.stacks++;
	w->counts.deferred += !!sample->cookie;
	if (!with) {
		w->counts.unanswered++;
		return;
	}
	verdict = judge_stack(w, sample, (struct frames){ with->ips, with->nr });
	w->counts.verdicts[verdict]++;
	/* The kernel gives one frame if the task has run on before the self-IPI came. */
	w->counts.late += verdict == SHORT && sample->cookie && with->nr == 1;
}

static void judge_slice(struct worker *w, struct ring *ring)
{
	struct records records = {};

	ring_read(ring, &records);
	for (size_t i = 0; i < records.nr; i++) {
		struct record *r = records.all[i];

		if (r->type == PERF_RECORD_SAMPLE)
			judge_sample(w, r, frames_for(&records, i));
		else if (r->type == PERF_RECORD_LOST)
			w->counts.lost += r->raw[2];
		free(r);
	}
	free(records.all);
}

/* The kernel reports each walk that reaches its depth limit, in the context of that walk. */
static int count_walks_in_nmis(int cpu)
{
	struct perf_event_attr attr = event_attr("unwind/user_unwind_reason");
	int fd;

	attr.sample_period = 0;
	attr.sample_type = 0;
	attr.disabled = 0;
	fd = open_event(&attr, 0, cpu);
	if (fd < 0 ||
	    ioctl(fd, PERF_EVENT_IOC_SET_FILTER, "common_flags & " NUMBER(TRACE_FLAG_NMI)))
		fail("cannot count user_unwind_reason");
	return fd;
}

static opaque void *work(void *arg)
{
	unsigned long wanted = only_context ? STACKS_PER_CPU / 50 : STACKS_PER_CPU, rounds = 1;
	struct perf_event_attr attr = sampling;
	struct worker *w = arg;
	int fd, nmis = -1;
	struct ring ring;
	uint64_t end;

	if (!pin_to_cpu(w->cpu))
		fail("cannot run on CPU %d", w->cpu);
	/* The CPU chooses the PMU, on a machine with two kinds of cores. */
	fd = open_event(&attr, 0, w->cpu);
	if (attr.type == PERF_TYPE_HARDWARE &&
	    (fd == -ENOENT || fd == -EOPNOTSUPP || fd == -ENODEV))
		cannot_sample(w->cpu, text("has no such event (%s)", strerror(-fd)));
	if (fd < 0)
		fail("cannot open the event on CPU %d", w->cpu);
	ring_map(&ring, fd, 128);
	if (only_context)
		nmis = count_walks_in_nmis(w->cpu);
	w->nr_callers = backtrace(w->callers, MAX_CALLERS);
	pthread_barrier_wait(&start);

	for (end = now() + MAX_NS; w->counts.stacks < wanted && now() < end; ) {
		uint64_t began = now();

		follow_paths(fd, paths, rounds, &w->callers[0]);
		if (now() - began < SLICE_NS)
			rounds *= 2;
		judge_slice(w, &ring);
		munmap(mmap(NULL, PAGE, PROT_READ | PROT_EXEC, MAP_PRIVATE, program, 0), PAGE);
	}
	if (w->counts.stacks < wanted / 10)
		cannot_sample(w->cpu, text("has taken only %lu samples", w->counts.stacks));
	if (only_context && read(nmis, &w->counts.in_nmi, sizeof(w->counts.in_nmi)) < 0)
		fail("cannot read a counter");
	return NULL;
}

static void describe_sampling(const char *event, const char *walk)
{
	bool precise = !strcmp(event, "precise");

	sampling = event_attr(precise ? "cycles" : event);
	sampling.precise_ip = precise;
	sampling.sample_period = PERIOD;
	sampling.sample_type |= PERF_SAMPLE_REGS_USER;
	sampling.sample_regs_user = SAMPLED_REGS;
	sampling.defer_callchain = !strcmp(walk, "deferred");
	sampling.defer_output = sampling.defer_callchain;
	only_context = !strcmp(walk, "context");
	sampling.exclude_kernel = only_context;
	sampling.exclude_callchain_kernel = only_context;
	sampling.sample_max_stack = only_context ? 2 : read_number(SYSCTL_DEPTH, "");
}

static void add_counts(struct counts *total, const struct counts *more)
{
	total->stacks += more->stacks;
	for (int i = 0; i < NR_VERDICTS; i++)
		total->verdicts[i] += more->verdicts[i];
	total->deferred += more->deferred;
	total->late += more->late;
	total->unanswered += more->unanswered;
	total->lost += more->lost;
	total->in_entry_code += more->in_entry_code;
	total->in_nmi += more->in_nmi;
}

int main(int argc, char **argv)
{
	static struct worker workers[CPU_SETSIZE];
	struct counts total = {};
	cpu_set_t allowed;
	int nr = 0, poor_cpus = 0;

	if (argc != 3 || !strstr(" cpu-clock cycles precise ", text(" %s ", argv[1])) ||
	    !strstr(" immediate deferred context ", text(" %s ", argv[2]))) {
		fputs("usage: known_stacks cpu-clock|cycles|precise immediate|deferred|context\n",
		      stderr);
		return 2;
	}
	describe_sampling(argv[1], argv[2]);
	for (unsigned int i = 0; i < NR_PATHS; i++)
		paths[i] = (uint64_t)random() << 31 | random() | (i % 64 ? 0 : PATH_ENTERS_KERNEL);
	program = open("/proc/self/exe", O_RDONLY);
	/* A process does not inherit the CPUs of isolcpus=, but may use them. */
	memset(&allowed, 0xff, sizeof(allowed));
	if (sched_setaffinity(0, sizeof(allowed), &allowed) ||
	    sched_getaffinity(0, sizeof(allowed), &allowed))
		fail("there are more than %d CPUs", CPU_SETSIZE);

	pthread_barrier_init(&start, NULL, CPU_COUNT(&allowed));
	for (int cpu = 0; cpu < CPU_SETSIZE; cpu++) {
		if (!CPU_ISSET(cpu, &allowed))
			continue;
		workers[nr].cpu = cpu;
		if (pthread_create(&workers[nr].thread, NULL, work, &workers[nr]))
			fail("cannot start a thread for CPU %d", cpu);
		nr++;
	}
	for (struct worker *w = workers; w < workers + nr; w++) {
		pthread_join(w->thread, NULL);
		add_counts(&total, &w->counts);
		poor_cpus += 100 * w->counts.verdicts[EXACT] < 99 * w->counts.stacks;
	}
	printf("cpus=%d poor_cpus=%d stacks=%lu exact=%lu short=%lu false=%lu ", nr, poor_cpus,
	       total.stacks, total.verdicts[EXACT], total.verdicts[SHORT],
	       total.verdicts[FALSE_FRAME]);
	printf("deferred=%lu late=%lu unanswered=%lu lost=%lu in_entry_code=%lu in_nmi=%lu\n",
	       total.deferred, total.late, total.unanswered, total.lost, total.in_entry_code,
	       total.in_nmi);
	return 0;
}
