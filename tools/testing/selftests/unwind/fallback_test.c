// SPDX-License-Identifier: GPL-2.0
/* With frame pointers, tables never give less than the stock walk, even if they are wrong. */
#include "immediate.h"

BOTH_WALKS_FIXTURE(fallback, (void)0);

#define START()	\
	RECORD(&self->r, { ON_ENTER(SYS_getppid) }, ONE_TASK, .immediate = variant->immediate)

typeof(*(through_t)NULL) finds_a_number, finds_zero, finds_the_stack, leaves_the_stack;

/* These keep a frame pointer, push @value, and have a table that is given by @cfi. */
#ifdef __aarch64__
#define WRONG(name, value, cfi)								\
	asm(".text;" LABEL(name) ".cfi_startproc; stp x29, x30, [sp, -16]!; mov x29, sp;"	\
	    "str x30, [x2]; mov x9, " value "; stp x9, x9, [sp, -16]!;" cfi		\
	    "; .cfi_offset x30, -8; mov x9, x0; mov x0, x1; blr x9;" ASM_LEAVE ".cfi_endproc")

WRONG(finds_a_number, "0x1234", ".cfi_def_cfa_offset 16; .cfi_offset x29, -16");
WRONG(finds_zero, "0", ".cfi_def_cfa_offset 16");
WRONG(finds_the_stack, "x29", ".cfi_def_cfa_offset 16");
WRONG(leaves_the_stack, "0", ".cfi_def_cfa_offset 0x70000000");
#else
#define WRONG(name, value, cfi)								\
	asm(".text; " #name ": .cfi_startproc; push %rbp; mov %rsp, %rbp;"		\
	    "mov 8(%rbp), %rax; mov %rax, (%rdx); push " value "; push " value ";"	\
	    cfi "; mov %rdi, %rax; mov %rsi, %rdi; call *%rax; leave; ret; .cfi_endproc")

WRONG(finds_a_number, "$0x1234", ".cfi_def_cfa_offset 16; .cfi_offset %rbp, -16");
WRONG(finds_zero, "$0", ".cfi_def_cfa_offset 8");
WRONG(finds_the_stack, "%rbp", ".cfi_def_cfa_offset 8");
WRONG(leaves_the_stack, "$0", ".cfi_def_cfa_offset 0x70000000");
#endif

TEST_F(fallback, wrong_table)
{
	through_t wrong[] = { finds_a_number, finds_zero, finds_the_stack, leaves_the_stack };

	START();
	/* The second time, the rules are cached. */
	for (unsigned int i = 0; i < 2 * ARRAY_SIZE(wrong); i++) {
		descend(10, call_plugin, wrong[i / 2]);
		if (i == 2 * ARRAY_SIZE(wrong) - 1)
			STOP(&self->r);
		asm volatile("" : "+r"(i));
	}
	ASSERT_EQ(2 * ARRAY_SIZE(wrong), self->r.nr_samples);
	/* The stacks differ only in the return address into the function with the table. */
	for (unsigned int i = 0; i < noted->nr; i++) {
		if (noted->ips[i] - (uintptr_t)leaves_the_stack < 64)
			noted->ips[i] = 0;
	}
	for (unsigned int i = 0; i < self->r.nr_samples; i++)
		EXPECT_TRUE(whole(self->r.samples[i].stack));
}

static char *jit;

static opaque long while_writable(void *unused)
{
	FRAME();

	mprotect(jit, PAGE, PROT_READ | PROT_WRITE);
	SYSCALL_AT(3, SYS_getppid);
	return mprotect(jit, PAGE, PROT_READ | PROT_EXEC);
}

static opaque long call_jit(void *unused)
{
	FRAME();

	enter_frame(NULL);
	return ((long (*)(step_t))jit)(while_writable);
}

TEST_F(fallback, jit_code_that_is_not_executable_just_now)
{
	jit = mmap(NULL, PAGE, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS,
		   -1, 0);
	copy_code(jit, JIT_CALL, sizeof(JIT_CALL));
	START();
	descend(10, call_jit, NULL);
	STOP(&self->r);
	ASSERT_EQ(1, self->r.nr_samples);
	EXPECT_TRUE(whole(self->r.samples[0].stack));
}

TEST_F(fallback, stray_frame_pointer_adds_no_frame)
{
	void *data[4] = { &data[2], (void *)0x1111, NULL, &data };

	START();
	getppid_with_fp(data);
	STOP(&self->r);
	ASSERT_EQ(1, self->r.nr_samples);
	EXPECT_EQ(1, self->r.samples[0].stack->nr);
}

static opaque long call_library(void *unused)
{
	FRAME();

	NOTE();
	return getppid();
}

/* The stock walk skips the caller of the C library's function. */
TEST_F(fallback, adds_what_the_stock_walk_misses)
{
	struct stack *stock, *ours;

	START();
	for (int round = 0; round < 2; round++) {
		write_file(SYSCTL_TABLES, round ? "1" : "0");
		descend(20, call_library, NULL);
		asm volatile("" : "+r"(round));
	}
	STOP(&self->r);
	ASSERT_EQ(2, self->r.nr_samples);
	stock = self->r.samples[0].stack;
	ours = self->r.samples[1].stack;
	EXPECT_EQ(stock->ips[0], ours->ips[0]);
	EXPECT_TRUE(check_frames(stock, 1, noted));
	EXPECT_TRUE(check_frames(ours, 2, noted));
}

TEST_HARNESS_MAIN
