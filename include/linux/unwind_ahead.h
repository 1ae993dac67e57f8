/* SPDX-License-Identifier: GPL-2.0 */
/* Compiling unwind tables before the first sample of an immediate walk. */
#ifndef _LINUX_UNWIND_AHEAD_H
#define _LINUX_UNWIND_AHEAD_H

#include <linux/err.h>
#include <linux/jump_label_ratelimit.h>
#include <linux/mman.h>

struct file;
struct task_struct;

#ifdef CONFIG_UNWIND_USER_IMMEDIATE

/* On while there is a tracer of user stacks, and for a second afterwards. */
extern struct static_key_false_deferred unwind_tracers_key;

void unwind_tracer_get(bool all_tasks);
void unwind_tracer_put(bool all_tasks);
void unwind_ahead_running(struct task_struct *task);
void __unwind_ahead_mapped(unsigned long addr);

/* perf provides this. Does one of the current task's own events take its user stacks at once? */
bool perf_event_covers_current(void);

/**
 * unwind_ahead_mmap - compile a new mapping of code, if a tracer covers the current task
 * @file: the file that was mapped, or NULL
 * @addr: the result of do_mmap()
 * @prot: the protection of the mapping
 *
 * Context: Process context without mmap_lock held; it may sleep killably.
 */
static inline void unwind_ahead_mmap(struct file *file, unsigned long addr, unsigned long prot)
{
	if (static_branch_unlikely(&unwind_tracers_key.key) && file && prot & PROT_EXEC &&
	    !IS_ERR_VALUE(addr) && addr)
		__unwind_ahead_mapped(addr);
}

/**
 * unwind_ahead_exec - compile all code of a new program, if a tracer covers the current task
 *
 * Context: As unwind_ahead_mmap().
 */
static inline void unwind_ahead_exec(void)
{
	if (static_branch_unlikely(&unwind_tracers_key.key))
		__unwind_ahead_mapped(0);
}

#else

static inline void unwind_tracer_get(bool all_tasks) { }
static inline void unwind_tracer_put(bool all_tasks) { }
static inline void unwind_ahead_running(struct task_struct *task) { }
static inline void unwind_ahead_mmap(struct file *file, unsigned long addr, unsigned long prot) { }
static inline void unwind_ahead_exec(void) { }

#endif /* CONFIG_UNWIND_USER_IMMEDIATE */

/**
 * unwind_tracer_switch - start or stop a tracer of all tasks' user stacks
 * @on: start it
 *
 * Context: Process context; it may sleep.
 */
static inline void unwind_tracer_switch(bool on)
{
	if (on) {
		unwind_tracer_get(true);
		unwind_ahead_running(NULL);
	} else {
		unwind_tracer_put(true);
	}
}

#endif /* _LINUX_UNWIND_AHEAD_H */
