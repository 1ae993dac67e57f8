// SPDX-License-Identifier: GPL-2.0
/* KUnit tests of the walker, on synthetic stacks in user memory. */
#include <kunit/test.h>
#include <linux/mman.h>
#include <asm/unwind_walk.h>

#include "../walk/window.h"

#define STACK_SIZE	(4 * PAGE_SIZE)
#define MAX_FRAMES	32
#define CODE		0x10000UL

struct fixture {
	struct kunit		*test;
	unsigned long		stack;
	struct unwind_user_regs	regs;
	struct unwind_cache	cache;
	struct unwind_walk	walk;
	unsigned long		entries[MAX_FRAMES];
};

static int setup(struct kunit *test)
{
	struct fixture *f = kunit_kzalloc(test, sizeof(*f), GFP_KERNEL);

	KUNIT_ASSERT_NOT_NULL(test, f);
	/* Low enough for the 32-bit tests. */
	f->stack = kunit_vm_mmap(test, NULL, SZ_256M, STACK_SIZE, PROT_READ | PROT_WRITE,
				 MAP_ANONYMOUS | MAP_PRIVATE | MAP_FIXED, 0);
	KUNIT_ASSERT_EQ(test, f->stack, SZ_256M);
	f->test = test;
	unwind_cache_init(&f->cache);
	f->regs = (struct unwind_user_regs) {
		.ip = CODE, .sp = f->stack, .fp = f->stack + 64, .word_size = 8,
	};
	test->priv = f;
	return 0;
}

static void poke(struct fixture *f, unsigned long offset, unsigned long word)
{
	KUNIT_ASSERT_EQ(f->test, 0,
			copy_to_user((void __user *)f->stack + offset, &word, f->regs.word_size));
}

/* A frame record at @offset. */
static void frame(struct fixture *f, unsigned long offset, unsigned long fp, unsigned long ra)
{
	poke(f, offset, fp);
	poke(f, offset + f->regs.word_size, ra);
}

static void start(struct fixture *f)
{
	unwind_walk_start(&f->walk, current, current->mm, &f->regs, &f->cache, UNWIND_SLEEPING);
	f->walk.tables = false;
}

static enum unwind_user_end walk(struct fixture *f, unsigned int max)
{
	start(f);
	return unwind_walk_finish(&f->walk, unwind_walk_run(&f->walk, f->entries, max));
}

static enum unwind_user_end step(struct fixture *f, const struct unwind_rule *rule)
{
	struct unwind_frame caller;
	enum unwind_user_end end = unwind_step(&f->walk, rule, &caller);

	if (end == UNWIND_CONTINUE) {
		f->walk.frame = caller;
		f->entries[f->walk.nr++] = caller.ip;
	}
	return end;
}

static enum unwind_user_end first_step(struct fixture *f, const struct unwind_rule *rule)
{
	KUNIT_ASSERT_EQ(f->test, walk(f, 1), UNWIND_END_DEPTH);
	return step(f, rule);
}

static void expect_frames(struct fixture *f, unsigned int nr)
{
	unsigned int i;

	KUNIT_ASSERT_EQ(f->test, f->walk.nr, nr);
	for (i = 0; i < nr; i++)
		KUNIT_EXPECT_EQ(f->test, f->entries[i], CODE + i);
}

static void chain(struct fixture *f, unsigned int nr)
{
	unsigned int i;

	for (i = 1; i <= nr; i++)
		frame(f, 64 * i, i < nr ? f->stack + 64 * (i + 1) : 0, CODE + i);
}

static void follows_frame_pointers(struct kunit *test)
{
	struct fixture *f = test->priv;

	for (unsigned int size = 8; size >= 4; size /= 2) {
		f->regs.word_size = arch_unwind_user_abi(size)->word_size;
		chain(f, 10);
		KUNIT_EXPECT_EQ(test, walk(f, MAX_FRAMES), UNWIND_END_OUTERMOST);
		expect_frames(f, 11);
	}
}

