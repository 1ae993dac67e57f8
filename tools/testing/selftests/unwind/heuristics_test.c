// SPDX-License-Identifier: GPL-2.0
/* Stacks through code that has no unwind entry, or an entry that is not enough. */
#include <alloca.h>
#include <signal.h>
#include <ucontext.h>

#include "reasons.h"

BOTH_WALKS_FIXTURE(heuristics, rmdir(REASONS));

/* The stack is whole with heuristics, and marked as such. Without them it is short. */
static void expect_recovered(struct __test_metadata *_metadata, struct recording *r,
			     bool immediate, void *function)
{
	struct walk walk = walk_at(r, immediate, call_plugin, function);

	EXPECT_FALSE(has_frames(walk.stack, 1, noted));
	ASSERT_TRUE(enable_heuristics());
	/* A file that is not ELF is compiled only after a miss. */
	walk_at(r, immediate, call_plugin, function);
	walk = walk_at(r, immediate, call_plugin, function);
	EXPECT_TRUE(whole(walk.stack));
	EXPECT_STREQ("heuristic", walk.reason);
	EXPECT_TRUE(blames(&walk, function));
}

#define EXPECT_RECOVERED(function) \
	expect_recovered(_metadata, &self->r, variant->immediate, function)

#define RECOVERED(name, code)					\
	typeof(*(through_t)NULL) name;				\
	asm(THROUGH(name) NOTE_RETURN code);			\
	TEST_F(heuristics, name) { EXPECT_RECOVERED(name); }

RECOVERED(fp_as_data, "push %rbx; push %rbp; sub $200, %rsp; mov $3, %ebp; call *%rax;"
	  "add $200, %rsp; pop %rbp; pop %rbx; ret")
RECOVERED(fp_saved_by_a_move, "lea -24(%rsp), %rsp; mov %rbp, 8(%rsp); mov $3, %ebp; call *%rax;"
	  "mov 8(%rsp), %rbp; lea 24(%rsp), %rsp; ret")
RECOVERED(sp_saved_behind_fp, "push %rbp; mov %rsp, %rcx; sub $8, %rsp; and $-64, %rsp;"
	  "mov %rcx, (%rsp); mov %rsp, %rbp; movq $0, 8(%rsp); sub $32, %rsp; call *%rax;"
	  "mov %rbp, %rsp; pop %rsp; pop %rbp; ret")
RECOVERED(sp_saved_in_the_frame, "push %rbp; mov $3, %ebp; mov %rsp, %rcx; and $-64, %rsp;"
	  "sub $64, %rsp; mov %rcx, 40(%rsp); call *%rax; mov 40(%rsp), %rsp; pop %rbp; ret")
RECOVERED(reached_by_a_jump_table, "push %rbp; sub $16, %rsp; mov $3, %ebp; lea 2f(%rip), %rcx;"
	  "jmp *%rcx; 1: add $16, %rsp; pop %rbp; ret; 2: call *%rax; jmp 1b")
RECOVERED(without_a_return, "push %rbp; sub $16, %rsp; mov $3, %ebp; call *%rax;"
	  "add $16, %rsp; pop %rbp; pop %rcx; jmp *%rcx")
/* The call of abort() is followed by a function whose stack is empty there. */
RECOVERED(before_a_call_that_never_returns, "push %rbp; mov $3, %ebp; call *%rax; test %ebp, %ebp;"
	  "jz 1f; pop %rbp; pop %rcx; jmp *%rcx; 1: call abort@PLT; ret")

/* No call and no return tells that a function starts after this call of abort(). */
typeof(*(through_t)NULL) after_padding;
asm(".text; .p2align 4; int3; push %rbx; call abort@PLT;" THROUGH(after_padding) NOTE_RETURN
	"push %rbp; mov $3, %ebp; call *%rax; pop %rbp; pop %rcx; jmp *%rcx");

TEST_F(heuristics, after_a_call_that_never_returns)
{
	EXPECT_RECOVERED(after_padding);
}

/* The chunk with the call has neither the start of this function nor a return. */
typeof(*(through_t)NULL) across_chunks;
asm(".pushsection .text.chunks, \"ax\"; .p2align 15; .fill 32768 - 32, 1, 0xcc; across_chunks:"
	NOTE_RETURN "push %rbp; mov $3, %ebp; .fill 32, 1, 0x90; call *%rax;"
	"pop %rbp; pop %rcx; jmp *%rcx; .popsection");

