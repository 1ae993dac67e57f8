// SPDX-License-Identifier: GPL-2.0
/* Rules that are derived from x86-64 code, as compilers and linkers really lay it out. */
#include "library.h"
#include "no_return.h"
#include "reasons.h"

#define DECODER		TRACEFS "/instances/unwind_decoder"

static void clean_up(void)
{
	rmdir(REASONS);
	if (!rmdir(DECODER))
		remove_kprobes("decode");
}

WALKS_FIXTURE(derived, clean_up())
WITH_HEURISTICS(derived);

/* No rule spreads from one case to the next across this. */
#define APART		".text; .p2align 4; .fill 16, 1, 0xcc;"

/* The function @name comes right after the code @before. */
#define WHOLE_BY_A_GUESS(name, before, code)					\
	typeof(*(through_t)NULL) name;						\
	asm(APART before LABEL(name) code ";" APART);				\
	TEST_F(derived, name)							\
	{									\
		struct walk walk = WALK(call_for_good, name);			\
										\
		EXPECT_TRUE(whole(walk.stack));					\
		EXPECT_STREQ("heuristic", walk.reason);				\
		EXPECT_TRUE(blames(&walk, name));				\
	}

/*
 * With -Os there is no padding. The first function ends in a call that does not return.
 * The second is called only through a pointer, and never returns either.
 */
WHOLE_BY_A_GUESS(unpadded_after_a_call_that_never_returns,
		 "1: push %rbx; mov %edi, %ebx; call abort@PLT;",
		 NOTE_RETURN "push %rbp; mov $3, %ebp; call *%rax; call 1b")
WHOLE_BY_A_GUESS(unpadded_with_larger_frames,
		 "1: push %r12; push %rbx; sub $24, %rsp; call abort@PLT;",
		 NOTE_RETURN "push %rbp; push %rbx; sub $40, %rsp; mov $3, %ebp;"
		 "2: call *%rax; test %eax, %eax; jz 2b; call 1b")
WHOLE_BY_A_GUESS(unpadded_after_two_calls_that_never_return,
		 "1: push %rax; call abort@PLT; 2: push %rax; call 1b;",
		 NOTE_RETURN "push %rbp; sub $16, %rsp; mov $3, %ebp; call *%rax; call 2b")

/* A decoder that is out of step swallows the push. There is no return to work back from. */
#define STARTS_WITH_PUSH								\
	"push %rbp; mov 8(%rsp), %rax; mov %rax, (%rdx); mov $3, %ebp; call *%rdi;"	\
	"pop %rbp; pop %rcx; jmp *%rcx"
#define ZEROES(nr)	".fill 15 - " #nr ", 1, 0xcc; ret; .fill " #nr ", 1, 0;"

WHOLE_BY_A_GUESS(after_one_zero, ZEROES(1), STARTS_WITH_PUSH)
WHOLE_BY_A_GUESS(after_six_zeroes, ZEROES(6), STARTS_WITH_PUSH)
WHOLE_BY_A_GUESS(after_eleven_zeroes, ZEROES(11), STARTS_WITH_PUSH)
WHOLE_BY_A_GUESS(after_a_call_and_zeroes, "push %rbx; call abort@PLT; .p2align 4, 0;",
		 STARTS_WITH_PUSH)

/* The data is the start of an instruction of ten bytes. Only a call tells where code resumes. */
WHOLE_BY_A_GUESS(call_target_after_data,
		 "push %rbx; call 1f; pop %rbx; ret; .byte 0x48, 0xb8; 1:", STARTS_WITH_PUSH)
WHOLE_BY_A_GUESS(target_of_a_later_call_after_data, "ret; .byte 0x48, 0xb8; 1:",
		 STARTS_WITH_PUSH "; push %rbx; call 1b; pop %rbx; ret")

WHOLE_BY_A_GUESS(frame_record, "", NOTE_RETURN "push %rbp; mov %rsp, %rbp; call *%rax; leave; ret")

/* During its call, the frame record holds an address that would make the stack look whole. */
typeof(*(through_t)NULL) record_of_data;
asm(APART LABEL(record_of_data) NOTE_RETURN "push %rbp; mov %rsp, %rbp; lea 1f(%rip), %rcx;"
	"mov %rbp, %r8; movq $3, (%r8); mov %rcx, 8(%r8); call *%rax; leave; ret;" APART
	".cfi_startproc; .cfi_undefined %rip; .fill 8, 1, 0x90; 1: ud2; .cfi_endproc");

