// SPDX-License-Identifier: GPL-2.0
/* What only arm64 has: signed return addresses, tags, its stubs, SVE, and AArch32 programs. */
#include <asm/perf_regs.h>
#include <link.h>
#include <linux/random.h>
#include <sched.h>
#include <stddef.h>
#include <sys/auxv.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <time.h>

#include "reasons.h"
#include "steps.h"

BOTH_WALKS_FIXTURE(arm64, rmdir(REASONS));

/* A PLT of -z pac-plt authenticates its targets, which the C library does not sign. */
static void sign_plt_targets(void)
{
	const Elf64_Rela *slots = NULL;
	const Elf64_Dyn *entry;
	size_t size = 0;
	bool wanted = false;

	for (entry = _DYNAMIC; entry->d_tag; entry++) {
		wanted |= entry->d_tag == DT_AARCH64_PAC_PLT;
		if (entry->d_tag == DT_JMPREL)
			slots = (void *)entry->d_un.d_ptr;
		if (entry->d_tag == DT_PLTRELSZ)
			size = entry->d_un.d_val;
	}
	for (size_t i = 0; wanted && i < size / sizeof(*slots); i++)
		asm volatile("mov x16, %0; ldr x17, [x16]; pacia1716; str x17, [x16]"
			     : : "r"(slots[i].r_offset) : "x16", "x17", "memory");
}

static void (*preinit)(void) __attribute__((__section__(".preinit_array"), __used__)) =
	sign_plt_targets;

#define protected(how)	__attribute__((__target__("branch-protection=" how)))

static opaque protected("pac-ret+leaf") long signed_leaf(long n)
{
	return n + 1;
}

static opaque protected("pac-ret+b-key") long with_key_b(long n)
{
	return signed_leaf(n) + 1;
}

static opaque protected("standard") long with_key_a(void *n)
{
	return with_key_b((long)n) + 1;
}

TEST_F(arm64, signed_return_addresses)
{
	if (!(getauxval(AT_HWCAP) & HWCAP_PACA))
		SKIP(return, "needs pointer authentication");
	EXPECT_EQ(0, wrong_steps(&self->r, variant->immediate, with_key_a, 20));
}

/* The linker puts this out of the reach of a branch, and so adds a veneer. */
static opaque __attribute__((__section__(".far"))) long far_away(long n)
{
	return n + 1;
}

static opaque long through_stubs(void *n)
{
	return far_away(getpgid(0)) + 1;
}

TEST_F(arm64, plt_and_veneer)
{
	ASSERT_LT(1 << 27, (uintptr_t)far_away - (uintptr_t)through_stubs);
	EXPECT_EQ(0, wrong_steps(&self->r, variant->immediate, through_stubs, 20));
}

static opaque long in_the_vdso(void *unused)
{
	struct timespec time;

	return clock_getres(CLOCK_MONOTONIC, &time) + clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
}

TEST_F(arm64, vdso)
{
	EXPECT_EQ(0, wrong_steps(&self->r, variant->immediate, in_the_vdso, 40));
}

static long (*vdso_getrandom)(void *to, size_t size, unsigned int flags, void *state, size_t room);
static struct vgetrandom_opaque_params getrandom_params;
static void *getrandom_state;

/* A whole block makes it call its cipher, which is a leaf in assembly. */
static opaque long get_random_block(void *unused)
{
	char block[128];

	return vdso_getrandom(block, sizeof(block), 0, getrandom_state,
			      getrandom_params.size_of_opaque_state) + 1;
}

TEST_F(arm64, assembly_in_the_vdso)
{
	vdso_getrandom = dlsym(dlopen("linux-vdso.so.1", RTLD_NOW), "__kernel_getrandom");
	ASSERT_NE(NULL, vdso_getrandom);
	ASSERT_EQ(0, vdso_getrandom(NULL, 0, 0, &getrandom_params, -1));
	getrandom_state = mmap(NULL, PAGE, getrandom_params.mmap_prot, getrandom_params.mmap_flags,
			       -1, 0);
	/* This waits until the kernel has entropy, without which the vDSO makes the system call. */
	get_random_block(NULL);
	EXPECT_EQ(0, wrong_steps(&self->r, variant->immediate, get_random_block, 500));
}

