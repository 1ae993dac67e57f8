/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Single-stepping. Calls and returns are followed by what they do to the stack or to
 * the link register. So the callers at each instruction are known without any table.
 */
#ifndef STEPS_H
#define STEPS_H

#include <elf.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/ptrace.h>
#include <sys/uio.h>
#include <sys/user.h>
#include <ucontext.h>

#include "fixture.h"

#define MAX_STEPS	6000
#define MAX_CALLS	24

struct step {
	unsigned int	nr;
	uintptr_t	ip;
	uintptr_t	returns[MAX_CALLS];	/* outermost first */
};

static struct {
	unsigned int	nr;
	struct step	all[MAX_STEPS];
} *steps;

/* Add a step that has the callers of the last one. */
static struct step *next_step(void)
{
	struct step *step = &steps->all[steps->nr];

	if (steps->nr == MAX_STEPS)
		fail("too many steps");
	if (steps->nr++)
		*step = step[-1];
	return step;
}

#ifdef __aarch64__
#define STEP_EVENT		"signal/signal_generate"

static void on_step(pid_t pid)
{
	struct step *step = next_step();
	struct user_regs_struct regs;

	ptrace(PTRACE_GETREGSET, pid, NT_PRSTATUS, &(struct iovec){ &regs, sizeof(regs) });
	if (step->nr && regs.pc == step->returns[step->nr - 1])
		step->nr--;
	else if (regs.regs[30] == step->ip + 4 && regs.pc != step->ip + 4 && step->nr < MAX_CALLS)
		step->returns[step->nr++] = regs.regs[30];
	step->ip = regs.pc;
}

/* Only a tracer can step a task. This one does so from one SIGUSR2 to the next. */
static void prepare_stepping(void)
{
	pid_t pid = getpid();

	if (fork()) {
		while (read_number("/proc/self/status", "TracerPid:") <= 0)
			usleep(1000);
		return;
	}
	if (ptrace(PTRACE_SEIZE, pid, 0, 0) || WSTOPSIG(wait_for(pid)) != SIGUSR2)
		fail("cannot trace the test");
	while (!ptrace(PTRACE_SINGLESTEP, pid, 0, 0) && WSTOPSIG(wait_for(pid)) == SIGTRAP)
		on_step(pid);
	_exit(ptrace(PTRACE_DETACH, pid, 0, 0));
}

static bool cannot_be_known(const struct step *step)
{
	return false;
}
#else
#ifdef __x86_64__
#define REG_SP	REG_RSP
#else
#define REG_SP	REG_ESP
#endif

#define STEP_EVENT		"signal/signal_deliver"

static void on_step(int signal, siginfo_t *info, void *context)
{
	greg_t *regs = ((ucontext_t *)context)->uc_mcontext.gregs;
	uintptr_t ip = context_ip(context), *sp = (uintptr_t *)regs[REG_SP];
	static uintptr_t *slots[MAX_CALLS], *last_sp;
	struct step *step = next_step();

	/* A retpoline ends its call by overwriting the return address. */
	while (step->nr && (slots[step->nr - 1] < sp ||
			    (slots[step->nr - 1] == sp && *sp != step->returns[step->nr - 1])))
		step->nr--;
	if (sp == last_sp - 1 && *sp - step->ip - 1 < 15 && ip != *sp && step->nr < MAX_CALLS) {
		slots[step->nr] = sp;
		step->returns[step->nr++] = *sp;
	}
	step->ip = ip;
	last_sp = sp;
}

static void toggle_stepping(int signal, siginfo_t *info, void *context)
{
	((ucontext_t *)context)->uc_mcontext.gregs[REG_EFL] ^= 0x100;
}

static void prepare_stepping(void)
{
	struct sigaction action = { .sa_sigaction = on_step, .sa_flags = SA_SIGINFO };

	sigaction(SIGTRAP, &action, NULL);
	action.sa_sigaction = toggle_stepping;
	sigaction(SIGUSR2, &action, NULL);
}

/* The thunk of a retpoline PLT cannot tell at its return that the PLT's header has called it. */
static bool cannot_be_known(const struct step *step)
{
	return step >= steps->all + 2 && !memcmp((char *)step[-1].ip, "\x4c\x89\x1c\x24\xc3", 5) &&
	       !memcmp((char *)step[-2].ip, "\xe8\x0e\0\0\0\xf3\x90", 7);
}
#endif

static opaque long step_through(void *function)
{
	FRAME();
	pid_t pid = getpid();

	NOTE();
	raw_syscall(SYS_kill, pid, SIGUSR2, 0);
	/* The first trap must not be after a call. */
	asm volatile("nop");
	((step_t)function)(NULL);
	raw_syscall(SYS_kill, pid, SIGUSR2, 0);
	return 0;
}

/* Sample each instruction of @function, of which there are @least. Returns how many are wrong. */
static unsigned int wrong_steps(struct recording *r, bool immediate, step_t function,
				unsigned int least)
{
	unsigned int i, j, wrong = 0;
	static struct stack want;

	steps = mmap(NULL, sizeof(*steps), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS,
		     -1, 0);
	prepare_stepping();
	RECORD(r, { { STEP_EVENT, "sig == 5" } }, ONE_TASK, .pages = 1024, .immediate = immediate);
	descend(3, step_through, function);
	STOP(r);

	if (steps->nr != r->nr_samples || steps->nr < least)
		fail("there are %u steps and %u samples", steps->nr, r->nr_samples);
	for (i = 0; i < steps->nr; i++) {
		const struct step *step = &steps->all[i];

		if (cannot_be_known(step))
			continue;
		want.nr = 0;
		want.ips[want.nr++] = step->ip;
		for (j = step->nr; j--; )
			want.ips[want.nr++] = step->returns[j];
		for (j = 0; j < noted->nr; j++)
			want.ips[want.nr++] = noted->ips[j];
		if (!has_frames(r->samples[i].stack, 0, &want) && wrong++ < 3)
			check_frames(r->samples[i].stack, 0, &want);
	}
	printf("# %u instructions\n", steps->nr);
	return wrong;
}

#endif /* STEPS_H */
