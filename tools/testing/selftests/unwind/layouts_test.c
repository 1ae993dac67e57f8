// SPDX-License-Identifier: GPL-2.0
/* Tables of unusual forms, and code that is not where its file was mapped. */
#include "reasons.h"

/* This size is there whatever the default is. */
#define HUGE_PAGE	(2UL << 20)
#define HUGE_PAGES	"/sys/kernel/mm/hugepages/hugepages-2048kB/nr_hugepages"
#define MAP_HUGE_PAGE	(MAP_HUGETLB | 21 << MAP_HUGE_SHIFT)

BOTH_WALKS_FIXTURE(layouts, rmdir(REASONS));

#define EXPECT_CERTAIN(leaf, arg) ({			\
	struct walk walk = WALK(leaf, arg);		\
							\
	EXPECT_TRUE(whole(walk.stack));			\
	EXPECT_STREQ("none", walk.reason);		\
})

#ifdef __x86_64__
#define SAVE_FP		"push %rbp; .cfi_def_cfa_offset 16; .cfi_offset %rbp, -16; mov $3, %ebp;"

/* The CFA is *(sp + 8 + r9 * 8) + 16, as in OpenSSL's Montgomery multiplication. */
long indexed(void *unused);
asm(".text; indexed: .cfi_startproc;" SAVE_FP "mov %rsp, %rax; mov $5, %r9d; sub $320, %rsp;"
	"mov %rax, 8(%rsp, %r9, 8);"
	".cfi_escape 0x0f, 10, 0x77, 8, 0x79, 0, 0x38, 0x1e, 0x22, 0x06, 0x23, 16;"
	"mov $" NUMBER(SYS_getppid) ", %eax; syscall;"
	"mov 8(%rsp, %r9, 8), %rsp; pop %rbp; ret; .cfi_endproc");

static opaque long call_indexed(void *unused)
{
	FRAME();

	enter_frame(NULL);
	NOTE();
	return indexed(NULL);
}

TEST_F(layouts, cfa_behind_an_array)
{
	EXPECT_CERTAIN(call_indexed, NULL);
}

/* The CFA is *(*(sp + 8) + 24) + 16, as in OCaml 5. */
typeof(*(through_t)NULL) reloaded;
asm(THROUGH(reloaded) ".cfi_startproc;" NOTE_RETURN SAVE_FP "mov %rsp, %rcx; sub $64, %rsp;"
	"mov %rcx, 40(%rsp); lea 16(%rsp), %rcx; mov %rcx, 8(%rsp);"
	".cfi_escape 0x0f, 8, 0x77, 8, 0x06, 0x23, 24, 0x06, 0x23, 16;"
	"call *%rax; add $64, %rsp; pop %rbp; ret; .cfi_endproc");

TEST_F(layouts, cfa_behind_two_pointers)
{
	EXPECT_CERTAIN(call_plugin, reloaded);
}
#endif

/* Copy the page of the plugin's function to @to, and map the page before or after it beside. */
static void *move_text(char *to, int neighbour)
{
	const char *path = temporary("moved");
	struct plugin p = load("small");
	int fd;

	write_plugin(path, &p, p.size);
	fd = open(path, O_RDONLY);
	unlink(path);
	let_settle(text("/proc/self/fd/%d", fd));
	if (mmap(to + neighbour * PAGE, PAGE, PROT_READ | PROT_EXEC, MAP_PRIVATE | MAP_FIXED, fd,
		 (1 + neighbour) * PAGE) == MAP_FAILED)
		fail("cannot map the plugin");
	copy_code(to, p.bytes + PAGE, PAGE);
	return to + p.function - PAGE;
}

/* Map @size bytes at a multiple of HUGE_PAGE, with nothing next to them. */
static void *map_aligned(size_t size, int flags)
{
	char *room = mmap(NULL, 4 * HUGE_PAGE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	room = mmap(room + 2 * HUGE_PAGE - (uintptr_t)room % HUGE_PAGE, size,
		    PROT_READ | PROT_WRITE | PROT_EXEC,
		    MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED | flags, -1, 0);
	if (room == MAP_FAILED)
		fail("cannot map memory for the text");
	return room;
}

TEST_F(layouts, anonymous_text_beside_the_rest)
{
	for (int neighbour = -1; neighbour <= 1; neighbour += 2) {
		void *through = move_text(map_aligned(PAGE, 0), neighbour);

		WARM_UP(call_plugin, through);
		EXPECT_CERTAIN(call_plugin, through);
	}
}

TEST_F(layouts, text_on_a_huge_page)
{
	void *through;

	if (!change_setting(HUGE_PAGES, 2))
		SKIP(return, "needs CONFIG_HUGETLBFS");
	through = move_text(map_aligned(HUGE_PAGE, MAP_HUGE_PAGE), -1);
	WARM_UP(call_plugin, through);
	EXPECT_CERTAIN(call_plugin, through);
}

TEST_F(layouts, library_in_a_memfd)
{
	const char *path = strdup(text("/proc/self/fd/%d", memfd_create("library", 0)));
	struct plugin p = load("big");
	void *through;

	write_plugin(path, &p, p.size);
	let_settle(path);
	through = dlsym(dlopen(path, RTLD_NOW), "through");
	WARM_UP(call_plugin, through);
	EXPECT_CERTAIN(call_plugin, through);
}

TEST_HARNESS_MAIN