/* Where the kernel has MTE, the memory gets the tag too, and every load is checked. */
static opaque long on_tagged_stack(void *leaf)
{
	FRAME();
	bool mte = getauxval(AT_HWCAP2) & HWCAP2_MTE;
	size_t size = 1 << 18;
	char *stack = mmap(NULL, size, PROT_READ | PROT_WRITE | (mte ? PROT_MTE : 0),
			   MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	stack += 0x5aUL << 56;
	for (size_t at = 0; mte && at < size; at += 16)
		asm volatile(".arch armv8.5-a+memtag; stg %0, [%0]" : : "r"(stack + at) : "memory");
	if (mte && prctl(PR_SET_TAGGED_ADDR_CTRL, PR_TAGGED_ADDR_ENABLE | PR_MTE_TCF_SYNC, 0, 0, 0))
		fail("cannot have tags checked");
	printf("# memory tags are %s\n", mte ? "checked" : "not supported");
	enter_frame(NULL);
	return call_on_stack(stack + size, leaf, 0);
}

TEST_F(arm64, tagged_stack_pointer)
{
	struct walk walk = WALK(on_tagged_stack, below_plugin);

	EXPECT_TRUE(whole(walk.stack));
	EXPECT_STREQ("none", walk.reason);
}

static int ping[2], pong[2];

static opaque long echo(void *unused)
{
	char byte;

	while (read(ping[0], &byte, 1) == 1 && write(pong[1], &byte, 1) == 1)
		;
	return 0;
}

/*
 * The probe fires when the next task's page tables are loaded, but current is still this one.
 * A kernel thread borrows ours, so the two tasks take many turns.
 */
TEST_F(arm64, context_switch)
{
	unsigned int mine = 0;
	pid_t other;
	char byte;

	ASSERT_EQ(0, pipe(ping) || pipe(pong));
	pin_to_cpu(0);
	other = fork();
	if (!other)
		_exit(descend(60, echo, NULL));
	add_kprobe("switch", "fpsimd_thread_switch");
	RECORD(&self->r, { { "unwind/switch", text("common_pid == %d", getpid()) } }, ONE_CPU,
	       .pages = 256, .immediate = variant->immediate);
	/* Waking the other task must not preempt this one, which is to block in the read. */
	ASSERT_EQ(0, sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){ 1 }));
	for (int turn = 0; turn < 100; turn++) {
		ASSERT_EQ(1, write(ping[1], "", 1));
		SYSCALL_AT(20, SYS_read, pong[0], (long)&byte, 1);
	}
	STOP(&self->r);
	perf_tracer.close(&self->r);
	remove_kprobes("switch");
	kill(other, SIGKILL);
	wait_for(other);

	for (unsigned int i = 0; i < self->r.nr_samples; i++) {
		const struct stack *stack = self->r.samples[i].stack;

		mine += has_frames(stack, 1, noted) || (variant->immediate && stack->nr == 1);
	}
	EXPECT_LE(50, mine);
}

/* A leaf that returns its link register. */
uintptr_t getppid_in_leaf(void);
asm(".text; getppid_in_leaf: .cfi_startproc;" ASM_GETPPID "mov x0, x30; ret; .cfi_endproc");

/* How far below x30 is the second frame, for an event that samples the registers @regs? */
static long caller_below_x30(bool immediate, uint64_t regs)
{
	struct perf_event_attr attr = event_attr("syscalls/sys_enter_getppid");
	struct records records = {};
	const struct record *last;
	struct ring ring;
	uintptr_t x30;
	int fd;

	attr.disabled = 0;
	attr.defer_callchain = !immediate;
	attr.defer_output = !immediate;
	attr.sample_type |= PERF_SAMPLE_REGS_USER;
	attr.sample_regs_user = regs;
	fd = open_event(&attr, 0, -1);
	ring_map(&ring, fd, 8);
	x30 = getppid_in_leaf();
	ring_read(&ring, &records);
	ring_unmap(&ring);
	close(fd);
	last = records.nr ? records.all[records.nr - 1] : NULL;
	if (!last || last->nr < 3 || last->ips[2] == x30)
		fail("there is no stack, or it has the caller twice");
	return x30 - last->ips[1];
}

