// SPDX-License-Identifier: GPL-2.0
/*
 * The events user_unwind_cookie and user_unwind_stack.
 *
 * A stack event names each of its files once, and refers to nothing outside
 * itself. So it stays valid after the process is gone, the buffer has wrapped
 * or the trace has been copied. A long stack is split into several events.
 */
#include <linux/unwind_user.h>

#include "trace_output.h"
#include "trace_unwind_events.h"

struct cookie_entry {
	struct trace_entry	ent;
	u64			cookie;
};

/**
 * struct stack_entry_head - a user_unwind_stack event, up to its arrays
 * @ent: the common fields
 * @cookie: the cookie of the stack
 * @first: the number of this event's first frame in the stack
 * @nr: the number of frames in this event
 * @depth: the number of frames in the stack
 * @end: why the walk ended, an &enum unwind_user_end
 * @offset: locates u64[@nr]: offsets in the files, or addresses
 * @file: locates u8[@nr]: each frame's file, counted from 1; 0 for none
 * @files: locates a string with a line "#NUMBER BUILD-ID PATH" for each file
 * @reason: why the stack may be short or wrong, an &enum unwind_user_reason
 */
struct stack_entry_head {
	struct trace_entry		ent;
	u64				cookie;
	u16				first;
	u16				nr;
	u16				depth;
	u16				end;
	struct trace_dynamic_info	offset;
	struct trace_dynamic_info	file;
	struct trace_dynamic_info	files;
	u16				reason;
} __aligned(8);

static enum print_line_t print_cookie(struct trace_iterator *iter, int flags,
				      struct trace_event *event)
{
	struct cookie_entry *entry = (void *)iter->ent;

	trace_seq_printf(&iter->seq, "user_unwind_cookie: cookie=%llx\n", entry->cookie);
	return trace_handle_return(&iter->seq);
}

/* Get an array of the event. Check its bounds, because a buffer can survive a reboot. */
static const void *array_of(struct trace_iterator *iter, struct trace_dynamic_info where,
			    unsigned int size)
{
	if (where.len < size || where.offset + where.len > iter->ent_size)
		return NULL;
	return (void *)iter->ent + where.offset;
}

static void print_frame(struct trace_seq *s, const char *files, unsigned int file, u64 offset)
{
	const char *line = file ? files - 1 : NULL, *build_id = NULL, *path = NULL;

	while (line && file--)
		line = strchr(line + 1, '\n');
	if (line)
		build_id = strchr(line, ' ');
	if (build_id)
		path = strchr(++build_id, ' ');
	if (!path) {
		trace_seq_printf(s, " => 0x%llx\n", offset);
		return;
	}

	trace_seq_printf(s, " => %.*s+0x%llx", (int)strcspn(path + 1, "\n"), path + 1, offset);
	if (*build_id != '-')
		trace_seq_printf(s, " build_id=%.*s", (int)(path - build_id), build_id);
	trace_seq_putc(s, '\n');
}

static enum print_line_t print_stack(struct trace_iterator *iter, int flags,
				     struct trace_event *event)
{
	struct stack_entry_head *head = (void *)iter->ent;
	const u64 *offset = array_of(iter, head->offset, head->nr * sizeof(u64));
	const u8 *file = array_of(iter, head->file, head->nr);
	const char *files = array_of(iter, head->files, 1);
	struct trace_seq *s = &iter->seq;
	unsigned int i;

	trace_seq_printf(s, "user_unwind_stack: cookie=%llx first=%u nr=%u depth=%u end=%s",
			 head->cookie, head->first, head->nr, head->depth,
			 unwind_user_end_name(head->end));
	trace_seq_printf(s, " reason=%s\n", unwind_user_reason_name(head->reason));
	if (offset && file && files && !files[head->files.len - 1]) {
		for (i = 0; i < head->nr; i++)
			print_frame(s, files, file[i], offset[i]);
	}
	return trace_handle_return(s);
}

#define FIELD(_type, _name) {								\
	.type = #_type, .name = #_name, .size = sizeof(_type), .align = sizeof(_type),	\
	.filter_type = FILTER_OTHER							\
}

#define ARRAY_FIELD(_type, _name) {							\
	.type = "__data_loc " #_type "[]", .name = #_name, .size = 4, .align = 4,	\
	.filter_type = FILTER_OTHER							\
}

static struct trace_event_fields cookie_fields[] = {
	FIELD(u64, cookie),
	{}
};

static struct trace_event_fields stack_fields[] = {
	FIELD(u64, cookie),
	FIELD(u16, first),
	FIELD(u16, nr),
	FIELD(u16, depth),
	FIELD(u16, end),
	ARRAY_FIELD(u64, offset),
	ARRAY_FIELD(u8, file),
	ARRAY_FIELD(char, files),
	FIELD(u16, reason),
	{}
};

/* The formats for libtraceevent, which can only print the arrays one after another. */
#define cookie_format __stringify("cookie=%llx", REC->cookie)
#define stack_format __stringify(\
	"cookie=%llx first=%u nr=%u depth=%u end=%s offset=%s file=%s reason=%s%s",		\
	REC->cookie, REC->first, REC->nr, REC->depth,					\
	__print_symbolic(REC->end, {0, "outermost"}, {1, "depth"}, {2, "bad_frame"},	\
			 {3, "loop"}, {4, "unreadable"}, {5, "no_memory"}, {6, "moved"}), \
	__print_array(__get_dynamic_array(offset), REC->nr, 8),				\
	__print_array(__get_dynamic_array(file), REC->nr, 1),				\
	__print_symbolic(REC->reason, {0, "none"}, {1, "heuristic"}, {2, "depth"},	\
			 {3, "no_entry"}, {4, "bad_entry"}, {5, "no_frame_pointer"},	\
			 {6, "not_compiled"}, {7, "stack_absent"}, {8, "no_memory"},	\
			 {9, "moved"}, {10, "not_read"}, {11, "stack_unreadable"},	\
			 {12, "copied_text"}),						\
	__get_str(files))
