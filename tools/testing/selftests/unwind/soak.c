// SPDX-License-Identifier: GPL-2.0
/*
 * soak SAMPLES [SEED]: sample the whole system under a load of everything that
 * changes a stack's owner, and judge every deferred sample.
 *
 * Workers act at the end of a path of calls that spells a random number, and
 * hold that number in a register meanwhile. Each sample records the registers, so
 * the judge knows the right stack without trusting the unwinder. The rest of the
 * register has a digest of the return addresses of the path's callers.
 */
#include <asm/perf_regs.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/const.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "../kselftest.h"
#include "ring.h"
#include "stack.h"
#include "util.h"

#define DIGITS		8
#define WORKERS		3
#define MAX_CPUS	64
#define MAX_TIDS	(4 * 1024 * 1024)

/* The call sites of the path, and its last function, whose bounds the judge must know. */
long soak_path(unsigned long number, long digits, const struct call *call);
extern const char soak_site0[], soak_site1[], soak_site2[], soak_site3[], soak_last_site[];
extern const char soak_held[], soak_held_end[];

#define ENTER	".cfi_startproc;" ASM_ENTER
#define LEAVE	ASM_LEAVE ".cfi_endproc;"

#ifdef __aarch64__
#define SAMPLED_REGS	(_BITULL(PERF_REG_ARM64_X9) | _BITULL(PERF_REG_ARM64_PC))
enum { NUMBER_AT = 1, IP_AT };

#define SITE(n)	"1" #n ": bl soak_path;" LABEL(soak_site##n) "b 2f;"

asm(".text; soak_path:" ENTER
	"subs x1, x1, 1; b.mi 1f; lsl x3, x1, 1; lsr x3, x0, x3; and x3, x3, 3;"
	"cbz x3, 10f; cmp x3, 2; b.lo 11f; b.eq 12f; b 13f;"
	SITE(0) SITE(1) SITE(2) SITE(3)
	"1: bl soak_act;" LABEL(soak_last_site) "2:" LEAVE
	/* Spin for a while with the number in x9, and then make the call. This is a leaf. */
	"soak_act: .cfi_startproc; mov x9, x0; ldp x8, x0, [x2]; ldp x1, x2, [x2, 16];"
	"mov x4, 0; mov x3, 2000;"
	LABEL(soak_held) "subs x3, x3, 1; b.ne soak_held; svc 0; nop;"
	LABEL(soak_held_end) "ret; .cfi_endproc");
#else
#define SAMPLED_REGS	(_BITULL(PERF_REG_X86_IP) | _BITULL(PERF_REG_X86_R9))
enum { IP_AT = 1, NUMBER_AT };

#define SITE(n)	"1" #n ": call soak_path; soak_site" #n ": jmp 2f;"

asm(".text; soak_path:" ENTER
	"dec %rsi; js 1f; lea (%rsi, %rsi), %ecx; mov %rdi, %rax; shr %cl, %rax; and $3, %eax;"
	"jz 10f; dec %eax; jz 11f; dec %eax; jz 12f; jmp 13f;"
	SITE(0) SITE(1) SITE(2) SITE(3)
	"1: call soak_act; soak_last_site: 2:" LEAVE
	/* Spin for a while with the number in r9, and then make the call. */
	"soak_act:" ENTER
	"mov %rdi, %r9; mov (%rdx), %rax; mov 8(%rdx), %rdi; mov 16(%rdx), %rsi;"
	"mov 24(%rdx), %rdx; xor %r10d, %r10d; mov $2000, %ecx;"
	"soak_held: dec %ecx; jnz soak_held; syscall; nop; soak_held_end:" LEAVE);
#endif

static __thread unsigned int seed;

/* The number of callers in the lowest byte, and a hash of them above. A signal cannot tear it. */
static __thread uint64_t digest;

static uint64_t add_caller(uint64_t so_far, uint64_t address)
{
	uint64_t hash = ((so_far >> 8) + address) * 0x9e3779b97f4a7c15;

	return hash >> (2 * DIGITS + 8) << 8 | (uint8_t)(so_far + 1);
}

static opaque uint64_t swap_digest(uint64_t new)
{
	uint64_t old = digest;

	digest = new;
	return old;
}

static void restore_digest(uint64_t *old)
{
	swap_digest(*old);
}

/* Begins a function, whose return address is added to the digest @so_far. */
#define DIGEST(so_far)								\
	uint64_t old_digest __attribute__((__cleanup__(restore_digest))) =	\
		swap_digest(add_caller(so_far, (uintptr_t)__builtin_return_address(0)))

static typeof(soak_path) *path = soak_path;
static uintptr_t act_site;

