/* SPDX-License-Identifier: GPL-2.0 */
/* What a walk of a user stack starts from, and how it can end. */
#ifndef _LINUX_UNWIND_WALK_H
#define _LINUX_UNWIND_WALK_H

#include <linux/types.h>

/* The unwinder must never invoke the OOM killer. */
#define UNWIND_GFP	(GFP_KERNEL_ACCOUNT | __GFP_NORETRY | __GFP_NOWARN)

/* The maximum depth of a walk. Callers size their buffers by it. */
#define UNWIND_USER_MAX_ENTRIES	8192U

/**
 * enum unwind_user_end - why a walk ended
 * @UNWIND_END_OUTERMOST: the last frame is known to have no caller
 * @UNWIND_END_DEPTH: the buffer is full
 * @UNWIND_END_BAD_FRAME: the next frame is not known, or cannot be a caller
 * @UNWIND_END_LOOP: the frames form a cycle
 * @UNWIND_END_UNREADABLE: the next frame is in memory that may not be read, or
 *	whose reading could block the task or fault in a new page
 * @UNWIND_END_NO_MEMORY: a larger buffer could not be allocated
 * @UNWIND_END_MOVED: the saved registers are stale, because the task ran user
 *	code between the request and the walk
 * @UNWIND_NR_ENDS: the number of reasons
 */
enum unwind_user_end {
	UNWIND_END_OUTERMOST,
	UNWIND_END_DEPTH,
	UNWIND_END_BAD_FRAME,
	UNWIND_END_LOOP,
	UNWIND_END_UNREADABLE,
	UNWIND_END_NO_MEMORY,
	UNWIND_END_MOVED,
	UNWIND_NR_ENDS
};

/**
 * enum unwind_user_reason - why a stack may be short or wrong
 * @UNWIND_REASON_NONE: it reaches the outermost frame
 * @UNWIND_REASON_HEURISTIC: it reaches the outermost frame, but a heuristic found a
 *	frame, or the frame pointer stood in for the unwind entry of a file
 * @UNWIND_REASON_DEPTH: it has as many frames as the tracer wants
 * @UNWIND_REASON_NO_ENTRY: the code of a frame is in a file whose unwind tables
 *	have no usable entry for it
 * @UNWIND_REASON_BAD_ENTRY: the unwind entry for a frame leads to no caller
 * @UNWIND_REASON_NO_FRAME_POINTER: the code of a frame has no table that may be
 *	used, as with JIT code, and its frame pointer leads to no caller
 * @UNWIND_REASON_NOT_COMPILED: the table for a frame is not compiled, and the walk may
 *	not sleep
 * @UNWIND_REASON_STACK_ABSENT: a page of the stack is not present, and the walk may not sleep
 * @UNWIND_REASON_NO_MEMORY: see UNWIND_END_NO_MEMORY
 * @UNWIND_REASON_MOVED: see UNWIND_END_MOVED
 * @UNWIND_REASON_NOT_READ: the walk may sleep, but could not read the table for a frame in time, or
 *	had no memory to compile it
 * @UNWIND_REASON_STACK_UNREADABLE: the walk may sleep, but could not read a page of the stack
 * @UNWIND_REASON_COPIED_TEXT: the program has replaced its whole text segment with a copy in
 *	anonymous memory, and the frame pointer leads to no caller
 * @UNWIND_REASON_PRIVATE_FILE: the stack is private, and the tracer may not read the process.
 *	Only the tracepoint has this reason.
 * @UNWIND_NR_REASONS: the number of reasons
 *
 * &enum unwind_user_end tells what the last step ran into. This tells what a user
 * can do about it.
 */
enum unwind_user_reason {
	UNWIND_REASON_NONE,
	UNWIND_REASON_HEURISTIC,
	UNWIND_REASON_DEPTH,
	UNWIND_REASON_NO_ENTRY,
	UNWIND_REASON_BAD_ENTRY,
	UNWIND_REASON_NO_FRAME_POINTER,
	UNWIND_REASON_NOT_COMPILED,
	UNWIND_REASON_STACK_ABSENT,
	UNWIND_REASON_NO_MEMORY,
	UNWIND_REASON_MOVED,
	UNWIND_REASON_NOT_READ,
	UNWIND_REASON_STACK_UNREADABLE,
	UNWIND_REASON_COPIED_TEXT,
	UNWIND_REASON_PRIVATE_FILE,
	UNWIND_NR_REASONS
};

#ifdef CONFIG_UNWIND_USER

#include <asm/unwind_user_types.h>

/**
 * struct unwind_user_regs - the user registers that a walk starts from
 * @ip: instruction pointer
 * @sp: stack pointer
 * @fp: frame pointer
 * @word_size: the size of a stack slot, 4 or 8
 * @at_entry: a uprobe was hit before the function set up its frame
 * @in_syscall: @ip follows a system call that does not return, so it may be
 *	past the end of the calling function
 * @clone_rewind: in the parent's side of clone(), the size of the system call
 *	instruction; otherwise 0
 * @gpr: the general registers by DWARF number; saved only for unwind tables
 */
struct unwind_user_regs {
	unsigned long	ip;
	unsigned long	sp;
	unsigned long	fp;
	u8		word_size;
	bool		at_entry;
	bool		in_syscall;
	u8		clone_rewind;
	unsigned long	gpr[ARCH_UNWIND_USER_NR_REGS];
};

const char *unwind_user_end_name(enum unwind_user_end end);
const char *unwind_user_reason_name(enum unwind_user_reason reason);

#else

static inline const char *unwind_user_end_name(enum unwind_user_end end)
{
	return "unknown";
}

static inline const char *unwind_user_reason_name(enum unwind_user_reason reason)
{
	return "unknown";
}

#endif /* CONFIG_UNWIND_USER */

#endif /* _LINUX_UNWIND_WALK_H */
