/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The state machine of deferred unwinding: one word, unwind_task_info::state.
 *
 * Every change is one atomic operation, because a request may interrupt the
 * task, or another request, between any two instructions. The rules are:
 *
 *  - OPEN says that the cookie and the saved registers belong together. They are
 *    written only while it is clear.
 *  - A pending work implies OPEN and QUEUED, until BLOCKED takes over.
 *  - A cookie is retired, which clears the word, only while neither QUEUED nor
 *    ANSWERING is set. So its callbacks are over before the next one starts.
 *  - A work goes from pending to served before its callback runs, inside the
 *    SRCU section that cancelling waits for.
 */
#ifndef _UNWIND_DEFERRED_H
#define _UNWIND_DEFERRED_H

#include <linux/unwind_deferred.h>
#include <linux/unwind_task.h>

/*      UNWIND_QUEUED		BIT(0) */
#define UNWIND_OPEN		BIT(1)
#define UNWIND_CACHED		BIT(2)	/* the cache is complete, and this cookie's */
#define UNWIND_ANSWERING	BIT(3)	/* callbacks are borrowing the cache */
#define UNWIND_MOVED		BIT(4)	/* user code ran: the stack is not the cookie's */
#define UNWIND_BLOCKED		BIT(5)	/* between two programs, or exiting */

/* The rest of the word is a pending bit and a served bit for each work. */
#define UNWIND_FIRST_BIT	8
#define UNWIND_MAX_WORKS	((BITS_PER_LONG - UNWIND_FIRST_BIT) / 2)
#define UNWIND_PENDING		GENMASK(UNWIND_FIRST_BIT + UNWIND_MAX_WORKS - 1, UNWIND_FIRST_BIT)
#define UNWIND_SERVED(pending)	((pending) << UNWIND_MAX_WORKS)

/* deferred_cache.c */
void unwind_cache_fill(struct unwind_task_info *info, unsigned long state, unsigned int depth);
void unwind_cache_free(struct unwind_task_info *info);

#endif /* _UNWIND_DEFERRED_H */
