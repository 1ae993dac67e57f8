// SPDX-License-Identifier: GPL-2.0
/* Deferred unwinding: registration of tracers, and delivery to their callbacks. */
#include <linux/export.h>
#include <linux/mutex.h>
#include <linux/sched/signal.h>
#include <linux/srcu.h>
#include <linux/task_work.h>

#include "deferred.h"

/**
 * struct requestor - the owner of one pair of bits in every task's state
 * @work: the work; NULL once unwind_deferred_cancel() has started
 * @depth: how many frames it wants
 * @taken: the bits are in use, until unwind_deferred_cancel() returns
 */
struct requestor {
	struct unwind_work __rcu	*work;
	unsigned int			depth;
	bool				taken;
};

/* Written under requestors_mutex. Callbacks run inside callback_srcu, unless they are pinned. */
static struct requestor requestors[UNWIND_MAX_WORKS] __read_mostly;
static unsigned long pinned __read_mostly;
static DEFINE_MUTEX(requestors_mutex);
DEFINE_STATIC_SRCU(callback_srcu);

/* The owner of the lowest of these pending bits. */
static struct requestor *requestor_of(unsigned long pending)
{
	return &requestors[__ffs(pending) - UNWIND_FIRST_BIT];
}

/**
 * unwind_deferred_init - register a tracer
 * @work: the registration, which must stay allocated until unwind_deferred_cancel() returns
 * @func: what to call with each stack
 *
 * Context: Process context; it may sleep.
 * Return: 0; -EINVAL without @func; -EBUSY if too many works are registered; or
 * -ENOSYS without CONFIG_UNWIND_USER.
 */
int unwind_deferred_init(struct unwind_work *work, unwind_callback_t func)
{
	unsigned int i;

	work->func = func;
	/* This and the store below pair with unwind_deferred_request(). */
	WRITE_ONCE(work->pending, 0);
	if (!func)
		return -EINVAL;

	guard(mutex)(&requestors_mutex);
	for (i = 0; i < UNWIND_MAX_WORKS; i++) {
		if (requestors[i].taken)
			continue;
		requestors[i].taken = true;
		WRITE_ONCE(requestors[i].depth, UNWIND_USER_MAX_ENTRIES);
		rcu_assign_pointer(requestors[i].work, work);
		/* Publishes the requestor. Pairs with the cmpxchg that sets the bit in a task. */
		smp_store_release(&work->pending, BIT(UNWIND_FIRST_BIT + i));
		return 0;
	}
	return -EBUSY;
}
EXPORT_SYMBOL_GPL(unwind_deferred_init);

/**
 * unwind_deferred_pin - promise never to cancel a work
 * @work: a registered work that has made no request yet
 *
 * Its callback then runs outside SRCU. That is cheaper, and a callback that waits
 * for a file does not hold up the cancelling of other works.
 */
void unwind_deferred_pin(struct unwind_work *work)
{
	guard(mutex)(&requestors_mutex);
	/* Pairs with deliver(). Either value is safe there. */
	WRITE_ONCE(pinned, pinned | work->pending);
}

/**
 * unwind_deferred_limit - set the number of frames that a tracer needs
 * @work: a registered work
 * @max_entries: the number; at first it is UNWIND_USER_MAX_ENTRIES
 *
 * A walk stops at the largest limit of the works that requested it, so a callback
 * may get more frames than its own limit.
 *
 * Context: Any, but not during unwind_deferred_cancel().
 */
void unwind_deferred_limit(struct unwind_work *work, unsigned int max_entries)
{
	/* Pairs with unwind_deferred_init(). */
	unsigned long pending = READ_ONCE(work->pending);

	/* Pairs with wanted_depth(), which may use either the old or the new value. */
	if (pending)
		WRITE_ONCE(requestor_of(pending)->depth,
			   clamp(max_entries, 1U, UNWIND_USER_MAX_ENTRIES));
}
EXPORT_SYMBOL_GPL(unwind_deferred_limit);

/**
 * unwind_deferred_cancel - unregister a tracer
 * @work: a work that is registered, or that is all zeroes, cancelled or failed
 *
 * Its pending requests are dropped, and later ones are refused. When this
 * returns, its callback is not running and will not run again.
 *
 * Context: Process context; it sleeps. Not in a callback.
 */