static void stops_at_depth_and_resumes(struct kunit *test)
{
	struct fixture *f = test->priv;

	chain(f, 10);
	start(f);
	KUNIT_EXPECT_EQ(test, unwind_walk_run(&f->walk, f->entries, 4), UNWIND_END_DEPTH);
	expect_frames(f, 4);
	KUNIT_EXPECT_EQ(test, f->entries[4], 0);
	KUNIT_EXPECT_EQ(test, unwind_walk_run(&f->walk, f->entries, MAX_FRAMES),
			UNWIND_END_OUTERMOST);
	expect_frames(f, 11);
}

static void follows_callers_downwards(struct kunit *test)
{
	struct fixture *f = test->priv;
	unsigned int i;

	f->regs.fp = f->stack + 64 * 10;
	for (i = 1; i <= 10; i++)
		frame(f, 64 * (11 - i), i < 10 ? f->stack + 64 * (10 - i) : 0, CODE + i);
	KUNIT_EXPECT_EQ(test, walk(f, MAX_FRAMES), UNWIND_END_OUTERMOST);
	expect_frames(f, 11);
}

static void reports_a_loop_once(struct kunit *test)
{
	struct fixture *f = test->priv;

	chain(f, 3);
	frame(f, 64 * 3, f->stack + 64, CODE + 3);
	KUNIT_EXPECT_EQ(test, walk(f, MAX_FRAMES), UNWIND_END_LOOP);
	expect_frames(f, 4);
}

static void reports_why_it_stops(struct kunit *test)
{
	struct fixture *f = test->priv;
	const struct {
		unsigned long		fp;
		unsigned long		ra;
		enum unwind_user_end	end;
		unsigned int		nr;
	} cases[] = {
		{ f->stack + 64 * 3 + 4, CODE + 2, UNWIND_END_BAD_FRAME, 3 },
		{ PAGE_OFFSET, CODE + 2, UNWIND_END_BAD_FRAME, 3 },
		{ f->stack + STACK_SIZE - 8, CODE + 2, UNWIND_END_UNREADABLE, 3 },
		{ f->stack + 2 * PAGE_SIZE, CODE + 2, UNWIND_END_UNREADABLE, 3 },
		{ f->stack + 64 * 3, PAGE_OFFSET, UNWIND_END_BAD_FRAME, 2 },
		{ f->stack + 64 * 3, 0, UNWIND_END_OUTERMOST, 2 },
	};
	unsigned int i;

	chain(f, 4);
	for (i = 0; i < ARRAY_SIZE(cases); i++) {
		frame(f, 64 * 2, cases[i].fp, cases[i].ra);
		KUNIT_EXPECT_EQ_MSG(test, walk(f, MAX_FRAMES), cases[i].end, "case %u", i);
		expect_frames(f, cases[i].nr);
	}
}

/* Half of the second frame record is on a page that was never touched. */
static void tells_an_absent_page_from_zero(struct kunit *test)
{
	struct fixture *f = test->priv;

	frame(f, 64, f->stack + 2 * PAGE_SIZE - 8, CODE + 1);
	poke(f, 2 * PAGE_SIZE, CODE + 2);
	KUNIT_EXPECT_EQ(test, walk(f, MAX_FRAMES), UNWIND_END_BAD_FRAME);
	expect_frames(f, 3);

	poke(f, 2 * PAGE_SIZE - 8, 0);
	KUNIT_EXPECT_EQ(test, walk(f, MAX_FRAMES), UNWIND_END_OUTERMOST);
	expect_frames(f, 3);
}

static void finds_the_caller_at_entry(struct kunit *test)
{
	const struct unwind_user_abi *abi = arch_unwind_user_abi(8);
	struct fixture *f = test->priv;

	f->regs.at_entry = true;
	if (abi->call_size)
		poke(f, 0, CODE + 1);
	else
		f->regs.gpr[abi->link] = CODE + 1;
	frame(f, 64, 0, CODE + 2);
	KUNIT_EXPECT_EQ(test, walk(f, MAX_FRAMES), UNWIND_END_OUTERMOST);
	expect_frames(f, 3);
}