static_assert(UNWIND_NR_ENDS == 7 && UNWIND_NR_REASONS == 14);

static int register_event(struct trace_event_call *call)
{
	return register_trace_event(&call->event) ? 0 : -ENODEV;
}

/*
 * Like ftrace's other own events, these have a format but cannot be enabled.
 * FTRACE_ENTRY() cannot describe more than one array of variable length.
 */
#define UNWIND_EVENT(what)								\
static struct trace_event_functions what##_functions = { .trace = print_##what };	\
static struct trace_event_class what##_class = {					\
	.system		= "ftrace",							\
	.fields_array	= what##_fields,						\
	.fields		= LIST_HEAD_INIT(what##_class.fields),				\
	.raw_init	= register_event,						\
};											\
static struct trace_event_call what##_event = {						\
	.class		= &what##_class,						\
	.name		= "user_unwind_" #what,						\
	.event.funcs	= &what##_functions,						\
	.print_fmt	= what##_format,						\
	.flags		= TRACE_EVENT_FL_IGNORE_ENABLE,					\
};											\
static struct trace_event_call *what##_call __used __section("_ftrace_events") = &what##_event

UNWIND_EVENT(cookie);
UNWIND_EVENT(stack);

/**
 * trace_unwind_write_cookie - record a user_unwind_cookie
 * @tr: the instance
 * @trace_ctx: the context of the event that it follows
 * @cookie: the cookie
 *
 * Context: Any, with preemption disabled.
 */
void notrace trace_unwind_write_cookie(struct trace_array *tr, unsigned int trace_ctx, u64 cookie)
{
	struct trace_buffer *buffer = tr->array_buffer.buffer;
	struct ring_buffer_event *event;
	struct cookie_entry *entry;

	event = trace_buffer_lock_reserve(buffer, cookie_event.event.type, sizeof(*entry),
					  trace_ctx);
	if (!event)
		return;
	entry = ring_buffer_event_data(event);
	entry->cookie = cookie;
	trace_buffer_unlock_commit_nostack(buffer, event);
}

/* Append an array to the event at @head, whose first *@used bytes are taken. */
static struct trace_dynamic_info append(struct stack_entry_head *head, unsigned int *used,
					const void *array, unsigned int size)
{
	struct trace_dynamic_info where = { .offset = *used, .len = size };

	memcpy((void *)head + *used, array, size);
	*used += size;
	return where;
}

static void write_event(struct trace_array *tr, const struct stack_entry_head *fields,
			const u64 *offset, const u8 *file, const char *text, unsigned int text_len)
{
	unsigned int used = sizeof(*fields), size = used + fields->nr * 9 + text_len + 1;
	unsigned int trace_ctx = tracing_gen_ctx();
	struct ring_buffer_event *event;
	struct stack_entry_head *head;
	struct trace_buffer *buffer;

	/* A snapshot swaps the buffers. */
	guard(preempt_notrace)();
	buffer = tr->array_buffer.buffer;
	event = trace_buffer_lock_reserve(buffer, stack_event.event.type, size, trace_ctx);
	if (!event)
		return;

	head = ring_buffer_event_data(event);
	memcpy((void *)head + sizeof(head->ent), (void *)fields + sizeof(head->ent),
	       sizeof(*head) - sizeof(head->ent));
	head->offset = append(head, &used, offset, fields->nr * sizeof(*offset));
	head->file = append(head, &used, file, fields->nr);
	head->files = append(head, &used, text, text_len);
	head->files.len += append(head, &used, "", 1).len;
	trace_buffer_unlock_commit_nostack(buffer, event);
}

/**
 * trace_unwind_stack_write - record a stack as user_unwind_stack events
 * @tr: the instance
 * @stack: the result of trace_unwind_stack_prepare()
 */
void trace_unwind_stack_write(struct trace_array *tr, const struct trace_unwind_stack *stack)
{
	static const u8 no_files[UNWIND_TRACE_MAX_FRAMES];
	const struct unwind_stacktrace *trace = stack->trace;
	struct stack_entry_head fields;
	struct part *part;

	memset(&fields, 0, sizeof(fields));
	fields.cookie = stack->cookie;
	fields.depth = trace->nr;
	fields.end = trace->end;
	fields.reason = trace->reason;

	list_for_each_entry(part, &stack->parts, node) {
		fields.nr = part->nr;
		write_event(tr, &fields, part->offset, part->file, part->text, part->text_len);
		fields.first += fields.nr;
	}

	/* Frames that could not be prepared for lack of memory are written as addresses. */
	BUILD_BUG_ON(sizeof(*trace->entries) != sizeof(u64));
	while (fields.first < trace->nr) {
		fields.nr = min(trace->nr - fields.first, UNWIND_TRACE_MAX_FRAMES);
		write_event(tr, &fields, (u64 *)trace->entries + fields.first, no_files, "", 0);
		fields.first += fields.nr;
	}
}
