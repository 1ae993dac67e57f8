/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _LINUX_UNWIND_DEFERRED_H
#define _LINUX_UNWIND_DEFERRED_H

#include <linux/errno.h>
#include <linux/unwind_deferred_types.h>
#include <linux/unwind_user.h>

struct pt_regs;
struct task_struct;
struct unwind_work;

/**
 * typedef unwind_callback_t - receives the stack that a work asked for
 * @work: the work that asked
 * @trace: the stack, with at least one entry. It is valid only during the call.
 * @cookie: the cookie that the request returned
 *
 * Context: The traced task, before it returns to user mode. The callback may sleep,
 * but must not call unwind_deferred_cancel() or wait for a task that does.
 */
typedef void (*unwind_callback_t)(struct unwind_work *work, struct unwind_stacktrace *trace,
				  u64 cookie);

/**
 * struct unwind_work - a tracer's registration, whose fields are private
 * @func: the callback
 * @pending: this work's pending bit in a task's state; 0 while not registered
 */
struct unwind_work {
	unwind_callback_t	func;
	unsigned long		pending;
};

#ifdef CONFIG_UNWIND_USER

int unwind_deferred_init(struct unwind_work *work, unwind_callback_t func);
void unwind_deferred_limit(struct unwind_work *work, unsigned int max_entries);
bool unwind_deferred_can_sample(struct pt_regs *regs);
int unwind_deferred_request(struct unwind_work *work, u64 *cookie);
void unwind_deferred_cancel(struct unwind_work *work);
unsigned long unwind_deferred_deadline(void);
int unwind_user_faultable(struct unwind_stacktrace *trace);

/* For tracers that are built in. */
u64 unwind_deferred_time(void);
void unwind_deferred_pin(struct unwind_work *work);
int unwind_deferred_request_again(struct unwind_work *work, u64 *cookie);
int unwind_deferred_cached(struct unwind_work *work, struct unwind_stacktrace *trace);
u64 unwind_deferred_pending(struct unwind_work *work, struct task_struct *task);
bool unwind_deferred_regs(struct task_struct *task, struct unwind_user_regs *regs);
int unwind_deferred_remote(struct unwind_work *work, struct task_struct *task, u64 cookie,
			   struct unwind_stacktrace *trace, unsigned int max_entries,
			   unsigned long deadline);

#else

static inline int unwind_deferred_init(struct unwind_work *work, unwind_callback_t func)
{
	return -ENOSYS;
}

static inline void unwind_deferred_limit(struct unwind_work *work, unsigned int max_entries) { }

static inline bool unwind_deferred_can_sample(struct pt_regs *regs)
{
	return false;
}

static inline int unwind_deferred_request(struct unwind_work *work, u64 *cookie)
{
	*cookie = 0;
	return -ENOSYS;
}

static inline void unwind_deferred_cancel(struct unwind_work *work) { }

static inline unsigned long unwind_deferred_deadline(void)
{
	return 0;
}

static inline int unwind_user_faultable(struct unwind_stacktrace *trace)
{
	return -ENOSYS;
}

#endif /* CONFIG_UNWIND_USER */

#endif /* _LINUX_UNWIND_DEFERRED_H */
