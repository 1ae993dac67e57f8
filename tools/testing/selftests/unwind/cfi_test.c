// SPDX-License-Identifier: GPL-2.0
/* Call frame information that gcc does not emit, but that other compilers and runtimes do. */
#include <signal.h>

#include "library.h"
#include "reasons.h"

WALKS_FIXTURE(cfi, rmdir(REASONS))
WITH_HEURISTICS(cfi);

/* The reason tells a table's rule from a guess that gives the same frames. */
static void expect_by_table(struct __test_metadata *_metadata, struct walk walk)
{
	EXPECT_TRUE(whole(walk.stack));
	EXPECT_STREQ("none", walk.reason);
}

#define ENTRY_IS_USED(name, cie, rules, code)					\
	LIBRARY(name, cie, rules, NOTE_RETURN code);				\
	TEST_F(cfi, name)							\
	{									\
		void *through = map_library(name);				\
										\
		usleep(50000);							\
		WARM_UP(call_plugin, through);					\
		expect_by_table(_metadata, WALK(call_plugin, through));		\
	}

#ifdef __aarch64__
#define CALL		"blr x9;"
#define CALL_REALIGNED	"mov x10, sp; and sp, x10, -64; str x10, [sp, -16]!; 9: blr x9;" \
			"ldr x10, [sp]; mov sp, x10;"
#else
#define CALL		"call *%rax;"
#define CALL_REALIGNED	"mov %rsp, %rcx; and $-64, %rsp; push %rcx; push %rcx; 9: call *%rax;" \
			"pop %rsp;"
#endif
#define PLAIN_CODE	PUSH_FRAME CALL POP_FRAME

ENTRY_IS_USED(plain_entry, PLAIN_CIE, PLAIN_RULES, PLAIN_CODE)

/* libgcc takes DW_OP_regN for the register's value. Wasmtime's fibers have the second form. */
ENTRY_IS_USED(op_reg, PLAIN_CIE,
	      ".byte 2, 7f - 5f, 0x0f, 3, 0x50 + " DWARF_SP ", 0x23, 16;" SAVED_RULES, PLAIN_CODE)
ENTRY_IS_USED(op_reg_and_deref, PLAIN_CIE,
	      ".byte 2, 9f - 5f, 0x0f, 4, 0x50 + " DWARF_SP ", 0x06, 0x23, 16;" SAVED_RULES,
	      PUSH_FRAME CALL_REALIGNED POP_FRAME)

ENTRY_IS_USED(set_loc, PLAIN_CIE,
	      ".byte 1; .long 7f - .;" PUSHED_RULES ".byte 1; .long 8f - .;" POPPED_RULES,
	      PLAIN_CODE)

/* This version adds the sizes of an address and of a segment selector. */
ENTRY_IS_USED(cie_version_4, ".byte 4; .asciz \"zR\"; .byte 8, 0;" CIE_FACTORS ".byte 1, 0x1b;",
	      PLAIN_RULES, PLAIN_CODE)

ENTRY_IS_USED(unknown_letter, ".byte 1; .asciz \"zRX\";" CIE_FACTORS ".byte 1, 0x1b;",
	      PLAIN_RULES, PLAIN_CODE)
ENTRY_IS_USED(unknown_letter_with_data,
	      ".byte 1; .asciz \"zRX\";" CIE_FACTORS ".byte 3, 0x1b, 0x3f, 0x3f;",
	      PLAIN_RULES, PLAIN_CODE)

/*
 * OCaml 5 gives ordinary functions the augmentation S, as marked_as_signal has it. The rule for
 * a caller of one is that at the return address, and its registers are in no sigcontext.
 */
typeof(*(through_t)NULL) marked_as_signal, rule_starts_at_return, cfa_in_saved_register;

#ifdef __aarch64__
#define PUSHED		".cfi_def_cfa_offset 16; .cfi_offset x29, -16; .cfi_offset x30, -8;"
#define CALL_INNER	"bl inner_marked_as_signal;"
#define CFA_IN_REGISTER(call)								\
	"str x19, [sp, -16]!; .cfi_offset x19, -32; mov x19, sp; .cfi_def_cfa x19, 32;"	\
	"and sp, x19, -256;" call "mov sp, x19; ldr x19, [sp], 16;"
#else
#define PUSHED		".cfi_def_cfa_offset 16; .cfi_offset %rbp, -16; .cfi_offset %rip, -8;"
#define CALL_INNER	"call inner_marked_as_signal;"
#define CFA_IN_REGISTER(call)								\
	"push %rbx; .cfi_offset %rbx, -24; mov %rsp, %rbx; .cfi_def_cfa %rbx, 24;"	\
	"and $-256, %rsp;" call "mov %rbx, %rsp; pop %rbx;"
#endif

#define FUNCTION(name, start, body) \
	asm(THROUGH(name) ".cfi_startproc;" start PUSH_FRAME PUSHED body POP_FRAME ".cfi_endproc")

FUNCTION(marked_as_signal, ".cfi_signal_frame;" NOTE_RETURN, CALL);
FUNCTION(inner_marked_as_signal, ".cfi_signal_frame;" NOTE_INNER_RETURN, CALL);
FUNCTION(rule_starts_at_return, NOTE_RETURN, ".cfi_undefined " DWARF_RA ";" CALL_INNER PUSHED);
FUNCTION(cfa_in_saved_register, NOTE_RETURN, CFA_IN_REGISTER(CALL_INNER));

