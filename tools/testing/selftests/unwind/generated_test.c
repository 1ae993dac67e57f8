// SPDX-License-Identifier: GPL-2.0
/* Generated code without a frame record, which is replaced, moved and freed while it is traced. */
#include <pthread.h>

#include "no_return.h"
#include "reasons.h"

#define RWX		(PROT_READ | PROT_WRITE | PROT_EXEC)
#define TABLE_BYTES	(128 * 1024)
#define SMALL		16
#define LARGE		80

/*
 * A frame of each size has a copy of its return address where the other has the real one, if it
 * is large enough. So a stale rule would find a caller that passes every check.
 */
#ifdef __aarch64__
#define ENTER(size)	"sub sp, sp, " NUMBER(size) " + 16; stp x29, x30, [sp, " NUMBER(size) "];" \
			"stp x29, x30, [sp, " NUMBER(SMALL) "]; mov x29, 3;"
#define CALL		"blr x9;"
#define JUMP		"b "
#define LEAVE(size)	"ldp x29, x30, [sp, " NUMBER(size) "];" \
			"add sp, sp, " NUMBER(size) " + 16; ret;"
#define ON_OWN_STACK	"stp x29, x30, [sp, -16]!; mov x29, sp; mov x10, sp; str x10, [x1, -16];" \
			"sub sp, x1, 16; blr x0; ldr x10, [sp]; mov sp, x10; br x11;"
#define CALL_TO		"bl "
#define POLL_AND_LEAVE	"ldp x29, x30, [sp, " NUMBER(LARGE) "];" \
			"add sp, sp, " NUMBER(LARGE) " + 16; mov x8, 0; cbnz x8, 1f; ret; 1: brk 0;"
#define ADAPT		"stp x29, x30, [sp, -16]!; mov x29, sp; sub sp, sp, 64; blr x9;" \
			"mov sp, x29; ldp x29, x30, [sp], 16; mov x13, sp; sub sp, sp, 32;" \
			"adr x8, 1f; str x8, [sp]; ldr x8, [sp]; br x8; 1: mov sp, x13; ret;"
#define EMPTY_RECORD	"stp x29, x30, [sp, -16]!; mov x29, sp; ldp x29, x30, [sp], 16; ret;"
#define WITHOUT_RECORD(call) "str x30, [sp, -16]!;" call "; ldr x30, [sp], 16; ret;"
#define INTERPRET(to)	"stp x29, x30, [sp, -16]!; mov x29, sp; adr x30, 1f; b " to ";" \
			"1: mov sp, x29; ldp x29, x30, [sp], 16; ret;"
#define WITHOUT_RULE	"mov x10, 16; sub sp, sp, x10; str x30, [sp]; blr x9; ldr x30, [sp];" \
			"mov x10, 16; add sp, sp, x10; ret;"
#define DEOPTIMIZE	"stp x29, x30, [sp, -16]!; sub sp, sp, 32; blr x9; add sp, sp, 48;" \
			"mov x10, " NUMBER(LARGE) "; add sp, sp, x10; ldp x29, x30, [sp], 16; ret;"
#define COPY_FP		"stp x29, x30, [sp, -16]!; mov x10, x29; mov x29, sp;" \
			"stp x10, x10, [sp, -16]!; blr x9; ldur x10, [x29, -8];" \
			"mov sp, x29; ldp x29, x30, [sp], 16; ret;"
#else
#define ENTER(size)	"mov (%rsp), %rcx; push %rbp; sub $" NUMBER(size) ", %rsp;" \
			"mov %rbp, " NUMBER(SMALL) "(%rsp);" \
			"mov %rcx, " NUMBER(SMALL) " + 8(%rsp); mov $3, %ebp;"
#define CALL		"call *%rax;"
#define JUMP		"jmp "
#define LEAVE(size)	"add $" NUMBER(size) ", %rsp; pop %rbp; ret;"
#define ON_OWN_STACK	"push %rbp; mov %rsp, %rbp; mov %rsp, -16(%rsi); lea -16(%rsi), %rsp;" \
			"call *%rdi; mov (%rsp), %rsp; jmp *%r11;"
