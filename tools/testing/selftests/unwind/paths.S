/* SPDX-License-Identifier: GPL-2.0 */
/* The functions of paths.h. The path is in r9 or x9, and the frame pointer is always 1. */
#include <sys/syscall.h>

#include "paths.h"

#define IOC_ENABLE	0x2400
#define IOC_DISABLE	0x2401

	.macro note_return
.Lreturn\@:
	.pushsection .data.rel.ro, "aw"
	.quad	.Lreturn\@
	.popsection
	.endm

#ifdef __aarch64__
	.macro push_frame size
	stp	x29, x30, [sp, -\size]!
	.cfi_def_cfa_offset \size
	.cfi_offset x29, -\size
	.cfi_offset x30, 8 - \size
	mov	x29, 1
	.endm

	.macro pop_frame size
	ldp	x29, x30, [sp], \size
	.cfi_def_cfa_offset 0
	.cfi_restore x29
	.cfi_restore x30
	ret
	.endm

	.macro call_level level
	ubfx	x0, x9, 2 * (\level), 2
	adr	x1, .Lfunctions + (\level) * PATH_CHOICES * PATH_STRIDE
	mov	x2, PATH_STRIDE
	madd	x0, x0, x2, x1
	blr	x0
	note_return
	.endm

	.macro leaf
	tbz	x9, 63, 1f
	mov	x8, SYS_getppid
	svc	0
1:	ret
	.endm

	.macro switch_event request
	mov	x0, x10
	mov	x1, \request
	mov	x2, 0
	mov	x8, SYS_ioctl
	svc	0
	.endm

	.macro follow
	str	x30, [x3]
	push_frame 16
	mov	x10, x0
	mov	x11, x1
	mov	x12, x2
	switch_event IOC_ENABLE
1:	mov	x13, NR_PATHS - 1
2:	ldr	x9, [x11, x13, lsl 3]
	call_level 0
	subs	x13, x13, 1
	b.pl	2b
	subs	x12, x12, 1
	b.ne	1b
	switch_event IOC_DISABLE
	pop_frame 16
	.endm
#else
	.macro push_frame size
	push	%rbp
	.cfi_def_cfa_offset 16
	.cfi_offset %rbp, -16
	sub	$\size, %rsp
	.cfi_def_cfa_offset 16 + \size
	mov	$1, %ebp
	.endm

	.macro pop_frame size
	add	$\size, %rsp
	.cfi_def_cfa_offset 16
	pop	%rbp
	.cfi_def_cfa_offset 8
	.cfi_restore %rbp
	ret
	.endm

	.macro call_level level
	mov	%r9, %rax
	shr	$2 * (\level), %rax
	and	$PATH_CHOICES - 1, %eax
	imul	$PATH_STRIDE, %eax
	lea	.Lfunctions + (\level) * PATH_CHOICES * PATH_STRIDE(%rip), %rcx
	add	%rcx, %rax
	call	*%rax
	note_return
	.endm

	.macro leaf
	test	%r9, %r9
	jns	1f
	mov	$SYS_getppid, %eax
	syscall
1:	ret
	.endm

	.macro switch_event request
	mov	$\request, %esi
	xor	%edx, %edx
	mov	$SYS_ioctl, %eax
	syscall
	.endm

	.macro follow
	mov	(%rsp), %rax
	mov	%rax, (%rcx)
	push_frame 16
	mov	%rsi, %r8
	mov	%rdx, %r10
	switch_event IOC_ENABLE
1:	mov	$NR_PATHS - 1, %esi
2:	mov	(%r8, %rsi, 8), %r9
	call_level 0
	dec	%esi
	jns	2b
	dec	%r10
	jnz	1b
	switch_event IOC_DISABLE
	pop_frame 16
	.endm
#endif

	.macro function level, size
	.balign	PATH_STRIDE
	.cfi_startproc
	.if \level == PATH_LEVELS - 1
	leaf
	.else
	push_frame \size
	call_level \level + 1
	pop_frame \size
	.endif
	.cfi_endproc
	.endm

	.section .data.rel.ro, "aw"
	.balign	8
	.globl	path_returns
path_returns:

	.text
	.globl	follow_paths, path_functions
follow_paths:
	.cfi_startproc
	follow
	.cfi_endproc

	.balign	PATH_STRIDE
path_functions:
.Lfunctions:
	.set	level, 0
	.rept	PATH_LEVELS
	.irp	size, 16, 32, 64, 112
	function level, \size
	.endr
	.set	level, level + 1
	.endr

	.section .note.GNU-stack, "", %progbits
