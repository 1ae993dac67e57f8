// SPDX-License-Identifier: GPL-2.0
/*
 * What the task's code and stack say about a frame that no table explains.
 *
 * These checks compare a few bytes with fixed patterns. They decode no instruction, and
 * they yield no caller.
 */
#include <asm/unwind_walk.h>

#include "checks.h"
#include "code.h"

/**
 * unwind_is_in_code - is a frame known to be in an executable mapping?
 * @w: the walk
 * @frame: the frame, which has been looked up
 *
 * Return: false also if its VMA is being changed, because that may be any VMA.
 */
bool unwind_is_in_code(struct unwind_walk *w, const struct unwind_frame *frame)
{
	struct unwind_mapping map __uninitialized;
	const struct unwind_code *code;

	if (frame->answer != UNWIND_NOT_KNOWN_YET)
		return frame->answer != UNWIND_NOT_CODE;
	guard(rcu)();
	code = unwind_code_get(w, unwind_code_address(frame), &map);
	return !IS_ERR(code) || code == ERR_PTR(-ENODATA);
}

static bool has_sigreturn_at(struct unwind_walk *w, unsigned long addr)
{
	u8 code[ARCH_UNWIND_USER_MAX_SIGRETURN] = {};

	/* If this fails, the address alone must tell. */
	unwind_code_read(w, addr, 0, code, sizeof(code));
	return arch_unwind_user_is_sigreturn(w->mm, addr, code);
}

static bool is_sigreturn(struct unwind_walk *w, const struct unwind_frame *frame)
{
	return frame->rule.flags & UNWIND_RULE_SIGNAL || has_sigreturn_at(w, frame->ip);
}

/**
 * unwind_is_return_address - could a function return to a frame?
 * @w: the walk
 * @frame: the frame, which has been looked up
 *
 * Return: 1 if its address follows a call instruction or is that of a signal trampoline,
 * 0 if not, or -EFAULT if the code cannot be read.
 */
int unwind_is_return_address(struct unwind_walk *w, const struct unwind_frame *frame)
{
	u8 code[ARCH_UNWIND_USER_MAX_CALL];
	bool read = unwind_code_read_before(w, frame->ip, code, sizeof(code));

	if ((read && arch_unwind_user_ends_in_call(code)) || is_sigreturn(w, frame))
		return 1;
	return read ? 0 : -EFAULT;
}

/**
 * unwind_in_writable_code - is a caller in code that a JIT has made writable for now?
 * @w: the walk
 * @caller: a caller that is in no executable mapping
 *
 * Return: true if its address follows a call in writable memory other than its stack.
 * The answer for @caller is then that for generated code.
 */
bool unwind_in_writable_code(struct unwind_walk *w, struct unwind_frame *caller)
{
	const vm_flags_t wanted = VM_WRITE | VM_MAYEXEC;
	u8 code[ARCH_UNWIND_USER_MAX_CALL];
	unsigned long addr = caller->ip - sizeof(code);
	struct vma_peek vma;

	if (unwind_memory_at(w, addr, &vma) || (vma.flags & wanted) != wanted ||
	    caller->ip > vma.end || (caller->sp > vma.start && caller->sp <= vma.end) ||
	    !unwind_copy_from_user(w, addr, code, sizeof(code)) ||
	    !arch_unwind_user_ends_in_call(code))
		return false;
	caller->answer = UNWIND_NO_TABLE;
	return true;
}

/**
 * unwind_starts_coroutine - is the current frame the outermost one of a coroutine?
 * @w: a walk whose current frame has no rule from a table
 *
 * makecontext() and its like give the first function of a new stack a return address
 * that no call has pushed. Go does so too, beside a frame pointer of 0.
 *
 * Return: true if the frame is such an address, in a file.
 */
bool unwind_starts_coroutine(struct unwind_walk *w)
{
	const struct unwind_frame *frame = &w->frame;

	if (frame->answer != UNWIND_NO_ENTRY ||
	    frame->flags & (UNWIND_FRAME_INTERRUPTED | UNWIND_FRAME_EXACT) ||
	    (frame->flags & UNWIND_FRAME_GUESSED && (!unwind_came_by_fp(frame) || frame->fp)))
		return false;
	return !unwind_is_return_address(w, frame);
}

/* Is the innermost frame that of a signal handler which has pushed no frame record? */
static bool is_leaf_handler(struct unwind_walk *w)
{
	const struct unwind_user_abi *abi = unwind_walk_abi(w);
	unsigned long link = arch_unwind_user_strip(w->regs->gpr[abi->link]), recorded;

	return unwind_stack_read(w, w->frame.fp + abi->record_ra, &recorded) == UNWIND_CONTINUE &&
	       arch_unwind_user_strip(recorded) != link && has_sigreturn_at(w, link);
}

/**
 * unwind_at_signal_record - does the frame pointer lead to the record in a signal frame?
 * @w: the walk
 *
 * With a link register, the kernel puts a frame record in the signal frame. It holds the
 * link register of the interrupted code, which may be stale, and not the interrupted address.
 *
 * Return: true on such an architecture, if the current frame is the signal trampoline, or
 * returns there through the link register.
 */
bool unwind_at_signal_record(struct unwind_walk *w)
{
	if (unwind_walk_abi(w)->call_size)
		return false;
	if (w->nr == 1 && is_leaf_handler(w))
		return true;
	/* A compiled table has a rule for the trampoline. */
	return w->frame.answer == UNWIND_NOT_KNOWN_YET ? is_sigreturn(w, &w->frame) :
							 w->frame.rule.flags & UNWIND_RULE_SIGNAL;
}

/* The address after the last instruction before @ip that sets fp from sp, or 0. */
static unsigned long last_fp_setup(struct unwind_walk *w, unsigned long ip)
{
	const unsigned int size = ARCH_UNWIND_USER_SETS_FP_SIZE;
	unsigned int left = 0;
	unsigned long addr;
	u8 code[64];

	for (addr = ip; ip - addr < UNWIND_PROLOGUE_REACH; addr--, left--) {
		if (left < size) {
			left = sizeof(code);
			if (!unwind_code_read_before(w, addr, code, left))
				break;
		}
		if (arch_unwind_user_sets_fp(code + left - size, addr))
			return addr;
	}
	return 0;
}

/**
 * unwind_table_omits_fp - does the code set up a frame pointer of which its table says nothing?
 * @w: a walk whose current frame has a rule from a table
 *
 * The nearest such instruction may be in another function, but a right table knows of it then.
 *
 * Return: true if the table is wrong, and the frame pointer is likely to be the frame's own.
 */
bool unwind_table_omits_fp(struct unwind_walk *w)
{
	unsigned long addr = last_fp_setup(w, w->frame.ip);
	struct unwind_rule rule;

	return addr && unwind_code_rule(w, addr, &rule) == UNWIND_HAS_RULE &&
	       rule.fp_base == UNWIND_BASE_FP;
}

/**
 * unwind_fp_is_on_chain - would the architecture's own walk get to the current frame pointer?
 * @w: the walk
 *
 * A table restores the frame pointer of a caller even if that holds data, which the
 * architecture's walk never sees.
 *
 * Return: true if the frame records from the innermost frame on lead to it.
 */
bool unwind_fp_is_on_chain(struct unwind_walk *w)
{
	unsigned long fp = w->regs->fp;
	unsigned int i;

	/* Each frame so far has at most one record. */
	for (i = 1; unwind_untag(fp) != w->frame.fp; i++) {
		if (i == w->nr || unwind_stack_read(w, fp, &fp) != UNWIND_CONTINUE)
			return false;
	}
	return true;
}
