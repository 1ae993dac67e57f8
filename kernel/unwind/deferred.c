// SPDX-License-Identifier: GPL-2.0
/*
 * Deferred unwinding: handing out cookies, from any context.
 *
 * A cookie names one state of a task's user registers within one kernel entry.
 * They are saved at the first request, so that the walk is not misled when the
 * kernel changes them, as for a signal.
 */
#include <linux/export.h>
#include <linux/irq_work.h>
#include <linux/task_work.h>

#include "deferred.h"
#include "regs.h"
#include "stats.h"

/*
 * A cookie is binary 10, a CPU and that CPU's count. That is never 0, never a
 * canonical address, and below perf's context markers. The count outlives CPU
 * hotplug, and at a million cookies a second it lasts for nine years.
 */
#define COOKIE_MARK		BIT_ULL(63)
#define COOKIE_COUNT_BITS	48
static_assert(CONFIG_NR_CPUS <= 1 << (62 - COOKIE_COUNT_BITS));

static DEFINE_PER_CPU(u64, cookie_count);

static u64 new_cookie(void)
{
	u64 count = this_cpu_inc_return(cookie_count) & GENMASK_ULL(COOKIE_COUNT_BITS - 1, 0);

	return COOKIE_MARK | (u64)raw_smp_processor_id() << COOKIE_COUNT_BITS | count;
}

/*
 * A request may come after the exit path's last look at the thread flags. An
 * interrupt then brings the task back, before anything else in the kernel can
 * change its registers. If they have changed, user code ran first, and the stack
 * is no longer the one that was asked for.
 */
static DEFINE_PER_CPU(u64, late_cookie);

static void check_late_request(struct irq_work *unused)
{
	struct unwind_task_info *info = &current->unwind_info;

	/* QUEUED keeps an NMI from replacing the cookie under us. */
	if (atomic_long_read(&info->state) & UNWIND_QUEUED &&
	    this_cpu_xchg(late_cookie, 0) == info->cookie &&
	    !unwind_regs_match(&info->regs, task_pt_regs(current)))
		atomic_long_or(UNWIND_MOVED, &info->state);
}

static DEFINE_PER_CPU(struct irq_work, late_work) = IRQ_WORK_INIT_HARD(check_late_request);

/**
 * unwind_task_self_ipi - interrupt the current task as soon as that is possible
 *
 * Context: Interrupts off, with UNWIND_QUEUED set.
 */
void unwind_task_self_ipi(void)
{
	this_cpu_write(late_cookie, current->unwind_info.cookie);
	irq_work_queue(this_cpu_ptr(&late_work));
}

/* Can a request from here be too late even for unwind_task_return_to_user() to notice? */
static __always_inline bool may_be_late(void)
{
	return in_nmi() || (context_tracking_enabled_this_cpu() && in_task() && irqs_disabled());
}

/*
 * Make sure that a cookie for the present registers is open, and set @pending
 * unless one of @done is set. Returns the state before, or a negative errno.
 *
 * A request that interrupts this finds the same registers, so it saves the same
 * values. Only the cookie has to be agreed on. The barriers, and the reads and
 * exchanges of the cookie and the state, all pair with those of such a request.
 */
static __always_inline int open_cookie(struct unwind_task_info *info, unsigned long pending,
				       unsigned long done, unsigned long *before)
{
	struct pt_regs *regs = unwind_user_pt_regs();

	if (!regs)
		return -EINVAL;

	for (;;) {
		/* Before the state: if a nested request opens a cookie, this one is stale. */
		u64 retired = READ_ONCE(info->cookie);
		long old;

		barrier();
		old = atomic_long_read(&info->state);
		barrier();
		if (old & UNWIND_BLOCKED)
			return -ESRCH;

		if (!(old & UNWIND_OPEN)) {
			unwind_regs_save(&info->regs, regs);
			cmpxchg64_local(&info->cookie, retired, new_cookie());
		} else if (!unwind_regs_match(&info->regs, regs)) {
			if (old & (UNWIND_QUEUED | UNWIND_ANSWERING))
				return -EBUSY;
			atomic_long_cmpxchg(&info->state, old, 0);
			continue;
		} else if (old & done) {
			/* The registers may match only because a nested request has saved them. */
			barrier();
			if (READ_ONCE(info->cookie) != retired)
				continue;
			*before = old;
			return 0;
		}

		/* Publishes the cookie and the registers to unwind_deferred_owed(). */
		if (atomic_long_try_cmpxchg(&info->state, &old, old | UNWIND_OPEN | pending)) {
			*before = old;
			return 0;
		}
	}
}

static __always_inline int request(struct unwind_work *work, u64 *cookie, bool again)
{
	struct unwind_task_info *info = &current->unwind_info;
	unsigned long pending, done, before;
	int ret;

	/* Pairs with unwind_deferred_cancel(), which clears the bit and waits for RCU. */
	preempt_disable_notrace();
	pending = READ_ONCE(work->pending);
	done = again ? pending : pending | UNWIND_SERVED(pending);

	if (!pending)
		ret = -EINVAL;
	else if (may_be_late() && !arch_irq_work_has_interrupt())
		ret = -EBUSY;
	else
		ret = open_cookie(info, pending | UNWIND_QUEUED, done, &before);

	unwind_count(UNWIND_STAT_REQUESTS);
	if (ret) {
		unwind_count(UNWIND_STAT_REFUSALS);
		*cookie = 0;
		goto out;
	}

	/* Open, and for these registers: nothing that interrupts us will replace it. */
	*cookie = READ_ONCE(info->cookie);
	ret = !!(before & done);
	if (ret || before & UNWIND_QUEUED)
		goto out;

	/* Cannot fail: a task is BLOCKED before it closes its list. */
	task_work_add(current, &info->work, TWA_CURRENT);
	if (may_be_late())
		unwind_task_self_ipi();
out:
	preempt_enable_notrace();
	return ret;
}