#define CALL_TO		"call "
#define POLL_AND_LEAVE	"add $" NUMBER(LARGE) ", %rsp; pop %rbp;" \
			"xor %ecx, %ecx; jnz 1f; ret; 1: int3;"
#define ADAPT		"push %rbp; mov %rsp, %rbp; call *%rax; pop %rbp; pop %rsi;" \
			"mov %rsp, %rdx; sub $32, %rsp; mov %rsi, (%rsp); lea 1f(%rip), %rcx;" \
			"jmp *%rcx; 1: pop %rsi; mov %rdx, %rsp; jmp *%rsi;"
#define EMPTY_RECORD	"push %rbp; mov %rsp, %rbp; pop %rbp; ret;"
#define WITHOUT_RECORD(call) "push %rcx;" call "; pop %rcx; ret;"
#define INTERPRET(to)	"push %rbp; mov %rsp, %rbp; lea 1f(%rip), %rcx; push %rcx; jmp " to ";" \
			".fill 8, 1, 0x90; 1: leave; ret;"
#define WITHOUT_RULE	"mov $8, %ecx; sub %rcx, %rsp; call *%rax; mov $8, %ecx; add %rcx, %rsp; ret;"
#define DEOPTIMIZE	"push %rbp; sub $32, %rsp; call *%rax; add $40, %rsp;" \
			"mov $" NUMBER(LARGE) " + 8, %ecx; add %rcx, %rsp; pop %rbp; ret;"
#define COPY_FP		"push %rbp; mov %rsp, %rbp; push (%rbp); push (%rbp); call *%rax;" \
			"mov -8(%rbp), %rcx; leave; ret;"
#endif

#define CODE_SIZE	1024
#define TEMPLATE(name, code)							\
	extern const char name[];						\
	asm(".pushsection .rodata; .p2align 6;" LABEL(name) code		\
	    ".org " #name " + " NUMBER(CODE_SIZE) "; .popsection")

TEMPLATE(small, NOTE_RETURN ENTER(SMALL) CALL LEAVE(SMALL));
TEMPLATE(large, NOTE_RETURN ENTER(LARGE) CALL LEAVE(LARGE));

/* These have the same bytes around their return address. */
#define FAR(size)	NOTE_RETURN ENTER(size) JUMP "1f; .p2align 8; 1:" CALL JUMP "2f;" \
			".p2align 9; 2:" LEAVE(size)
TEMPLATE(far_small, FAR(SMALL));
TEMPLATE(far_large, FAR(LARGE));
#define FAR_EPILOGUE	512

TEMPLATE(never_left, NOTE_RETURN ENTER(LARGE) CALL LABEL(never_left_end));
extern const char never_left_end[];

/* HotSpot ends a method with its uncommon traps, and a jump to the handler of its safepoints. */
#define NOPS		".rept 8; nop; .endr;"
TEMPLATE(trap_at_end, NOTE_RETURN ENTER(LARGE) JUMP "1f;" LEAVE(LARGE) ".p2align 4; 1:" NOPS NOPS
	 CALL NOPS JUMP "2f; .p2align 4;" LEAVE(SMALL) "2:" EMPTY_RECORD);
TEMPLATE(own_stack, ON_OWN_STACK);

#define NESTED(inner)	NOTE_RETURN ENTER(LARGE) CALL_TO "2f;" LEAVE(LARGE) \
			".p2align 4; 2:" NOTE_INNER_RETURN inner
TEMPLATE(adapted, NESTED(ADAPT));
TEMPLATE(trapped, NESTED(DEOPTIMIZE));
TEMPLATE(polled, NESTED(ENTER(LARGE) CALL LABEL(polled_return)));
TEMPLATE(polled_end, ".rept 128; nop; .endr;" LABEL(polled_epilogue) POLL_AND_LEAVE);
extern const char polled_return[], polled_epilogue[];
TEMPLATE(fp_copied, NOTE_RETURN WITHOUT_RECORD(CALL_TO "2f") ".p2align 4; 2:"
	 NOTE_INNER_RETURN COPY_FP);

#define APART		0x20000
TEMPLATE(caller_apart, NOTE_RETURN WITHOUT_RECORD(CALL_TO "caller_apart + " NUMBER(APART)));
TEMPLATE(interpreter_apart, NOTE_RETURN INTERPRET("interpreter_apart + " NUMBER(APART)));
TEMPLATE(callee_apart, NOTE_INNER_RETURN WITHOUT_RULE);

WALKS_FIXTURE(generated, rmdir(REASONS))
WITH_HEURISTICS(generated);

#define START()		RECORD(&self->r, { ON_ENTER(SYS_getppid) }, THIS_FAMILY, \
			       .immediate = variant->immediate, .pages = 256)

