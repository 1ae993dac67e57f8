// SPDX-License-Identifier: GPL-2.0
/*
 * Unusual chains of frame records, from which the checks on a guess must neither take a frame
 * nor make one up. This program keeps frame pointers.
 */
#include <setjmp.h>
#include <signal.h>

#include "reasons.h"

#define STACK_SIZE	(16 * PAGE)

WALKS_FIXTURE(records, rmdir(REASONS))
WITHOUT_HEURISTICS(records);
WITH_HEURISTICS(records);

/* These have no entry. The second makes its system call with @fp in the frame pointer. */
typeof(*(through_t)NULL) with_record;
long loaded_fp(void *fp);
extern const char with_record_end[], loaded_fp_site[], loaded_fp_end[];

/* A signal handler with a frame record, which makes the system call itself. */
extern const char handler[], handler_end[];

#ifdef __aarch64__
asm(THROUGH(with_record) NOTE_RETURN "stp x29, x30, [sp, -16]!; mov x29, sp; blr x9;"
	"ldp x29, x30, [sp], 16; ret;" LABEL(with_record_end)
	THROUGH(loaded_fp) "mov x9, x29; mov x29, x0;" ASM_GETPPID "mov x29, x9; ret; blr x9;"
	LABEL(loaded_fp_site) "udf 0;" LABEL(loaded_fp_end)
	THROUGH(handler) "stp x29, x30, [sp, -16]!; mov x29, sp;" ASM_GETPPID
	"ldp x29, x30, [sp], 16; ret;" LABEL(handler_end));
#else
asm(THROUGH(with_record) NOTE_RETURN "push %rbp; mov %rsp, %rbp; call *%rax; leave; ret;"
	LABEL(with_record_end)
	THROUGH(loaded_fp) "push %rbp; mov %rdi, %rbp;" ASM_GETPPID "pop %rbp; ret; call *%rax;"
	LABEL(loaded_fp_site) "ud2;" LABEL(loaded_fp_end)
	THROUGH(handler) "push %rbp; mov %rsp, %rbp;" ASM_GETPPID "pop %rbp; ret;"
	LABEL(handler_end));
#endif

/* The walk is full after the first record, and finds the loop while it checks that. */
TEST_F(records, loop_past_the_depth_limit)
{
	char *jit = as_jit_code(loaded_fp, loaded_fp_end - (char *)loaded_fp);
	static const void *record[2];

	record[0] = record;
	record[1] = jit + (loaded_fp_site - (char *)loaded_fp);
	ASSERT_TRUE(change_setting(SYSCTL_DEPTH, 2));
	RECORD(&self->r, { ON_ENTER(SYS_getppid) }, ONE_TASK, .immediate = variant->immediate,
	       .no_kernel_frames = true);
	((step_t)jit)(record);
	STOP(&self->r);
	ASSERT_EQ(1, self->r.nr_samples);
	EXPECT_LE(1, self->r.samples[0].stack->nr);
}

/* Its frame record links to none on the same stack, and its return address follows no call. */
TEST_F(records, generated_handler_on_an_alternate_stack)
{
	static char stack[STACK_SIZE];
	struct sigaction action = {
		.sa_handler = as_jit_code(handler, handler_end - handler), .sa_flags = SA_ONSTACK,
	};

	ASSERT_EQ(0, sigaltstack(&(stack_t){ stack, 0, sizeof(stack) }, NULL));
	ASSERT_EQ(0, sigaction(SIGUSR1, &action, NULL));
	EXPECT_TRUE(check_frames(WALK(signal_self, (void *)SIGUSR1).stack, 3, noted));
}

static opaque long above_jit(void *jit)
{
	return descend(5, call_plugin, jit);
}

/* Its entry leads to a number, and its frame pointer is one too. */
long dead_end(step_t leaf, void *arg);
#ifdef __aarch64__
asm(THROUGH(dead_end) ".cfi_startproc; stp x29, x30, [sp, -32]!; mov x29, 3; str x29, [sp, 24];"
	".cfi_def_cfa_offset 32; .cfi_offset x30, -8; mov x9, x0; mov x0, x1; blr x9;"
	"ldp x29, x30, [sp], 32; ret; .cfi_endproc");
