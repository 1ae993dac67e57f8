// SPDX-License-Identifier: GPL-2.0
/*
 * Deferred unwinding: requests, which can come from any context.
 *
 * A cookie identifies one state of a task's user registers within one kernel
 * entry. The registers are saved at the first request, because the kernel may
 * change them before the walk, for example to deliver a signal.
 */
#include <linux/context_tracking_state.h>
#include <linux/export.h>
#include <linux/irq_work.h>
#include <linux/task_work.h>
#include <linux/unwind_base.h>

#include "deferred.h"
#include "walk/regs.h"
#include "stats.h"

/*
 * A cookie consists of the bits 10, a CPU number and a per-CPU count. It is
 * never 0, never a canonical address, and below perf's context markers. The
 * count survives CPU hotplug, and at a million cookies a second it wraps after
 * nine years.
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
 * A request may come after the exit path has checked the thread flags for the
 * last time. A self-IPI then makes the task reenter the kernel. If the registers
 * differ at that point, user code ran before the IPI arrived, and the stack is
 * no longer that of the request.
 */
static DEFINE_PER_CPU(u64, late_cookie);

static void check_late_request(struct irq_work *unused)
{
	struct unwind_task_info *info = &current->unwind_info;

	/* While QUEUED is set, an NMI cannot replace the cookie. */
	if (atomic_long_read(&info->state) & UNWIND_QUEUED &&
	    this_cpu_xchg(late_cookie, 0) == info->cookie &&
	    !unwind_regs_match(&info->regs, task_pt_regs(current)))
		atomic_long_or(UNWIND_STALE, &info->state);
}

static DEFINE_PER_CPU(struct irq_work, late_work) = IRQ_WORK_INIT_HARD(check_late_request);

/**
 * unwind_task_self_ipi - make the current task reenter the kernel and run task work
 *
 * Context: Interrupts off, with UNWIND_QUEUED set.
 */
void unwind_task_self_ipi(void)
{
	this_cpu_write(late_cookie, current->unwind_info.cookie);
	irq_work_queue(this_cpu_ptr(&late_work));
}

/* Can a request from this context come after unwind_task_prepare_return()? */
static __always_inline bool may_be_late(void)
{
	return in_nmi() || (context_tracking_enabled_this_cpu() && in_task() && irqs_disabled());
}

/*
 * Open a cookie for the current registers if there is none, and set @pending
 * unless one of @done is set. Returns 0 with the previous state in @before, or
 * an errno.
 *
 * A nested request from an interrupt finds the same registers, so it saves the
 * same values. The two need to agree only on the cookie. The barriers, and the
 * reads and exchanges of the cookie and the state, pair with those of a nested
 * request.
 */