static char *map_code(void *where, size_t size, int fd)
{
	char *code = mmap(where, size, RWX, (where ? MAP_FIXED : 0) |
			  (fd < 0 ? MAP_PRIVATE | MAP_ANONYMOUS : MAP_SHARED), fd, 0);

	if (code == MAP_FAILED)
		fail("cannot map code");
	return code;
}

static char *map_shared_code(size_t size)
{
	int fd = memfd_create("code", 0);

	if (ftruncate(fd, size))
		fail("cannot make a memfd");
	return map_code(NULL, size, fd);
}

/* Three walks: one derives the rule, one keeps it, and one takes the fast path. */
#define WALKS		3

static opaque void run(void *code)
{
	FRAME();

	for (int round = 0; round < WALKS; round++) {
		descend(5, call_plugin, code);
		asm volatile("" : "+r"(round));
	}
}

#define ROUNDS		8

/* Have @replace put the code of each round at one address. */
static opaque void alternate(char *code, void (*replace)(char *code, bool odd))
{
	for (int round = 0; round < ROUNDS; round++) {
		replace(code, round & 1);
		run(code);
		asm volatile("" : "+r"(round));
	}
}

static void overwrite(char *code, bool odd)
{
	copy_code(code, odd ? large : small, CODE_SIZE);
}

static void overwrite_far_away(char *code, bool odd)
{
	copy_code(code, odd ? far_large : far_small, CODE_SIZE);
}

static void move_over(char *code, bool odd)
{
	char *other = map_code(NULL, PAGE, -1);

	overwrite(other, odd);
	if (mremap(other, PAGE, PAGE, MREMAP_MAYMOVE | MREMAP_FIXED, code) != code)
		fail("cannot move code");
	__builtin___clear_cache(code, code + CODE_SIZE);
}

static void free_and_map(char *code, bool odd)
{
	overwrite(map_code(code, PAGE, -1), odd);
}

static bool are_whole(const struct recording *r, unsigned int nr)
{
	for (unsigned int i = 0; i < r->nr_samples; i++) {
		if (!whole(r->samples[i].stack))
			return false;
	}
	return r->nr_samples == nr;
}

#define STAYS_WHOLE(name, code, replace)					\
	TEST_F(generated, name)							\
	{									\
		char *where = code;						\
										\
		START();							\
		alternate(where, replace);					\
		STOP(&self->r);							\
		EXPECT_TRUE(are_whole(&self->r, ROUNDS * WALKS));		\
	}

STAYS_WHOLE(overwritten, map_code(NULL, PAGE, -1), overwrite)
STAYS_WHOLE(overwritten_in_a_memfd, map_shared_code(PAGE), overwrite)
STAYS_WHOLE(only_the_epilogue_overwritten, map_code(NULL, PAGE, -1), overwrite_far_away)
STAYS_WHOLE(moved, map_code(NULL, PAGE, -1), move_over)
STAYS_WHOLE(freed, map_code(NULL, PAGE, -1), free_and_map)

#define THREADS		4
#define PLACES		16

static void *alternate_everywhere(void *barrier)
{
	char *code = map_code(NULL, PLACES * CODE_SIZE, -1);

	/* The mappings merge, and no walk waits for one that is being changed. */
	pthread_barrier_wait(barrier);
	for (int place = 0; place < PLACES; place++) {
		alternate(code + place * CODE_SIZE, overwrite);
		asm volatile("" : "+r"(place));
	}
	return NULL;
}

