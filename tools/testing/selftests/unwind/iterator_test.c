// SPDX-License-Identifier: GPL-2.0
/* bpf_get_task_stack() for another task, from a BPF iterator. */
#include "bpf_program.h"
#include "btf.h"
#include "synthetic.h"

static pid_t child;

DEFAULTS_FIXTURE(iterator, child ? kill_and_wait(child) : (void)0);

/* The contexts of both iterators have the task as their second member. */
static int load_iterator(const char *target, struct program *p)
{
	struct bpf_insn insns[16], *insn = insns;
	union bpf_attr attr;

	p->results = new_map(BPF_MAP_TYPE_ARRAY, sizeof(struct result), 1, 0);
	INSN(BPF_LDX | BPF_MEM | BPF_DW, 1, 1, 8);
	INSN(BPF_JMP | BPF_JEQ | BPF_K, 1, 0, 8, 0);
	INSN(BPF_LD | BPF_DW | BPF_IMM, 6, BPF_PSEUDO_MAP_VALUE, 0, p->results);
	INSN();
	INSN(BPF_ALU64 | BPF_MOV | BPF_X, 2, 6);
	INSN(BPF_ALU64 | BPF_ADD | BPF_K, 2, 0, 0, offsetof(struct result, ips));
	INSN(BPF_ALU64 | BPF_MOV | BPF_K, 3, 0, 0, DEPTH * 8);
	INSN(BPF_ALU64 | BPF_MOV | BPF_K, 4, 0, 0, p->flags | (p->kernel ? 0 : BPF_F_USER_STACK));
	INSN(BPF_JMP | BPF_CALL, 0, 0, 0, BPF_FUNC_get_task_stack);
	INSN(BPF_STX | BPF_MEM | BPF_DW, 6, 0);
	INSN(BPF_ALU64 | BPF_MOV | BPF_K, 0, 0, 0, 0);
	INSN(BPF_JMP | BPF_EXIT);

	memset(&attr, 0, sizeof(attr));
	attr.prog_type = BPF_PROG_TYPE_TRACING;
	attr.expected_attach_type = BPF_TRACE_ITER;
	attr.attach_btf_id = kernel_function_id(target);
	attr.prog_flags = p->sleepable ? BPF_F_SLEEPABLE : 0;
	attr.insns = (uintptr_t)insns;
	attr.insn_cnt = insn - insns;
	attr.license = (uintptr_t)"GPL";
	return bpf(BPF_PROG_LOAD, attr);
}

/* Run the iterator over the child alone. Returns the helper's last result. */
static long iterate(int program, const struct program *p)
{
	union bpf_iter_link_info info = { .task.tid = child };
	static struct result result;
	union bpf_attr attr;
	int link, fd;
	char byte;

	memset(&attr, 0, sizeof(attr));
	attr.link_create.prog_fd = program;
	attr.link_create.attach_type = BPF_TRACE_ITER;
	attr.link_create.iter_info = (uintptr_t)&info;
	attr.link_create.iter_info_len = sizeof(info);
	link = bpf(BPF_LINK_CREATE, attr);
	memset(&attr, 0, sizeof(attr));
	attr.iter_create.link_fd = link;
	fd = bpf(BPF_ITER_CREATE, attr);
	if (program < 0 || link < 0 || fd < 0 || read(fd, &byte, 1))
		fail("cannot run the iterator");
	look_up(p->results, 0, &result);
	return result.ret;
}

static long run_iterator(const char *target, struct program *p)
{
	return iterate(load_iterator(target, p), p);
}

/* Loading a program does not compile the library, if it is mapped after that. */
static void start_sleeper(void)
{
	char *code = map_copy(IN_MEMORY, BUILD(CHUNK), map_cold);

	child = fork();
	if (!child)
		call_below(&code, 1, (struct call){ SYS_pause });
	wait_until_in(child, SYS_pause);
}

static void expect_sleeper(struct __test_metadata *_metadata, const char *target)
{
	struct program p = { .sleepable = true };
	int program = load_iterator(target, &p);
	long size;

	start_sleeper();
	size = iterate(program, &p);
	EXPECT_EQ(8 * stack_of_program(&p)->nr, size);
	EXPECT_TRUE(whole(stack_of_program(&p)));
}

TEST_F(iterator, over_tasks)
{
	expect_sleeper(_metadata, "bpf_iter_task");
}

TEST_F(iterator, over_files)
{
	expect_sleeper(_metadata, "bpf_iter_task_file");
}

TEST_F(iterator, frames_are_skipped)
{
	struct program p = { .flags = 1, .sleepable = true };

	start_sleeper();
	ASSERT_LT(0, run_iterator("bpf_iter_task", &p));
	EXPECT_TRUE(check_frames(stack_of_program(&p), 0, noted));
	p.flags = 100;
	EXPECT_EQ(-EFAULT, run_iterator("bpf_iter_task", &p));
}

TEST_F(iterator, other_requests_are_answered_as_before)
{
	struct program kernel = { .sleepable = true, .kernel = true }, atomic = {};

	start_sleeper();
	EXPECT_EQ(-EOPNOTSUPP, run_iterator("bpf_iter_task", &atomic));
	ASSERT_LT(0, run_iterator("bpf_iter_task", &kernel));
	EXPECT_TRUE(stack_of_program(&kernel)->ips[0] >> 63);
}

TEST_F(iterator, running_task_is_refused)
{
	child = fork();
	while (!child)
		asm volatile("");
	usleep(200000);
	EXPECT_EQ(-EBUSY, run_iterator("bpf_iter_task", &(struct program){ .sleepable = true }));
}

TEST_HARNESS_MAIN