void unwind_deferred_cancel(struct unwind_work *work)
{
	struct task_struct *process, *thread;
	struct requestor *requestor;
	unsigned long pending, bits;

	/* Pairs with unwind_deferred_request(). */
	pending = xchg(&work->pending, 0);
	if (!pending)
		return;
	requestor = requestor_of(pending);
	RCU_INIT_POINTER(requestor->work, NULL);

	/* After this, no request sets the pending bit. */
	synchronize_rcu();

	/* A task can still move its bit from pending to served, so clear both at once. */
	bits = pending | UNWIND_SERVED(pending);
	scoped_guard(rcu) {
		for_each_process_thread(process, thread) {
			if (atomic_long_read(&thread->unwind_info.state) & bits)
				atomic_long_andnot(bits, &thread->unwind_info.state);
		}
	}
	/* Wait for tasks that claimed the bit earlier, and may be in the callback. */
	synchronize_srcu(&callback_srcu);

	guard(mutex)(&requestors_mutex);
	requestor->taken = false;
}
EXPORT_SYMBOL_GPL(unwind_deferred_cancel);

static unsigned int wanted_depth(unsigned long pending)
{
	unsigned int depth = 1;

	/* Pairs with unwind_deferred_limit(). */
	for (; pending; pending &= pending - 1)
		depth = max(depth, READ_ONCE(requestor_of(pending)->depth));
	return depth;
}

static void run_callbacks(struct unwind_task_info *info, unsigned long pending)
{
	for (; pending; pending &= pending - 1) {
		struct unwind_stacktrace trace = info->buffer.trace;
		struct unwind_work *work;

		/* The work is pinned, or the caller is inside callback_srcu. */
		work = rcu_dereference_raw(requestor_of(pending)->work);
		if (work)
			work->func(work, &trace, info->cookie);
	}
}

/* Walk the stack once and run all pending callbacks. Claiming them also clears @clear. */
static void deliver(struct unwind_task_info *info, unsigned long clear)
{
	/* Pairs with unwind_deferred_pin(). */
	unsigned long pending, cancellable = ~READ_ONCE(pinned);
	bool taken;

	unwind_buffer_begin(&info->buffer);
	/*
	 * A tracer of this code can add a request until the pending ones are
	 * claimed. The exchange then fails, but at most once for each work.
	 */
	do {
		long old = atomic_long_read(&info->state), new;

		/* Walk outside SRCU, so that a cancel does not wait for I/O. */
		pending = old & UNWIND_PENDING;
		if (pending) {
			unwind_deferred_fill_cache(info, old, wanted_depth(pending));
			old |= UNWIND_CACHED;
		}
		new = (old & ~(pending | clear)) | UNWIND_SERVED(pending) | UNWIND_DELIVERING;

		if (pending & cancellable) {
			int idx = srcu_read_lock(&callback_srcu);

			taken = atomic_long_try_cmpxchg(&info->state, &old, new);
			if (taken)
				run_callbacks(info, pending & cancellable);
			srcu_read_unlock(&callback_srcu, idx);
		} else {
			taken = atomic_long_try_cmpxchg(&info->state, &old, new);
		}
	} while (!taken);
	run_callbacks(info, pending & ~cancellable);
	unwind_buffer_end(&info->buffer);

	/* Orders the callbacks before the flag. Pairs with unwind_deferred_pending(). */
	atomic_long_fetch_andnot_release(UNWIND_DELIVERING, &info->state);
}

static void deliver_task_work(struct callback_head *head)
{
	deliver(container_of(head, struct unwind_task_info, work), UNWIND_QUEUED);
}

/**
 * unwind_task_init - initialize the unwinding state of a new task
 * @task: a copy of its parent, which has not run yet
 */
void unwind_task_init(struct task_struct *task)
{
	struct unwind_task_info *info = &task->unwind_info;

	memset(info, 0, offsetof(struct unwind_task_info, regs));
	init_task_work(&info->work, deliver_task_work);
}

/**
 * unwind_task_leave_program - deliver pending requests, and refuse new ones
 *
 * exec and exit call this while the task still has its stack, its thread ID and
 * its perf events. The task work stays queued, and will find nothing to do.
 */
void unwind_task_leave_program(void)
{
	struct unwind_task_info *info = &current->unwind_info;

	if (atomic_long_fetch_or(UNWIND_BLOCKED, &info->state) & UNWIND_PENDING)
		deliver(info, 0);
	atomic_long_and(UNWIND_BLOCKED | UNWIND_QUEUED, &info->state);
	unwind_buffer_free(&info->buffer);
}

/**
 * unwind_task_enter_program - accept requests again, after exec has set the registers
 */
void unwind_task_enter_program(void)
{
	atomic_long_andnot(UNWIND_BLOCKED, &current->unwind_info.state);
}
