// SPDX-License-Identifier: GPL-2.0
/* BPF's stack helpers, in a program without frame pointers. */
#include <limits.h>
#include <linux/bpf.h>
#include <stddef.h>
#include <time.h>

#include "bpf_program.h"
#include "btf.h"
#include "immediate.h"

#define STACK_SIZE	(64 * PAGE)

IMMEDIATE_FIXTURE(bpf)

/* Run the program at @event while @leaf runs, and return the stack that it got. */
static struct stack *run(struct recording *r, struct program p, const char *event, step_t leaf,
			 void *arg)
{
	int fd = load_program(&p);

	if (fd < 0)
		fail("cannot load the program: %m");
	RECORD(r, { { event } }, ONE_TASK, .immediate = true, .bpf_program = fd);
	descend(20, leaf, arg);
	perf_tracer.close(r);
	return stack_of_program(&p);
}

/* Every way to call the helper gives the noted frames, less those that it is to skip. */
static void expect_stacks(struct __test_metadata *_metadata, struct recording *r, int helper)
{
	static const int flags[] = { 0, 3, BPF_F_USER_BUILD_ID, BPF_F_USER_BUILD_ID | 3 };
	char path[PATH_MAX];

	for (unsigned int i = 0; i < ARRAY_SIZE(flags); i++) {
		struct program p = { helper, flags[i], BPF_PROG_TYPE_TRACEPOINT };
		struct stack *got = run(r, p, "syscalls/sys_enter_getppid", below_plugin, NULL);
		unsigned int skip = flags[i] & BPF_F_SKIP_FIELD_MASK;

		for (unsigned int n = 0; flags[i] & BPF_F_USER_BUILD_ID && n < noted->nr; n++)
			noted->ips[n] = file_offset_of(noted->ips[n], path);
		noted->nr -= skip;
		memmove(noted->ips, noted->ips + skip, noted->nr * sizeof(*noted->ips));
		EXPECT_TRUE(whole(got));
	}
}

TEST_F(bpf, get_stack)
{
	expect_stacks(_metadata, &self->r, BPF_FUNC_get_stack);
}

TEST_F(bpf, get_stackid)
{
	expect_stacks(_metadata, &self->r, BPF_FUNC_get_stackid);
}

#ifdef WITH_BTF
TEST_F(bpf, get_task_stack)
{
	if (access(KERNEL_BTF, F_OK))
		SKIP(return, "needs CONFIG_DEBUG_INFO_BTF");
	expect_stacks(_metadata, &self->r, BPF_FUNC_get_task_stack);
}
#endif

static char *shared_stack;

static opaque long drop_outer_frames(void *through)
{
	FRAME();

	madvise(shared_stack + STACK_SIZE - 8 * PAGE, 8 * PAGE, MADV_DONTNEED);
	set_executable(through, true);
	return call_plugin(through);
}

static opaque long coroutine_main(void *through)
{
	FRAME();

	return descend_fat(20, drop_outer_frames, through);
}

static opaque long on_shared_stack(void *through)
{
	FRAME();

	enter_frame(NULL);
	return call_on_stack(shared_stack + STACK_SIZE, coroutine_main, through);
}

/* The stack has absent pages, and passes through a file that has never been compiled. */
TEST_F(bpf, only_a_sleepable_program_gets_absent_pages)
{
	struct program p = { BPF_FUNC_get_stack, 0, BPF_PROG_TYPE_KPROBE, true };
	struct plugin plugin = load("big");
	through_t through;

	shared_stack = mmap(NULL, STACK_SIZE, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS,
			    -1, 0);
	write_plugin(temporary("so"), &plugin, plugin.size);
	through = map_plugin(temporary("so"), &plugin, NULL);
	set_executable(through, false);
	let_settle(temporary("so"));
	add_probe('p', "entry", noted_syscall);

	EXPECT_TRUE(whole(run(&self->r, p, "unwind/entry", on_shared_stack, through)));
	p.sleepable = false;
	EXPECT_FALSE(has_frames(run(&self->r, p, "unwind/entry", on_shared_stack, through), 1,
				noted));
	append_file(TRACEFS "/uprobe_events", "-:unwind/entry\n");
	unlink(temporary("so"));
}

