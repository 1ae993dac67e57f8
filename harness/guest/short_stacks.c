// SPDX-License-Identifier: GPL-2.0
/*
 * short_stacks [KIND COUNT]...: call getppid() so many times from each kind of code, so that a
 * tracer of that system call gets known shares of short stacks.
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

/* These use the frame pointer for data. The first two have no unwind entry. */
asm(".macro getppid_function name\n"
"	.globl \\name, \\name\\()_resumes, \\name\\()_end\n"
"	.type \\name, @function\n"
"	.p2align 4\n"
"\\name:	push %rbp\n"
"	push $1\n"
"	mov $1, %ebp\n"
"	mov $110, %eax\n"
"	syscall\n"
"\\name\\()_resumes:\n"
"	add $8, %rsp\n"
"	pop %rbp\n"
"	ret\n"
"\\name\\()_end:\n"
"	.size \\name, . - \\name\n"
".endm\n"
"	.text\n"
"	getppid_function bare\n"
"	getppid_function other_bare\n"
/* This entry ignores both pushes, and so takes the 1 for the return address. */
"	.p2align 4\n"
"	.cfi_startproc\n"
"	getppid_function wrong\n"
"	.cfi_endproc\n");

void bare(void), other_bare(void), wrong(void);
extern const char bare_end[];

static void plain(void)
{
	getppid();
}

static __attribute__((__noinline__)) void recurse(unsigned int depth)
{
	if (depth)
		recurse(depth - 1);
	else
		getppid();
	/* This keeps the calls from becoming jumps. */
	asm volatile("");
}

static void deep(void)
{
	recurse(200);
}

static void jit(void)
{
	static void (*code)(void);

	if (!code) {
		code = mmap(NULL, 4096, PROT_READ | PROT_WRITE | PROT_EXEC,
			    MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
		if (code == MAP_FAILED)
			abort();
		memcpy(code, bare, bare_end - (const char *)bare);
	}
	code();
}

static void call(const char *kind)
{
	if (!strcmp(kind, "plain")) {
		plain();
	} else if (!strcmp(kind, "bare")) {
		bare();
	} else if (!strcmp(kind, "other_bare")) {
		other_bare();
	} else if (!strcmp(kind, "wrong")) {
		wrong();
	} else if (!strcmp(kind, "deep")) {
		deep();
	} else if (!strcmp(kind, "jit")) {
		jit();
	} else {
		fprintf(stderr, "there is no kind of code named %s\n", kind);
		exit(2);
	}
}

int main(int argc, char **argv)
{
	for (int arg = 1; arg + 1 < argc; arg += 2) {
		for (int left = atoi(argv[arg + 1]); left > 0; left--)
			call(argv[arg]);
	}
	return 0;
}
