// SPDX-License-Identifier: GPL-2.0
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "stack.h"
#include "util.h"

__thread struct callers callers;
struct stack *noted;

static __attribute__((__constructor__)) void share_noted(void)
{
	noted = mmap(NULL, sizeof(*noted), PROT_READ | PROT_WRITE,
		     MAP_SHARED | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
	if (noted == MAP_FAILED)
		abort();
}

opaque unsigned int enter_frame(void *return_address)
{
	if (callers.nr == MAX_FRAMES)
		abort();
	callers.ips[callers.nr] = (uintptr_t)return_address;
	return callers.nr++;
}

opaque void leave_frame(unsigned int *depth)
{
	callers.nr = *depth;
}

opaque void note_callers(struct stack *to)
{
	unsigned int i;

	for (i = 0; i < callers.nr; i++)
		to->ips[i] = callers.ips[callers.nr - 1 - i];
	to->nr = callers.nr;
}

/* Three calls that the compiler cannot fold, so that neighbouring frames differ. */
opaque long descend(unsigned int depth, step_t leaf, void *arg)
{
	FRAME();
	long ret;

	if (depth <= 1) {
		ret = leaf(arg);
	} else if (depth % 3 == 0) {
		ret = descend(depth - 1, leaf, arg);
		asm volatile("nop");
	} else if (depth % 3 == 1) {
		ret = descend(depth - 1, leaf, arg);
		asm volatile("nop; nop");
	} else {
		ret = descend(depth - 1, leaf, arg);
		asm volatile("nop; nop; nop");
	}
	return ret;
}

opaque long descend_fat(unsigned int depth, step_t leaf, void *arg)
{
	FRAME();
	char padding[PAGE + 900];

	asm volatile("" : : "r"(padding) : "memory");
	return depth <= 1 ? leaf(arg) : descend_fat(depth - 1, leaf, arg);
}

#if defined(__aarch64__)
asm(".text; .globl call_on_stack; call_on_stack: .cfi_startproc;" ASM_ENTER
	"mov sp, x0; mov x0, x2; blr x1;" ASM_LEAVE ".cfi_endproc");
#elif defined(__x86_64__)
asm(".text; .globl call_on_stack; call_on_stack: .cfi_startproc;"
	"push %rbp; .cfi_def_cfa_offset 16; .cfi_offset %rbp, -16;"
	"mov %rsp, %rbp; .cfi_def_cfa_register %rbp;"
	"mov %rdi, %rsp; mov %rdx, %rdi; call *%rsi;"
	"leave; .cfi_def_cfa %rsp, 8; ret; .cfi_endproc");
#else
asm(".text; .globl call_on_stack; call_on_stack: .cfi_startproc;"
	"push %ebp; .cfi_def_cfa_offset 8; .cfi_offset %ebp, -8;"
	"mov %esp, %ebp; .cfi_def_cfa_register %ebp;"
	"mov 8(%ebp), %esp; sub $12, %esp; push 16(%ebp); call *12(%ebp);"
	"leave; .cfi_def_cfa %esp, 4; .cfi_restore %ebp; ret; .cfi_endproc");
#endif

#if defined(__aarch64__)
asm(".text; .p2align 4; nop; .globl getppid_with_fp;"
	"getppid_with_fp: mov x9, x29; mov x29, x0;" ASM_GETPPID "mov x29, x9; ret");
#elif defined(__x86_64__)
asm(".text; .p2align 4; nop; .globl getppid_with_fp;"
	"getppid_with_fp: push %rbp; mov %rdi, %rbp;" ASM_GETPPID "pop %rbp; ret");
#else
asm(".text; .p2align 4; nop; .globl getppid_with_fp;"
	"getppid_with_fp: push %ebp; mov 8(%esp), %ebp;" ASM_GETPPID "pop %ebp; ret");
#endif

static opaque long fill_fat_stack(void *arg)
{
	FRAME();
	struct fat_stack *fat = arg;

	return descend_fat(fat->depth, fat->leaf, fat->arg);
}

opaque long on_fat_stack(void *arg)
{
	FRAME();
	struct fat_stack *fat = arg;

	enter_frame(NULL);
	return call_on_stack(fat->top, fill_fat_stack, fat);
}

opaque long noted_syscall(void *arg)
{
	FRAME();
	struct call *call = arg;

	NOTE();
	return raw_syscall(call->nr, call->a, call->b, call->c);
}

opaque long signal_self(void *signal)
{
	FRAME();
	pid_t pid = getpid();

	NOTE();
	return raw_syscall(SYS_kill, pid, (long)signal, 0);
}

bool has_frames(const struct stack *got, unsigned int from, const struct stack *want)
{
	unsigned int i;

	if (!want->nr || got->nr < from + want->nr)
		return false;
	/* 0 stands for a frame whose address the program cannot note. */
	for (i = 0; i < want->nr; i++) {
		if (want->ips[i] && got->ips[from + i] != want->ips[i])
			return false;
	}
	return true;
}

bool check_frames(const struct stack *got, unsigned int from, const struct stack *want)
{
	unsigned int i;

	if (has_frames(got, from, want))
		return true;

	printf("# got %u frames, and wanted %u from frame %u on:\n", got->nr, want->nr, from);
	for (i = 0; i < 24 && (i < got->nr || i < from + want->nr); i++) {
		printf("# %3u: %16" PRIx64 " %16" PRIx64 "\n", i, i < got->nr ? got->ips[i] : 0,
		       i >= from && i < from + want->nr ? want->ips[i - from] : 0);
	}
	fflush(stdout);
	return false;
}
