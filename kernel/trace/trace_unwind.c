// SPDX-License-Identifier: GPL-2.0
/*
 * Deferred user stacks in ftrace: tracking which instances requested a task's
 * stack.
 *
 * All instances share one work. A request cannot allocate, so the task cannot hold a
 * list of them. Instead each instance has a bit in two of the task's words. Beyond
 * BITS_PER_LONG instances some share a bit, and may get each other's stacks too.
 */
#include <linux/rculist.h>
#include <linux/slab.h>
#include <linux/unwind_deferred.h>

#include "trace_unwind.h"
#include "trace_unwind_events.h"

/**
 * struct trace_unwind - an instance that has used deferred stacks
 * @node: in @instances
 * @tr: the instance
 * @bit: its bit in task_struct::trace_unwind_pending and ::trace_unwind_delivered
 *
 * It lasts as long as the instance, so that turning the option off loses no stack.
 */
struct trace_unwind {
	struct list_head	node;
	struct trace_array	*tr;
	unsigned int		bit;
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
	if (current->trace_unwind_cookie != cookie ||
	    !test_bit(instance->bit, &current->trace_unwind_delivered)) {
		set_bit(instance->bit, &current->trace_unwind_pending);
		unwind_deferred_request_again(&trace_unwind_work, &cookie);
	}
	trace_unwind_write_cookie(tr, trace_ctx, cookie);
out:
	preempt_enable_notrace();
}

/* Only the task and its interrupts change its words, so compiler barriers order them. */
static void trace_unwind_callback(struct unwind_work *work, struct unwind_stacktrace *trace,
				  u64 cookie)
{
	struct trace_unwind_stack stack = { .trace = trace, .cookie = cookie };
	unsigned long delivered = 0, wanted;
	struct trace_unwind *instance;

	if (current->trace_unwind_cookie == cookie)
		delivered = current->trace_unwind_delivered;
	wanted = READ_ONCE(current->trace_unwind_pending) & ~delivered;

	/* In this order, so that a nested trace_unwind_request() makes no needless request. */
	WRITE_ONCE(current->trace_unwind_delivered, delivered | wanted);
	barrier();
	WRITE_ONCE(current->trace_unwind_cookie, cookie);
	set_mask_bits(&current->trace_unwind_pending, delivered | wanted, 0);
	if (!wanted)
		return;

	trace_unwind_stack_prepare(&stack);
	scoped_guard(rcu) {
		list_for_each_entry_rcu(instance, &instances, node) {
			if (wanted & BIT(instance->bit))
				trace_unwind_stack_write(instance->tr, &stack);
		}
	}
	trace_unwind_stack_free(&stack);
}

/* Bits are reused as late as possible, because tasks may still have them set. */
static unsigned int free_bit(void)
{
	static unsigned int last;
	struct trace_unwind *instance;
	unsigned long free = ~0UL;

	list_for_each_entry(instance, &instances, node)
		free &= ~BIT(instance->bit);
	last = (last + 1) % BITS_PER_LONG;
	if (free)
		last = find_next_bit_wrap(&free, BITS_PER_LONG, last);
	return last;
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
		unwind_deferred_pin(&trace_unwind_work);
		registered = true;
	}

	instance = kmalloc(sizeof(*instance), GFP_KERNEL);
	if (!instance)
		return -ENOMEM;
	instance->tr = tr;
	instance->bit = free_bit();
	/* List it first, or the stack for its first request might not be written. */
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

	list_del_rcu(&instance->node);
	synchronize_rcu();
	kfree(instance);
}