/**
 * unwind_deferred_request - ask for the current task's user stack
 * @work: a work that unwind_deferred_init() registered
 * @cookie: where to put the name of that stack; 0 if the request is refused
 *
 * The callback of @work gets the stack and the cookie before the task returns
 * to user mode, starts another program or exits. It runs once for each cookie.
 *
 * Context: Any in which RCU is watching, NMI included.
 * Return:
 * * 0       - the callback is queued
 * * 1       - it is already queued, or has already run, for this cookie
 * * %-EINVAL - @work is not registered, or the task has no user stack that can
 *   be walked
 * * %-EBUSY  - the user registers have changed, and the cookie for the old ones
 *   is not answered yet; or the machine cannot interrupt itself to answer in time
 * * %-ESRCH  - the task is exiting, or is between two programs
 * * %-ENOSYS - the kernel has no CONFIG_UNWIND_USER
 */
int unwind_deferred_request(struct unwind_work *work, u64 *cookie)
{
	return request(work, cookie, false);
}
EXPORT_SYMBOL_GPL(unwind_deferred_request);

/**
 * unwind_deferred_request_again - ask even if the callback has already run
 * @work: a registered work
 * @cookie: where to put the cookie
 *
 * For a work that serves many listeners, when a new one asks late. The caller
 * must do this only a bounded number of times for a cookie, or the task never
 * leaves the kernel.
 *
 * Context: As unwind_deferred_request().
 * Return: As unwind_deferred_request(), but 1 only if the callback is queued.
 */
int unwind_deferred_request_again(struct unwind_work *work, u64 *cookie)
{
	return request(work, cookie, true);
}

/**
 * unwind_deferred_peek - look at the stack that a work was already given
 * @work: a work whose request has just returned 1
 * @trace: where to describe the stack; valid until preemption is enabled
 *
 * Context: Any, with preemption disabled since the request.
 * Return: 0; -EINPROGRESS if the callback is still to come; or -EBUSY if it has
 * come, but the stack is being walked again.
 */
int unwind_deferred_peek(struct unwind_work *work, struct unwind_stacktrace *trace)
{
	struct unwind_task_info *info = &current->unwind_info;
	unsigned long state = atomic_long_read(&info->state);

	/* Pairs with unwind_deferred_cancel(). */
	if (state & READ_ONCE(work->pending))
		return -EINPROGRESS;
	if (!(state & UNWIND_CACHED))
		return -EBUSY;
	/* Pairs with unwind_cache_fill(), which we can only interrupt. */
	barrier();
	*trace = info->cache;
	return 0;
}

/**
 * unwind_deferred_can_sample - would a request get the stack of this sample?
 * @regs: the registers that a profiler found
 *
 * For a tracer that can interrupt the entry code, as an NMI does.
 *
 * Context: Any.
 * Return: false if the task's saved user registers are not the ones that belong
 * to @regs, or if their instruction pointer could pass for an error or a marker.
 */
bool unwind_deferred_can_sample(struct pt_regs *regs)
{
	struct pt_regs *user = task_pt_regs(current);

	if (IS_ERR_VALUE(instruction_pointer(user)))
		return false;
	if (!user_mode(regs))
		return arch_unwind_user_regs_saved(regs);
	return instruction_pointer(regs) == instruction_pointer(user) &&
	       user_stack_pointer(regs) == user_stack_pointer(user);
}
EXPORT_SYMBOL_GPL(unwind_deferred_can_sample);

/**
 * unwind_user_faultable - get the current task's user stack now
 * @trace: where to describe the stack
 *
 * One walk serves this, later calls and the callbacks, for as long as the kernel
 * entry and the user registers last. The entries are borrowed: they are valid
 * until the task calls this again, runs task work or leaves the kernel.
 *
 * Context: Process context. It may sleep as a page fault would: not with
 * mmap_lock held.
 * Return: 0, with at least one entry; or -EINVAL, -EBUSY, -ESRCH or -ENOSYS, as
 * unwind_deferred_request().
 */
int unwind_user_faultable(struct unwind_stacktrace *trace)
{
	struct unwind_task_info *info = &current->unwind_info;
	unsigned long before;
	int ret;

	might_sleep();
	trace->nr = 0;

	preempt_disable();
	ret = open_cookie(info, 0, UNWIND_OPEN, &before);
	preempt_enable();
	if (ret)
		return ret;

	if (!(before & UNWIND_ANSWERING))
		unwind_cache_fill(info, before, UNWIND_USER_MAX_ENTRIES);
	*trace = info->cache;
	return 0;
}
EXPORT_SYMBOL_GPL(unwind_user_faultable);
