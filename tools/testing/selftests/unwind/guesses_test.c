// SPDX-License-Identifier: GPL-2.0
/* Steps that no table vouches for add no false frame. This program keeps frame pointers. */
#include "reasons.h"

WALKS_FIXTURE(guesses, rmdir(REASONS))
WITHOUT_HEURISTICS(guesses);
WITH_HEURISTICS(guesses);

/* Call @leaf with @fp in the frame pointer. It has no entry, and jumps so that it is no stub. */
typedef long (*with_fp_t)(step_t leaf, void *arg, void **return_address, const void *fp);
typeof(*(with_fp_t)NULL) with_fp;
extern const char with_fp_end[];

/* This follows a call. Its function's entry takes the next return address from sp + 8. */
extern const char stale_site[];

/* This has a frame record and no entry. The function after it has an entry and no record. */
typeof(*(through_t)NULL) with_record;
extern const char with_record_site[], with_record_end[];
long without_record(void *leaf);

#ifdef __aarch64__
asm(THROUGH(with_fp) NOTE_RETURN "stp x29, x30, [sp, -16]!; mov x29, x3; blr x9; b 1f; udf 0;"
	"1: ldp x29, x30, [sp], 16; ret;" LABEL(with_fp_end)
	".cfi_startproc; .cfi_def_cfa_offset 16; .cfi_offset x30, -8; blr x9;"
	LABEL(stale_site) "udf 0; .cfi_endproc;"
	THROUGH(with_record) NOTE_RETURN "stp x29, x30, [sp, -16]!; mov x29, sp; blr x9;"
	LABEL(with_record_site) "ldp x29, x30, [sp], 16; ret;" LABEL(with_record_end)
	THROUGH(without_record) ".cfi_startproc; str x30, [sp, -16]!; .cfi_def_cfa_offset 16;"
	".cfi_offset x30, -16; blr x0; ldr x30, [sp], 16; ret; .cfi_endproc");
#else
/* The size of the frame is in a register, so no rule can be derived either. */
asm(THROUGH(with_fp) NOTE_RETURN "push %rbp; push %rbx; mov %rcx, %rbp; mov $24, %ebx;"
	"sub %rbx, %rsp; call *%rax; jmp 1f; ud2; 1: add %rbx, %rsp; pop %rbx; pop %rbp; ret;"
	LABEL(with_fp_end)
	".cfi_startproc; .cfi_def_cfa_offset 16; call *%rax;" LABEL(stale_site) "ud2; .cfi_endproc;"
	THROUGH(with_record) NOTE_RETURN "push %rbp; mov %rsp, %rbp; call *%rax;"
	LABEL(with_record_site) "leave; ret;" LABEL(with_record_end)
	THROUGH(without_record) ".cfi_startproc; sub $8, %rsp; .cfi_def_cfa_offset 16; call *%rdi;"
	"add $8, %rsp; ret; .cfi_endproc");

/*
 * During its call, the inner function has the second word at @fp where any derived rule looks
 * for the return address. The frame above that has the fourth word.
 */
typeof(*(with_fp_t)NULL) misleading;
asm(THROUGH(misleading) NOTE_RETURN "push $0; push 24(%rcx); push $0; call 1f; add $24, %rsp; ret;"
	".p2align 4; 1: push %rbp; mov $3, %ebp; push %rbx; push %r12; lea 24(%rsp), %rbx;"
	"mov 8(%rcx), %r12; xchg %r12, (%rbx); call *%rax; xchg %r12, (%rbx);"
	"pop %r12; pop %rbx; pop %rbp; ret");
#endif

struct guess {
	with_fp_t	function;
	const void	*fp;
	uintptr_t	inner;		/* the frames between the function and the system call */
};

static opaque long recurse(void *left)
{
	FRAME();

	if (left)
		return recurse(left - 1);
	NOTE();
	return raw_syscall(SYS_getppid, 0, 0, 0);
}

static opaque long call_guess(void *arg)
{
	FRAME();
	unsigned int slot = enter_frame(NULL);
	struct guess *guess = arg;

	return guess->function(recurse, (void *)guess->inner, (void **)&callers.ips[slot],
			       guess->fp);
}

