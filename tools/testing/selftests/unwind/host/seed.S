/* SPDX-License-Identifier: GPL-2.0 */
/* Functions with every kind of row that the parsers know, for fuzzing and for comparison. */
#ifdef __x86_64__
#define SP	7
#define FP	6
#define IP	16
#define WORD	8
#else
#define SP	4
#define FP	5
#define IP	8
#define WORD	4
#endif

/* Room for the fuzzer's stride. */
#define ROW	.skip 13, 0x90

	.text
	.globl _start
_start:	.cfi_startproc
	.cfi_undefined IP
	ROW
	.cfi_endproc

framed:	.cfi_startproc
	ROW; .cfi_def_cfa_offset 2 * WORD; .cfi_offset FP, -2 * WORD
	ROW; .cfi_def_cfa_register FP; .cfi_offset 3, -3 * WORD
	ROW; .cfi_remember_state; .cfi_def_cfa SP, WORD; .cfi_restore FP
	ROW; .cfi_restore_state
	ROW
	.cfi_endproc

big:	.cfi_startproc
	ROW; .cfi_def_cfa_offset 1000
	.skip 260, 0x90; .cfi_def_cfa_offset 200000
	ROW
	.cfi_endproc

in_registers:
	.cfi_startproc
	ROW; .cfi_def_cfa 1, 0
	ROW; .cfi_register IP, 2
	ROW
	.cfi_endproc

realigned:
	.cfi_startproc
	ROW; .cfi_escape 0x10, FP, 2, 0x70 + FP, 0		/* fp at fp + 0 */
	ROW; .cfi_escape 0x0f, 3, 0x70 + FP, 0x78, 0x06		/* cfa = *(fp - 8) */
	ROW
	.cfi_endproc

with_addend:
	.cfi_startproc
	ROW; .cfi_escape 0x0f, 5, 0x70 + SP, 16, 0x06, 0x23, 8	/* cfa = *(sp + 16) + 8 */
	ROW
	.cfi_endproc

	.p2align 4
plt:	.cfi_startproc
	.cfi_escape 0x0f, 11, 0x70 + SP, WORD, 0x70 + IP, 0
	.cfi_escape 0x3f, 0x1a, 0x3b, 0x2a, 0x33, 0x24, 0x22
	.skip 32, 0x90
	.cfi_endproc

trampoline:
	.cfi_startproc
	.cfi_signal_frame
	.cfi_escape 0x0f, 3, 0x70 + SP, 32, 0x06
	.cfi_escape 0x10, IP, 2, 0x70 + SP, 40
	ROW
	.cfi_endproc

	.section .note.GNU-stack, "", @progbits
