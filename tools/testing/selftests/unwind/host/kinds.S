/* SPDX-License-Identifier: GPL-2.0 */
/*
 * x86-64 code without tables, and the rules that must be derived from it. It is never run.
 * A rule is written as "derived -p" prints it: the CFA, then the caller's frame pointer.
 */
	.macro expect rule, title
"expect \rule \title":
	.endm

/* Start a new chunk, with traps in all that is decoded before it. A fuzzer's seed is small. */
	.macro new_chunk
#ifndef AS_SEED
	.fill 8192, 1, 0xcc
	.p2align 15, 0xcc
#endif
	.endm

	.text
	.globl _start
_start:	xor %ebp, %ebp
	pop %rsi
	and $-16, %rsp
	expect "end", "the entry point of a process"
	call returns
	hlt

returns:
	expect "sp+8,fp+0,start", "the first byte of a function"
	ret

clone:	syscall
	test %eax, %eax
	jnz 1f
	xor %ebp, %ebp
	pop %rdi
	expect "end", "the entry point of a thread"
	call *%r9
	hlt
	expect "sp+8,fp+0", "the parent of that thread"
1:	ret

	.p2align 4, 0xcc
schedule:
	mov %rsp, 8(%r14)
	mov 56(%r14), %rsp
	push %rax
	expect "end", "a stack that is never left"
	call *%r12
	pop %rax
	jmp returns

	.p2align 4, 0xcc
loses_sp:
	sub $40, %rsp
	and $-16, %rsp
	call *%rax
	push %rax
	call *%rbx
	pop %rax
	expect "end", "a stack pointer that is aligned without a copy"
	call *%rcx
	ret

	.p2align 4, 0xcc
switch_and_back:
	push %rbp
	mov %rsp, %rbp
	mov 56(%rdx), %rsp
	expect "fp+16,*cfa-16", "a stack that is left again"
	call *%rdi
	mov 56(%rax), %rsp
	pop %rbp
	ret

	.p2align 4, 0xcc
resume:	push %rbp
	mov %rsp, %rbp
	mov (%rdi), %rsp
	mov 8(%rdi), %rbp
	expect "unknown", "a saved context is no end of the stack"
	call returns
	ud2

	.p2align 4, 0xcc
free_array:
	push %rbp
	mov %rsp, %rbp
	mov %rsp, %rbx
	sub %rdi, %rsp
	mov %rbx, %rsp
	expect "fp+16,*cfa-16", "a restored stack pointer is no end of the stack"
	call *%rax
	ud2

/* The branch at its start leads to a call that is made without a frame. */
	.p2align 4, 0xcc
grows_its_stack:
	cmp 16(%r14), %rsp
	jbe 2f
	sub $24, %rsp
	mov %rbp, 16(%rsp)
	lea 16(%rsp), %rbp
	expect "fp+16,*cfa-16", "a frame record that is set up by moves"
1:	call returns
	jmp 1b
	expect "sp+8,fp+0", "the call that grows a stack"
2:	call *%rdx
	jmp grows_its_stack

	.p2align 4, 0xcc
data_in_fp:
	push %rbp
	mov %rsp, %rbp
1:	mov (%rsi), %rbp
	expect "sp+16,*cfa-16", "a frame pointer that is then used for data"
	dec %rdi
	jnz 1b
	pop %rbp
	ret

	.p2align 4, 0xcc
with_fma4:
	push %rbx
	vfmaddps %xmm14, %xmm3, %xmm6, %xmm0
	expect "sp+16,fp+0", "an instruction that the kernel's decoder lacks"
	pop %rbx
	ret

	.byte 0, 0, 0
after_zeroes:
	push %rbx
	expect "sp+16,fp+0", "a function after an odd number of zeroes"
	call *%rax
	ud2

/* This starts an instruction of ten bytes. */
	.byte 0x48, 0xb8
after_data:
	push %rbx
	push %rbp
	expect "sp+24,*cfa-24", "decoding resumes at the target of a later call"
	syscall
	jmp *%rax
	.fill 8, 1, 0xcc
	call after_data
	ud2

	.p2align 4, 0xcc
conflicting:
	push %rbx
	expect "unknown", "two epilogues that disagree"
	test %eax, %eax
	jz 1f
	pop %rbx
	ret
1:	add $24, %rsp
	ret

	expect "signal", "the byte before a signal trampoline"
	nop
	mov $15, %eax
	syscall

/* The cold parts of two functions. The first ends in a call that does not return. */
	new_chunk
	expect "sp+48,*cfa-16", "a cold part that jumps back"
1:	call returns
	jmp 4f
	expect "unknown", "a cold part that does not return"
2:	call *slot(%rip)
	expect "sp+16,fp+0", "the cold part after that"
3:	call returns
	jmp 5f

	.rept 3
	new_chunk
	.endr
	push %rbp
	sub $32, %rsp
	jz 1b
	js 2b
4:	add $32, %rsp
	pop %rbp
	ret
	push %rbx
	jz 3b
5:	pop %rbx
	ret

/* A runtime that keeps frame pointers, and enters its code by jumps. */
	new_chunk
	push %rbp
	mov %rsp, %rbp
	call returns
	leave
	ret
	push %rax
	expect "fp+16,*cfa-16", "a push in a runtime's code is no prologue"
	call *%rbx
	jmp *%rcx
1:	push %rax
	expect "none", "the rest of its code is left to the frame pointer"
	jz 1b
	jmp *%rcx

/* Assembly that calls its own subroutines, and a function that is only a tail call. */
	new_chunk
1:	ret
	.p2align 4
	expect "sp+8,fp+0,start", "a function that is only an indirect jump"
	jmp *%rdx
	.p2align 4
	lea (%rsi,%rsi,2), %r8
	call 1b
	expect "sp+8,fp+0", "calls without a frame"
	lea (%rdi,%rsi,4), %rdi
	call 1b
	ret
	.p2align 4
	mov %rsp, %rcx
	and $-32, %rsp
	expect "reg+8,fp+0", "a subroutine keeps the register that holds sp"
	call 1b
	mov %rcx, %rsp
	ret

	new_chunk
2:	ud2
	.p2align 4
	push %rbx
	jz 3f
	pop %rbx
	ret
3:	call 2b
	.p2align 4
	expect "sp+8,fp+0,start", "an indirect jump after a call that does not return"
	jmp *%rdx
	.p2align 4
	ret

/* The linker puts this at the end of the executable segment. */
	.section .rodata
	new_chunk
slot:	push %rbx
	expect "none", "data in an executable segment is not decoded"
	pop %rbx
	ret
	new_chunk

	.section .note.GNU-stack, "", @progbits
