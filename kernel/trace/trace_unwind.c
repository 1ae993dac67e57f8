// SPDX-License-Identifier: GPL-2.0
/*
 * Deferred user stacks in ftrace: which instances asked for a task's stack.
 *
 * All instances share one work. A task has no room to list any number of them,
 * and a request cannot allocate, so each instance has two bits for each thread ID.
 */
#include <linux/rculist.h>
#include <linux/threads.h>
#include <linux/unwind_deferred.h>
#include <linux/vmalloc.h>

#include "trace_unwind.h"
#include "trace_unwind_events.h"

/**
 * struct trace_unwind - an instance that has used deferred stacks
 * @node: in @listeners
 * @tr: the instance
 * @asked: threads for which it has written a cookie that may need an answer
 * @answered: threads whose task_struct::trace_unwind_cookie it has the stack for
 *
 * It lasts as long as the instance, so that turning the option off loses no
 * stack. A thread's bits are changed only by that thread and its interrupts.
 */
struct trace_unwind {
	struct list_head	node;
	struct trace_array	*tr;
	DECLARE_BITMAP(asked, PID_MAX_LIMIT);
	DECLARE_BITMAP(answered, PID_MAX_LIMIT);
};

/* Read under RCU. The work is registered from the first listener on. */
static LIST_HEAD(listeners);
static DEFINE_MUTEX(listeners_mutex);
static struct unwind_work trace_unwind_work __read_mostly;
static bool registered;

/**
 * trace_unwind_request - write a cookie, and see to it that its stack follows
 * @tr: an instance for which trace_unwind_enable() has succeeded
 * @trace_ctx: the context of the event that the cookie is for
 *
 * Context: Any.
 */
void notrace trace_unwind_request(struct trace_array *tr, unsigned int trace_ctx)
{
	struct trace_unwind *listener;
	pid_t pid = current->pid;
	u64 cookie;

	if (!rcu_is_watching())
		return;

	preempt_disable_notrace();
	/* Pairs with trace_unwind_enable() and trace_unwind_remove(). */
	listener = rcu_dereference_raw_check(tr->unwind);
	if (!listener || unwind_deferred_request(&trace_unwind_work, &cookie) < 0)
		goto out;

	/*
	 * The callback may have run for other instances already. Each can make
	 * it run once more, because it then has its answer.
	 */
	if (current->trace_unwind_cookie != cookie || !test_bit(pid, listener->answered)) {
		if (!test_bit(pid, listener->asked))
			set_bit(pid, listener->asked);
		unwind_deferred_request_again(&trace_unwind_work, &cookie);
	}
	trace_unwind_write_cookie(tr, trace_ctx, cookie);
out:
	preempt_enable_notrace();
}

static void forget_answers(u64 cookie)
{
	struct trace_unwind *listener;

	guard(rcu)();
	list_for_each_entry_rcu(listener, &listeners, node) {
		if (test_bit(current->pid, listener->answered))
			clear_bit(current->pid, listener->answered);
	}
	/* Pairs with trace_unwind_request(), which may interrupt us, and then trusts the bits. */
	barrier();
	WRITE_ONCE(current->trace_unwind_cookie, cookie);
}

static void trace_unwind_callback(struct unwind_work *work, struct unwind_stacktrace *trace,
				  u64 cookie)
{
	struct trace_unwind_stack stack = { .trace = trace, .cookie = cookie };
	struct trace_unwind *listener;
	bool wanted = false;

	if (current->trace_unwind_cookie != cookie)
		forget_answers(cookie);

	/* Preparing sleeps, so find out first whether this is a call for nothing. */
	scoped_guard(rcu) {
		list_for_each_entry_rcu(listener, &listeners, node) {
			if (test_bit(current->pid, listener->answered))
				clear_bit(current->pid, listener->asked);
			wanted |= test_bit(current->pid, listener->asked);
		}
	}
	if (!wanted)
		return;

	trace_unwind_stack_prepare(&stack);
	scoped_guard(rcu) {
		list_for_each_entry_rcu(listener, &listeners, node) {
			if (!test_bit(current->pid, listener->asked))
				continue;
			/* In this order, so that an event in between does not ask again. */
			set_bit(current->pid, listener->answered);
			clear_bit(current->pid, listener->asked);
			trace_unwind_stack_write(listener->tr, &stack);
		}
	}
	trace_unwind_stack_free(&stack);
}

/**
 * trace_unwind_enable - let an instance ask for deferred stacks from now on
 * @tr: the instance
 *
 * Return: 0, -ENOMEM, or -EBUSY if the unwinder has no room for another tracer.
 */
int trace_unwind_enable(struct trace_array *tr)
{
	struct trace_unwind *listener;
	int err;

	guard(mutex)(&listeners_mutex);
	if (rcu_access_pointer(tr->unwind))
		return 0;

	if (!registered) {
		err = unwind_deferred_init(&trace_unwind_work, trace_unwind_callback);
		if (err)
			return err;
		registered = true;
	}

	listener = vzalloc(sizeof(*listener));
	if (!listener)
		return -ENOMEM;
	listener->tr = tr;
	/* Listed before it can ask: an instance that is never answered asks for ever. */
	list_add_tail_rcu(&listener->node, &listeners);
	rcu_assign_pointer(tr->unwind, listener);
	return 0;
}

/**
 * trace_unwind_remove - forget an instance, and the stacks that it waits for
 * @tr: the instance, whose triggers are gone and whose buffers are still there
 */
void trace_unwind_remove(struct trace_array *tr)
{
	struct trace_unwind *listener;

	guard(mutex)(&listeners_mutex);
	listener = rcu_replace_pointer(tr->unwind, NULL, lockdep_is_held(&listeners_mutex));
	if (!listener)
		return;

	/* It stops asking, and only then stops being answered. */
	synchronize_rcu();
	list_del_rcu(&listener->node);
	synchronize_rcu();
	vfree(listener);
}