TEST_F(heuristics, function_across_chunks)
{
	EXPECT_RECOVERED(across_chunks);
}

static opaque long call_leaf(void *leaf)
{
	FRAME();

	enter_frame(NULL);
	enter_frame(NULL);
	NOTE();
	return ((step_t)leaf)(NULL);
}

#define GETPPID		"mov $" NUMBER(SYS_getppid) ", %eax; syscall;"

/* The callee of OpenSSL's AES-GCM leaves %rax alone, as this one does %r8. */
long cfa_in_scratch(void *unused);
asm(".text; cfa_in_scratch: .cfi_startproc; push %rbp; .cfi_def_cfa_offset 16;"
	".cfi_offset %rbp, -16; mov $3, %ebp; mov %rsp, %r8; .cfi_def_cfa_register %r8;"
	"and $-256, %rsp; call 1f; mov %r8, %rsp; pop %rbp; ret; .cfi_endproc;"
	"1: .cfi_startproc;" GETPPID "ret; .cfi_endproc");

TEST_F(heuristics, outer_cfa_in_a_scratch_register)
{
	struct walk walk = WALK(call_leaf, cfa_in_scratch);

	EXPECT_FALSE(has_frames(walk.stack, 1, noted));
	ASSERT_TRUE(enable_heuristics());
	walk = WALK(call_leaf, cfa_in_scratch);
	EXPECT_TRUE(whole(walk.stack));
	EXPECT_STREQ("heuristic", walk.reason);
	EXPECT_TRUE(blames(&walk, cfa_in_scratch));
}

/* During the system call, @top is where any derived rule looks for the return address. */
long misleading(void *top);
extern char after_a_call[], after_no_call[];
asm(".text; .p2align 4; misleading: push %rbp; mov $3, %ebp; lea 8(%rsp), %r8; xchg %rdi, (%r8);"
	GETPPID "xchg %rdi, (%r8); pop %rbp; ret;"
	".cfi_startproc; .cfi_def_cfa_offset 1 << 28; call *%rax; after_a_call: ud2;"
	" .cfi_endproc;"
	".cfi_startproc; .cfi_undefined %rip; .fill 8, 1, 0x90; after_no_call: ud2; .cfi_endproc");

/* This address would make the stack look whole. */
TEST_F(heuristics, address_that_follows_no_call_is_refused)
{
	struct walk walk;

	ASSERT_TRUE(enable_heuristics());
	walk = WALK(misleading, after_no_call);
	EXPECT_EQ(1, walk.stack->nr);
	EXPECT_STREQ("no_entry", walk.reason);
}

TEST_F(heuristics, stale_return_address_is_refused)
{
	long long discards;
	struct walk walk;

	ASSERT_TRUE(enable_heuristics());
	discards = counter("heuristic_discards");
	walk = WALK(misleading, after_a_call);
	EXPECT_EQ(1, walk.stack->nr);
	EXPECT_STREQ("no_entry", walk.reason);
	EXPECT_EQ(discards + 1, counter("heuristic_discards"));
}

/*
 * The second part looks like a function, so the word on top of the stack looks like its caller.
 * A false caller with a frame pointer would join the real chain.
 */
long case_of_a_switch(void *top);
extern char after_a_call_with_fp[];
asm(".text; .p2align 4; case_of_a_switch: push %rbp; mov %rsp, %rbp; push %rdi; lea 1f(%rip), %rcx;"
	"jmp *%rcx; 1:" GETPPID "leave; pop %rcx; jmp *%rcx;"
	".cfi_startproc; .cfi_def_cfa %rbp, 16; .cfi_offset %rbp, -16; call *%rax;"
	"after_a_call_with_fp: ud2; .cfi_endproc");

static opaque long call_switch(void *unused)
{
	FRAME();

	enter_frame(NULL);
	NOTE();
	return case_of_a_switch(after_a_call_with_fp);
}

TEST_F(heuristics, frame_pointer_is_not_overruled)
{
	ASSERT_TRUE(enable_heuristics());
	EXPECT_TRUE(whole(WALK(call_switch, NULL).stack));
}