static void loads_the_cfa(struct kunit *test)
{
	struct unwind_rule rule = {
		.cfa_base = UNWIND_BASE_FP | UNWIND_LOAD, .cfa_offset = -8, .cfa_addend = 8,
		.ra_base = UNWIND_BASE_CFA | UNWIND_LOAD, .ra_offset = -8,
		.fp_base = UNWIND_BASE_FP | UNWIND_LOAD,
	};
	struct fixture *f = test->priv;

	poke(f, 56, f->stack + 512);
	poke(f, 64, 0x1230);
	poke(f, 512, CODE + 1);
	KUNIT_EXPECT_EQ(test, first_step(f, &rule), UNWIND_CONTINUE);
	expect_frames(f, 2);
	KUNIT_EXPECT_EQ(test, f->walk.frame.sp, f->stack + 520);
	KUNIT_EXPECT_EQ(test, f->walk.frame.fp, 0x1230);
}

/* This is the rule of a leaf function on an architecture with a link register. */
static void takes_the_caller_from_a_register(struct kunit *test)
{
	struct unwind_rule rule = {
		.cfa_base = UNWIND_BASE_SP, .ra_base = 1, .fp_base = UNWIND_BASE_FP,
	};
	struct fixture *f = test->priv;

	f->regs.gpr[1] = CODE + 1;
	KUNIT_EXPECT_EQ(test, first_step(f, &rule), UNWIND_CONTINUE);
	KUNIT_EXPECT_EQ(test, f->walk.frame.sp, f->stack);
	KUNIT_EXPECT_FALSE(test, f->walk.frame.flags & UNWIND_FRAME_INTERRUPTED);
	expect_frames(f, 2);
}

/* A zero is the end of the stack only if a frame record has led to it. */
static void tells_the_end_from_any_zero(struct kunit *test)
{
	const struct unwind_user_abi *abi = arch_unwind_user_abi(8);
	struct unwind_rule rule = unwind_rule_fp(abi);
	struct fixture *f = test->priv;

	frame(f, 64, 0, 0);
	KUNIT_EXPECT_EQ(test, walk(f, MAX_FRAMES), UNWIND_END_BAD_FRAME);

	rule.flags = 0;
	KUNIT_EXPECT_EQ(test, first_step(f, &rule), UNWIND_END_OUTERMOST);
	rule.cfa_base = UNWIND_BASE_SP;
	KUNIT_EXPECT_EQ(test, first_step(f, &rule), UNWIND_END_BAD_FRAME);

	f->regs.fp = 0;
	KUNIT_EXPECT_EQ(test, walk(f, MAX_FRAMES), UNWIND_END_BAD_FRAME);
}

/* An ABI like arm64's: calls push nothing, and a frame record can be anywhere in its frame. */
static void steps_with_a_link_register(struct kunit *test)
{
	static const struct unwind_user_abi abi = {
		.word_size = 8, .record_cfa = 16, .record_ra = 8, .link = 1,
	};
	struct unwind_rule leaf = unwind_rule_entry(&abi, 0), rule = unwind_rule_fp(&abi);
	struct fixture *f = test->priv;
	struct unwind_frame *regs = &f->walk.frame;
	struct unwind_window win;
	bool stepped = false;

	f->regs.gpr[abi.link] = CODE + 1;
	f->regs.sp = f->stack + 768;
	f->regs.fp = f->stack + 1024;
	frame(f, 1024, 0x1230, CODE + 2);
	KUNIT_EXPECT_FALSE(test, unwind_rule_is_simple(&leaf, &abi));
	KUNIT_ASSERT_EQ(test, first_step(f, &leaf), UNWIND_CONTINUE);
	KUNIT_EXPECT_EQ(test, regs->ip, CODE + 1);
	KUNIT_EXPECT_EQ(test, regs->sp, f->regs.sp);

	/* The caller has its frame record at the bottom of 96 bytes. Use the fast path. */
	rule.cfa_offset = 96;
	rule.fp_offset = -96;
	rule.ra_offset = -88;
	rule.aux_offset = 8;
	KUNIT_ASSERT_TRUE(test, unwind_rule_is_simple(&rule, &abi));
	f->cache.stack_start = f->stack;
	f->cache.stack_size = STACK_SIZE;
	if (unwind_window_open(&win, &f->walk, &abi)) {
		stepped = unwind_window_step(&win, &abi, regs, unwind_simple_of(&rule));
		unwind_window_close(&win);
	}
	KUNIT_ASSERT_TRUE(test, stepped);
	KUNIT_EXPECT_EQ(test, regs->aux_at, f->stack + 1024 + 16);
	KUNIT_EXPECT_EQ(test, regs->ip, CODE + 2);
	KUNIT_EXPECT_EQ(test, regs->sp, f->stack + 1024 + 96);
	KUNIT_EXPECT_EQ(test, regs->fp, 0x1230);
}

