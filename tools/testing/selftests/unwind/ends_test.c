// SPDX-License-Identifier: GPL-2.0
/*
 * Where a stack ends, and whether it then counts as whole. This program keeps frame pointers,
 * so a walk that tried one at the end of a stack would find a chain of valid frame records.
 */
#include "reasons.h"

#define STACK_SIZE	(16 * PAGE)
#define FIBER_SIZE	8192

WALKS_FIXTURE(ends, rmdir(REASONS))
WITHOUT_HEURISTICS(ends);
WITH_HEURISTICS(ends);

/*
 * Jump to @entry on the stack that ends at @top, with this return address and frame pointer.
 * Each entry calls @leaf, and then resumes the caller of run_fiber().
 */
long run_fiber(void *top, const void *entry, const void *return_address, step_t leaf, void *fp);
extern const char plain_entry[], entry_with_record[], outermost_entry[], finish[];

/* The entries of these two are wrong, and lead to a zero. */
typeof(*(through_t)NULL) zero_with_data_in_fp, zero_with_callers_fp;

/* This and the function that it calls take two pages each, and leave the frame pointer alone. */
typeof(*(through_t)NULL) fat_frames;

#ifdef __aarch64__
#define SAVE_RA		"str x30, [sp, -16]!; .cfi_def_cfa_offset 16; .cfi_offset x30, -16;"
#define CALL_LEAF	"blr x3; b resume_creator; .cfi_endproc;"
#define FINDS_ZERO(name, set_fp)							\
	asm(THROUGH(name) ".cfi_startproc;" NOTE_RETURN "stp x29, x30, [sp, -16]!;"	\
	    set_fp "stp xzr, xzr, [sp, -16]!; .cfi_def_cfa_offset 16; .cfi_offset x30, -8;" \
	    "blr x9; add sp, sp, 16; ldp x29, x30, [sp], 16; ret; .cfi_endproc")
#define FAT_FRAME(call)									\
	SAVE_RA "sub sp, sp, 2 * " NUMBER(PAGE) "; .cfi_adjust_cfa_offset 2 * " NUMBER(PAGE) ";" \
	call "; add sp, sp, 2 * " NUMBER(PAGE) "; ldr x30, [sp], 16; ret; .cfi_endproc;"

asm(THROUGH(run_fiber) ".cfi_startproc;" ASM_ENTER "str x19, [sp, -16]!; mov x19, x29;"
	"mov sp, x0; mov x30, x2; mov x29, x4; br x1;"
	"resume_creator: mov x29, x19; ldr x19, [x29, -16];" ASM_LEAVE ".cfi_endproc;"
	THROUGH(plain_entry) ".cfi_startproc;" SAVE_RA CALL_LEAF
	THROUGH(entry_with_record) ".cfi_startproc;" ASM_ENTER CALL_LEAF
	THROUGH(outermost_entry) ".cfi_startproc; .cfi_undefined x30;" CALL_LEAF
	THROUGH(make_fiber) "mov x1, 0; ret;" LABEL(finish) "mov x0, 0; bl _exit; udf 0");

FINDS_ZERO(zero_with_data_in_fp, "mov x29, 3;");
FINDS_ZERO(zero_with_callers_fp, "");

asm(THROUGH(fat_frames) ".cfi_startproc;" NOTE_RETURN FAT_FRAME("bl 1f")
	"1: .cfi_startproc;" NOTE_INNER_RETURN FAT_FRAME("blr x9"));
#else
#define ALIGN_SP	"sub $8, %rsp; .cfi_def_cfa_offset 16;"
#define CALL_LEAF	"call *%rcx; jmp resume_creator; .cfi_endproc;"
#define FINDS_ZERO(name, set_fp)							\
	asm(THROUGH(name) ".cfi_startproc;" NOTE_RETURN "push %rbp;" set_fp "push $0; push $0;" \
	    "call *%rax; add $16, %rsp; pop %rbp; ret; .cfi_endproc")
#define FAT_FRAME(call)									\
	"sub $2 * " NUMBER(PAGE) " + 8, %rsp; .cfi_def_cfa_offset 2 * " NUMBER(PAGE) " + 16;" \
	call "; add $2 * " NUMBER(PAGE) " + 8, %rsp; ret; .cfi_endproc;"

asm(THROUGH(run_fiber) ".cfi_startproc;" ASM_ENTER "push %rbx; mov %rbp, %rbx;"
	"mov %rdi, %rsp; push %rdx; mov %r8, %rbp; jmp *%rsi;"
	"resume_creator: mov %rbx, %rbp; mov -8(%rbp), %rbx;" ASM_LEAVE ".cfi_endproc;"
	THROUGH(plain_entry) ".cfi_startproc;" ALIGN_SP CALL_LEAF
	THROUGH(entry_with_record) ".cfi_startproc;" ASM_ENTER CALL_LEAF
	THROUGH(outermost_entry) ".cfi_startproc; .cfi_undefined %rip;" ALIGN_SP CALL_LEAF
	THROUGH(make_fiber) "lea finish(%rip), %rcx; mov %rcx, 48(%rax); ret; push %rbp; jmp *%rbx;"
	LABEL(finish) "xor %rdi, %rdi; call _exit@PLT; hlt");

