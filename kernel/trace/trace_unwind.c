// SPDX-License-Identifier: GPL-2.0
/*
 * Deferred user stacks in ftrace: tracking which instances requested a task's
 * stack.
 *
 * All instances share one work. Their number is not limited and a request cannot
 * allocate, so the task cannot hold a list of them. Instead each instance has
 * two bits for each thread ID.
 */
#include <linux/rculist.h>
#include <linux/threads.h>
#include <linux/unwind_deferred.h>
#include <linux/vmalloc.h>

#include "trace_unwind.h"
#include "trace_unwind_events.h"

/**
 * struct trace_unwind - an instance that has used deferred stacks
 * @node: in @instances
 * @tr: the instance
 * @pending: threads for which it has written a cookie whose stack may be missing
 * @delivered: threads for which it has the stack of task_struct::trace_unwind_cookie
 *
 * It lasts as long as the instance, so that turning the option off loses no
 * stack. A thread's bits are changed only by that thread and its interrupts.
 */
struct trace_unwind {
	struct list_head	node;
	struct trace_array	*tr;
	DECLARE_BITMAP(pending, PID_MAX_LIMIT);
	DECLARE_BITMAP(delivered, PID_MAX_LIMIT);
};

/* Read under RCU. The work is registered along with the first instance. */
static LIST_HEAD(instances);
static DEFINE_MUTEX(instances_mutex);
static struct unwind_work trace_unwind_work __read_mostly;
static bool registered;

/**
 * trace_unwind_request - write a cookie, and request its stack
 * @tr: an instance for which trace_unwind_enable() has succeeded
 * @trace_ctx: the context of the event that the cookie is for
 *
 * Context: Any.
 */
void notrace trace_unwind_request(struct trace_array *tr, unsigned int trace_ctx)
{
	struct trace_unwind *instance;
	pid_t pid = current->pid;
	u64 cookie;

	if (!rcu_is_watching())
		return;

	preempt_disable_notrace();
	/* Pairs with trace_unwind_enable() and trace_unwind_remove(). */
	instance = rcu_dereference_raw_check(tr->unwind);
	if (!instance || unwind_deferred_request(&trace_unwind_work, &cookie) < 0)
		goto out;

	/*
	 * The callback may already have run for other instances. Each instance
	 * makes it run at most once more, because its delivered bit is then set.
	 */
	if (current->trace_unwind_cookie != cookie || !test_bit(pid, instance->delivered)) {
		if (!test_bit(pid, instance->pending))
			set_bit(pid, instance->pending);
		unwind_deferred_request_again(&trace_unwind_work, &cookie);
	}
	trace_unwind_write_cookie(tr, trace_ctx, cookie);
out:
	preempt_enable_notrace();
}

static void start_cookie(u64 cookie)
{
	struct trace_unwind *instance;

	guard(rcu)();
	list_for_each_entry_rcu(instance, &instances, node) {
		if (test_bit(current->pid, instance->delivered))
			clear_bit(current->pid, instance->delivered);
	}
	/* Orders the bits before the cookie. Pairs with a nested trace_unwind_request(). */
	barrier();
	WRITE_ONCE(current->trace_unwind_cookie, cookie);
}

static void trace_unwind_callback(struct unwind_work *work, struct unwind_stacktrace *trace,
				  u64 cookie)
{
	struct trace_unwind_stack stack = { .trace = trace, .cookie = cookie };
	struct trace_unwind *instance;
	bool wanted = false;

	if (current->trace_unwind_cookie != cookie)
		start_cookie(cookie);

	/* Preparing the stack is slow, so check first that an instance needs it. */
	scoped_guard(rcu) {
		list_for_each_entry_rcu(instance, &instances, node) {
			if (test_bit(current->pid, instance->delivered))
				clear_bit(current->pid, instance->pending);
			wanted |= test_bit(current->pid, instance->pending);
		}
	}
	if (!wanted)
		return;

	trace_unwind_stack_prepare(&stack);
	scoped_guard(rcu) {
		list_for_each_entry_rcu(instance, &instances, node) {
			if (!test_bit(current->pid, instance->pending))
				continue;
			/* In this order, so that an event in between makes no new request. */
			set_bit(current->pid, instance->delivered);
			clear_bit(current->pid, instance->pending);
			trace_unwind_stack_write(instance->tr, &stack);
		}
	}
	trace_unwind_stack_free(&stack);
}

/**
 * trace_unwind_enable - allow an instance to request deferred stacks
 * @tr: the instance
 *
 * Return: 0, -ENOMEM, or -EBUSY if the unwinder has no room for another tracer.
 */
int trace_unwind_enable(struct trace_array *tr)
{
	struct trace_unwind *instance;
	int err;

	guard(mutex)(&instances_mutex);
	if (rcu_access_pointer(tr->unwind))
		return 0;

	if (!registered) {
		err = unwind_deferred_init(&trace_unwind_work, trace_unwind_callback);
		if (err)
			return err;
		registered = true;
	}

	instance = vzalloc(sizeof(*instance));
	if (!instance)
		return -ENOMEM;
	instance->tr = tr;
	/* List it first. Requests from an unlisted instance would repeat forever. */
	list_add_tail_rcu(&instance->node, &instances);
	rcu_assign_pointer(tr->unwind, instance);
	return 0;
}

/**
 * trace_unwind_remove - unregister an instance, and drop its pending stacks
 * @tr: the instance, after its triggers are removed and before its buffers are freed
 */
void trace_unwind_remove(struct trace_array *tr)
{
	struct trace_unwind *instance;

	guard(mutex)(&instances_mutex);
	instance = rcu_replace_pointer(tr->unwind, NULL, lockdep_is_held(&instances_mutex));
	if (!instance)
		return;

	/* Wait for its requests to end before removing it from the list, as above. */
	synchronize_rcu();
	list_del_rcu(&instance->node);
	synchronize_rcu();
	vfree(instance);
}