#ifdef WITH_BTF
/* Where a sleepable program calls bpf_get_task_stack(). It may sleep only in the first. */
enum context { IN_A_FUNCTION, UNDER_RCU, IN_A_TIMER };

#define MOV(reg, value)		INSN(BPF_ALU64 | BPF_MOV | BPF_K, reg, 0, 0, value)
#define CALL(kind, target)	INSN(BPF_JMP | BPF_CALL, 0, kind, 0, target)
#define LOAD(reg, kind, value)	(INSN(BPF_LD | BPF_DW | BPF_IMM, reg, kind, 0, value), INSN())
#define RETURN()		(MOV(0, 0), INSN(BPF_JMP | BPF_EXIT))

/* The function that takes the stack is the first instruction after the main one. */
static struct bpf_insn *emit_main(struct bpf_insn *insn, enum context context, int btf)
{
	struct bpf_insn *reference;

	if (context == IN_A_TIMER) {
		int timer = new_timer_map(btf);

		LOAD(1, BPF_PSEUDO_MAP_VALUE, timer);
		LOAD(2, BPF_PSEUDO_MAP_FD, timer);
		MOV(3, CLOCK_MONOTONIC);
		CALL(0, BPF_FUNC_timer_init);
		LOAD(1, BPF_PSEUDO_MAP_VALUE, timer);
		reference = insn;
		LOAD(2, BPF_PSEUDO_FUNC, 0);
		CALL(0, BPF_FUNC_timer_set_callback);
		LOAD(1, BPF_PSEUDO_MAP_VALUE, timer);
		MOV(2, 10000000);
		MOV(3, BPF_F_TIMER_CPU_PIN);
		CALL(0, BPF_FUNC_timer_start);
	} else {
		if (context == UNDER_RCU)
			CALL(BPF_PSEUDO_KFUNC_CALL, kernel_function_id("bpf_rcu_read_lock"));
		reference = insn;
		CALL(BPF_PSEUDO_CALL, 0);
		if (context == UNDER_RCU)
			CALL(BPF_PSEUDO_KFUNC_CALL, kernel_function_id("bpf_rcu_read_unlock"));
	}
	RETURN();
	reference->imm = insn - reference - 1;
	return insn;
}

/* A timer may fire in another task. The result then stays 0. */
static int load_sleepable(enum context context, int results)
{
	struct bpf_insn insns[48], *insn;
	struct bpf_func_info functions[2] = { { 0, TYPE_GLOBAL_FUNCTION } };
	int btf = load_types();
	union bpf_attr attr;

	insn = emit_main(insns, context, btf);
	functions[1].insn_off = insn - insns;
	functions[1].type_id = context == IN_A_TIMER ? TYPE_STATIC_FUNCTION : TYPE_GLOBAL_FUNCTION;
	CALL(0, BPF_FUNC_get_current_pid_tgid);
	INSN(BPF_JMP32 | BPF_JEQ | BPF_K, 0, 0, 2, getpid());
	RETURN();
	CALL(0, BPF_FUNC_get_current_task_btf);
	INSN(BPF_ALU64 | BPF_MOV | BPF_X, 1, 0);
	LOAD(6, BPF_PSEUDO_MAP_VALUE, results);
	INSN(BPF_ALU64 | BPF_MOV | BPF_X, 2, 6);
	INSN(BPF_ALU64 | BPF_ADD | BPF_K, 2, 0, 0, offsetof(struct result, ips));
	MOV(3, DEPTH * 8);
	MOV(4, BPF_F_USER_STACK);
	CALL(0, BPF_FUNC_get_task_stack);
	INSN(BPF_STX | BPF_MEM | BPF_DW, 6, 0);
	RETURN();

	memset(&attr, 0, sizeof(attr));
	attr.prog_type = BPF_PROG_TYPE_SYSCALL;
	attr.prog_flags = BPF_F_SLEEPABLE;
	attr.insns = (uintptr_t)insns;
	attr.insn_cnt = insn - insns;
	attr.license = (uintptr_t)"GPL";
	attr.prog_btf_fd = btf;
	attr.func_info = (uintptr_t)functions;
	attr.func_info_rec_size = sizeof(*functions);
	attr.func_info_cnt = ARRAY_SIZE(functions);
	return bpf(BPF_PROG_LOAD, attr);
}

