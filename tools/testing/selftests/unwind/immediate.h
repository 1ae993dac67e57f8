/* SPDX-License-Identifier: GPL-2.0 */
/* What the tests of the immediate walk have in common. */
#ifndef IMMEDIATE_H
#define IMMEDIATE_H

#include "plugins.h"

/* Starting an immediate tracer compiles the files that this process has mapped as code. */
static inline void compile_mapped_files(void)
{
	struct recording *r = calloc(1, sizeof(*r));

	r->tracer = &perf_tracer;
	RECORD(r, { ON_ENTER(SYS_getppid) }, ONE_TASK, .immediate = true);
	perf_tracer.close(r);
	free(r);
}

/* Turning the heuristics on drops all tables, because those lack the derived rules. */
static inline bool enable_heuristics(void)
{
	if (!change_setting(SYSCTL_HEURISTICS, 1))
		return false;
	compile_mapped_files();
	return true;
}

static inline const char *prepare_immediate(struct recording *r, bool heuristics)
{
	const char *why = prepare_with(r, &perf_tracer, true, heuristics);

	if (why)
		return why;
	if (!change_setting(SYSCTL_IMMEDIATE, 1))
		return "needs CONFIG_UNWIND_USER_IMMEDIATE";
	compile_mapped_files();
	return NULL;
}

#define IMMEDIATE_FIXTURE(name)							\
	FIXTURE(name) {								\
		struct recording r;						\
	};									\
	FIXTURE_SETUP(name) {							\
		const char *why = prepare_immediate(&self->r, false);		\
										\
		if (why)							\
			SKIP(break, "%s", why);					\
	}									\
	FIXTURE_TEARDOWN(name) {						\
		self->r.tracer->close(&self->r);				\
		restore_settings();						\
	}

/* @cleanup is a statement for after each test. */
#define WALKS_FIXTURE(name, cleanup)						\
	FIXTURE(name) {								\
		struct recording r;						\
	};									\
	FIXTURE_VARIANT(name) {							\
		bool immediate;							\
		bool heuristics;						\
	};									\
	FIXTURE_SETUP(name) {							\
		const char *why = prepare_immediate(&self->r, variant->heuristics); \
										\
		if (why)							\
			SKIP(break, "%s", why);					\
	}									\
	FIXTURE_TEARDOWN(name) {						\
		perf_tracer.close(&self->r);					\
		cleanup;							\
		restore_settings();						\
	}

/* Each of these has the tests of a WALKS_FIXTURE() run with both walks. */
#define WITHOUT_HEURISTICS(name)						\
	FIXTURE_VARIANT_ADD(name, deferred) { false, false };			\
	FIXTURE_VARIANT_ADD(name, immediate) { true, false }

#define WITH_HEURISTICS(name)							\
	FIXTURE_VARIANT_ADD(name, deferred_heuristics) { false, true };		\
	FIXTURE_VARIANT_ADD(name, immediate_heuristics) { true, true }

#define BOTH_WALKS_FIXTURE(name, cleanup)					\
	WALKS_FIXTURE(name, cleanup)						\
	WITHOUT_HEURISTICS(name)

/* There are @nr samples, and each came with its whole stack. Says what is wrong. */
static inline bool all_whole_at_once(const struct recording *r, unsigned int nr)
{
	if (r->nr_samples != nr || !nr) {
		printf("# there are %u samples, not %u\n", r->nr_samples, nr);
		return false;
	}
	while (nr--) {
		if (r->samples[nr].cookie || !whole(r->samples[nr].stack))
			return false;
	}
	return true;
}

/* Collect the hexadecimal numbers that follow @mark in @trace, one on each line. */
static inline struct stack *parse_frames(const char *trace, const char *mark)
{
	struct stack *stack = new_stack();

	while ((trace = strstr(trace, mark))) {
		trace += strlen(mark);
		stack->ips[stack->nr++] = strtoull(trace, NULL, 16);
	}
	return stack;
}

#endif /* IMMEDIATE_H */