TEST_F(generated, overwritten_by_several_threads)
{
	pthread_t threads[THREADS];
	pthread_barrier_t mapped;

	ASSERT_EQ(0, pthread_barrier_init(&mapped, NULL, THREADS));
	START();
	for (int i = 0; i < THREADS; i++)
		ASSERT_EQ(0, pthread_create(&threads[i], NULL, alternate_everywhere, &mapped));
	for (int i = 0; i < THREADS; i++)
		pthread_join(threads[i], NULL);
	STOP(&self->r);
	/* The copies of the code differ only in their place. */
	for (unsigned int i = 0; i < self->r.nr_samples; i++)
		self->r.samples[i].stack->ips[UP_TO_PLUGIN] %= CODE_SIZE;
	noted->ips[UP_TO_PLUGIN - 1] %= CODE_SIZE;
	EXPECT_TRUE(are_whole(&self->r, THREADS * PLACES * ROUNDS * WALKS));
}

TEST_F(generated, absent_page_stays_absent)
{
	char *pages = map_shared_code(2 * PAGE);
	char *code = copy_code(pages + PAGE - FAR_EPILOGUE, far_large, CODE_SIZE);

	ASSERT_EQ(0, madvise(pages + PAGE, PAGE, MADV_DONTNEED));
	EXPECT_NE(FALSE_FRAME, verdict_on(WALK(call_for_good, code).stack, noted, MAX_FRAMES));
	EXPECT_FALSE(page_is_present(pages + PAGE));
}

static opaque long call_on_own_stack(void *code)
{
	static char stack[4 * PAGE] __aligned(16);

	FRAME();

	asm volatile("" : : "r"(__builtin_frame_address(0)));
	if (!setjmp(back))
		((void (*)(step_t, void *))code)(getppid_and_leave, stack + sizeof(stack));
	return 0;
}

/* The frame pointer still leads to the callers in C. */
TEST_F(generated, stack_of_its_own_ends_there)
{
	void *code = as_jit_code(own_stack, CODE_SIZE);
	struct walk walk = WALK(call_on_own_stack, code);

	EXPECT_TRUE(ends_after(walk.stack, UP_TO_PLUGIN));
	EXPECT_STREQ("no_frame_pointer", walk.reason);
	/* The second walk finds the rule that the first has kept. */
	walk = WALK(call_on_own_stack, code);
	EXPECT_TRUE(ends_after(walk.stack, UP_TO_PLUGIN));
	EXPECT_STREQ("no_frame_pointer", walk.reason);
}

TEST_F(generated, adapter_that_makes_room_for_arguments)
{
	EXPECT_TRUE(whole(WALK(call_nested, as_jit_code(adapted, CODE_SIZE)).stack));
}

TEST_F(generated, stub_that_deoptimizes_its_caller)
{
	EXPECT_TRUE(whole(WALK(call_nested, as_jit_code(trapped, CODE_SIZE)).stack));
}

TEST_F(generated, last_call_does_not_return)
{
	EXPECT_TRUE(whole(WALK(call_for_good, as_jit_code(trap_at_end, CODE_SIZE)).stack));
}

/* At one distance a search gives up between the epilogue's branch and its return. */
TEST_F(generated, epilogue_with_a_branch_at_any_distance)
{
	const size_t head = polled_return - polled, nop = (polled_epilogue - polled_end) / 128;
	char *code = copy_code(map_code(NULL, PAGE, -1), polled, head);

	START();
	for (size_t nops = 0; nops < 128; nops++) {
		copy_code(code + head, polled_end + nops * nop, CODE_SIZE - nops * nop);
		descend(5, call_nested, code);
		asm volatile("" : "+r"(nops));
	}
	STOP(&self->r);
	EXPECT_TRUE(are_whole(&self->r, 128));
}

/* As call_nested(), with a frame record. */
static opaque long call_with_record(void *code)
{
	FRAME();
	unsigned int slot = enter_frame(NULL);

	enter_frame(NULL);
	asm volatile("" : : "r"(__builtin_frame_address(0)));
	return ((through_t)code)(below_plugin, NULL, (void **)&callers.ips[slot]);
}

