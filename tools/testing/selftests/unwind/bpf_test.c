// SPDX-License-Identifier: GPL-2.0
/* BPF's stack helpers, in a program without frame pointers. */
#include <limits.h>
#include <linux/bpf.h>
#include <stddef.h>

#include "immediate.h"

#define DEPTH		127
#define STACK_SIZE	(64 * PAGE)

IMMEDIATE_FIXTURE(bpf)

/* The one value of the array that the program writes to. */
struct result {
	int64_t ret;
	union {
		uint64_t			ips[DEPTH];
		struct bpf_stack_build_id	ids[DEPTH];
	};
};

struct program {
	int			helper;
	int			flags;		/* besides BPF_F_USER_STACK */
	enum bpf_prog_type	type;
	bool			sleepable;
	int			results;
	int			stacks;
};

static int bpf(int command, union bpf_attr attr)
{
	return syscall(SYS_bpf, command, &attr, sizeof(attr));
}

static int new_map(int type, unsigned int value_size, unsigned int entries, unsigned int flags)
{
	union bpf_attr attr;

	memset(&attr, 0, sizeof(attr));
	attr.map_type = type;
	attr.key_size = 4;
	attr.value_size = value_size;
	attr.max_entries = entries;
	attr.map_flags = flags;
	return bpf(BPF_MAP_CREATE, attr);
}

static void look_up(int map, uint32_t key, void *value)
{
	union bpf_attr attr;

	memset(&attr, 0, sizeof(attr));
	attr.map_fd = map;
	attr.key = (uintptr_t)&key;
	attr.value = (uintptr_t)value;
	if (bpf(BPF_MAP_LOOKUP_ELEM, attr))
		fail("the map has no entry %d", key);
}

#define INSN(...)	(*insn++ = (struct bpf_insn){ __VA_ARGS__ })

/* result.ret = helper(context or task, result.ips or the stack map, ...) */
static int load_program(struct program *p)
{
	bool build_id = p->flags & BPF_F_USER_BUILD_ID;
	unsigned int size = DEPTH * (build_id ? sizeof(struct bpf_stack_build_id) : 8);
	struct bpf_insn insns[32], *insn = insns;
	union bpf_attr attr;

	p->results = new_map(BPF_MAP_TYPE_ARRAY, sizeof(struct result), 1, 0);
	p->stacks = new_map(BPF_MAP_TYPE_STACK_TRACE, size, 16,
			    build_id ? BPF_F_STACK_BUILD_ID : 0);

	if (p->helper == BPF_FUNC_get_task_stack) {
		INSN(BPF_JMP | BPF_CALL, 0, 0, 0, BPF_FUNC_get_current_task_btf);
		INSN(BPF_ALU64 | BPF_MOV | BPF_X, 1, 0);
	}
	INSN(BPF_LD | BPF_DW | BPF_IMM, 6, BPF_PSEUDO_MAP_VALUE, 0, p->results);
	INSN();
	if (p->helper == BPF_FUNC_get_stackid) {
		INSN(BPF_LD | BPF_DW | BPF_IMM, 2, BPF_PSEUDO_MAP_FD, 0, p->stacks);
		INSN();
		INSN(BPF_ALU64 | BPF_MOV | BPF_K, 3, 0, 0,
		     BPF_F_USER_STACK | (p->flags & ~BPF_F_USER_BUILD_ID));
	} else {
		INSN(BPF_ALU64 | BPF_MOV | BPF_X, 2, 6);
		INSN(BPF_ALU64 | BPF_ADD | BPF_K, 2, 0, 0, offsetof(struct result, ips));
		INSN(BPF_ALU64 | BPF_MOV | BPF_K, 3, 0, 0, size);
		INSN(BPF_ALU64 | BPF_MOV | BPF_K, 4, 0, 0, BPF_F_USER_STACK | p->flags);
	}
	INSN(BPF_JMP | BPF_CALL, 0, 0, 0, p->helper);
	INSN(BPF_STX | BPF_MEM | BPF_DW, 6, 0);
	INSN(BPF_ALU64 | BPF_MOV | BPF_K, 0, 0, 0, 0);
	INSN(BPF_JMP | BPF_EXIT);

	memset(&attr, 0, sizeof(attr));
	attr.prog_type = p->type;
	attr.prog_flags = p->sleepable ? BPF_F_SLEEPABLE : 0;
	attr.insns = (uintptr_t)insns;
	attr.insn_cnt = insn - insns;
	attr.license = (uintptr_t)"GPL";
	return bpf(BPF_PROG_LOAD, attr);
}

/* Run the program at @event while @leaf runs, and return the stack that it got. */
static struct stack *run(struct recording *r, struct program p, const char *event, step_t leaf,
			 void *arg)
{
	int fd = load_program(&p);
	struct stack *stack = new_stack();
	static struct result result;

	if (fd < 0)
		fail("cannot load the program: %m");
	RECORD(r, { { event } }, ONE_TASK, .immediate = true, .bpf_program = fd);
	descend(20, leaf, arg);
	perf_tracer.close(r);

	look_up(p.results, 0, &result);
	if (result.ret < 0)
		fail("the helper returns %d", (int)result.ret);
	if (p.helper == BPF_FUNC_get_stackid)
		look_up(p.stacks, result.ret, result.ips);
	for (; stack->nr < DEPTH; stack->nr++) {
		const struct bpf_stack_build_id *id = &result.ids[stack->nr];
		uint64_t *ip = &stack->ips[stack->nr];

		*ip = result.ips[stack->nr];
		if (p.flags & BPF_F_USER_BUILD_ID)
			*ip = id->status == BPF_STACK_BUILD_ID_VALID ? id->offset : 0;
		if (!*ip)
			break;
	}
	return stack;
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
	if (access("/sys/kernel/btf/vmlinux", F_OK))
		SKIP(return, "needs CONFIG_DEBUG_INFO_BTF");
	expect_stacks(_metadata, &self->r, BPF_FUNC_get_task_stack);
}
#endif

static char *shared_stack;

static opaque long drop_outer_frames(void *through)
{
	FRAME();

	madvise(shared_stack + STACK_SIZE - 8 * PAGE, 8 * PAGE, MADV_DONTNEED);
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
	let_settle(temporary("so"));
	add_probe('p', "entry", noted_syscall);

	EXPECT_TRUE(whole(run(&self->r, p, "unwind/entry", on_shared_stack, through)));
	p.sleepable = false;
	EXPECT_FALSE(has_frames(run(&self->r, p, "unwind/entry", on_shared_stack, through), 1,
				noted));
	append_file(TRACEFS "/uprobe_events", "-:unwind/entry\n");
	unlink(temporary("so"));
}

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