/* perf inserts x30 - 1 for an event that samples only x30, unless that is there. */
TEST_F(arm64, caller_as_perf_would_insert_it)
{
	const uint64_t lr = 1ULL << PERF_REG_ARM64_LR;

	EXPECT_EQ(variant->immediate, caller_below_x30(variant->immediate, lr));
	EXPECT_EQ(0, caller_below_x30(variant->immediate, lr | 1ULL << PERF_REG_ARM64_SP));
}

/*
 * clone() as the C library has it: one unwind entry covers the first steps of both tasks.
 * Without a stack it passes its own, as vfork() does.
 */
long clone_and_exit(unsigned long flags, void *stack);
extern char clone_returns[], clone_branches[];
asm(THROUGH(clone_and_exit) ".cfi_startproc; cbnz x1, 0f; mov x1, sp;"
	"0: mov x8, " NUMBER(SYS_clone) "; svc 0;"
	LABEL(clone_returns) "cmp x0, 0;" LABEL(clone_branches) "b.eq 1f; ret; .cfi_endproc;"
	"1: mov x8, " NUMBER(SYS_exit) "; svc 0");

struct brief_task {
	unsigned long	flags;
	void		*stack;
};

static opaque long start_brief_task(void *arg)
{
	FRAME();
	struct brief_task *task = arg;

	NOTE();
	return clone_and_exit(CLONE_VM | CLONE_VFORK | task->flags, task->stack);
}

/* The probes stand for interrupts. On a new stack, a task has its creator's x30 but no caller. */
static void first_instructions(struct __test_metadata *_metadata, struct recording *r,
			       bool immediate, struct brief_task task)
{
	unsigned int i;

	add_probe('p', "returns", clone_returns);
	add_probe('p', "branches", clone_branches);
	RECORD(r, { { "unwind/returns" }, { "unwind/branches" } }, .immediate = immediate);
	descend(3, start_brief_task, &task);
	STOP(r);
	wait(NULL);
	perf_tracer.close(r);
	append_file(TRACEFS "/uprobe_events", "-:unwind/returns\n-:unwind/branches\n");

	ASSERT_EQ(4, r->nr_samples);
	for (i = 0; i < 4; i++) {
		const struct sample *sample = &r->samples[i];

		if (sample->tid == gettid() || !task.stack) {
			EXPECT_TRUE(check_frames(sample->stack, 2, noted));
			continue;
		}
		EXPECT_EQ(1, sample->stack->nr);
	}
}

static char child_stack[PAGE] __attribute__((__aligned__(16)));

TEST_F(arm64, first_instructions_of_a_thread)
{
	struct brief_task task = { CLONE_SIGHAND | CLONE_THREAD, child_stack + PAGE / 2 };

	first_instructions(_metadata, &self->r, variant->immediate, task);
}

TEST_F(arm64, first_instructions_after_posix_spawn)
{
	first_instructions(_metadata, &self->r, variant->immediate,
			   (struct brief_task){ SIGCHLD, child_stack + PAGE / 2 });
}

TEST_F(arm64, first_instructions_after_vfork)
{
	first_instructions(_metadata, &self->r, variant->immediate, (struct brief_task){ SIGCHLD });
}

/* A system call would discard the vectors, so an undefined instruction raises the signal. */
long trap_with_vectors(void);
asm(".text; .arch_extension sve; trap_with_vectors: .cfi_startproc; dup z0.b, 1; udf 0; ret;"
	".cfi_endproc");

static unsigned int vector_bytes;

