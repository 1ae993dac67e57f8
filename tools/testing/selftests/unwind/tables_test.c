// SPDX-License-Identifier: GPL-2.0
/* Whole stacks through code without frame pointers, by this program's own tables. */
#include <alloca.h>
#include <sys/mman.h>

#include "fixture.h"

#ifndef SFRAME
#define SFRAME 0
#endif

RECORDING_FIXTURE(tables)
RECORDING_VARIANT(tables, perf, perf, true);

TEST_F(tables, sysctl_turns_them_off)
{
	change_setting(SYSCTL_TABLES, 0);
	RECORD(&self->r, { ON_ENTER(SYS_getppid) });
	SYSCALL_AT(20, SYS_getppid);
	STOP(&self->r);
	EXPECT_EQ(1, self->r.nr_records);
	EXPECT_EQ(0, count_with(&self->r, 0, 1, noted));
	EXPECT_EQ(-EINVAL, write_file(SYSCTL_TABLES, "2"));
}

TEST_F(tables, rules_stay_warm_for_another_process)
{
	long long decoded = 0;

	RECORD(&self->r, { ON_ENTER(SYS_getppid) });
	/* One walk compiles every chunk on its stack. */
	for (int round = 0; round < 2; round++) {
		pid_t pid;

		decoded = counter("rules_decoded");
		pid = fork();
		if (!pid)
			_exit(SYSCALL_AT(20, SYS_getppid) <= 0);
		EXPECT_EQ(0, wait_for(pid));
		decoded = counter("rules_decoded") - decoded;
		asm volatile("" : "+r"(round));
	}
	STOP(&self->r);
	EXPECT_TRUE(all_whole(&self->r, 2));
	EXPECT_EQ(0, decoded);
}

static opaque __noreturn void never_returns(void)
{
	FRAME();

	SYSCALL_AT(3, SYS_exit_group);
	abort();
}

/* The call is its last instruction, and the next function has another rule. */
long ends_in_a_call(void *function);
#if defined(__aarch64__)
asm(".text; .globl ends_in_a_call;"
	"ends_in_a_call: .cfi_startproc; stp x29, x30, [sp, -48]!; .cfi_def_cfa_offset 48;"
	".cfi_offset x29, -48; .cfi_offset x30, -40; blr x0;"
	".cfi_endproc; .cfi_startproc; ret; .cfi_endproc");
#elif defined(__x86_64__)
asm(".text; ends_in_a_call: .cfi_startproc; sub $40, %rsp; .cfi_def_cfa_offset 48; call *%rdi;"
	".cfi_endproc; .cfi_startproc; ret; .cfi_endproc");
#else
asm(".text; ends_in_a_call: .cfi_startproc; sub $44, %esp; .cfi_def_cfa_offset 48; call *48(%esp);"
	".cfi_endproc; .cfi_startproc; ret; .cfi_endproc");
#endif

struct unnoted {
	step_t	function;
	void	*arg;
};

/* Call a function that has no FRAME(). */
static opaque long call_unnoted(void *arg)
{
	FRAME();
	struct unnoted *call = arg;

	enter_frame(NULL);
	NOTE();
	return call->function(call->arg);
}

TEST_F(tables, call_that_never_returns)
{
	pid_t pid;

	RECORD(&self->r, { ON_ENTER(SYS_exit_group) });
	pid = fork();
	if (!pid)
		descend(10, call_unnoted, &(struct unnoted){ ends_in_a_call, never_returns });
	EXPECT_EQ(0, wait_for(pid));
	STOP(&self->r);
	EXPECT_TRUE(all_whole(&self->r, 1));
}

static opaque long big_frame(void *unused)
{
	FRAME();
	char padding[128 * 1024];

	asm volatile("" : : "r"(padding) : "memory");
	return SYSCALL_AT(3, SYS_getppid);
}

TEST_F(tables, frame_of_128_kib)
{
	RECORD(&self->r, { ON_ENTER(SYS_getppid) });
	descend(10, big_frame, NULL);
	STOP(&self->r);
	EXPECT_TRUE(all_whole(&self->r, 1));
}

/* Only version 3 can say where these frames are, and only for x86. */
#if !SFRAME || (SFRAME == 3 && defined(__x86_64__))
static opaque long realigned(void *size)
{
	FRAME();
	char aligned[64] __aligned(256);
	char *more = alloca((size_t)size);

	asm volatile("" : : "r"(aligned), "r"(more) : "memory");
	return SYSCALL_AT(3, SYS_getppid);
}

