// SPDX-License-Identifier: GPL-2.0
/* Tables of unusual forms, and code that is not where its file was mapped. */
#include "reasons.h"

#define HUGE_PAGE	(2UL << 20)

BOTH_WALKS_FIXTURE(layouts, rmdir(REASONS));

#define EXPECT_CERTAIN(leaf, arg) ({			\
	struct walk walk = WALK(leaf, arg);		\
							\
	EXPECT_TRUE(whole(walk.stack));			\
	EXPECT_STREQ("none", walk.reason);		\
})

#define SAVE_FP		"push %rbp; .cfi_def_cfa_offset 16; .cfi_offset %rbp, -16; mov $3, %ebp;"

/* The CFA is *(sp + 8 + r9 * 8) + 16, as in OpenSSL's Montgomery multiplication. */
long indexed(void *unused);
asm(".text; indexed: .cfi_startproc;" SAVE_FP "mov %rsp, %rax; mov $5, %r9d; sub $320, %rsp;"
	"mov %rax, 8(%rsp, %r9, 8); .cfi_escape 0x0f, 10, 0x77, 8, 0x79, 0, 0x38, 0x1e, 0x22, 0x06,"
	"0x23, 16; mov $" NUMBER(SYS_getppid) ", %eax; syscall;"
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
	memcpy(to, p.bytes + PAGE, PAGE);
	return to + p.function - PAGE;
}

static char *reserve(void)
{
	char *room = mmap(NULL, 3 * HUGE_PAGE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	return room + HUGE_PAGE - (uintptr_t)room % HUGE_PAGE;
}

#define MOVED_TEXT(name, size, flags, neighbour)					\
	TEST_F(layouts, name) {								\
		void *to = reserve(), *through;						\
											\
		if (flags && !change_setting("/proc/sys/vm/nr_hugepages", 2))		\
			SKIP(return, "needs CONFIG_HUGETLBFS");				\
		ASSERT_EQ(to, mmap(to, size, PROT_READ | PROT_WRITE | PROT_EXEC,	\
				   MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED | (flags), -1, 0)); \
		through = move_text(to, neighbour);					\
		WARM_UP(call_plugin, through);						\
		EXPECT_CERTAIN(call_plugin, through);					\
	}

MOVED_TEXT(anonymous_text_after_the_rest, PAGE, 0, -1)
MOVED_TEXT(anonymous_text_before_the_rest, PAGE, 0, 1)
MOVED_TEXT(text_on_a_huge_page, HUGE_PAGE, MAP_HUGETLB, -1)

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
