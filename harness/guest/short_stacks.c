// SPDX-License-Identifier: GPL-2.0
/*
 * short_stacks [KIND COUNT]...: call getppid() so many times from each kind of code, so that a
 * tracer of that system call gets known shares of short stacks.
 */
#define _GNU_SOURCE
#include <fcntl.h>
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
"	.cfi_endproc\n"
/* The same with a right entry, and with a frame pointer. */
"	.p2align 4\n"
"right:	.cfi_startproc\n"
"	push $1\n"
"	.cfi_adjust_cfa_offset 8\n"
"	mov $110, %eax\n"
"	syscall\n"
"	pop %rax\n"
"	.cfi_adjust_cfa_offset -8\n"
"	ret\n"
"	.cfi_endproc\n"
"framed: push %rbp\n"
"	mov %rsp, %rbp\n"
"	mov $110, %eax\n"
"	syscall\n"
"	pop %rbp\n"
"	ret\n"
"framed_end:\n"
/* No rule can be derived for this, because the size of its frame is in a register. */
"sized:	push %rbp\n"
"	mov $16, %ebp\n"
"	sub %rbp, %rsp\n"
"	movq $0, 8(%rsp)\n"
"	mov $110, %eax\n"
"	syscall\n"
"	add %rbp, %rsp\n"
"	pop %rbp\n"
"	ret\n"
"sized_end:\n"
/* This puts the rest of the code beyond the first page of the text segment. */
"	.fill 4096, 1, 0xcc\n");

void bare(void), other_bare(void), wrong(void), right(void), framed(void), sized(void);
void _init(void);
extern const char bare_end[], framed_end[], sized_end[], etext[];

#define PAGE	4096UL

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

static void *map_anonymous(size_t size)
{
	void *pages = mmap(NULL, size, PROT_READ | PROT_WRITE | PROT_EXEC,
			   MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (pages == MAP_FAILED)
		abort();
	return pages;
}

/* The page on either side keeps the code from adjoining a file. */
static void generate_and_run(void (*function)(void), const char *end)
{
	char *pages = map_anonymous(3 * PAGE);

	mprotect(pages, 3 * PAGE, PROT_NONE);
	mprotect(pages + PAGE, PAGE, PROT_READ | PROT_WRITE | PROT_EXEC);
	((void (*)(void))memcpy(pages + PAGE, function, end - (char *)function))();
	munmap(pages, 3 * PAGE);
}

static void jit(void)
{
	generate_and_run(sized, sized_end);
}

static void bare_jit(void)
{
	generate_and_run(bare, bare_end);
}

static void jit_with_fp(void)
{
	generate_and_run(framed, framed_end);
}

/* Replace the text segment, but for its first @kept bytes, with a copy. */
static void copy_text(size_t kept)
{
	char *start = (char *)((unsigned long)_init & -PAGE) + kept;
	size_t size = (etext - start + PAGE - 1) & -PAGE;

	if (mremap(memcpy(map_anonymous(size), start, size), size, size,
		   MREMAP_MAYMOVE | MREMAP_FIXED, start) != start)
		abort();
}

static void copied(void)
{
	copy_text(0);
	right();
}

static void partly_copied(void)
{
	copy_text(PAGE);
	right();
}

/* Give this advice on the pages of the outer frames, which are above a large one. */
static __attribute__((__noinline__)) void advise_outer_pages(int advice)
{
	char large[16 * PAGE];

	memset(large, 0, sizeof(large));
	asm volatile("" : : "r"(large) : "memory");
	for (int i = 0; i < 3; i++)
		madvise((char *)(((unsigned long)large + 8 * PAGE) & -PAGE), 9 * PAGE, advice);
	getppid();
	if (advice == MADV_DONTNEED)
		_exit(0);
}

static void swapped(void)
{
	advise_outer_pages(MADV_PAGEOUT);
}

/* This one ends the program. */
static void discarded(void)
{
	advise_outer_pages(MADV_DONTNEED);
}

/* Drop all tables, and leave their cap as it was. */
static void evicted(void)
{
	int fd = open("/proc/sys/kernel/unwind_user_tables_kb", O_RDWR);
	char cap[32];
	ssize_t size = read(fd, cap, sizeof(cap));

	if (size <= 0 || pwrite(fd, "0", 1, 0) != 1 || pwrite(fd, cap, size, 0) != size)
		abort();
	close(fd);
	getppid();
}

#define KIND(function)	{ #function, function }

static void call(const char *name)
{
	static const struct {
		const char	*name;
		void		(*function)(void);
	} kinds[] = {
		KIND(plain), KIND(bare), KIND(other_bare), KIND(wrong), KIND(right), KIND(deep),
		KIND(jit), KIND(jit_with_fp), KIND(copied), KIND(partly_copied), KIND(swapped),
		KIND(bare_jit), KIND(discarded), KIND(evicted),
	};

	for (size_t i = 0; i < sizeof(kinds) / sizeof(*kinds); i++) {
		if (!strcmp(name, kinds[i].name)) {
			kinds[i].function();
			return;
		}
	}
	fprintf(stderr, "there is no kind of code named %s\n", name);
	exit(2);
}

int main(int argc, char **argv)
{
	for (int arg = 1; arg + 1 < argc; arg += 2) {
		for (int left = atoi(argv[arg + 1]); left > 0; left--)
			call(argv[arg]);
	}
	return 0;
}