TEST_F(tables, realigned_stack)
{
	RECORD(&self->r, { ON_ENTER(SYS_getppid) });
	descend(10, realigned, (void *)1000);
	STOP(&self->r);
	EXPECT_TRUE(all_whole(&self->r, 1));
}

long frame_in_a_register(void *unused);
long return_in_a_register(void *unused);
#if defined(__aarch64__)
asm(".text; .globl frame_in_a_register, return_in_a_register;"
	"frame_in_a_register: .cfi_startproc; mov x10, sp; .cfi_def_cfa x10, 0;"
	"sub sp, sp, 336;" ASM_GETPPID "mov sp, x10; .cfi_def_cfa sp, 0; ret; .cfi_endproc;"
	"return_in_a_register: .cfi_startproc; mov x9, x30; .cfi_register x30, x9; mov x30, 0;"
	ASM_GETPPID "ret x9; .cfi_endproc");
#elif defined(__x86_64__)
asm(".text; frame_in_a_register: .cfi_startproc; lea 8(%rsp), %r10; .cfi_def_cfa %r10, 0;"
	"sub $333, %rsp;" ASM_GETPPID "lea -8(%r10), %rsp; .cfi_def_cfa %rsp, 8; ret; .cfi_endproc;"
	"return_in_a_register: .cfi_startproc; pop %rdi; .cfi_def_cfa_offset 0;"
	".cfi_register %rip, %rdi; movq $0, -8(%rsp);" ASM_GETPPID "jmp *%rdi; .cfi_endproc");
#else
asm(".text; frame_in_a_register: .cfi_startproc; lea 4(%esp), %ecx; .cfi_def_cfa %ecx, 0;"
	"sub $333, %esp;" ASM_GETPPID "lea -4(%ecx), %esp; .cfi_def_cfa %esp, 4; ret; .cfi_endproc;"
	"return_in_a_register: .cfi_startproc; pop %edx; .cfi_def_cfa_offset 0;"
	".cfi_register %eip, %edx; movl $0, -4(%esp);" ASM_GETPPID "jmp *%edx; .cfi_endproc");
#endif

TEST_F(tables, frame_address_in_a_register)
{
	RECORD(&self->r, { ON_ENTER(SYS_getppid) });
	descend(10, call_unnoted, &(struct unnoted){ frame_in_a_register });
	STOP(&self->r);
	EXPECT_TRUE(all_whole(&self->r, 1));
}

TEST_F(tables, return_address_in_a_register)
{
	RECORD(&self->r, { ON_ENTER(SYS_getppid) });
	descend(10, call_unnoted, &(struct unnoted){ return_in_a_register });
	STOP(&self->r);
	EXPECT_TRUE(all_whole(&self->r, 1));
}
#endif

#if SFRAME && defined(__x86_64__)
long with_an_impossible_row(void *unused);
asm(".text; with_an_impossible_row: .cfi_startproc; push %rbp; mov %rsp, %rbp;"
	".cfi_def_cfa_offset 0; movq $0, -8(%rsp); mov $" NUMBER(SYS_getppid) ", %eax; syscall;"
	"pop %rbp; .cfi_def_cfa_offset 8; ret; .cfi_endproc");

TEST_F(tables, return_address_below_the_stack_is_not_believed)
{
	RECORD(&self->r, { ON_ENTER(SYS_getppid) });
	descend(10, call_unnoted, &(struct unnoted){ with_an_impossible_row });
	STOP(&self->r);
	EXPECT_TRUE(all_whole(&self->r, 1));
}
#endif

static opaque long below_jit(void *unused)
{
	FRAME();

	return SYSCALL_AT(3, SYS_getppid);
}

TEST_F(tables, jit_code_between_native_frames)
{
	void *jit = mmap(NULL, PAGE, PROT_READ | PROT_WRITE | PROT_EXEC,
			 MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	copy_code(jit, JIT_CALL, sizeof(JIT_CALL));
	RECORD(&self->r, { ON_ENTER(SYS_getppid) });
	descend(10, call_unnoted, &(struct unnoted){ jit, below_jit });
	STOP(&self->r);
	EXPECT_TRUE(all_whole(&self->r, 1));
}

TEST_HARNESS_MAIN
