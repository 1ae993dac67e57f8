// SPDX-License-Identifier: GPL-2.0
/*
 * Measure how often the kernel names a false caller in an unmodified 64-bit command.
 *
 * The main thread of the command runs freely, and is single-stepped in bursts at random
 * moments. Each step raises SIGTRAP, at which a perf event records the user stack. The bursts
 * use the immediate and the deferred walk in turn.
 *
 * The truth is a shadow stack, which depends on no unwind table. A call in the burst pushes a
 * frame. A return from a function that was entered before the burst reveals an older frame, for
 * all steps up to then. Frames that neither reveals are not checked.
 *
 * For each walk, the results have a row for all stacks, one for those that a heuristic has made
 * whole, and one for those that missed a table which was not compiled yet. The columns are:
 *
 *   right	The stack is whole, and agrees with the truth in at least one caller. In the
 *		heuristic row, the truth must include the caller that the heuristic found.
 *   short	It has no false caller, but ends early.
 *   false	A caller differs from the truth. That includes a caller that was skipped.
 *   as_stock	The same after a miss, where the walk can only follow frame pointers: each
 *		frame from there on is a true one, or one that the stock walk has too.
 *   unchecked	The kernel calls it whole, but too little of the truth is known.
 *   callers	The number of frames that agree with the truth.
 *   addresses	The number of different instructions with a stack in the first four columns.
 */
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sched.h>
#include <search.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/ptrace.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/user.h>
#include <sys/wait.h>
#include <unistd.h>

#include "ring.h"
#include "util.h"
#include "verdict.h"

#define INSTANCE	TRACEFS "/instances/single_step"
#define REASON_EVENT	INSTANCE "/events/unwind/user_unwind_reason"

/* A burst goes on past its least length until it has seen the current function's caller. */
#define MAX_STEPS	4000
#define MAX_PAUSE_US	40000
#define MAX_EXAMPLES	10
#define MAX_DEPTH	127

enum walk { IMMEDIATE, DEFERRED, NR_WALKS };

/* The first columns are those of enum verdict. */
enum { AS_STOCK = NR_VERDICTS, UNCHECKED, NR_COLUMNS };

/* A frame of the shadow stack. The oldest has no @parent, and its @address is not known yet. */
struct frame {
	uint64_t	address;	/* the return address */
	uint64_t	slot;		/* where that is on the stack */
	struct frame	*parent;
};

struct step {
	const struct record	*stack;
	const struct frame	*truth;
	char			reason[24];	/* from the tracepoint; empty if it did not fire */
	unsigned int		blamed;		/* the frame that the tracepoint names */
	uint64_t		stock[MAX_DEPTH];	/* the stock walk's callers, after a miss */
	unsigned int		nr_stock;
};

struct burst {
	enum walk	walk;
	struct step	steps[MAX_STEPS];
	unsigned int	nr_steps;
	struct frame	frames[MAX_STEPS + 1];
	unsigned int	nr_frames;
	struct frame	*top;
	uint64_t	highest_sp;
	struct records	records;
};

struct tracee {
	pid_t		pid;
	int		status;
	int		events[NR_WALKS];
	struct ring	rings[NR_WALKS];
	int		reasons;	/* the trace_pipe of the tracepoint */
	char		*maps;		/* as they were at the start of the burst */
};

struct tally {
	unsigned long	stacks[NR_COLUMNS];
	unsigned long	frames;		/* the callers that agree with the truth */
	unsigned long	nr_addresses;	/* the different instructions with a checked stack */
	void		*addresses;
};

static const char * const walk_names[NR_WALKS] = { "immediate", "deferred" };
static struct tally all_stacks[NR_WALKS], heuristic_stacks[NR_WALKS], missed_stacks[NR_WALKS];
static unsigned long nr_bursts, nr_discarded;
static unsigned int least_steps = 300, delay_ms;
static struct tracee tracee;
static sig_atomic_t time_is_up;

static bool out_of_time(void)
{
	return __atomic_load_n(&time_is_up, __ATOMIC_RELAXED);
}

static long trace(enum __ptrace_request request, uint64_t address, void *data)
{
	long ret;

	errno = 0;
	ret = ptrace(request, tracee.pid, address, data);
	/* ESRCH means that the tracee was killed, which the next wait reports. */
	if (errno && errno != ESRCH && !out_of_time())
		fail("ptrace request %#x failed", request);
	return ret;
}

