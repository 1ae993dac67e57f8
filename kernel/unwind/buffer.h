/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _UNWIND_BUFFER_H
#define _UNWIND_BUFFER_H

#include <linux/unwind_buffer.h>

#include "wait.h"

/* Set the deadline for a walk and its callbacks. */
static inline void unwind_buffer_begin(struct unwind_buffer *b)
{
	b->deadline = unwind_wait_begin(b->backoff_until);
}

static inline void unwind_buffer_end(struct unwind_buffer *b)
{
	unwind_wait_end(b->deadline, &b->backoff_until);
}

/* Might another walk find more of the stack, if @depth frames are wanted? */
static inline bool unwind_buffer_can_improve(const struct unwind_buffer *b, unsigned int depth)
{
	if (b->trace.end == UNWIND_END_DEPTH && b->trace.nr < depth)
		return true;
	return b->no_wait && time_before(jiffies, b->deadline) &&
	       b->trace.reason >= UNWIND_REASON_NO_ENTRY;
}

void unwind_buffer_fill(struct unwind_buffer *b, const struct unwind_user_regs *regs,
			unsigned int depth);
void unwind_buffer_ip_only(struct unwind_buffer *b, unsigned long ip, enum unwind_user_end end);
void unwind_buffer_free(struct unwind_buffer *b);

#endif /* _UNWIND_BUFFER_H */