/* act() calls this once in place of the path, to note where that returns to. */
static opaque long return_address(unsigned long number, long digits, const struct call *call)
{
	return (long)__builtin_return_address(0);
}

static opaque long act(long nr, long a, long b, long c)
{
	DIGEST(digest);
	uint64_t number = digest << 2 * DIGITS | rand_r(&seed) % (1 << 2 * DIGITS);

	return path(number, DIGITS, &(struct call){ nr, a, b, c });
}

static opaque void on_signal(int signal)
{
	DIGEST(0);

	act(SYS_getppid, 0, 0, 0);
}

static opaque void exec_self(void)
{
	DIGEST(digest);
	static const char * const argv[] = { "soak", "--exit", NULL };

	act(SYS_execve, (long)"/proc/self/exe", (long)argv, 0);
}

static opaque void *thread_main(void *arg)
{
	DIGEST(digest);

	seed = (uintptr_t)arg;
	act(SYS_sched_yield, 0, 0, 0);
	if (seed % 2)
		act(SYS_exit, 0, 0, 0);
	return NULL;
}

static opaque void *exec_main(void *arg)
{
	DIGEST(digest);

	seed = (uintptr_t)arg;
	exec_self();
	return NULL;
}

static opaque void run_thread(void *(*main)(void *))
{
	DIGEST(digest);
	pthread_t thread;

	if (!pthread_create(&thread, NULL, main, (void *)(uintptr_t)rand_r(&seed)))
		pthread_join(thread, NULL);
}

static opaque void run_child(unsigned int how)
{
	DIGEST(digest);
	pid_t pid = act(SYS_clone, SIGCHLD, 0, 0);

	if (pid) {
		while (act(SYS_wait4, pid, 0, 0) == -EINTR)
			;
	} else if (how == 0) {
		exec_self();
	} else if (how == 1) {
		run_thread(exec_main);
	} else if (how == 2) {
		act(SYS_kill, getpid(), SIGTERM, 0);
	}
	if (!pid)
		act(SYS_exit_group, 0, 0, 0);
}

static opaque void remap(void)
{
	DIGEST(digest);
	char *pages = mmap(NULL, 4 * PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS,
			   -1, 0);

	act(SYS_getrandom, (long)pages, 4 * PAGE, 0);
	act(SYS_mprotect, (long)pages, PAGE, PROT_READ);
	act(SYS_munmap, (long)pages, 4 * PAGE, 0);
}

static opaque void work(pid_t neighbour)
{
	DIGEST(digest);
	unsigned int what = rand_r(&seed) % 100;
	unsigned long cpus = rand_r(&seed) % 3 + 1;

	if (what < 4)
		run_child(what);
	else if (what < 6)
		run_thread(thread_main);
	else if (what < 16)
		act(SYS_kill, what % 2 ? getpid() : neighbour, SIGUSR1, 0);
	else if (what < 20)
		act(SYS_sched_setaffinity, 0, sizeof(cpus), (long)&cpus);
	else if (what < 24)
		act(SYS_nanosleep, (long)&(struct timespec){ .tv_nsec = 500000 }, 0, 0);
	else if (what < 30)
		remap();
	else
		act(SYS_getppid, 0, 0, 0);
}

/* Other tracers come and go. */
static void disturb(void)
{
	const char *instance = TRACEFS "/instances/unwind-soak";
	struct perf_event_attr attr = event_attr("raw_syscalls/sys_exit");
	int fd;

	attr.disabled = 0;
	attr.defer_callchain = 1;
	attr.defer_output = 1;
	fd = open_event(&attr, -1, 0);
	mkdir(instance, 0700);
	write_file(text("%s/options/userstacktrace_delay", instance), "1");
	write_file(text("%s/events/sched/sched_switch/enable", instance), "1");
	usleep(300000);
	ioctl(fd, PERF_EVENT_IOC_DISABLE, 0);
	close(fd);
	rmdir(instance);
	usleep(1000000);
}

static struct {
	unsigned long long	samples, deferred, spelled, undelivered, wrong, reused, lost;
	unsigned int		hotplugs;
} total;

/* The samples that a thread holds back, all with one cookie. */
static struct records held[MAX_TIDS];
static uint64_t last_cookie[MAX_TIDS];

/* Our own threads. Others are sampled too, but no event receives their stacks. */
static bool ours[MAX_TIDS];

/* Is this the first time that @cookie is seen? */
static bool is_new(uint64_t cookie)
{
	static uint64_t *seen;
	static size_t size, used;
	size_t i;

	if (2 * used >= size) {
		uint64_t *old = seen;
		size_t old_size = size;

		size = 4 * size + 4099;
		seen = calloc(size, sizeof(*seen));
		used = 0;
		for (i = 0; i < old_size; i++) {
			if (old[i])
				is_new(old[i]);
		}
		free(old);
	}
	for (i = cookie * 0x9e3779b97f4a7c15 % size; seen[i]; i = (i + 1) % size) {
		if (seen[i] == cookie)
			return false;
	}
	seen[i] = cookie;
	used++;
	return true;
}