static opaque void handler(int signal, siginfo_t *info, void *context)
{
	struct _aarch64_ctx *record = (void *)((ucontext_t *)context)->uc_mcontext.__reserved;
	unsigned int depth = enter_frame((void *)context_ip(context));

	enter_frame(__builtin_return_address(0));
	below_plugin(NULL);
	leave_frame(&depth);

	for (; record->size; record = (void *)record + record->size) {
		if (record->magic == SVE_MAGIC)
			vector_bytes = record->size - sizeof(struct sve_context);
	}
	context_ip(context) += 4;
}

static opaque long call_trap(void *unused)
{
	FRAME();

	enter_frame(NULL);
	return trap_with_vectors();
}

TEST_F(arm64, signal_frame_with_vectors)
{
	struct walk walk;

	if (!(getauxval(AT_HWCAP) & HWCAP_SVE))
		SKIP(return, "needs SVE");
	sigaction(SIGILL, &(struct sigaction){ .sa_sigaction = handler, .sa_flags = SA_SIGINFO },
		  NULL);
	walk = WALK(call_trap, NULL);
	EXPECT_LT(0, vector_bytes);
	EXPECT_TRUE(whole(walk.stack));
	EXPECT_STREQ("none", walk.reason);
}

/* Take this many signals from an undefined instruction. The handler notes its return address. */
long trap_often(long times);
void skip_trap(int signal, siginfo_t *info, void *context);
extern char trap[], trap_often_end[], skip_trap_end[];
uintptr_t signal_trampoline;
_Static_assert(offsetof(ucontext_t, uc_mcontext.pc) == 440, "skip_trap() advances this");
asm(".text;" LABEL(trap_often) ".cfi_startproc;"
	LABEL(trap) "udf 0; subs x0, x0, 1; b.ne trap; ret; .cfi_endproc;" LABEL(trap_often_end)
	LABEL(skip_trap) ".cfi_startproc; bti c;"
	"ldr x0, [x2, 440]; add x0, x0, 4; str x0, [x2, 440];"
	"adrp x0, signal_trampoline; str x30, [x0, :lo12:signal_trampoline]; ret; .cfi_endproc;"
	LABEL(skip_trap_end));

static opaque long call_trap_often(void *unused)
{
	FRAME();

	enter_frame(NULL);
	NOTE();
	return trap_often(100);
}

/* The number of frames before trap_often(), or -1 if @ip is in the rest of the program. */
static int frames_before_trap(uint64_t ip)
{
	if (is_in(ip, trap_often, trap_often_end))
		return 0;
	if (ip >= signal_trampoline && ip <= signal_trampoline + 8)
		return 1;
	return is_in(ip, skip_trap, skip_trap_end) ? 2 : -1;
}

/* The kernel writes the registers one at a time when it enters and leaves a handler. */
TEST_F(arm64, samples_between_signals)
{
	struct recording *r = &self->r;
	unsigned int right = 0, wrong = 0;

	sigaction(SIGILL, &(struct sigaction){ .sa_sigaction = skip_trap, .sa_flags = SA_SIGINFO },
		  NULL);
	RECORD(r, { { "cpu-clock" } }, ONE_TASK, .pages = 512, .period = 500000,
	       .immediate = variant->immediate);
	while (r->records.nr < (variant->immediate ? 1 : 2) * 10000) {
		descend(3, call_trap_often, NULL);
		perf_collect(r);
	}
	STOP(r);

	for (unsigned int i = 0; i < r->nr_samples; i++) {
		const struct stack *stack = r->samples[i].stack;
		int at = stack->nr ? frames_before_trap(stack->ips[0]) : -1;

		if (at < 0)
			continue;
		if (has_frames(stack, at + 1, noted) && !frames_before_trap(stack->ips[at]))
			right++;
		else if (wrong++ < 3)
			check_frames(stack, at + 1, noted);
	}
	EXPECT_LT(2500, right);
	EXPECT_EQ(0, wrong);
}