TEST_F(cfi, signal_letter_on_an_ordinary_function)
{
	expect_by_table(_metadata, WALK(call_plugin, marked_as_signal));
}

TEST_F(cfi, signal_letter_makes_the_return_address_exact)
{
	expect_by_table(_metadata, WALK(call_nested, rule_starts_at_return));
}

TEST_F(cfi, signal_letter_implies_no_sigcontext)
{
	expect_by_table(_metadata, WALK(call_nested, cfa_in_saved_register));
}

#ifdef __aarch64__
/* LLVM emits this for pac-ret+pc. The two hints are paciasp and autiasp. */
ENTRY_IS_USED(set_ra_state, PLAIN_CIE, ".byte 0x2b; .uleb128 2; .sleb128 -200;" PLAIN_RULES,
	      "hint 25;" PUSH_FRAME CALL "ldp x29, x30, [sp], 16; 8: hint 29; ret;")

typeof(*(through_t)NULL) cfa_in_x19, over_a_saved_x19;

FUNCTION(cfa_in_x19, NOTE_RETURN, CFA_IN_REGISTER(CALL));
FUNCTION(over_a_saved_x19, NOTE_RETURN, CFA_IN_REGISTER("bl saves_x19;"));
FUNCTION(saves_x19, NOTE_INNER_RETURN,
	 "str x19, [sp, -16]!; .cfi_def_cfa_offset 32; .cfi_offset x19, -32; mov x19, 5;"
	 CALL "ldr x19, [sp], 16;");

TEST_F(cfi, cfa_in_x19)
{
	expect_by_table(_metadata, WALK(call_plugin, cfa_in_x19));
	expect_by_table(_metadata, WALK(call_nested, over_a_saved_x19));
}

/* As in musl, these have no entry and no nop. The function before the first has an entry. */
void restorer_after_entry(void), restorer_after_gap(void);

#define RESTORER(name)	LABEL(name) "mov x8, " NUMBER(SYS_rt_sigreturn) "; svc 0;"

asm(".text; .p2align 4; .cfi_startproc; ret; .cfi_endproc;" RESTORER(restorer_after_entry)
	"mov x0, 0; ret;" RESTORER(restorer_after_gap));

static opaque void handler(int signal)
{
	raw_syscall(SYS_getppid, 0, 0, 0);
}

TEST_F(cfi, restorer_without_a_nop)
{
	void *restorers[] = { restorer_after_entry, restorer_after_gap };

	for (unsigned int i = 0; i < ARRAY_SIZE(restorers); i++) {
		/* The kernel's struct sigaction, with SA_RESTORER. */
		void *action[4] = { handler, (void *)0x04000000, restorers[i] };
		struct walk walk;

		ASSERT_EQ(0, syscall(SYS_rt_sigaction, SIGUSR1, action, NULL, 8));
		walk = WALK(signal_self, (void *)SIGUSR1);
		ASSERT_TRUE(check_frames(walk.stack, 3, noted));
		EXPECT_EQ((uintptr_t)restorers[i], walk.stack->ips[1]);
		EXPECT_EQ(0xd4000001, *(uint32_t *)(walk.stack->ips[2] - 4)) {
			TH_LOG("the interrupted address does not follow svc");
		}
	}
}

/* As in the vDSO, where the alignment depends on the kernel's configuration and its compiler. */
extern char restorer_0[], restorer_4[], restorer_8[], restorer_12[];

#define RESTORER_AT(n)	".p2align 4; .fill " #n " / 4 + 4, 4, 0xd503201f;" RESTORER(restorer_##n)

asm(".text;" RESTORER_AT(0) RESTORER_AT(4) RESTORER_AT(8) RESTORER_AT(12));

/* The probe stands for the page fault at the first return from a handler. */
TEST_F(cfi, first_instruction_of_a_restorer_after_a_nop)
{
	void *restorers[] = { restorer_0, restorer_4, restorer_8, restorer_12 };

	for (unsigned int i = 0; i < ARRAY_SIZE(restorers); i++) {
		void *action[4] = { handler, (void *)0x04000000, restorers[i] };
		long long guesses = counter("heuristic_walks");

		ASSERT_EQ(0, syscall(SYS_rt_sigaction, SIGUSR1, action, NULL, 8));
		add_probe('p', "restorer", restorers[i]);
		self->r = (struct recording) { &perf_tracer };
		RECORD(&self->r, { { "unwind/restorer" } }, .immediate = variant->immediate);
		descend(3, signal_self, (void *)SIGUSR1);
		STOP(&self->r);
		perf_tracer.close(&self->r);
		append_file(TRACEFS "/uprobe_events", "-:unwind/restorer\n");
		ASSERT_EQ(1, self->r.nr_samples);
		ASSERT_TRUE(check_frames(self->r.samples[0].stack, 2, noted));
		EXPECT_EQ(0xd4000001, *(uint32_t *)(self->r.samples[0].stack->ips[1] - 4));
		EXPECT_EQ(guesses, counter("heuristic_walks"));
	}
}
#endif

TEST_HARNESS_MAIN
