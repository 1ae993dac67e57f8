/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The state machine of deferred unwinding. It is one word, unwind_task_info::state.
 *
 * Every change is one atomic operation, because a request may interrupt the
 * task, or another request, between any two instructions. The rules are:
 *
 *  - OPEN means that the cookie and the saved registers are valid. They are
 *    written only while it is clear.
 *  - A pending work implies OPEN and QUEUED, unless BLOCKED is set.
 *  - Retiring a cookie clears the word. That happens only while neither QUEUED
 *    nor DELIVERING is set, so all callbacks for a cookie end before the next
 *    cookie is opened.
 *  - A work changes from pending to served before its callback runs. Unless it is
 *    pinned, both happen in the SRCU section that unwind_deferred_cancel() waits for.
 */
#ifndef _UNWIND_DEFERRED_H
#define _UNWIND_DEFERRED_H

#include <linux/unwind_deferred.h>
#include <linux/unwind_task.h>

#include "buffer.h"

/*      UNWIND_QUEUED		BIT(0) */
#define UNWIND_OPEN		BIT(1)
#define UNWIND_CACHED		BIT(2)	/* the cache holds this cookie's stack */
#define UNWIND_DELIVERING	BIT(3)	/* callbacks are using the cache */
#define UNWIND_STALE		BIT(4)	/* user code has run since the request */
/*      UNWIND_BLOCKED		BIT(5) */

/* The rest of the word is a pending bit and a served bit for each work. */
#define UNWIND_FIRST_BIT	8
#define UNWIND_PENDING		GENMASK(UNWIND_FIRST_BIT + UNWIND_MAX_WORKS - 1, UNWIND_FIRST_BIT)
#define UNWIND_SERVED(pending)	((pending) << UNWIND_MAX_WORKS)

/* deferred_cache.c */
void unwind_deferred_fill_cache(struct unwind_task_info *info, unsigned long state,
				unsigned int depth);

#endif /* _UNWIND_DEFERRED_H */