/* The first bytes of the instruction at @ip after its prefixes, with the opcode in the lowest. */
static uint64_t opcode_at(uint64_t ip)
{
	static const uint8_t prefixes[] = { 0x2e, 0x3e, 0x64, 0x65, 0x66, 0x67, 0xf2, 0xf3 };
	uint64_t bytes = trace(PTRACE_PEEKTEXT, ip, NULL);

	while ((bytes & 0xf0) == 0x40 || memchr(prefixes, bytes & 0xff, sizeof(prefixes)))
		bytes >>= 8;
	return bytes;
}

static bool is_call(uint64_t opcode)
{
	return (opcode & 0xff) == 0xe8 || (opcode & 0x38ff) == 0x10ff;
}

static bool is_return(uint64_t opcode)
{
	return (opcode & 0xfe) == 0xc2;
}

static bool is_syscall(uint64_t opcode)
{
	return (opcode & 0xffff) == 0x050f;
}

static struct frame *new_frame(struct burst *b, struct frame frame)
{
	b->frames[b->nr_frames] = frame;
	return &b->frames[b->nr_frames++];
}

/* Follow one instruction. Returns false if calls and returns do not pair up, as in longjmp(). */
static bool update_shadow(struct burst *b, const struct user_regs_struct *before,
			  const struct user_regs_struct *after)
{
	struct frame *top = b->top;
	uint64_t opcode;

	if (before->rsp > b->highest_sp)
		b->highest_sp = before->rsp;
	if (after->rsp == before->rsp)
		return true;

	opcode = opcode_at(before->rip);
	if (is_call(opcode)) {
		uint64_t address = trace(PTRACE_PEEKDATA, after->rsp, NULL);

		b->top = new_frame(b, (struct frame){ address, after->rsp, top });
		return true;
	}
	if (!is_return(opcode))
		return !is_syscall(opcode) && (!top->parent || after->rsp <= top->slot);

	if (!top->parent) {
		/* Such an address was pushed during the burst, and not by a call. */
		if (before->rsp < b->highest_sp)
			return false;
		*top = (struct frame){ after->rip, before->rsp, new_frame(b, (struct frame){}) };
	}
	b->top = top->parent;
	return top->address == after->rip && top->slot == before->rsp;
}

static int by_value(const void *a, const void *b)
{
	return (a > b) - (a < b);
}

/* Returns whether @address is new in @set. */
static bool remember(void **set, uint64_t address)
{
	return !tfind((void *)address, set, by_value) && tsearch((void *)address, set, by_value);
}

/* The file and offset of an address in the tracee. */
static const char *place_of(uint64_t address)
{
	char *maps = strdup(tracee.maps ?: ""), *rest = maps, *line;
	const char *place = text("%#" PRIx64, address);
	uint64_t start, end, offset;
	int path;

	while ((line = strsep(&rest, "\n"))) {
		if (sscanf(line, "%" SCNx64 "-%" SCNx64 " %*s %" SCNx64 " %*s %*u %n",
			   &start, &end, &offset, &path) == 3 &&
		    address >= start && address < end && line[path])
			place = text("%s+%#" PRIx64, line + path, address - start + offset);
	}
	free(maps);
	return place;
}

/* Print the first few stacks of a verdict that differ in the last frame that is right. */
static void show_example(enum walk walk, enum verdict verdict, const struct step *step,
			 unsigned int frame, uint64_t caller)
{
	static unsigned int shown[NR_VERDICTS];
	static void *seen[NR_VERDICTS];
	const uint64_t *ips = step->stack->ips;

	if (shown[verdict] == MAX_EXAMPLES || !remember(&seen[verdict], ips[frame - 1]))
		return;
	shown[verdict]++;
	printf("# %s, %s walk, reason %s: frame %u is %s,", verdict == SHORT ? "short" : "false",
	       walk_names[walk], *step->reason ? step->reason : "none", frame - 1,
	       place_of(ips[frame - 1]));
	printf(" whose caller is %s", place_of(caller));
	if (verdict == FALSE_FRAME)
		printf(" and not %s", place_of(ips[frame]));
	printf("\n");
}

static void count(struct tally *tally, unsigned int column, uint64_t ip, unsigned int frames)
{
	tally->stacks[column]++;
	tally->frames += frames;
	if (column != UNCHECKED)
		tally->nr_addresses += remember(&tally->addresses, ip);
}