/* Python's trampolines for perf have this form. */
typeof(*(through_t)NULL) stub;
extern char stub_end[];
asm(THROUGH(stub) NOTE_RETURN "sub $8, %rsp; call *%rax; add $8, %rsp; ret; stub_end:");

TEST_F(heuristics, stub_in_generated_code)
{
	void *jit = as_jit_code(stub, stub_end - (char *)stub);

	EXPECT_RECOVERED(jit);
}

/* A library that a loader has mapped from the middle of an archive. */
TEST_F(heuristics, library_in_an_archive)
{
	const char *path = strdup(temporary("archive"));
	int fd = open(path, O_RDWR | O_CREAT, 0755);
	struct plugin p = load("small");
	char *code;

	ASSERT_EQ(19 * PAGE, write(fd, memcpy(calloc(19, PAGE), "PK\3\4", 4), 19 * PAGE));
	ASSERT_EQ(p.size, write(fd, p.bytes, p.size));
	let_settle(path);
	code = mmap(NULL, 2 * PAGE, PROT_READ | PROT_EXEC, MAP_PRIVATE, fd, 19 * PAGE) + p.function;
	WARM_UP(call_plugin, code);
	EXPECT_RECOVERED(code);
	unlink(path);
}

TEST_F(heuristics, memfd_with_holes_is_read_once)
{
	int fd = memfd_create("jit", 0);
	long long misses;
	void *jit;

	ASSERT_EQ(stub_end - (char *)stub, write(fd, stub, stub_end - (char *)stub));
	ASSERT_EQ(0, ftruncate(fd, 64 * PAGE));
	let_settle(text("/proc/self/fd/%d", fd));
	jit = mmap(NULL, 64 * PAGE, PROT_READ | PROT_EXEC, MAP_PRIVATE, fd, 0);
	WARM_UP(call_plugin, jit);
	misses = counter("table_misses") + counter("immediate_misses");
	WALK(call_plugin, jit);
	EXPECT_EQ(misses, counter("table_misses") + counter("immediate_misses"));
}

/* As in musl, the trampoline has no entry. */
void restorer(void);
asm(".text; .p2align 4; nop; restorer: mov $" NUMBER(SYS_rt_sigreturn) ", %rax; syscall;"
	".fill 16, 1, 0xcc");

static opaque void handler(int signal)
{
	raw_syscall(SYS_getppid, 0, 0, 0);
}

TEST_F(heuristics, signal_trampoline)
{
	/* The kernel's struct sigaction, with SA_RESTORER. */
	void *action[4] = { handler, (void *)0x04000000, restorer };
	struct walk walk;

	ASSERT_EQ(0, syscall(SYS_rt_sigaction, SIGUSR1, action, NULL, 8));
	walk = WALK(signal_self, (void *)SIGUSR1);
	EXPECT_FALSE(has_frames(walk.stack, 3, noted));
	ASSERT_TRUE(enable_heuristics());
	walk = WALK(signal_self, (void *)SIGUSR1);
	EXPECT_EQ((uintptr_t)restorer, walk.stack->ips[1]);
	EXPECT_TRUE(check_frames(walk.stack, 3, noted));
}

static void coroutine(void)
{
	callers.nr = 0;
	below_plugin(NULL);
	asm volatile("");
}

/* The coroutine starts with a frame pointer into this stack, which is not its caller's. */
static opaque long run_coroutine(void *size)
{
	static char stack[16 * PAGE];
	ucontext_t back, context;

	asm volatile("" : : "r"(alloca((size_t)size)) : "memory");
	getcontext(&context);
	context.uc_stack = (stack_t) { stack, 0, sizeof(stack) };
	context.uc_link = &back;
	makecontext(&context, coroutine, 0);
	return swapcontext(&back, &context);
}

TEST_F(heuristics, coroutine_ends_at_its_start)
{
	struct walk walk;

	ASSERT_TRUE(enable_heuristics());
	walk = WALK(run_coroutine, (void *)8);
	EXPECT_TRUE(whole(walk.stack));
	EXPECT_EQ(noted->nr + 2, walk.stack->nr);
	EXPECT_STREQ("none", walk.reason);
}

TEST_HARNESS_MAIN
