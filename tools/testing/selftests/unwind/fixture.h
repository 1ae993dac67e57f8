/* SPDX-License-Identifier: GPL-2.0 */
/* A fixture whose tests make a recording. */
#ifndef FIXTURE_H
#define FIXTURE_H

#include "../kselftest_harness.h"
#include "recording.h"

/* Emulation with a debug kernel is slow. */
#undef TEST_TIMEOUT_DEFAULT
#define TEST_TIMEOUT_DEFAULT	600

/* Returns why the test cannot run, or NULL. */
static inline const char *prepare_with(struct recording *r, const struct tracer *tracer,
				       bool tables, bool heuristics)
{
	r->tracer = tracer;
	if (geteuid())
		return "needs root";
	if (access(TRACEFS "/events", F_OK) || access(DEBUGFS "/unwind_stats", F_OK))
		return "needs tracefs, debugfs and CONFIG_UNWIND_USER";
	if (!change_setting(SYSCTL_TABLES, tables) && tables)
		return "needs unwind tables";
	/* A test that compares with the immediate walk means the stock one, unless it says so. */
	change_setting(SYSCTL_IMMEDIATE, 0);
	change_setting(SYSCTL_HEURISTICS, heuristics);
	return NULL;
}

/* In most tests, code without a table stands for code that only its frame pointer can unwind. */
static inline const char *prepare(struct recording *r, const struct tracer *tracer, bool tables)
{
	return prepare_with(r, tracer, tables, false);
}

#define RECORDING_FIXTURE(name)							\
	FIXTURE(name) {								\
		struct recording r;						\
	};									\
	FIXTURE_VARIANT(name) {							\
		const struct tracer *tracer;					\
		bool tables;							\
	};									\
	FIXTURE_SETUP(name) {							\
		const char *why = prepare(&self->r, variant->tracer, variant->tables); \
										\
		if (why)							\
			SKIP(break, "%s", why);					\
	}									\
	FIXTURE_TEARDOWN(name) {						\
		variant->tracer->close(&self->r);				\
		restore_settings();						\
	}

#define RECORDING_VARIANT(name, variant, tracer, tables) \
	FIXTURE_VARIANT_ADD(name, variant) { &tracer##_tracer, tables }

#endif /* FIXTURE_H */