static bool has_missed(const struct step *step)
{
	return !strcmp(step->reason, "not_compiled");
}

/* Is each frame that is not a true one also in the stock walk's stack? */
static bool is_as_stock(const struct step *step, struct frames truth)
{
	struct frames got = { step->stack->ips, step->stack->nr };

	for (unsigned int i = first_frame_outside(got, truth); i < got.nr; i++) {
		unsigned int at = 0;

		while (at < step->nr_stock && step->stock[at] != got.ips[i])
			at++;
		if (at == step->nr_stock)
			return false;
	}
	return true;
}

static void judge(enum walk walk, const struct step *step)
{
	bool heuristic = !strcmp(step->reason, "heuristic");
	struct frames got = { step->stack->ips, step->stack->nr };
	uint64_t true_ips[MAX_DEPTH] = { got.ips[0] };
	struct frames truth = { true_ips, 1 };
	unsigned int column, frame = 1;

	for (const struct frame *f = step->truth; f->parent && truth.nr < MAX_DEPTH; f = f->parent)
		true_ips[truth.nr++] = f->address;
	/* The shadow stack has only the inner frames. */
	if (got.nr > truth.nr)
		got.nr = truth.nr;
	while (frame < got.nr && got.ips[frame] == true_ips[frame])
		frame++;

	column = verdict_of(got, truth, MAX_DEPTH);
	if (column == EXACT && *step->reason && !heuristic)
		column = SHORT;
	else if (column == EXACT && frame == 1)
		column = UNCHECKED;
	else if (column == FALSE_FRAME && has_missed(step) && is_as_stock(step, truth))
		column = AS_STOCK;
	else if (column == FALSE_FRAME || (column == SHORT && !has_missed(step)))
		show_example(walk, column, step, frame, true_ips[frame]);
	count(&all_stacks[walk], column, got.ips[0], frame - 1);
	if (has_missed(step))
		count(&missed_stacks[walk], column, got.ips[0], frame - 1);

	if (!heuristic)
		return;
	/* The truth must reach the caller that the heuristic has found. */
	if (column == EXACT && frame <= step->blamed + 1)
		column = UNCHECKED;
	count(&heuristic_stacks[walk], column, got.ips[0], frame - 1);
}

/* Take what the tracepoint has reported since the last call. */
static void read_reason(struct step *step)
{
	char line[2 * PAGE];
	ssize_t got = read(tracee.reasons, line, sizeof(line) - 1);
	const char *fields;

	if (got < 0 && errno == EAGAIN)
		return;
	line[got > 0 ? got : 0] = '\0';
	fields = strstr(line, "reason=");
	if (!fields || strchr(fields, '\n') != line + got - 1 ||
	    sscanf(fields, "reason=%23s depth=%*u frame=%u", step->reason, &step->blamed) != 2)
		fail("the tracepoint has not reported one walk: %s", line);
}

static bool peek(uint64_t address, uint64_t *word)
{
	errno = 0;
	*word = ptrace(PTRACE_PEEKDATA, tracee.pid, address, NULL);
	return !errno;
}

static void follow_frame_pointers(struct step *step, uint64_t fp)
{
	while (step->nr_stock < MAX_DEPTH && peek(fp + 8, &step->stock[step->nr_stock]) &&
	       peek(fp, &fp))
		step->nr_stock++;
}

static void record_step(struct burst *b, uint64_t ip, uint64_t fp)
{
	uint32_t type = b->walk == DEFERRED ? PERF_RECORD_CALLCHAIN_DEFERRED : PERF_RECORD_SAMPLE;
	struct step *step = &b->steps[b->nr_steps++];
	size_t first = b->records.nr;

	*step = (struct step){ .truth = b->top };
	read_reason(step);
	if (has_missed(step))
		follow_frame_pointers(step, fp);
	ring_read(&tracee.rings[b->walk], &b->records);
	if (b->records.nr > first)
		step->stack = b->records.all[b->records.nr - 1];
	if (!step->stack || !step->stack->nr || step->stack->ips[0] != ip ||
	    step->stack->type != type)
		fail("there is no %s stack for the step to %s", walk_names[b->walk], place_of(ip));
}

