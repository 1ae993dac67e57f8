/* SPDX-License-Identifier: GPL-2.0 */
/* Two chains of functions, each of which calls the next. The last calls its argument. */
#include "chain.h"

#ifdef __aarch64__
#define ARGUMENT	x0

	.macro call callee
	.ifc \callee, x0
	blr	x0
	.else
	bl	\callee
	.endif
	.endm

	.macro function callee, fp
	.p2align 5
1:	.cfi_startproc
	stp	x29, x30, [sp, -48]!
	.cfi_def_cfa_offset 48
	.cfi_offset x29, -48
	.cfi_offset x30, -40
	mov	x29, \fp
	call	\callee
	ldp	x29, x30, [sp], 48
	.cfi_def_cfa_offset 0
	.cfi_restore x29
	.cfi_restore x30
	ret
	.cfi_endproc
	.endm

	.macro with_fp callee
	function \callee, sp
	.endm

	.macro without_fp callee
	function \callee, 1
	.endm
#else
#define ARGUMENT	*%rdi

	.macro with_fp callee
	.p2align 5
1:	.cfi_startproc
	push	%rbp
	.cfi_def_cfa_offset 16
	.cfi_offset %rbp, -16
	mov	%rsp, %rbp
	.cfi_def_cfa_register %rbp
	sub	$32, %rsp
	call	\callee
	leave
	.cfi_def_cfa %rsp, 8
	ret
	.cfi_endproc
	.endm

	/* As a compiler has it: rbp and rbx are saved, because they are ordinary registers. */
	.macro without_fp callee
	.p2align 5
1:	.cfi_startproc
	push	%rbp
	.cfi_def_cfa_offset 16
	.cfi_offset %rbp, -16
	push	%rbx
	.cfi_def_cfa_offset 24
	.cfi_offset %rbx, -24
	sub	$24, %rsp
	.cfi_def_cfa_offset 48
	mov	$1, %ebp
	call	\callee
	add	$24, %rsp
	.cfi_def_cfa_offset 24
	pop	%rbx
	.cfi_def_cfa_offset 16
	pop	%rbp
	.cfi_def_cfa_offset 8
	ret
	.cfi_endproc
	.endm
#endif

	.macro chain name, function
	.globl \name
	.p2align 5
\name:
	.rept CHAIN_DEPTH - 1
	\function 1f
	.endr
	\function ARGUMENT
	.endm

	.text
	chain chain_fp, with_fp
	chain chain_no_fp, without_fp

	.section .note.GNU-stack, "", %progbits