#ifdef CONFIG_X86
/* An NMI in the return from an exception, which may have hit before anything was pushed. */
static void x86_detects_a_return_to_user(struct kunit *test)
{
	struct pt_regs regs = { .ip = (unsigned long)swapgs_restore_regs_and_return_to_usermode };
	unsigned long *frame = ((struct fixture *)test->priv)->entries;

	regs.sp = (unsigned long)frame;
	KUNIT_EXPECT_TRUE(test, arch_unwind_user_regs_saved(&regs));
	regs.ip = (unsigned long)restore_regs_and_return_to_kernel;
	KUNIT_EXPECT_FALSE(test, arch_unwind_user_regs_saved(&regs));

	regs.ip = (unsigned long)native_irq_return_iret;
	frame[1] = __USER_CS;
	KUNIT_EXPECT_TRUE(test, arch_unwind_user_regs_saved(&regs));
	frame[1] = __KERNEL_CS;
	KUNIT_EXPECT_FALSE(test, arch_unwind_user_regs_saved(&regs));
}

static void x86_detects_the_system_call(struct kunit *test)
{
	static const struct {
		long	nr;
		long	ax;
		bool	in_syscall;
		u8	clone_rewind;
	} cases[] = {
		{ __NR_rt_sigreturn, -ENOSYS, true },
		{ __NR_exit, -ENOSYS, true },
		{ __NR_clone, -ENOSYS, false, 2 },
		{ __NR_clone3, 42, false, 2 },
		{ __X32_SYSCALL_BIT | 513, -ENOSYS, true },
		{ __X32_SYSCALL_BIT | __NR_exit, -ENOSYS, true },
		{ __X32_SYSCALL_BIT | __NR_clone, 42, false, 2 },
		/* A signal handler is about to start, and a child is. */
		{ __NR_rt_sigreturn, 0 },
		{ __NR_clone, 0 },
		{ __NR_getppid, -ENOSYS },
		{ -1, -ENOSYS },
	};
	struct unwind_user_regs *to = &((struct fixture *)test->priv)->regs;
	/* Under FRED, SYSCALL does not copy ip to cx. */
	struct pt_regs regs = { .cs = __USER_CS, .ip = CODE };
	bool tables = IS_ENABLED(CONFIG_UNWIND_USER_TABLES);
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(cases); i++) {
		regs.orig_ax = cases[i].nr;
		regs.ax = cases[i].ax;
		arch_unwind_user_save(to, &regs, current);
		KUNIT_EXPECT_EQ_MSG(test, to->in_syscall, tables && cases[i].in_syscall,
				    "case %u", i);
		KUNIT_EXPECT_EQ_MSG(test, to->clone_rewind, tables * cases[i].clone_rewind,
				    "case %u", i);
	}
}
#endif

static struct kunit_case walk_cases[] = {
	KUNIT_CASE(follows_frame_pointers),
	KUNIT_CASE(stops_at_depth_and_resumes),
	KUNIT_CASE(follows_callers_downwards),
	KUNIT_CASE(reports_a_loop_once),
	KUNIT_CASE(reports_why_it_stops),
	KUNIT_CASE(tells_an_absent_page_from_zero),
	KUNIT_CASE(finds_the_caller_at_entry),
	KUNIT_CASE(loads_the_cfa),
	KUNIT_CASE(takes_the_caller_from_a_register),
	KUNIT_CASE(tells_the_end_from_any_zero),
	KUNIT_CASE(steps_with_a_link_register),
#ifdef CONFIG_X86
	KUNIT_CASE(x86_detects_a_return_to_user),
	KUNIT_CASE(x86_detects_the_system_call),
#endif
	{}
};

static struct kunit_suite walk_suite = {
	.name = "unwind_user",
	.init = setup,
	.test_cases = walk_cases,
};

kunit_test_suite(walk_suite);