static void wait_for_tracee(void)
{
	tracee.status = wait_for(tracee.pid);
}

static bool has_trapped(void)
{
	return WIFSTOPPED(tracee.status) && tracee.status >> 8 == SIGTRAP;
}

/* Returns false if the shadow stack is not to be trusted. */
static bool take_steps(struct burst *b)
{
	struct user_regs_struct before, after;
	bool trusted;

	trace(PTRACE_GETREGS, 0, &after);
	while (b->nr_steps < MAX_STEPS &&
	       (b->nr_steps < least_steps || !b->steps[least_steps - 1].truth->parent)) {
		before = after;
		trace(PTRACE_SINGLESTEP, 0, NULL);
		wait_for_tracee();
		if (!has_trapped())
			break;
		/* The trap is ours, so the tracee must not get it as a signal. */
		tracee.status = W_STOPCODE(0);
		trace(PTRACE_GETREGS, 0, &after);
		trusted = update_shadow(b, &before, &after);
		/* The tracee may have been killed since it stopped. */
		if (out_of_time())
			return true;
		record_step(b, after.rip, after.rbp);
		if (!trusted)
			return false;
	}
	return true;
}

static void run_burst(void)
{
	static struct burst burst;
	struct burst *b = &burst;
	char unused[PAGE];
	unsigned int i;
	bool trusted;

	b->walk = nr_bursts++ % NR_WALKS;
	b->nr_steps = 0;
	b->nr_frames = 0;
	b->highest_sp = 0;
	b->top = new_frame(b, (struct frame){});
	free(tracee.maps);
	tracee.maps = read_file(text("/proc/%d/maps", tracee.pid), NULL);
	while (read(tracee.reasons, unused, sizeof(unused)) > 0)
		;

	ioctl(tracee.events[b->walk], PERF_EVENT_IOC_ENABLE, 0);
	trusted = take_steps(b);
	ioctl(tracee.events[b->walk], PERF_EVENT_IOC_DISABLE, 0);

	nr_discarded += !trusted;
	for (i = 0; trusted && i < b->nr_steps; i++) {
		/* A string instruction traps once for each repetition. */
		if (!i || b->steps[i].stack->ips[0] != b->steps[i - 1].stack->ips[0])
			judge(b->walk, &b->steps[i]);
	}
	while (b->records.nr)
		free(b->records.all[--b->records.nr]);
}

static int open_trap_event(pid_t pid, enum walk walk)
{
	struct perf_event_attr attr = event_attr("signal/signal_generate");
	int fd;

	attr.exclude_callchain_kernel = 1;
	attr.defer_callchain = walk == DEFERRED;
	attr.defer_output = walk == DEFERRED;
	fd = open_event(&attr, pid, -1);
	if (fd < 0 || ioctl(fd, PERF_EVENT_IOC_SET_FILTER, "sig == " NUMBER(SIGTRAP)))
		fail("cannot open the event for the %s walk", walk_names[walk]);
	return fd;
}

/* Let the tracee run for a while. Returns false if it has ended. */
static bool run_freely(unsigned int microseconds)
{
	uint64_t end = now() + 1000ULL * microseconds;

	while (WIFSTOPPED(tracee.status)) {
		/* A stop for a signal has no event in the upper bits. Pass that signal on. */
		long signal = tracee.status >> 16 ? 0 : WSTOPSIG(tracee.status);
		uint64_t time = now();

		trace(PTRACE_CONT, 0, (void *)signal);
		if (time < end)
			usleep((end - time) / 1000);
		trace(PTRACE_INTERRUPT, 0, NULL);
		wait_for_tracee();
		if (tracee.status >> 16 == PTRACE_EVENT_STOP)
			return true;
	}
	return false;
}

static void measure_tracee(void)
{
	unsigned int pause = 1000 * delay_ms;
	enum walk walk;

	if (write_file(REASON_EVENT "/filter", text("common_pid == %d", tracee.pid)))
		fail("cannot filter the tracepoint");
	for (walk = 0; walk < NR_WALKS; walk++) {
		tracee.events[walk] = open_trap_event(tracee.pid, walk);
		ring_map(&tracee.rings[walk], tracee.events[walk], 8);
	}
	for (; run_freely(pause + random() % MAX_PAUSE_US); pause = 0)
		run_burst();
	for (walk = 0; walk < NR_WALKS; walk++) {
		ring_unmap(&tracee.rings[walk]);
		close(tracee.events[walk]);
	}
}

