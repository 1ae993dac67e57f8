// SPDX-License-Identifier: GPL-2.0
/*
 * generated leaf|data|late|registered private|shared: run a compute kernel without a frame record,
 * as math libraries generate them, in anonymous memory or in a memfd that stays writable.
 */
#include <err.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "spin.h"

#define SIZE		4096
#define PUSH		"push %rbp; push %rbx; push %r12; push %r13; push %r14; push %r15;"
#define POP		"pop %r15; pop %r14; pop %r13; pop %r12; pop %rbx; pop %rbp;"
#define LOOP(counter)	"1: imul %rax, %rax; add %rdi, %rax; dec " counter "; jnz 1b;"

extern const char leaf[], data[], late[], registered[], table[], kernels_end[];
void __register_frame(const void *table);

/* The last calls its second argument. Its CIE and FDE describe the frame at that call. */
asm(".pushsection .rodata; .p2align 6;"
	"leaf:" LOOP("%rdi") "ret; .p2align 6;"
	"data:" PUSH "mov %rdi, %rbp;" LOOP("%rbp") POP "ret; .p2align 6;"
	"late:" PUSH "mov %rsp, %rbp; mov %rdi, -8(%rbp); 1: mov -8(%rbp), %rdi; dec %rdi;"
	"mov %rdi, -8(%rbp); jnz 1b;" POP "ret; .p2align 6;"
	"registered: push %rbp; mov %rdi, %rbp; xchg %rdi, %rsi; call *%rdi; pop %rbp; ret;"
	"2: .p2align 3;"
	"table: .long 20, 0; .byte 1; .asciz \"zR\";"
	".byte 1, 0x78, 16, 1, 0x1b, 0xc, 7, 16, 0x90, 1, 0, 0;"
	".long 16, . - table, registered - ., 2b - registered; .byte 0, 0x86, 2, 0; .long 0;"
	"kernels_end: .popsection");

static unsigned long (*kernel)(long rounds, void *callee);

static noinline unsigned long inner(long rounds)
{
	return kernel(rounds, spin) + 1;
}

static noinline unsigned long outer(long rounds)
{
	return inner(rounds) + 1;
}

int main(int argc, char **argv)
{
	const char *names[] = { "leaf", "data", "late", "registered" };
	const char *starts[] = { leaf, data, late, registered };
	int fd = memfd_create("kernels", 0), i = 0;
	char *code;

	while (argc == 3 && i < 4 && strcmp(argv[1], names[i]))
		i++;
	if (argc != 3 || i == 4)
		errx(2, "usage: generated leaf|data|late|registered private|shared");
	code = mmap(NULL, SIZE, PROT_READ | PROT_WRITE | PROT_EXEC,
		    strcmp(argv[2], "shared") ? MAP_PRIVATE | MAP_ANONYMOUS : MAP_SHARED, fd, 0);
	if (code == MAP_FAILED || ftruncate(fd, SIZE))
		err(1, "cannot map the code");
	memcpy(code, leaf, kernels_end - leaf);
	if (starts[i] == registered)
		__register_frame(code + (table - leaf));
	kernel = (void *)(code + (starts[i] - leaf));
	for (;;)
		outer(100000);
}
