// SPDX-License-Identifier: GPL-2.0
/* Timer samples while the kernel handles uprobes, and in the code that it adds for them. */
#include <limits.h>

#include "base.h"
#include "immediate.h"

#define SAMPLES		500

static void remove_probes(void)
{
	append_file(TRACEFS "/uprobe_events", "-:unwind/probe\n");
	append_file(TRACEFS "/kprobe_events", "-:unwind/window\n");
}

BOTH_WALKS_FIXTURE(probes, remove_probes());

long call_probed(void *rounds);
extern char probed[], probed_sub[], probed_nop[], probed_call[], after_call[];
extern char call_probed_end[];

#ifdef __aarch64__
/* The kernel emulates the adr, and steps the sub out of line. */
asm(".text;" LABEL(probed) ".cfi_startproc; adr x9, .;"
	LABEL(probed_sub) "sub sp, sp, 32; .cfi_def_cfa_offset 32; add sp, sp, 32;"
	".cfi_def_cfa_offset 0; ret; .cfi_endproc;"
	LABEL(call_probed) ".cfi_startproc; stp x19, x30, [sp, -16]!; .cfi_def_cfa_offset 16;"
	".cfi_offset x30, -8; mov x19, x0;"
	LABEL(probed_call) "1: bl probed;"
	LABEL(after_call) "subs x19, x19, 1; b.ne 1b; ldp x19, x30, [sp], 16;"
	".cfi_def_cfa_offset 0; .cfi_restore x30; ret; .cfi_endproc;"
	LABEL(call_probed_end));
#else
/* The kernel emulates the push, and steps the sub out of line. */
asm(".text; .p2align 6; probed: .cfi_startproc;"
	"push %rbx; .cfi_def_cfa_offset 16; .cfi_offset %rbx, -16;"
	"probed_sub: sub $24, %rsp; .cfi_def_cfa_offset 40;"
	"probed_nop: .byte 0x66, 0x2e, 0x0f, 0x1f, 0x84, 0, 0, 0, 0, 0;"
	"add $24, %rsp; .cfi_def_cfa_offset 16;"
	"pop %rbx; .cfi_def_cfa_offset 8; ret; .cfi_endproc;"
	"call_probed: .cfi_startproc; push %rbx; .cfi_def_cfa_offset 16; .cfi_offset %rbx, -16;"
	"mov %rdi, %rbx; probed_call: 1: call probed; after_call: dec %rbx; jnz 1b;"
	"pop %rbx; .cfi_def_cfa_offset 8; ret; .cfi_endproc; call_probed_end:");
#endif

static opaque long call_often(void *unused)
{
	FRAME();

	enter_frame(NULL);
	NOTE();
	return call_probed((void *)5000);
}

/*
 * Samples in the rest of the program do not count. A few instructions of the kernel
 * update the registers one by one, so up to 1% of the others may be wrong. Returns how many are.
 */
static unsigned int expect_stacks(struct __test_metadata *_metadata, struct recording *r,
				  bool immediate, char kind, void *address)
{
	extern char __executable_start[], etext[];
	unsigned int right = 0, wrong = 0;

	add_probe(kind, "probe", address);
	RECORD(r, { { "cpu-clock" }, { "unwind/probe", "common_pid == 0" } }, ONE_TASK,
	       .pages = 512, .period = 1000000, .immediate = immediate);
	while (r->records.nr < (immediate ? 1 : 2) * SAMPLES) {
		descend(10, call_often, NULL);
		perf_collect(r);
	}
	STOP(r);

	for (unsigned int i = 0; i < r->nr_samples; i++) {
		const struct stack *stack = r->samples[i].stack;
		uint64_t ip = stack->nr ? stack->ips[0] : 0;
		Dl_info library;

		/* A uretprobe replaces the return address a moment before it records it. */
		if (immediate && kind == 'r' && ip == (uintptr_t)probed && stack->nr == 1)
			continue;
		if (is_in(ip, probed, call_probed)) {
			if (has_frames(stack, 2, noted) && stack->ips[1] == (uintptr_t)after_call)
				right++;
			else
				wrong++;
		} else if (is_in(ip, call_probed, call_probed_end)) {
			if (has_frames(stack, 1, noted))
				right++;
			else
				wrong++;
		} else if (!is_in(ip, __executable_start, etext) && !dladdr((void *)ip, &library)) {
			wrong++;
		}
	}
	TH_LOG("%u right, %u wrong", right, wrong);
	EXPECT_LT(SAMPLES / 4, right);
	EXPECT_GE(right / 100, wrong);
	return wrong;
}

TEST_F(probes, emulated_instruction)
{
	EXPECT_EQ(0, expect_stacks(_metadata, &self->r, variant->immediate, 'p', probed));
}

TEST_F(probes, emulated_call)
{
	EXPECT_EQ(0, expect_stacks(_metadata, &self->r, variant->immediate, 'p', probed_call));
}

TEST_F(probes, instruction_out_of_line)
{
	expect_stacks(_metadata, &self->r, variant->immediate, 'p', probed_sub);
}

TEST_F(probes, return_trampoline)
{
	expect_stacks(_metadata, &self->r, variant->immediate, 'r', probed);
}

/* The kernel calls this function between replacing a return address and recording it. */
TEST_F(probes, inside_another_uretprobe)
{
	char path[PATH_MAX];
	uint64_t offset = file_offset_of((uintptr_t)call_probed, path);
	const struct stack *stack;

	add_probe('r', "probe", probed);
	ASSERT_EQ(0, append_file(TRACEFS "/uprobe_events",
				 text("r:unwind/probe %s:%#lx\n", path, offset)));
	add_kprobe("window", "arch_uretprobe_is_alive");
	RECORD(&self->r, { { "unwind/window" }, { "unwind/probe", "common_pid == 0" } }, ONE_TASK,
	       .immediate = variant->immediate);
	call_probed((void *)1);
	STOP(&self->r);
	ASSERT_LT(0, self->r.nr_samples);
	stack = self->r.samples[0].stack;
	EXPECT_EQ((uintptr_t)probed, stack->ips[0]);
	if (!variant->immediate || stack->nr > 1)
		EXPECT_EQ((uintptr_t)after_call, stack->ips[1]);
}

#ifdef __x86_64__
#if PROBES_LONG_NOP
TEST_F(probes, long_nop)
{
	expect_stacks(_metadata, &self->r, variant->immediate, 'p', probed_nop);
}
#endif

/* The system call of the trampoline and the probe's own event are one position. */
TEST_F(probes, one_cookie_for_the_return)
{
	add_probe('r', "probe", probed);
	RECORD(&self->r, { ON_ENTER(335), { "unwind/probe" } }, ONE_TASK);
	call_probed((void *)1);
	STOP(&self->r);
	ASSERT_EQ(2, self->r.nr_samples);
	EXPECT_EQ(1, self->r.nr_records);
	for (int i = 0; i < 2; i++) {
		ASSERT_TRUE(self->r.samples[i].delivered);
		EXPECT_EQ((uintptr_t)after_call, self->r.samples[i].stack->ips[0]);
	}
}
#endif

TEST_HARNESS_MAIN