static void run_command(char **argv)
{
	posix_spawn_file_actions_t actions;

	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
	errno = posix_spawnp(&tracee.pid, argv[0], &actions, NULL, argv, environ);
	if (errno)
		fail("cannot run %s", argv[0]);
	posix_spawn_file_actions_destroy(&actions);

	/* A short command may have ended already. */
	if (!ptrace(PTRACE_SEIZE, tracee.pid, 0, PTRACE_O_EXITKILL | PTRACE_O_TRACEEXEC))
		trace(PTRACE_INTERRUPT, 0, NULL);
	if (out_of_time())
		kill(tracee.pid, SIGKILL);
	wait_for_tracee();
	if (WIFSTOPPED(tracee.status))
		measure_tracee();
	tracee.pid = 0;
}

static void stop_measuring(int signal)
{
	__atomic_store_n(&time_is_up, true, __ATOMIC_RELAXED);
	if (tracee.pid)
		kill(tracee.pid, SIGKILL);
}

static void print_tally(enum walk walk, const char *name, const struct tally *tally)
{
	printf("%-9s %-9s", walk_names[walk], name);
	for (unsigned int column = 0; column < NR_COLUMNS; column++)
		printf(" %9lu", tally->stacks[column]);
	printf(" %9lu %9lu\n", tally->frames, tally->nr_addresses);
}

static void print_results(void)
{
	enum walk walk;

	printf("# %lu bursts, of which %lu were discarded\n", nr_bursts, nr_discarded);
	printf("%-9s %-9s %9s %9s %9s %9s %9s %9s %9s\n", "walk", "stacks", "right", "short",
	       "false", "as_stock", "unchecked", "callers", "addresses");
	for (walk = 0; walk < NR_WALKS; walk++) {
		print_tally(walk, "all", &all_stacks[walk]);
		print_tally(walk, "heuristic", &heuristic_stacks[walk]);
		print_tally(walk, "missed", &missed_stacks[walk]);
	}
}

static void __noreturn refuse_arguments(void)
{
	fprintf(stderr,
		"usage: single_step [-t SECONDS] [-d MILLISECONDS] [-b STEPS] COMMAND...\n"
		"  -t  measure for this long, and run the command again whenever it ends\n"
		"  -d  leave the command alone for this long after each start\n"
		"  -b  the least length of a burst, up to " NUMBER(MAX_STEPS) "\n"
		"The command's standard output is discarded.\n");
	exit(2);
}

static unsigned int parse_number(unsigned int least, unsigned int most)
{
	char *end;
	unsigned long number = strtoul(optarg, &end, 10);

	if (end == optarg || *end || number < least || number > most)
		refuse_arguments();
	return number;
}

int main(int argc, char **argv)
{
	unsigned int seconds = 10;
	int option;

	while ((option = getopt(argc, argv, "+t:d:b:")) != -1) {
		if (option == 't')
			seconds = parse_number(1, 1000000);
		else if (option == 'd')
			delay_ms = parse_number(0, 1000000);
		else if (option == 'b')
			least_steps = parse_number(1, MAX_STEPS);
		else
			refuse_arguments();
	}
	if (optind == argc)
		refuse_arguments();

	/* A step is much quicker if it wakes no other CPU. */
	pin_to_cpu(sched_getcpu());
	srandom(now());
	/* This event only keeps the tracepoint attached between runs, as attaching is slow. */
	open_trap_event(0, IMMEDIATE);
	/* A run that has failed leaves its instance behind. */
	rmdir(INSTANCE);
	if (mkdir(INSTANCE, 0700) || write_file(REASON_EVENT "/enable", "1"))
		fail("cannot enable the tracepoint unwind:user_unwind_reason");
	tracee.reasons = open(INSTANCE "/trace_pipe", O_RDONLY | O_NONBLOCK | O_CLOEXEC);

	signal(SIGINT, stop_measuring);
	signal(SIGALRM, stop_measuring);
	alarm(seconds);
	do
		run_command(argv + optind);
	while (!tracee.status && !out_of_time());

	close(tracee.reasons);
	rmdir(INSTANCE);
	if (!out_of_time())
		fail("%s has ended with the wait status %#x", argv[optind], tracee.status);
	print_results();
	return 0;
}
