/* SPDX-License-Identifier: GPL-2.0 */
/* How long a task may wait for locks, swap and files on behalf of a tracer. */
#ifndef _UNWIND_WAIT_H
#define _UNWIND_WAIT_H

#include <linux/jiffies.h>
#include <linux/sched/signal.h>

#include "limits.h"

/**
 * unwind_wait_begin - get the deadline for a task's next walk
 * @backoff_until: what unwind_wait_end() has stored for the task
 *
 * Return: The deadline, in jiffies. During a back-off it allows no wait.
 */
static inline unsigned long unwind_wait_begin(unsigned long backoff_until)
{
	unsigned long now = jiffies;

	return time_before(now, backoff_until) ? now : now + UNWIND_WALK_TIMEOUT;
}

/**
 * unwind_wait_end - back off if a deadline has passed, unless it was set during a back-off
 * @deadline: what unwind_wait_begin() returned
 * @backoff_until: where the task keeps the end of its back-off
 */
static inline void unwind_wait_end(unsigned long deadline, unsigned long *backoff_until)
{
	if (time_after_eq(jiffies, deadline) && time_after_eq(deadline, *backoff_until))
		*backoff_until = jiffies + UNWIND_WALK_BACKOFF;
}

/* In do_exit() SIGKILL is no longer pending, so a killable wait could not be interrupted there. */
static inline bool unwind_current_is_killed(void)
{
	/* group_exit_code was set under siglock before this task took the signal. */
	return fatal_signal_pending(current) ||
	       (current->flags & PF_SIGNALED && current->signal->group_exit_code == SIGKILL);
}

/**
 * unwind_may_wait - may the current task start to wait for a lock or a page?
 * @deadline: when its time for waiting is up, in jiffies
 *
 * Return: false after @deadline, and if the task has been killed.
 */
static inline bool unwind_may_wait(unsigned long deadline)
{
	return time_before(jiffies, deadline) && !unwind_current_is_killed();
}

#endif /* _UNWIND_WAIT_H */