/* The CFA is sp + 16 + 24 * VG, as compilers describe a frame with three vectors. */
#define SCALABLE(name, fp)								\
	asm(THROUGH(name) ".cfi_startproc;" NOTE_RETURN "stp x29, x30, [sp, -16]!;"	\
	    ".cfi_offset x29, -16; .cfi_offset x30, -8; mov x29, " fp "; addvl sp, sp, -3;"	\
	    ".cfi_escape 0x0f, 12, 0x8f, 0, 0x11, 16, 0x22, 0x11, 24, 0x92, 46, 0, 0x1e, 0x22;"	\
	    "blr x9; addvl sp, sp, 3; ldp x29, x30, [sp], 16; ret; .cfi_endproc")

typeof(*(through_t)NULL) scalable, scalable_without_fp;
SCALABLE(scalable, "sp");
SCALABLE(scalable_without_fp, "3");

TEST_F(arm64, scalable_frame)
{
	struct walk walk;

	if (!(getauxval(AT_HWCAP) & HWCAP_SVE))
		SKIP(return, "needs SVE");
	EXPECT_TRUE(whole(WALK(call_plugin, scalable).stack));
	walk = WALK(call_plugin, scalable_without_fp);
	EXPECT_STRNE("none", walk.reason);
	EXPECT_TRUE(blames(&walk, scalable_without_fp));
	EXPECT_EQ(walk.frame + 1, walk.depth);
}

#define BASE_32		0x10000
#define AT_32(member)	(BASE_32 + offsetof(struct program_32, member))

/* It takes two APCS frames for its own, calls getppid() and exits. */
static const struct program_32 {
	Elf32_Ehdr	header;
	Elf32_Phdr	segment;
	uint32_t	code[7];
	uint32_t	inner[3], outer[3];	/* fp, sp, lr */
} program_32 = {
	.header = {
		.e_ident = { ELFMAG0, 'E', 'L', 'F', ELFCLASS32, ELFDATA2LSB, EV_CURRENT },
		.e_type = ET_EXEC, .e_machine = EM_ARM, .e_flags = EF_ARM_EABI_VER5,
		.e_entry = AT_32(code), .e_phoff = sizeof(Elf32_Ehdr),
		.e_phentsize = sizeof(Elf32_Phdr), .e_phnum = 1,
	},
	.segment = {
		.p_type = PT_LOAD, .p_vaddr = BASE_32, .p_flags = PF_R | PF_X,
		.p_filesz = sizeof(program_32), .p_memsz = sizeof(program_32),
	},
	.code = {
		0xe28fb020,	/* add fp, pc, #32: the end of inner */
		0xe3a07040,	/* mov r7, #__NR_getppid */
		0xef000000,	/* svc #0 */
		0xe3a00000,	/* mov r0, #0 */
		0xe3a07001,	/* mov r7, #__NR_exit */
		0xef000000,	/* svc #0 */
	},
	.inner = { AT_32(outer) + 12, 0, 0x1110 },
	.outer = { 0, 0, 0x2220 },
};

TEST_F(arm64, aarch32_gets_the_stock_walk)
{
	struct stack want = { 3, { AT_32(code[3]), 0x1110, 0x2220 } };
	int fd = memfd_create("aarch32", 0);
	pid_t pid;

	ASSERT_EQ(sizeof(program_32), write(fd, &program_32, sizeof(program_32)));
	RECORD(&self->r, { ON_ENTER(64) }, .immediate = variant->immediate);
	pid = fork();
	if (!pid)
		_exit(fexecve(fd, (char *[]){ "aarch32", NULL }, environ) ? errno : 0);
	fd = wait_for(pid);
	STOP(&self->r);
	if (WEXITSTATUS(fd) == ENOEXEC)
		SKIP(return, "needs CONFIG_COMPAT, and a CPU with AArch32");
	ASSERT_EQ(1, count_samples(&self->r, pid));
	EXPECT_EQ(1, count_with(&self->r, pid, 0, &want));
	EXPECT_EQ(0, self->r.nr_records);
}

TEST_HARNESS_MAIN
