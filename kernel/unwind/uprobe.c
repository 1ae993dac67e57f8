// SPDX-License-Identifier: GPL-2.0
/* Finding the return addresses that uretprobes have replaced on the stack. */
#include <linux/sched.h>
#include <linux/uprobes.h>
#include <linux/wait.h>

#include "walk.h"

struct probed_return {
	unsigned long slot;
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
		/* A function that realigns its stack copies the return address lower. */
		if (ri->stack == wanted->slot || (ri->stack > wanted->slot && !wanted->address))
			wanted->address = ri->orig_ret_vaddr;
		if (ri->stack == wanted->slot)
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
	if (task == current && !probed_returns(task))
		return 0;
	return uprobe_mm_trampoline_vaddr(mm);
}

/**
 * unwind_uretprobe_return - get the return address that a uretprobe replaced
 * @task: whose stack is walked
 * @slot: where on that stack the trampoline's address is
 *
 * Return: The real return address, or 0 if it cannot be known.
 */
unsigned long unwind_uretprobe_return(struct task_struct *task, unsigned long slot)
{
	struct probed_return wanted = { .slot = slot };

	if (task == current)
		find_return(task, &wanted);
	else
		task_call_func(task, find_return, &wanted);
	return wanted.address;
}
