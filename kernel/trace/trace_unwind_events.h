/* SPDX-License-Identifier: GPL-2.0 */
/* A user stack on its way into the ring buffer. */
#ifndef _TRACE_UNWIND_EVENTS_H
#define _TRACE_UNWIND_EVENTS_H

#include <linux/unwind_user_types.h>

#include "trace.h"

/* An event fits the smallest sub-buffer. */
#define PART_FRAMES	128
#define PART_TEXT	2816

/**
 * struct part - the frames for one event
 * @node: in trace_unwind_stack::parts
 * @nr: how many
 * @text_len: the length of @text
 * @offset: as in &struct stack_entry_head
 * @file: likewise
 * @text: its string of files
 */
struct part {
	struct list_head	node;
	unsigned int		nr;
	unsigned int		text_len;
	u64			offset[PART_FRAMES];
	u8			file[PART_FRAMES];
	char			text[PART_TEXT];
};

/**
 * struct trace_unwind_stack - a stack, ready to be written to any instance
 * @trace: its addresses
 * @cookie: its name
 * @parts: one for each event; together they hold the first frames, or all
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