/* An interpreter has its caller's sp in the same place. HotSpot's native wrappers do not. */
TEST_F(generated, copy_of_the_frame_pointer_below_a_record)
{
	EXPECT_TRUE(whole(WALK(call_with_record, as_jit_code(fp_copied, CODE_SIZE)).stack));
}

/* Have @caller call a function that has no rule, and is in another mapping. */
static char *map_apart(const char *caller)
{
	char *code = map_code(NULL, 2 * APART, -1);

	if (mprotect(code + APART / 2, APART / 2, PROT_NONE))
		fail("cannot split a mapping");
	copy_code(code + APART, callee_apart, CODE_SIZE);
	return copy_code(code, caller, CODE_SIZE);
}

TEST_F(generated, frame_pointer_does_not_skip_a_caller)
{
	struct walk walk = WALK(call_with_record, map_apart(caller_apart));

	EXPECT_TRUE(ends_after(walk.stack, UP_TO_PLUGIN));
}

TEST_F(generated, frame_pointer_does_not_skip_an_interpreter)
{
	struct walk walk = WALK(call_with_record, map_apart(interpreter_apart));

	EXPECT_TRUE(ends_after(walk.stack, UP_TO_PLUGIN));
}

/* The call returns to random bytes. The frames before those must not suffer. */
TEST_F(generated, random_code)
{
	char *code = map_code(NULL, 4 * PAGE, -1);
	const unsigned int rounds = 300;

	START();
	for (unsigned int round = 0; round < rounds; round++) {
		for (unsigned int i = 0; i < 4 * PAGE; i += sizeof(int))
			*(int *)(code + i) = mrand48();
		copy_code(code + PAGE, never_left, never_left_end - never_left);
		descend(5, call_for_good, code + PAGE);
	}
	STOP(&self->r);

	ASSERT_EQ(rounds, self->r.nr_samples);
	noted->nr = UP_TO_PLUGIN;
	EXPECT_TRUE(are_whole(&self->r, rounds));
}

static opaque void run_small(void)
{
	run(as_jit_code(small, CODE_SIZE));
	/* After an immediate walk, a kernel thread may be what allocates. */
	usleep(100000);
}

/* The first child has the tables of the files compiled. */
static void expect_memory_to_go(struct __test_metadata *_metadata, bool by_exec)
{
	long long before = 0;

	for (int round = 0; round < 2; round++) {
		pid_t pid = fork();
		int status;

		if (!pid) {
			run_small();
			raise(SIGSTOP);
			if (by_exec)
				execl("/proc/self/exe", "stop", NULL);
			_exit(0);
		}
		ASSERT_EQ(pid, waitpid(pid, &status, WUNTRACED));
		EXPECT_TRUE(!round || counter("table_bytes") >= before + TABLE_BYTES);
		kill(pid, SIGCONT);
		ASSERT_EQ(pid, waitpid(pid, &status, WUNTRACED));
		EXPECT_EQ(by_exec, WIFSTOPPED(status));
		usleep(100000);
		EXPECT_TRUE(!round || counter("table_bytes") == before);
		if (by_exec)
			kill_and_wait(pid);
		before = counter("table_bytes");
	}
}

static void __attribute__((__constructor__)) stop_after_exec(int argc, char **argv)
{
	if (!strcmp(argv[0], "stop"))
		raise(SIGSTOP);
}

TEST_F(generated, rules_go_at_exit)
{
	START();
	expect_memory_to_go(_metadata, false);
}

TEST_F(generated, rules_go_at_exec)
{
	START();
	expect_memory_to_go(_metadata, true);
}

TEST_F(generated, whole_under_a_cap_that_has_no_room_for_rules)
{
	ASSERT_TRUE(change_setting(SYSCTL_TABLES_KB, TABLE_BYTES / 1024));
	compile_mapped_files();
	START();
	run_small();
	STOP(&self->r);
	EXPECT_TRUE(are_whole(&self->r, WALKS));
	EXPECT_GE(TABLE_BYTES, counter("table_bytes"));
}

TEST_HARNESS_MAIN
