// SPDX-License-Identifier: GPL-2.0
/* The reason, the file and the offset that are reported for a stack that is short. */
#include "reasons.h"

BOTH_WALKS_FIXTURE(reasons, rmdir(REASONS));

typeof(*(through_t)NULL) no_entry, zero_fp, wrong_entry;
extern char no_entry_end[];

#ifdef __aarch64__
#define WITH_FP(value)	"stp x29, x30, [sp, -16]!; mov x29, " value "; blr x9;" \
			"ldp x29, x30, [sp], 16; ret;"

asm(THROUGH(wrong_entry) ".cfi_startproc;" NOTE_RETURN "stp x29, x30, [sp, -32]!; mov x29, 3;"
	"mov x10, 5; str x10, [sp, 24]; .cfi_def_cfa_offset 32; .cfi_offset x30, -8; blr x9;"
	"ldp x29, x30, [sp], 32; ret; .cfi_endproc");
#else
#define WITH_FP(value)	"push %rbp; mov $" value ", %rbp; call *%rax; pop %rbp; ret;"

asm(THROUGH(wrong_entry) ".cfi_startproc;" NOTE_RETURN "push %rbp; mov $3, %ebp; push $5;"
	"push $5; call *%rax; add $16, %rsp; pop %rbp; ret; .cfi_endproc");
#endif

asm(THROUGH(no_entry) NOTE_RETURN WITH_FP("3") LABEL(no_entry_end)
	THROUGH(zero_fp) NOTE_RETURN WITH_FP("0"));

TEST_F(reasons, whole_stack_is_not_reported)
{
	struct walk walk = WALK(below_plugin, NULL);

	EXPECT_TRUE(whole(walk.stack));
	EXPECT_STREQ("none", walk.reason);
}

TEST_F(reasons, no_entry)
{
	struct walk walk = WALK(call_plugin, no_entry);

	EXPECT_STREQ("no_entry", walk.reason);
	EXPECT_TRUE(blames(&walk, no_entry));
}

/* The walk ends as it would at an outermost frame. */
TEST_F(reasons, frame_pointer_that_happens_to_be_zero)
{
	struct walk walk = WALK(call_plugin, zero_fp);

	EXPECT_STREQ("no_entry", walk.reason);
	EXPECT_TRUE(blames(&walk, zero_fp));
}

TEST_F(reasons, bad_entry)
{
	struct walk walk = WALK(call_plugin, wrong_entry);

	EXPECT_STREQ("bad_entry", walk.reason);
	EXPECT_TRUE(blames(&walk, wrong_entry));
}

TEST_F(reasons, generated_code_without_a_frame_pointer)
{
	void *jit = as_jit_code(no_entry, no_entry_end - (char *)no_entry);
	struct walk walk = WALK(call_plugin, jit);

	EXPECT_STREQ("no_frame_pointer", walk.reason);
	EXPECT_TRUE(blames(&walk, jit));
	EXPECT_STREQ("", walk.file);
}

TEST_F(reasons, depth)
{
	struct walk walk;

	ASSERT_TRUE(change_setting(SYSCTL_DEPTH, 12));
	walk = WALK(below_plugin, NULL);
	perf_tracer.close(&self->r);
	EXPECT_STREQ("depth", walk.reason);
	/* The kernel frames of a sample use up a part of the limit. */
	EXPECT_EQ(variant->immediate ? 12 - self->r.samples[0].nr_kernel : 12, walk.depth);
}

TEST_F(reasons, file_that_is_not_compiled)
{
	const char *path = strdup(temporary("reasons"));
	struct plugin p = load("small");
	through_t through;
	struct walk walk;

	write_plugin(path, &p, p.size);
	let_settle(path);
	through = map_plugin(path, &p, NULL);
	walk = walk_cold(&self->r, variant->immediate, call_plugin, through, through);
	unlink(path);
	EXPECT_STREQ(variant->immediate ? "not_compiled" : "none", walk.reason);
	EXPECT_EQ(!variant->immediate, has_frames(walk.stack, 1, noted));
}

TEST_F(reasons, path_is_escaped)
{
	const char *path = strdup(temporary("a\nb\\ c"));
	struct plugin p = load("small");
	through_t through;
	struct walk walk;

	memcpy(p.bytes + p.function, no_entry, no_entry_end - (char *)no_entry);
	find_phdr(&p, PT_GNU_EH_FRAME)->p_vaddr = 0x7fffffff;
	write_plugin(path, &p, p.size);
	let_settle(path);
	through = map_plugin(path, &p, NULL);
	WARM_UP(call_plugin, through);
	walk = WALK(call_plugin, through);
	unlink(path);
	EXPECT_STREQ("no_entry", walk.reason);
	EXPECT_NE(NULL, strstr(walk.file, "a\\012b\\134 c"));
}

static char *shared_stack;

static opaque long drop_outer_pages(void *unused)
{
	FRAME();

	NOTE();
	raw_syscall(SYS_madvise, (long)shared_stack + 14 * PAGE, 2 * PAGE, MADV_DONTNEED);
	return raw_syscall(SYS_getppid, 0, 0, 0);
}

static opaque long on_shared_stack(void *unused)
{
	shared_stack = mmap(NULL, 16 * PAGE, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS,
			    -1, 0);
	return on_fat_stack(&(struct fat_stack){ shared_stack + 16 * PAGE, 4, drop_outer_pages });
}

TEST_F(reasons, absent_stack_page)
{
	struct walk walk = WALK(on_shared_stack, NULL);

	EXPECT_STREQ(variant->immediate ? "stack_absent" : "none", walk.reason);
}

/* The walk for the tracepoint's own stack ends early too, and must not be reported. */
TEST_F(reasons, tracer_of_the_tracepoint_does_not_recurse)
{
	struct walk walk;

	ASSERT_EQ(0, mkdir(REASONS, 0700));
	ASSERT_EQ(0, write_file(REASONS "/options/userstacktrace", "1"));
	walk = WALK(call_plugin, no_entry);
	EXPECT_STREQ("no_entry", walk.reason);
}

TEST_HARNESS_MAIN
