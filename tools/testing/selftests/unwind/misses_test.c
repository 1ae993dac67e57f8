// SPDX-License-Identifier: GPL-2.0
/*
 * While a rule is not compiled, a stack has no frame that the stock walk lacks. This program
 * keeps frame pointers.
 */
#include <execinfo.h>
#include <signal.h>

#include "fuse.h"
#include "reasons.h"

enum cause { NEW_FILE, HUNG_FILE, NO_ROOM };

FIXTURE(misses) {
	struct recording	r;
	struct server		*server;
	void			*code;
};

FIXTURE_VARIANT(misses) {
	bool		immediate;
	enum cause	cause;
};

FIXTURE_VARIANT_ADD(misses, immediate_new_file) { true, NEW_FILE };
FIXTURE_VARIANT_ADD(misses, immediate_hung_file) { true, HUNG_FILE };
FIXTURE_VARIANT_ADD(misses, immediate_no_room) { true, NO_ROOM };
FIXTURE_VARIANT_ADD(misses, deferred_hung_file) { false, HUNG_FILE };

/* A function that has an entry and no frame record, in a file that is compiled. */
static through_t compiled;

FIXTURE_SETUP(misses)
{
	const char *why = access("/dev/fuse", F_OK) ? "needs FUSE" : NULL;
	struct plugin p = load("small");

	compiled = map_plugin(beside_program("plugin_small.so"), &p, NULL);
	why = why ?: prepare_immediate(&self->r, true);
	if (why)
		SKIP(return, "%s", why);
}

FIXTURE_TEARDOWN(misses)
{
	perf_tracer.close(&self->r);
	if (self->server)
		stop_server(self->server, self->code);
	rmdir(REASONS);
	restore_settings();
}

#define fixture_t	FIXTURE_DATA(misses)
#define variant_t	FIXTURE_VARIANT(misses)

/* Put @code into a new file that has no entry for it, and that the next walk misses in. */
static void map_missing(fixture_t *self, enum cause cause, const void *code)
{
	struct server *s = new_server("small", HANG);
	struct plugin *p = &s->plugin;
	const char *path = strdup(text("/proc/self/fd/%d", memfd_create("missing", 0)));

	memcpy(p->bytes + p->function, code, 24);
	if (cause == HUNG_FILE) {
		self->code = map_from(s, 0);
		self->server = s;
		return;
	}
	find_phdr(p, PT_GNU_EH_FRAME)->p_vaddr = 0x7fffffff;
	write_plugin(path, p, p->size);
	let_settle(path);
	if (cause == NO_ROOM)
		change_setting(SYSCTL_TABLES_KB, 0);
	self->code = map_plugin(path, p, NULL);
}

/* Is every frame of @got in @all, in that order? Says what differs if not. */
static bool is_within(const struct stack *got, const struct stack *all)
{
	struct frames found = { got->ips, got->nr };

	if (got->nr && first_frame_outside(found, (struct frames){ all->ips, all->nr }) == got->nr)
		return true;
	check_frames(all, 0, got);
	return false;
}

static uintptr_t *stale_record;

static opaque long note_record(void *unused)
{
	stale_record = __builtin_frame_address(0);
	return 0;
}

static opaque long through_compiled(void *unused)
{
	FRAME();
	void *return_address;

	return compiled(note_record, NULL, &return_address);
}

static opaque void leave_stale_frames(void)
{
	char padding[2048];

	descend(4, through_compiled, NULL);
	asm volatile("" : : "r"(padding) : "memory");
}

struct stale {
	long	(*getppid_with_fp)(void *fp);
	bool	lone;
};

/* The buffer covers the stale frames, and keeps them as they are. */
static opaque void call_over_stale_frames(const struct stale *stale)
{
	char buffer[8192];

	if (stale->lone)
		stale_record[0] = 3;
	stale->getppid_with_fp(stale_record);
	asm volatile("" : : "r"(buffer) : "memory");
}

