// SPDX-License-Identifier: GPL-2.0
/* Undoing what uprobes do to the registers of a task, and uretprobes to its stack. */
#include <linux/sched.h>
#include <linux/uaccess.h>
#include <linux/uprobes.h>
#include <linux/wait.h>

#include "regs.h"
#include "walk.h"

struct probed_return {
	unsigned long sp;
	bool exact;
	unsigned long address;
};

/*
 * A task changes its return instances without a lock. Another task may read them
 * only while it is in a sleeping state that the uprobes code never uses.
 */
static struct return_instance *probed_returns(struct task_struct *task)
{
	/* Pairs with try_to_wake_up(), which task_call_func() excludes. */
	if (task != current &&
	    !(READ_ONCE(task->__state) & (TASK_INTERRUPTIBLE | __TASK_STOPPED | __TASK_TRACED)))
		return NULL;
	return task->utask ? task->utask->return_instances : NULL;
}

/* The list is newest first, and at most MAX_URETPROBE_DEPTH long. */
static int find_return(struct task_struct *task, void *arg)
{
	struct probed_return *wanted = arg;
	struct return_instance *ri;

	if (task != current && task_curr(task))
		return 0;

	for (ri = probed_returns(task); ri; ri = ri->next) {
		unsigned long sp = unwind_untag(ri->stack);

		if (sp == wanted->sp || (sp > wanted->sp && !wanted->exact && !wanted->address))
			wanted->address = ri->orig_ret_vaddr;
		if (sp == wanted->sp)
			break;
	}
	return 0;
}

/**
 * unwind_uretprobe_trampoline - get the address that replaces probed return addresses
 * @task: whose stack is walked
 * @mm: its address space
 *
 * Return: The address, or 0 if @task's stack cannot hold it.
 */
unsigned long unwind_uretprobe_trampoline(struct task_struct *task, struct mm_struct *mm)
{
	if (task != current)
		return uprobe_mm_trampoline_vaddr(mm);
	if (!probed_returns(task))
		return 0;
	/* A child of fork() gets its trampoline from task work that may not have run yet. */
	return uprobe_mm_trampoline_vaddr(mm) ?: task->utask->dup_xol_addr;
}

/**
 * unwind_is_uretprobe_trampoline - is an address the one that replaces probed return addresses?
 * @mm: the address space
 * @addr: the address
 *
 * Return: true if so, even if no task has a uretprobe pending.
 */
bool unwind_is_uretprobe_trampoline(struct mm_struct *mm, unsigned long addr)
{
	return addr && addr == uprobe_mm_trampoline_vaddr(mm);
}

/**
 * unwind_uretprobe_return - get the return address that a uretprobe replaced
 * @task: whose stack is walked
 * @sp: the stack pointer at the entry of the probed function
 * @exact: false if @sp is only a lower bound of that. The frame pointer underestimates it if
 *	the record is not at the top of the frame.
 *
 * Return: The real return address, or 0 if it cannot be known.
 */
unsigned long unwind_uretprobe_return(struct task_struct *task, unsigned long sp, bool exact)
{
	struct probed_return wanted = { .sp = sp, .exact = exact };

	if (task == current)
		find_return(task, &wanted);
	else
		task_call_func(task, find_return, &wanted);
	return wanted.address;
}

/* The probed return whose return address was just below @sp, or 0. */
static unsigned long return_below(struct task_struct *task, unsigned long sp,
				  unsigned int word_size)
{
	struct return_instance *ri;

	for (ri = probed_returns(task); ri; ri = ri->next) {
		if (ri->stack == sp - arch_unwind_user_abi(word_size)->call_size)
			return ri->orig_ret_vaddr;
	}
	return 0;
}

/* A probed function has returned, to @offset in the trampoline. Continue in its caller. */
static void leave_trampoline(struct task_struct *task, struct unwind_position *at,
			     struct pt_regs *regs, unsigned long offset)
{
	unsigned int word_size = arch_unwind_user_word_size(regs);
	int pushed = arch_unwind_user_trampoline_depth(regs, offset);
	unsigned long sp = at->sp + pushed * word_size, ip;

	if (pushed < 0)
		return;
	ip = return_below(task, sp, word_size);
	/* The kernel pops the trampoline's words for the handlers, and then sets ip. */
	if (!ip && pushed) {
		ip = return_below(task, at->sp, word_size);
		sp = ip ? at->sp : sp;
	}
	/* After the handlers it stores the return address in the first of those words. */
	if (!ip && pushed && task == current &&
	    copy_from_user_nofault(&ip, (void __user *)sp - word_size, word_size))
		return;
	if (ip)
		*at = (struct unwind_position) { ip, sp };
}

/**
 * unwind_uprobe_position - find where a task would be without uprobes
 * @task: the current task, or one with an address space that task_call_func() holds blocked
 * @regs: its user registers
 *
 * Context: Any.
 * Return: The position. It is the same for all stages of handling one breakpoint,
 * until the probed instruction has run.
 */
struct unwind_position unwind_uprobe_position(struct task_struct *task, struct pt_regs *regs)
{
	struct unwind_position at = { instruction_pointer(regs), user_stack_pointer(regs) };
	unsigned long trampoline = uprobe_mm_trampoline_vaddr(task->mm);
	struct uprobe_task *utask = task->utask;

	if (utask && utask->xol_vaddr) {
		/* The probed instruction is being stepped out of line. It may fill its slot. */
		if (at.ip - utask->xol_vaddr <= UPROBE_XOL_SLOT_BYTES)
			at.ip += utask->vaddr - utask->xol_vaddr;
		return at;
	}
	/* Pairs with handle_swbp(), which clears the flag as it rewinds ip. */
	if (test_tsk_thread_flag(task, TIF_UPROBE))
		at.ip = uprobe_get_swbp_addr(regs);
	if (trampoline && at.ip - trampoline < UPROBE_XOL_SLOT_BYTES)
		leave_trampoline(task, &at, regs, at.ip - trampoline);
	else if (task == current && arch_unwind_user_word_size(regs) == 8)
		unwind_undo_uprobe_call(&at.ip, &at.sp);
	return at;
}
