/* SPDX-License-Identifier: GPL-2.0 */
/* A BPF program that takes a stack with one of the helpers, and leaves it in a map. */
#ifndef BPF_PROGRAM_H
#define BPF_PROGRAM_H

#include <linux/bpf.h>
#include <stddef.h>
#include <string.h>
#include <unistd.h>

#include "fixture.h"

#define DEPTH		127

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
	bool			kernel;		/* without BPF_F_USER_STACK */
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
static inline int load_program(struct program *p)
{
	bool build_id = p->flags & BPF_F_USER_BUILD_ID;
	unsigned int size = DEPTH * (build_id ? sizeof(struct bpf_stack_build_id) : 8);
	int flags = p->flags | (p->kernel ? 0 : BPF_F_USER_STACK);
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
		INSN(BPF_ALU64 | BPF_MOV | BPF_K, 3, 0, 0, flags & ~BPF_F_USER_BUILD_ID);
	} else {
		INSN(BPF_ALU64 | BPF_MOV | BPF_X, 2, 6);
		INSN(BPF_ALU64 | BPF_ADD | BPF_K, 2, 0, 0, offsetof(struct result, ips));
		INSN(BPF_ALU64 | BPF_MOV | BPF_K, 3, 0, 0, size);
		INSN(BPF_ALU64 | BPF_MOV | BPF_K, 4, 0, 0, flags);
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

/* The stack that the program took last. */
static inline struct stack *stack_of_program(const struct program *p)
{
	struct stack *stack = new_stack();
	static struct result result;

	look_up(p->results, 0, &result);
	if (result.ret < 0)
		fail("the helper returns %d", (int)result.ret);
	if (p->helper == BPF_FUNC_get_stackid)
		look_up(p->stacks, result.ret, result.ips);
	for (; stack->nr < DEPTH; stack->nr++) {
		const struct bpf_stack_build_id *id = &result.ids[stack->nr];
		uint64_t *ip = &stack->ips[stack->nr];

		*ip = result.ips[stack->nr];
		if (p->flags & BPF_F_USER_BUILD_ID)
			*ip = id->status == BPF_STACK_BUILD_ID_VALID ? id->offset : 0;
		if (!*ip)
			break;
	}
	return stack;
}

#endif /* BPF_PROGRAM_H */