#else
asm(THROUGH(dead_end) ".cfi_startproc; push %rbp; mov $3, %ebp; push $5; push $5; mov %rdi, %rax;"
	"mov %rsi, %rdi; call *%rax; add $16, %rsp; pop %rbp; ret; .cfi_endproc");
#endif

static opaque long through_dead_end(void *jit)
{
	callers.nr = 0;
	return dead_end(above_jit, jit);
}

/* The frame record of its caller vouches for it, although a table describes that record. */
TEST_F(records, generated_frame_before_a_later_failure)
{
	void *jit = as_jit_code(with_record, with_record_end - (char *)with_record);
	struct walk walk = WALK(through_dead_end, jit);

	EXPECT_TRUE(whole(walk.stack));
	EXPECT_STREQ("bad_entry", walk.reason);
}

#ifdef __x86_64__
static sigjmp_buf recovery;

static opaque void recover(int signal)
{
	raw_syscall(SYS_getppid, 0, 0, 0);
	siglongjmp(recovery, 1);
}

static opaque void leave_stale_address(void)
{
	FRAME();
}

/* Below sp there are then return addresses into this function. */
static opaque long call_wild(void *target)
{
	FRAME();

	NOTE();
	if (!sigsetjmp(recovery, 1)) {
		leave_stale_address();
		((void (*)(void))target)();
	}
	return 0;
}

/* The stock walk has the handler, the trampoline and the noted callers. */
TEST_F(records, handler_for_a_call_through_a_null_pointer)
{
	signal(SIGSEGV, recover);
	EXPECT_TRUE(check_frames(WALK(call_wild, NULL).stack, 2, noted));
}

/* The word below sp is a stale return address. */
extern const char stale_site[];
long jump_with_stale_word(void *target);
asm(THROUGH(jump_with_stale_word) "lea stale_site(%rip), %rax; mov %rax, -8(%rsp); jmp *%rdi;"
	".cfi_startproc; .cfi_undefined %rip; call *%rax;" LABEL(stale_site) "ud2; .cfi_endproc");

static opaque void jump_to_last_address(void)
{
	jump_with_stale_word((void *)-1);
}

/* No rule is cached for that address, although its key is that of an empty slot. */
TEST_F(records, jump_to_the_last_address)
{
	signal(SIGSEGV, recover);
	WALK(below_plugin, NULL);
	perf_tracer.close(&self->r);
	self->r = (struct recording) { &perf_tracer };
	RECORD(&self->r, { { "signal/signal_deliver" } }, ONE_TASK,
	       .immediate = variant->immediate);
	call_wild(jump_to_last_address);
	STOP(&self->r);
	ASSERT_EQ(1, self->r.nr_samples);
	for (unsigned int i = 0; i < self->r.samples[0].stack->nr; i++)
		EXPECT_NE((uintptr_t)stale_site, self->r.samples[0].stack->ips[i]);
}

/* Its derived rule leads to an address that follows no call, and its frame pointer is 0. */
typeof(*(through_t)NULL) zero_fp;
asm(THROUGH(zero_fp) NOTE_RETURN "push %rbp; xor %ebp, %ebp; push %rbx; push %r12;"
	"lea 24(%rsp), %rbx; mov $5, %r12d; xchg %r12, (%rbx); call *%rax; xchg %r12, (%rbx);"
	"pop %r12; pop %rbx; pop %rbp; ret");

/* The callee has saved that zero in a frame record, but the function's own rule has failed. */
TEST_F(records, failed_rule_beside_a_frame_pointer_of_zero)
{
	struct walk walk;

	ASSERT_TRUE(enable_heuristics());
	walk = WALK(call_plugin, zero_fp);
	EXPECT_TRUE(ends_after(walk.stack, UP_TO_PLUGIN));
	EXPECT_STREQ("no_entry", walk.reason);
}
#endif

TEST_HARNESS_MAIN
