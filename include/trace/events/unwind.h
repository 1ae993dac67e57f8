/* SPDX-License-Identifier: GPL-2.0 */
#undef TRACE_SYSTEM
#define TRACE_SYSTEM unwind

#if !defined(_TRACE_UNWIND_H) || defined(TRACE_HEADER_MULTI_READ)
#define _TRACE_UNWIND_H

#include <linux/tracepoint.h>
#include <linux/unwind_user_types.h>

/* The one list of the names of &enum unwind_user_reason, in its order. */
#define UNWIND_USER_REASONS					\
	EM(UNWIND_REASON_NONE, "none")				\
	EM(UNWIND_REASON_HEURISTIC, "heuristic")		\
	EM(UNWIND_REASON_DEPTH, "depth")			\
	EM(UNWIND_REASON_NO_ENTRY, "no_entry")			\
	EM(UNWIND_REASON_BAD_ENTRY, "bad_entry")		\
	EM(UNWIND_REASON_NO_FRAME_POINTER, "no_frame_pointer")	\
	EM(UNWIND_REASON_NOT_COMPILED, "not_compiled")		\
	EM(UNWIND_REASON_STACK_ABSENT, "stack_absent")		\
	EM(UNWIND_REASON_NO_MEMORY, "no_memory")		\
	EM(UNWIND_REASON_MOVED, "moved")			\
	EM(UNWIND_REASON_NOT_READ, "not_read")			\
	EM(UNWIND_REASON_STACK_UNREADABLE, "stack_unreadable")	\
	EM(UNWIND_REASON_COPIED_TEXT, "copied_text")		\
	EMe(UNWIND_REASON_PRIVATE_FILE, "private_file")

#undef EM
#undef EMe
#define EM(reason, name)	TRACE_DEFINE_ENUM(reason);
#define EMe(reason, name)	TRACE_DEFINE_ENUM(reason);

UNWIND_USER_REASONS

#undef EM
#undef EMe
#define EM(reason, name)	{ reason, name },
#define EMe(reason, name)	{ reason, name }

/**
 * user_unwind_reason - a walk of a user stack has ended early, or has used a heuristic
 * @reason: an &enum unwind_user_reason
 * @depth: the number of frames
 * @frame: the index of the frame that is the cause
 * @address: its address
 * @offset: its offset in @file, or 0
 * @file: the path of its file, with octal escapes; "[vdso]"; or empty if there is none,
 *	or if it has no compiled table
 */
TRACE_EVENT(user_unwind_reason,
	    TP_PROTO(unsigned int reason, unsigned int depth, unsigned int frame,
		     unsigned long address, u64 offset, const char *file),

	    TP_ARGS(reason, depth, frame, address, offset, file),

	    TP_STRUCT__entry(__field(unsigned int, reason)
			     __field(unsigned int, depth)
			     __field(unsigned int, frame)
			     __string(file, file)
			     __field(unsigned long, address)
			     __field(u64, offset)),

	    TP_fast_assign(__entry->reason = reason;
			   __entry->depth = depth;
			   __entry->frame = frame;
			   __assign_str(file);
			   __entry->address = address;
			   __entry->offset = offset;),

	    TP_printk("reason=%s depth=%u frame=%u address=0x%lx offset=0x%llx file=%s",
		      __print_symbolic(__entry->reason, UNWIND_USER_REASONS),
		      __entry->depth, __entry->frame, __entry->address, __entry->offset,
		      __get_str(file))
);

/* It names frames of any process, also in private files. A filter alone would reveal them. */
TRACE_EVENT_PERF_PERM(user_unwind_reason, p_event->parent || perfmon_capable() ? 0 : -EPERM);

#endif /* _TRACE_UNWIND_H */

#include <trace/define_trace.h>
