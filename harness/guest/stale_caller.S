/* SPDX-License-Identifier: GPL-2.0 */
/*
 * main() calls middle(), which calls a function without an unwind entry, for ever. With WRONG,
 * the entry of middle() names a stale return address, from which a walk still reaches _start.
 */
	.text
	.globl	main
	.type	main, @function
main:	.cfi_startproc
	sub	$8, %rsp
	.cfi_adjust_cfa_offset 8
1:	call	litter
	call	middle
	jmp	1b
	.cfi_endproc

/* Leave a copy of the return address just below it. */
	.type	litter, @function
litter:	.cfi_startproc
	mov	(%rsp), %rax
	mov	%rax, -8(%rsp)
	ret
	.cfi_endproc

	.type	middle, @function
middle:	.cfi_startproc
	sub	$8, %rsp
	.cfi_adjust_cfa_offset 8
#ifdef WRONG
	.cfi_offset %rip, -16
#endif
	call	bare
	add	$8, %rsp
	.cfi_adjust_cfa_offset -8
	.cfi_offset %rip, -8
	ret
	.cfi_endproc

	.p2align 4
	.type	bare, @function
bare:	push	%rbp
	mov	$20, %ebp
1:	dec	%ebp
	jnz	1b
	pop	%rbp
	ret

	.section .note.GNU-stack, "", @progbits
