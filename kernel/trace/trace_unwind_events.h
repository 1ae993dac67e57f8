/* SPDX-License-Identifier: GPL-2.0 */
/* A user stack, prepared for the ring buffer. */
#ifndef _TRACE_UNWIND_EVENTS_H
#define _TRACE_UNWIND_EVENTS_H

#include <linux/unwind_user_types.h>

#include "../unwind/limits.h"
#include "trace.h"

/**
 * struct part - the frames for one event
 * @node: in trace_unwind_stack::parts
 * @nr: the number of frames
 * @text_len: the length of @text
 * @offset: as in &struct stack_entry_head
 * @file: likewise
 * @text: its string of files
 */
struct part {
	struct list_head	node;
	unsigned int		nr;
	unsigned int		text_len;
	u64			offset[UNWIND_TRACE_MAX_FRAMES];
	u8			file[UNWIND_TRACE_MAX_FRAMES];
	char			text[UNWIND_TRACE_MAX_TEXT];
};

/**
 * struct trace_unwind_stack - a stack, ready to be written to any instance
 * @trace: its addresses
 * @cookie: its cookie
 * @parts: one for each event. After a failed allocation they lack the outer frames.
 */
struct trace_unwind_stack {
	const struct unwind_stacktrace	*trace;
	u64				cookie;
	struct list_head		parts;
};

/* trace_unwind_pack.c */
void trace_unwind_stack_prepare(struct trace_unwind_stack *stack);
void trace_unwind_stack_free(struct trace_unwind_stack *stack);

/* trace_unwind_events.c */
void trace_unwind_write_cookie(struct trace_array *tr, unsigned int trace_ctx, u64 cookie);
void trace_unwind_stack_write(struct trace_array *tr, const struct trace_unwind_stack *stack);

#endif /* _TRACE_UNWIND_EVENTS_H */