struct sleepable {
	int		program;
	struct result	*result;
	bool		outer_page_is_mapped;
};

/* Run the program until it has a stack. This calls no function meanwhile. */
static opaque long run_sleepable(void *arg)
{
	FRAME();
	char *outer_page = shared_stack + STACK_SIZE - PAGE;
	struct sleepable *s = arg;
	union bpf_attr attr;

	memset(&attr, 0, sizeof(attr));
	attr.test.prog_fd = s->program;
	NOTE();
	madvise(outer_page, PAGE, MADV_DONTNEED);
	for (unsigned long i = 0; !__atomic_load_n(&s->result->ret, __ATOMIC_RELAXED); i++) {
		if (i % (1 << 27) == 0 &&
		    raw_syscall(SYS_bpf, BPF_PROG_TEST_RUN, (long)&attr, sizeof(attr)))
			fail("cannot run the program");
	}
	s->outer_page_is_mapped = page_is_present(outer_page);
	return 0;
}

/* Only a walk that may sleep reads an absent page of the stack. None maps a shared one. */
static void expect_sleep(struct __test_metadata *_metadata, enum context context, bool sleeps)
{
	int results = new_map(BPF_MAP_TYPE_ARRAY, sizeof(struct result), 1, BPF_F_MMAPABLE);
	struct stack *stack = new_stack();
	struct sleepable s;

	if (access(KERNEL_BTF, F_OK))
		SKIP(return, "needs CONFIG_DEBUG_INFO_BTF");
	s.program = load_sleepable(context, results);
	ASSERT_LE(0, s.program) {
		TH_LOG("cannot load the program: %m");
	}
	s.result = mmap(NULL, sizeof(*s.result), PROT_READ, MAP_SHARED, results, 0);
	shared_stack = mmap(NULL, STACK_SIZE, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS,
			    -1, 0);
	descend(10, on_fat_stack,
		&(struct fat_stack){ shared_stack + STACK_SIZE, 3, run_sleepable, &s });

	ASSERT_LT(0, s.result->ret);
	stack->nr = s.result->ret / 8;
	memcpy(stack->ips, s.result->ips, s.result->ret);
	EXPECT_FALSE(s.outer_page_is_mapped);
	EXPECT_EQ(sleeps, has_frames(stack, 1, noted));
	/* These callers are on pages that are present. */
	noted->nr = 2;
	EXPECT_TRUE(whole(stack));
}

TEST_F(bpf, global_function_may_sleep)
{
	expect_sleep(_metadata, IN_A_FUNCTION, true);
}

TEST_F(bpf, global_function_under_rcu_does_not_sleep)
{
	expect_sleep(_metadata, UNDER_RCU, false);
}

TEST_F(bpf, timer_callback_does_not_sleep)
{
	expect_sleep(_metadata, IN_A_TIMER, false);
}
#endif

/* The program runs inside a deferred walk, and inside its own. */
TEST_F(bpf, program_on_the_walker)
{
	struct program p = { BPF_FUNC_get_stack, 0, BPF_PROG_TYPE_KPROBE };
	static struct recording deferred = { &perf_tracer };

	add_kprobe("walker", "unwind_walk_run");
	RECORD(&deferred, { ON_ENTER(SYS_getppid) }, ONE_TASK);
	EXPECT_TRUE(whole(run(&self->r, p, "unwind/walker", below_plugin, NULL)));
	STOP(&deferred);
	EXPECT_TRUE(all_whole(&deferred, 1));
	EXPECT_EQ(0, remove_kprobes("walker"));
}

TEST_HARNESS_MAIN