/* A JIT keeps tables of code addresses beside its code, and any register may point at them. */
TEST_F(guesses, frame_pointer_at_data_in_an_executable_arena)
{
	char *arena = as_jit_code(with_fp, with_fp_end - (char *)with_fp);
	const void **table = (void *)(arena + 512), **next = table + 2;
	const void *links[] = { NULL, arena + 256, next };
	const void *targets[] = { arena + 1024, recurse };

	for (unsigned int i = 0; i < ARRAY_SIZE(links) * ARRAY_SIZE(targets); i++) {
		struct walk walk;

		table[0] = links[i / ARRAY_SIZE(targets)];
		table[1] = targets[i % ARRAY_SIZE(targets)];
		next[1] = table[1];
		walk = WALK(call_guess, (&(struct guess){ (with_fp_t)arena, table, 2 }));
		EXPECT_TRUE(is_whole_or_reported(&walk));
		EXPECT_LE(4, walk.stack->nr);
	}
}

/* Put the wrong step at each of the frames up to @limit. The frames before it must stay. */
static void expect_no_false_frame(struct __test_metadata *_metadata, struct recording *r,
				  bool immediate, unsigned int limit, with_fp_t function)
{
	static const char data[16];
	/* Each is a frame record, and the frame above it. */
	const void *stale[][4] = {
		{ (void *)3, data },
		{ (void *)3, (void *)0x1234 },
		{ (void *)3, stale_site, NULL, data },
		{ (void *)3, stale_site, NULL, NULL },
	};
	unsigned int nr = ARRAY_SIZE(stale) * limit;
	struct stack *truths = calloc(nr, sizeof(*truths));

	perf_tracer.close(r);
	*r = (struct recording) { &perf_tracer };
	ASSERT_TRUE(change_setting(SYSCTL_DEPTH, limit));
	RECORD(r, { ON_ENTER(SYS_getppid) }, ONE_TASK, .immediate = immediate,
	       .no_kernel_frames = true);
	for (unsigned int i = 0; i < nr; i++) {
		descend(10, call_guess, &(struct guess){ function, stale[i / limit], i % limit });
		truths[i] = *noted;
	}
	STOP(r);

	ASSERT_EQ(nr, r->nr_samples);
	for (unsigned int i = 0; i < nr; i++) {
		const struct stack *stack = r->samples[i].stack;
		unsigned int certain = i % limit + 2;

		ASSERT_NE(FALSE_FRAME, verdict_on(stack, &truths[i], limit));
		ASSERT_LE(certain < limit ? certain : limit, stack->nr);
	}
}

TEST_F(guesses, wrong_frame_pointer_at_the_depth_limit)
{
	void *jit = as_jit_code(with_fp, with_fp_end - (char *)with_fp);

	for (unsigned int limit = 4; limit <= 8; limit += 4) {
		expect_no_false_frame(_metadata, &self->r, variant->immediate, limit, with_fp);
		expect_no_false_frame(_metadata, &self->r, variant->immediate, limit, jit);
	}
}

#ifdef __x86_64__
TEST_F(guesses, wrong_derived_rule_at_the_depth_limit)
{
	for (unsigned int limit = 4; limit <= 8; limit += 4)
		expect_no_false_frame(_metadata, &self->r, variant->immediate, limit, misleading);
}
#endif

static char *jit;

static opaque long while_writable(void *unused)
{
	FRAME();

	mprotect(jit, PAGE, PROT_READ | PROT_WRITE);
	recurse(NULL);
	return mprotect(jit, PAGE, PROT_READ | PROT_EXEC);
}

static opaque long call_jit(void *unused)
{
	FRAME();
	unsigned int slot = enter_frame(NULL);

	enter_frame(jit + (with_record_site - (char *)with_record));
	return ((through_t)jit)(without_record, while_writable, (void **)&callers.ips[slot]);
}

/* The callee has no frame record, so its frame pointer would skip the caller. */
TEST_F(guesses, caller_in_a_page_that_is_writable_just_now)
{
	jit = as_jit_code(with_record, with_record_end - (char *)with_record);
	EXPECT_TRUE(whole(WALK(call_jit, NULL).stack));
}

TEST_HARNESS_MAIN
