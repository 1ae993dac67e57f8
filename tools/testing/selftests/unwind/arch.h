/* SPDX-License-Identifier: GPL-2.0 */
/* What the tests need to know of x86-64, i386 and arm64. */
#ifndef ARCH_H
#define ARCH_H

#include <sys/cdefs.h>
#include <sys/syscall.h>

#define STRING(x)	#x
#define NUMBER(x)	STRING(x)

/* A label whose address C takes. On arm64, binutils 2.40 gives a local one a wrong GOT entry. */
#define LABEL(name)	".globl " #name "; " #name ":"

#ifdef __aarch64__
/* The C library's functions of these names make these calls. */
#define SYS_pause	SYS_ppoll
#define SYS_epoll_wait	SYS_epoll_pwait
#define PAUSE_EVENT	"syscalls/sys_enter_ppoll"
#define TIMER_EVENT	"irq/irq_handler_entry"

/* A signal frame has a frame record, which holds the link register of the interrupted code. */
#define SIGNAL_RECORDS	1
#define context_ip(context)	(((ucontext_t *)(context))->uc_mcontext.pc)

/* For functions in assembly. The first two come with their unwind information. */
#define ASM_ENTER	"stp x29, x30, [sp, -16]!; .cfi_def_cfa_offset 16; .cfi_offset x29, -16;" \
			".cfi_offset x30, -8; mov x29, sp; .cfi_def_cfa_register x29;"
#define ASM_LEAVE	"mov sp, x29; ldp x29, x30, [sp], 16; .cfi_def_cfa sp, 0;" \
			".cfi_restore x29; .cfi_restore x30; ret;"
#define ASM_GETPPID	"mov x8, " NUMBER(SYS_getppid) "; svc 0;"

/* Generated code with a frame record. The first calls its argument. */
#define JIT_CALL	"\xfd\x7b\xbf\xa9\xfd\x03\x00\x91\xff\x43\x00\xd1\x00\x00\x3f\xd6" \
			"\xbf\x03\x00\x91\xfd\x7b\xc1\xa8\xc0\x03\x5f\xd6"
#define JIT_GETPPID	"\xfd\x7b\xbf\xa9\xfd\x03\x00\x91\xa8\x15\x80\xd2\x01\x00\x00\xd4" \
			"\xfd\x7b\xc1\xa8\xc0\x03\x5f\xd6"
/* The same without a record. */
#define LEAF_GETPPID	"\x1f\x20\x03\xd5\x1f\x20\x03\xd5\xa8\x15\x80\xd2\x01\x00\x00\xd4" \
			"\xc0\x03\x5f\xd6"
/* The offset of the instruction after the system call, in both. */
#define JIT_GETPPID_IP	16
#else
#define PAUSE_EVENT	"syscalls/sys_enter_pause"
#define TIMER_EVENT	"irq_vectors/local_timer_entry"
#define SIGNAL_RECORDS	0

#ifdef __x86_64__
#define context_ip(context)	(((ucontext_t *)(context))->uc_mcontext.gregs[REG_RIP])
#define ASM_ENTER	"push %rbp; .cfi_def_cfa_offset 16; .cfi_offset %rbp, -16;" \
			"mov %rsp, %rbp; .cfi_def_cfa_register %rbp;"
#define ASM_LEAVE	"leave; .cfi_def_cfa %rsp, 8; ret;"
#define ASM_GETPPID	"mov $" NUMBER(SYS_getppid) ", %eax; syscall;"
#define JIT_CALL	"\x55\x48\x89\xe5\x50\x50\xff\xd7\xc9\xc3"
#define JIT_GETPPID	"\x55\x48\x89\xe5\xb8\x6e\x00\x00\x00\x0f\x05\x5d\xc3"
#define LEAF_GETPPID	"\x90\x90\x90\x90\xb8\x6e\x00\x00\x00\x0f\x05\xc3"
#define JIT_GETPPID_IP	11
#else
#define context_ip(context)	(((ucontext_t *)(context))->uc_mcontext.gregs[REG_EIP])
#define ASM_GETPPID	"mov $" NUMBER(SYS_getppid) ", %eax; int $0x80;"
#define JIT_CALL	"\x55\x89\xe5\x50\x50\xff\x55\x08\xc9\xc3"
#endif
#endif

/* A system call from this very function, so that the frame above is its caller's. */
static __always_inline long raw_syscall(long nr, long a, long b, long c)
{
	long ret;

#if defined(__aarch64__)
	asm volatile("mov x8, %1; mov x0, %2; mov x1, %3; mov x2, %4; mov x3, 0; mov x4, 0;"
		     "svc 0; mov %0, x0" : "=r"(ret) : "r"(nr), "r"(a), "r"(b), "r"(c)
		     : "x0", "x1", "x2", "x3", "x4", "x8", "memory");
#elif defined(__x86_64__)
	asm volatile("syscall" : "=a"(ret) : "0"(nr), "D"(a), "S"(b), "d"(c)
		     : "rcx", "r11", "memory");
#else
	asm volatile("int $0x80" : "=a"(ret) : "0"(nr), "b"(a), "c"(b), "d"(c) : "memory");
#endif
	return ret;
}

/*
 * Copy code to where it can run, one byte at a time. memcpy() may use an SVE store, after which
 * QEMU 7.2 goes on running what it has translated from the page's earlier contents.
 */
static inline void *copy_code(void *to, const void *code, unsigned long size)
{
	unsigned long i;

	for (i = 0; i < size; i++)
		__atomic_store_n((char *)to + i, ((const char *)code)[i], __ATOMIC_RELAXED);
	__builtin___clear_cache(to, (char *)to + size);
	return to;
}

#endif /* ARCH_H */