/* Do the frames from @from on have the digest @want? */
static bool has_digest(const struct stack *got, unsigned int from, uint64_t want)
{
	unsigned int nr = (uint8_t)want;
	uint64_t found = 0;

	if (got->nr < from + nr)
		return false;
	while (nr--)
		found = add_caller(found, got->ips[from + nr]);
	return found == want;
}

static void check_stack(const struct record *sample, const struct record *deferred)
{
	static const char * const sites[] = { soak_site0, soak_site1, soak_site2, soak_site3 };
	uint64_t ip = sample->regs[IP_AT], number = sample->regs[NUMBER_AT];
	static struct stack got, want;
	unsigned int i;

	want.nr = 0;
	want.ips[want.nr++] = ip;
	if (is_in(ip, soak_held, soak_held_end)) {
		want.ips[want.nr++] = (uintptr_t)soak_last_site;
		for (i = 0; i < DIGITS; i++)
			want.ips[want.nr++] = (uintptr_t)sites[number >> 2 * i & 3];
		want.ips[want.nr++] = act_site;
		total.spelled++;
	}
	got.nr = deferred->nr;
	memcpy(got.ips, deferred->ips, got.nr * sizeof(*got.ips));
	if (has_frames(&got, 0, &want) &&
	    (want.nr == 1 || has_digest(&got, want.nr, number >> 2 * DIGITS)))
		return;
	if (total.wrong++ < 5 && check_frames(&got, 0, &want))
		ksft_print_msg("the callers of the path are wrong, in a stack of %u\n", got.nr);
}

static void release(uint32_t tid, const struct record *deferred)
{
	size_t i;

	for (i = 0; i < held[tid].nr; i++) {
		struct record *sample = held[tid].all[i];

		if (deferred && deferred->cookie == sample->cookie)
			check_stack(sample, deferred);
		else if (total.undelivered++ < 5)
			ksft_print_msg("no stack for thread %u at %llx\n", tid,
				       (unsigned long long)sample->regs[IP_AT]);
		free(sample);
	}
	held[tid].nr = 0;
}

static void judge(struct record *r)
{
	struct records *mine = &held[r->tid % MAX_TIDS];
	bool sample = r->type == PERF_RECORD_SAMPLE && ours[r->tid % MAX_TIDS];

	total.samples += sample;
	if (r->type == PERF_RECORD_LOST) {
		total.lost += r->raw[2];
	} else if (r->type == PERF_RECORD_FORK) {
		ours[(uint32_t)r->raw[2] % MAX_TIDS] = true;
	} else if (r->type == PERF_RECORD_CALLCHAIN_DEFERRED) {
		release(r->tid % MAX_TIDS, r);
	} else if (sample && r->cookie) {
		total.deferred++;
		if (last_cookie[r->tid % MAX_TIDS] != r->cookie && !is_new(r->cookie))
			total.reused++;
		last_cookie[r->tid % MAX_TIDS] = r->cookie;
		if (mine->nr == mine->room) {
			mine->room = 2 * mine->room + 4;
			mine->all = realloc(mine->all, mine->room * sizeof(r));
		}
		mine->all[mine->nr++] = r;
		return;
	}
	free(r);
}

static const char * const sampled[] = {
	"cpu-clock", "raw_syscalls/sys_enter", "page-faults", "sched/sched_switch",
	"signal/signal_deliver",
#ifdef __aarch64__
	"cycles",
#endif
};

static struct cpu {
	struct ring	ring;
	int		receiver;
	int		samplers[ARRAY_SIZE(sampled)];
} cpus[MAX_CPUS];
static int nr_cpus;

/* A CPU-wide event dies with its CPU. One that our tasks inherit does not. */
static void receive_on(int cpu)
{
	struct perf_event_attr attr = event_attr("dummy");

	attr.disabled = 0;
	attr.inherit = 1;
	attr.task = 1;
	attr.defer_output = 1;
	cpus[cpu].receiver = open_event(&attr, 0, cpu);
	if (cpus[cpu].receiver < 0)
		fail("cannot open the receiver on CPU %d", cpu);
	ring_map(&cpus[cpu].ring, cpus[cpu].receiver, 4096);
}