TEST_F(derived, frame_record_is_checked)
{
	struct walk walk = WALK(call_for_good, record_of_data);

	EXPECT_TRUE(ends_after(walk.stack, UP_TO_PLUGIN));
	EXPECT_TRUE(is_whole_or_reported(&walk));
}

/* The size of the outer frame is in a register. The inner function is its call's target. */
typeof(*(through_t)NULL) frame_of_unknown_size;
asm(APART LABEL(frame_of_unknown_size) NOTE_RETURN "push %rbp; mov $32, %ebp; sub %rbp, %rsp;"
	"call 1f; add %rbp, %rsp; pop %rbp; ret; .p2align 4;"
	"1:" NOTE_INNER_RETURN "sub $24, %rsp; call *%rax; add $24, %rsp; ret;" APART);

TEST_F(derived, direct_call_keeps_the_inner_frames)
{
	struct walk walk = WALK(call_nested, frame_of_unknown_size);

	EXPECT_LE(UP_TO_PLUGIN + 2, walk.stack->nr);
	EXPECT_TRUE(is_whole_or_reported(&walk));
}

/*
 * Go's mcall() moves to the scheduler's stack, and leaves the frame pointer on that of a
 * goroutine which may be running elsewhere. Later versions have a frame record of their own.
 */
typedef void (*mcall_t)(void **top, step_t leaf);
typeof(*(mcall_t)NULL) mcall, mcall_with_record;

#define MCALL	"mov (%rdi), %rsp; push %rax; push %rax; call *%rsi; pop %rax; pop %rax;"

asm(APART LABEL(mcall) MCALL "jmp 1f; ret;"
	APART LABEL(mcall_with_record) "push %rbp; mov %rsp, %rbp;" MCALL "call 1f; pop %rbp; ret;"
	APART "1: push %rbp; mov %rsp, %rbp; call abort@PLT;" APART);

static opaque long goroutine(void *switcher)
{
	static char stack[4 * PAGE] __aligned(16);
	void *top = stack + sizeof(stack);

	asm volatile("" : : "r"(__builtin_frame_address(0)));
	if (!setjmp(back))
		((mcall_t)switcher)(&top, getppid_and_leave);
	return 0;
}

static opaque long call_goroutine(void *switcher)
{
	FRAME();

	asm volatile("" : : "r"(__builtin_frame_address(0)));
	return goroutine(switcher);
}

TEST_F(derived, switch_of_stacks_that_never_returns)
{
	EXPECT_TRUE(ends_after(WALK(call_goroutine, mcall).stack, UP_TO_PLUGIN));
	EXPECT_TRUE(ends_after(WALK(call_goroutine, mcall_with_record).stack, UP_TO_PLUGIN));
}

/* The entry covers only the first instruction. */
LIBRARY(uncovered, PLAIN_CIE, "", "nop; 6:" NOTE_RETURN PUSH_FRAME "call *%rax;" POP_FRAME);

typeof(*(through_t)NULL) stub;
extern char stub_end[];
asm(APART LABEL(stub) NOTE_RETURN "sub $8, %rsp; call *%rax; add $8, %rsp; ret; stub_end:");

/* Does any task decode an instruction for a walk through a new file, or through a JIT's stub? */
static bool decodes(struct recording *r, bool immediate)
{
	void *library = map_library(uncovered);

	usleep(50000);
	write_file(DECODER "/trace", "\n");
	walk_at(r, immediate, call_plugin, library);
	walk_at(r, immediate, call_plugin, library);
	walk_at(r, immediate, call_plugin, as_jit_code(stub, stub_end - (char *)stub));
	return strstr(read_file(DECODER "/trace", NULL), "decode:");
}

TEST_F(derived, nothing_is_decoded_without_heuristics)
{
	add_kprobe("decode", "insn_decode mode=%cx:u32");
	ASSERT_EQ(0, mkdir(DECODER, 0700));
	/* The kernel decodes its own text when it patches that, with INSN_MODE_KERN. */
	ASSERT_EQ(0, write_file(DECODER "/events/unwind/decode/filter", "mode != 2"));
	ASSERT_EQ(0, write_file(DECODER "/events/unwind/decode/enable", "1"));

	EXPECT_TRUE(decodes(&self->r, variant->immediate));
	ASSERT_TRUE(change_setting(SYSCTL_HEURISTICS, 0));
	EXPECT_FALSE(decodes(&self->r, variant->immediate));
}

TEST_HARNESS_MAIN