static __always_inline int open_cookie(struct unwind_task_info *info, unsigned long pending,
				       unsigned long done, unsigned long *before)
{
	struct pt_regs *regs = unwind_user_pt_regs();

	if (!regs)
		return -EINVAL;

	for (;;) {
		/* Read this first. If a nested request opens a cookie, the exchange fails. */
		u64 retired = READ_ONCE(info->cookie);
		long old;

		barrier();
		old = atomic_long_read(&info->state);
		barrier();
		if (old & UNWIND_BLOCKED)
			return -ESRCH;

		if (!(old & UNWIND_OPEN)) {
			unwind_regs_save(&info->regs, regs, current);
			cmpxchg64_local(&info->cookie, retired, new_cookie());
		} else if (!unwind_regs_match(&info->regs, regs)) {
			if (old & (UNWIND_QUEUED | UNWIND_DELIVERING))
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

		/* Publishes the cookie and the registers to unwind_deferred_pending(). */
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

	/* A repeat is for a sample that has been counted. */
	if (!again)
		unwind_count(UNWIND_STAT_REQUESTS);
	if (ret) {
		if (!again)
			unwind_count(UNWIND_STAT_REFUSALS);
		*cookie = 0;
		goto out;
	}

	/* The cookie is open for these registers, so no nested request replaces it. */
	*cookie = READ_ONCE(info->cookie);
	ret = !!(before & done);
	if (ret || before & UNWIND_QUEUED)
		goto out;

	/* This cannot fail, because BLOCKED is set before exit_task_work(). */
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
 * @cookie: where to put the cookie that identifies the stack; 0 if the request is refused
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
 *   is still pending; or the request needs a self-IPI, and the machine has none
 * * %-ESRCH  - the task is in exit or exec
 * * %-ENOSYS - the kernel has no CONFIG_UNWIND_USER
 */
int unwind_deferred_request(struct unwind_work *work, u64 *cookie)
{
	return request(work, cookie, false);
}
EXPORT_SYMBOL_GPL(unwind_deferred_request);

/**
 * unwind_deferred_request_again - request a callback even if it has already run
 * @work: a registered work
 * @cookie: where to put the cookie
 *
 * This is for a work that serves several consumers, when one of them asks after
 * the callback. The caller must bound the number of such calls for one cookie, or
 * the task never leaves the kernel.
 *
 * Context: As unwind_deferred_request().
 * Return: As unwind_deferred_request(), but 1 only if the callback is queued.
 */
int unwind_deferred_request_again(struct unwind_work *work, u64 *cookie)
{
	return request(work, cookie, true);
}

/**
 * unwind_deferred_cached - get the stack that was already delivered to a work
 * @work: a work whose request has just returned 1
 * @trace: where to describe the stack; valid until preemption is enabled
 *
 * Context: Any, with preemption disabled since the request.
 * Return: 0; -EINPROGRESS if the callback is still pending; or -EBUSY if it has
 * run, but the stack is being walked again.
 */
int unwind_deferred_cached(struct unwind_work *work, struct unwind_stacktrace *trace)
{
	struct unwind_task_info *info = &current->unwind_info;
	unsigned long state = atomic_long_read(&info->state);

	/* Pairs with unwind_deferred_cancel(). */
	if (state & READ_ONCE(work->pending))
		return -EINPROGRESS;
	if (!(state & UNWIND_CACHED))
		return -EBUSY;
	/* Pairs with unwind_deferred_fill_cache(), which we can only interrupt. */
	barrier();
	*trace = info->buffer.trace;
	return 0;
}

/**
 * unwind_deferred_can_sample - would a request get the stack of this sample?
 * @regs: the registers of the sample
 *
 * A tracer that can interrupt the entry code, as an NMI does, must check this first.
 *
 * Context: Any.
 * Return: false if the task's saved user registers do not correspond to @regs, or
 * if the user instruction pointer could be mistaken for an errno or a perf marker.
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
 * The result is cached for later calls and for the callbacks, until the task
 * leaves the kernel or its user registers change. The entries are valid until the
 * task calls this again, runs task work or leaves the kernel.
 *
 * Context: Process context without mmap_lock held; it may sleep as a page fault would.
 * Return: 0, with at least one entry; or -EINVAL, -EBUSY, -ESRCH or -ENOSYS, as
 * unwind_deferred_request().
 */
int unwind_user_faultable(struct unwind_stacktrace *trace)
{
	struct unwind_task_info *info = &current->unwind_info;
	unsigned long before;
	int ret;

	might_sleep();
	preempt_disable();
	ret = open_cookie(info, 0, UNWIND_OPEN, &before);
	preempt_enable();
	if (ret) {
		trace->nr = 0;
		return ret;
	}

	if (!(before & UNWIND_DELIVERING)) {
		unwind_buffer_begin(&info->buffer);
		unwind_deferred_fill_cache(info, before, UNWIND_USER_MAX_ENTRIES);
		unwind_buffer_end(&info->buffer);
	}
	*trace = info->buffer.trace;
	return 0;
}
EXPORT_SYMBOL_GPL(unwind_user_faultable);

/**
 * unwind_is_between_programs - is the current task in the middle of an exec?
 *
 * Return: true if exec has begun to replace its address space, but not yet its registers.
 */
bool unwind_is_between_programs(void)
{
	return current->in_execve && atomic_long_read(&current->unwind_info.state) & UNWIND_BLOCKED;
}