FINDS_ZERO(zero_with_data_in_fp, "mov $3, %ebp;");
FINDS_ZERO(zero_with_callers_fp, "");

asm(THROUGH(fat_frames) ".cfi_startproc;" NOTE_RETURN FAT_FRAME("call 1f")
	"1: .cfi_startproc;" NOTE_INNER_RETURN FAT_FRAME("call *%rax"));
#endif

/* The stack ends after @nr noted callers, for this reason. Only deferred walks count their ends. */
static void expect_end(struct __test_metadata *_metadata, struct recording *r, bool immediate,
		       step_t leaf, void *arg, unsigned int nr, const char *reason)
{
	long long outermost = counter("end_outermost");
	struct walk walk = walk_at(r, immediate, leaf, arg);

	EXPECT_TRUE(ends_after(walk.stack, nr));
	EXPECT_STREQ(reason, walk.reason);
	if (!immediate)
		EXPECT_EQ(outermost + !strcmp(reason, "none"), counter("end_outermost"));
}

#define EXPECT_END(...)	expect_end(_metadata, &self->r, variant->immediate, __VA_ARGS__)

TEST_F(ends, wrong_entry_that_leads_to_a_zero)
{
	EXPECT_END(call_plugin, zero_with_data_in_fp, UP_TO_PLUGIN, "bad_entry");
	EXPECT_END(call_plugin, zero_with_callers_fp, UP_TO_PLUGIN, "bad_entry");
}

struct fiber {
	const void	*entry;
	const void	*return_address;
	char		*stack;		/* NULL for a local array of the creator */
};

static opaque long create_fiber(void *arg)
{
	FRAME();
	char local[FIBER_SIZE] __aligned(16);
	struct fiber *fiber = arg;

	enter_frame((void *)fiber->return_address);
	return run_fiber((fiber->stack ?: local) + FIBER_SIZE, fiber->entry, fiber->return_address,
			 below_plugin, __builtin_frame_address(0));
}

/* The fiber's stack is just below the creator's frame record, just above it, and far from it. */
static void expect_fiber(struct __test_metadata *_metadata, struct recording *r, bool immediate,
			 struct fiber fiber, const char *reason)
{
	static char far[FIBER_SIZE] __aligned(16);
	char above[FIBER_SIZE] __aligned(16);
	void *stacks[] = { NULL, above, far };

	for (unsigned int i = 0; i < ARRAY_SIZE(stacks); i++) {
		fiber.stack = stacks[i];
		expect_end(_metadata, r, immediate, create_fiber, &fiber,
			   UP_TO_PLUGIN + !!fiber.return_address, reason);
	}
}

#define EXPECT_FIBER(entry, return_address, reason)					\
	expect_fiber(_metadata, &self->r, variant->immediate,				\
		     (struct fiber){ entry, return_address }, reason)

/* This cannot be told from a wrong entry. */
TEST_F(ends, fiber_with_a_zero_return_address)
{
	EXPECT_FIBER(plain_entry, NULL, "bad_entry");
}

TEST_F(ends, fiber_with_a_zero_in_its_frame_record)
{
	EXPECT_FIBER(entry_with_record, NULL, "none");
}

TEST_F(ends, fiber_with_an_undefined_return_address)
{
	EXPECT_FIBER(outermost_entry, NULL, "none");
}

/* As in Boost.Context, the fiber would return into the middle of code that has no entry. */
TEST_F(ends, fiber_whose_return_address_has_no_entry)
{
	EXPECT_FIBER(plain_entry, finish, "none");
	EXPECT_FIBER(entry_with_record, finish, "none");
}

/* The page has the return address of this function's caller, and no frame record. */
static opaque long drop_one_page(void *unused)
{
	FRAME();
	uintptr_t slot = (uintptr_t)__builtin_dwarf_cfa() + 2 * PAGE;

	NOTE();
	raw_syscall(SYS_madvise, slot - slot % PAGE, PAGE, MADV_DONTNEED);
	return raw_syscall(SYS_getppid, 0, 0, 0);
}

static opaque long call_fat_frames(void *unused)
{
	FRAME();
	unsigned int slot = enter_frame(NULL);

	enter_frame(NULL);
	return fat_frames(drop_one_page, NULL, (void **)&callers.ips[slot]);
}

static opaque long on_shared_stack(void *unused)
{
	FRAME();
	char *stack = mmap(NULL, STACK_SIZE, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS,
			   -1, 0);

	enter_frame(NULL);
	return call_on_stack(stack + STACK_SIZE, call_fat_frames, NULL);
}

/* The frame pointer would lead past the absent page, and skip two callers. */
TEST_F(ends, right_rule_meets_an_absent_page)
{
	if (variant->immediate)
		EXPECT_END(on_shared_stack, NULL, 1, "stack_absent");
	else
		EXPECT_TRUE(whole(WALK(on_shared_stack, NULL).stack));
}

TEST_HARNESS_MAIN