static void start_sampling(int cpu)
{
	for (unsigned int i = 0; i < ARRAY_SIZE(sampled); i++) {
		struct perf_event_attr attr = event_attr(sampled[i]);
		int fd;

		attr.defer_callchain = 1;
		attr.exclude_callchain_kernel = 1;
		attr.sample_type |= PERF_SAMPLE_REGS_USER;
		attr.sample_regs_user = SAMPLED_REGS;
		fd = open_event(&attr, -1, cpu);
		if (fd < 0 || ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, cpus[cpu].receiver) ||
		    ioctl(fd, PERF_EVENT_IOC_ENABLE, 0))
			fail("cannot sample %s on CPU %d", sampled[i], cpu);
		cpus[cpu].samplers[i] = fd;
	}
}

static void stop_sampling(int cpu)
{
	for (unsigned int i = 0; i < ARRAY_SIZE(sampled); i++)
		close(cpus[cpu].samplers[i]);
}

static void cycle_cpu(int cpu)
{
	char *online = strdup(text("/sys/devices/system/cpu/cpu%d/online", cpu));

	if (cpu && !write_file(online, "0")) {
		stop_sampling(cpu);
		if (write_file(online, "1"))
			fail("CPU %d does not come back", cpu);
		start_sampling(cpu);
		total.hotplugs++;
	}
	free(online);
}

/* Judge all that is older than @until. Another CPU may yet write something newer. */
static void judge_until(uint64_t until)
{
	static struct records fresh;
	size_t i;

	for (int cpu = 0; cpu < nr_cpus; cpu++)
		ring_read(&cpus[cpu].ring, &fresh);
	records_sort(&fresh);
	for (i = 0; i < fresh.nr && fresh.all[i]->time < until; i++)
		judge(fresh.all[i]);
	fresh.nr -= i;
	memmove(fresh.all, fresh.all + i, fresh.nr * sizeof(*fresh.all));
}

static int run(unsigned long long wanted, unsigned int first_seed)
{
	unsigned int round = 0, i;
	pid_t pid = 0, group = 0;
	int cpu;

	nr_cpus = sysconf(_SC_NPROCESSORS_ONLN);
	if (nr_cpus > MAX_CPUS)
		fail("there are more than %d CPUs", MAX_CPUS);
	for (cpu = 0; cpu < nr_cpus; cpu++)
		receive_on(cpu);
	path = return_address;
	act_site = act(0, 0, 0, 0);
	path = soak_path;
	prctl(PR_SET_CHILD_SUBREAPER, 1);
	sigaction(SIGUSR1, &(struct sigaction){ .sa_handler = on_signal }, NULL);

	for (i = 0; i <= WORKERS; i++) {
		pid_t neighbour = pid;

		seed = first_seed + i;
		pid = fork();
		group = group ?: pid;
		setpgid(pid, group);
		while (!pid && i == WORKERS)
			disturb();
		while (!pid)
			work(neighbour ?: getpid());
	}
	sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){ 1 });
	for (cpu = 0; cpu < nr_cpus; cpu++)
		start_sampling(cpu);

	while (total.deferred < wanted) {
		usleep(200000);
		judge_until(now() - 1000000000);
		if (++round % 25 == 3)
			cycle_cpu(nr_cpus - 1);
	}

	for (cpu = 0; cpu < nr_cpus; cpu++)
		stop_sampling(cpu);
	kill(-group, SIGKILL);
	while (wait(NULL) > 0)
		;
	judge_until(UINT64_MAX);
	for (i = 0; i < MAX_TIDS; i++)
		release(i, NULL);
	rmdir(TRACEFS "/instances/unwind-soak");

	ksft_print_msg("seed %u: %llu samples, %llu deferred, %llu on a known path, %u hotplugs\n",
		       first_seed, total.samples, total.deferred, total.spelled, total.hotplugs);
	ksft_print_msg("%llu undelivered, %llu wrong, %llu reused, %llu records lost\n",
		       total.undelivered, total.wrong, total.reused, total.lost);
	ksft_test_result(!total.undelivered && !total.lost, "every cookie is delivered\n");
	ksft_test_result(!total.wrong && total.spelled > wanted / 10, "every stack is right\n");
	ksft_test_result(!total.reused, "no cookie is reused\n");
	ksft_finished();
}

int main(int argc, char **argv)
{
	unsigned long long wanted;
	char *end = "";

	if (argc == 2 && !strcmp(argv[1], "--exit"))
		return act(SYS_exit_group, 0, 0, 0);
	wanted = argc > 1 ? strtoull(argv[1], &end, 10) : 20000;
	if (*end || !wanted || argc > 3)
		ksft_exit_fail_msg("usage: soak [SAMPLES [SEED]]\n");

	ksft_print_header();
	if (access(DEBUGFS "/unwind_stats", F_OK))
		ksft_exit_skip("needs root, debugfs and CONFIG_UNWIND_USER\n");
	ksft_set_plan(3);
	return run(wanted, argc > 2 ? atoi(argv[2]) : 1);
}