static opaque long with_stale_fp(void *stale)
{
	FRAME();

	leave_stale_frames();
	call_over_stale_frames(stale);
	return 0;
}

/* Returns the stack, which the stock walk of the same calls must have all frames of. */
static struct stack *expect_within_stock(struct __test_metadata *_metadata, struct recording *r,
					 bool immediate, struct stale *stale)
{
	const bool immediates[] = { true, immediate };
	struct walk walks[2];

	for (int round = 0; round < 2; round++) {
		asm volatile("" : "+r"(round));
		change_setting(SYSCTL_IMMEDIATE, round);
		walks[round] = walk_cold(r, immediates[round], with_stale_fp, stale,
					 stale->getppid_with_fp);
	}
	EXPECT_LT(1, walks[0].stack->nr);
	EXPECT_TRUE(is_within(walks[1].stack, walks[0].stack));
	EXPECT_STREQ(immediate ? "not_compiled" : "not_read", walks[1].reason);
	return walks[1].stack;
}

/* The tables would add the stale caller that the chain of frame records skips. */
TEST_F(misses, chain_of_stale_records)
{
	map_missing(self, variant->cause, getppid_with_fp);
	expect_within_stock(_metadata, &self->r, variant->immediate, &(struct stale){ self->code });
}

TEST_F(misses, lone_stale_record)
{
	struct stack *stack;

	map_missing(self, variant->cause, getppid_with_fp);
	stack = expect_within_stock(_metadata, &self->r, variant->immediate,
				    &(struct stale){ self->code, true });
	EXPECT_EQ(1, stack->nr);
}

static opaque long call_missing(void *code)
{
	FRAME();

	enter_frame(NULL);
	NOTE();
	return ((step_t)code)(NULL);
}

static const char with_record[24] = JIT_GETPPID;

TEST_F(misses, true_frame_records_are_followed)
{
	struct walk walk;

	map_missing(self, variant->cause, with_record);
	walk = walk_cold(&self->r, variant->immediate, call_missing, self->code, self->code);
	EXPECT_TRUE(whole(walk.stack));
	EXPECT_STREQ(variant->immediate ? "not_compiled" : "not_read", walk.reason);
}

static struct stack truth;

static opaque void note_by_libgcc(int signal)
{
	truth.nr = backtrace((void **)truth.ips, MAX_FRAMES);
	raw_syscall(SYS_getppid, 0, 0, 0);
}

/* On arm64, the record in the signal frame has a link register that is no caller. */
static void expect_true_callers_of_handler(struct __test_metadata *_metadata, fixture_t *self,
					   const variant_t *variant, const char *code)
{
	sighandler_t handlers[2] = { note_by_libgcc };
	struct walk walk;

	/* The first call loads libgcc, which a handler must not do. */
	backtrace((void **)truth.ips, 1);
	map_missing(self, variant->cause, code);
	handlers[1] = self->code;
	for (int round = 0; round < 2; round++) {
		asm volatile("" : "+r"(round));
		change_setting(SYSCTL_IMMEDIATE, round);
		signal(SIGUSR1, handlers[round]);
		walk = walk_cold(&self->r, !round | variant->immediate, signal_self,
				 (void *)SIGUSR1, self->code);
	}
	truth.ips[0] = (uintptr_t)self->code + JIT_GETPPID_IP;
	EXPECT_TRUE(is_within(walk.stack, &truth));
	EXPECT_STREQ(variant->immediate ? "not_compiled" : "not_read", walk.reason);
}

TEST_F(misses, signal_frame)
{
	expect_true_callers_of_handler(_metadata, self, variant, with_record);
}

TEST_F(misses, signal_frame_below_a_leaf)
{
	static const char leaf[24] = LEAF_GETPPID;

	expect_true_callers_of_handler(_metadata, self, variant, leaf);
}

TEST_HARNESS_MAIN
