// SPDX-License-Identifier: GPL-2.0
/*
 * Deferred user call chains for tasks that are still in the kernel when
 * recording stops. They would deliver their stacks after the event is disabled,
 * and an off-CPU profile would lack the stacks of its longest sleeps.
 *
 * So the call that disables the event walks these stacks itself. An event that user
 * space has enabled receives records until that is done, even if it is off: while it
 * is being disabled, after its last allowed overflow, and while its inherited
 * events are enabled one at a time. perf_event::unwind_receiving is odd for that long.
 */
#include <linux/cpu.h>
#include <linux/perf_event.h>
#include <linux/pid_namespace.h>
#include <linux/sched/signal.h>
#include <linux/slab.h>

#include "../unwind/wait.h"
#include "internal.h"
#include "unwind.h"
#include "unwind_stop.h"

/**
 * struct stopping - an event with defer_output that is being disabled
 * @node: in the list of the call that disables it
 * @event: the event, with a reference
 * @receiving: its unwind_receiving, which differs once it is enabled or disabled again
 */
struct stopping {
	struct list_head	node;
	struct perf_event	*event;
	int			receiving;
};

struct remote_walk {
	struct perf_event		*event;
	struct task_struct		*task;
	struct unwind_stacktrace	trace;
	u64				cookie;
	unsigned int			depth;
	unsigned long			deadline;
	bool				written;
};

static void write_record(void *data)
{
	struct remote_walk *r = data;

	perf_unwind_output(r->event, r->task, r->cookie, &r->trace, true);
	r->written = true;
}

static int write_if_off_cpu(struct task_struct *task, void *data)
{
	if (!task_curr(task))
		write_record(data);
	return 0;
}

static void write_if_current(void *data)
{
	struct remote_walk *r = data;

	if (r->task == current)
		write_record(r);
}

/* Only other ioctls like this one write to the buffers of an offline CPU. */
static void write_for_cpu(struct remote_walk *r)
{
	static DEFINE_MUTEX(offline_mutex);

	cpus_read_lock();
	if (smp_call_function_single(r->event->cpu, write_record, r, 1)) {
		guard(mutex)(&offline_mutex);
		guard(preempt)();
		write_record(r);
	}
	cpus_read_unlock();
}

/* A buffer may be written only on its CPU or, for a per-task event, where the task runs. */
static void output_remote(struct remote_walk *r)
{
	int tries;

	if (r->event->cpu >= 0) {
		write_for_cpu(r);
		return;
	}

	r->written = false;
	for (tries = 0; tries < UNWIND_PERF_MAX_RETRIES && !r->written; tries++) {
		task_call_func(r->task, write_if_off_cpu, r);
		if (!r->written)
			smp_call_function_single(task_cpu(r->task), write_if_current, r, 1);
	}
}

/* As perf_cgroup_match(), for a task that need not be running. */
static bool in_cgroup_of(struct perf_event *event, struct task_struct *task)
{
#ifdef CONFIG_CGROUP_PERF
	/* Pairs with perf_detach_cgroup(). RCU keeps the cgroup. */
	struct perf_cgroup *cgrp = READ_ONCE(event->cgrp);

	if (cgrp)
		return cgroup_is_descendant(perf_cgroup_from_task(task, NULL)->css.cgroup,
					    cgrp->css.cgroup);
#endif
	return true;
}

/**
 * perf_unwind_receive - let an event receive records until it has been stopped
 * @event: an event that is about to be enabled or disabled
 *
 * Its unwind_receiving gets a new odd value, which an earlier stop leaves alone.
 */
void perf_unwind_receive(struct perf_event *event)
{
	int old = atomic_read(&event->unwind_receiving);

	if (!event->attr.defer_output || event->parent)
		return;
	while (!atomic_try_cmpxchg(&event->unwind_receiving, &old, (old | 1) + 2))
		;
}

/**
 * perf_unwind_wants_sideband - does an event that is not enabled get side-band records?
 * @event: the event
 *
 * event_filter_match() cannot be used, because a CPU stops tracking its cgroup when
 * its last cgroup event is disabled.
 *
 * Context: Under RCU, with preemption disabled.
 * Return: true if it is still receiving, and is for this CPU and the current task.
 */
bool perf_unwind_wants_sideband(struct perf_event *event)
{
	/* Pairs with perf_unwind_receive(), through the IPI or lock that changes the state. */
	return event->state == PERF_EVENT_STATE_OFF &&
	       atomic_read(&(event->parent ?: event)->unwind_receiving) & 1 &&
	       (event->cpu < 0 || event->cpu == smp_processor_id()) && in_cgroup_of(event, current);
}

/*
 * Do not test whether the inherited event was ever active: tasks swap cloned
 * contexts when they switch, so another inherited event may have taken the
 * sample.
 */
static bool has_event_or_child(struct perf_event_context *ctx, struct perf_event *event)
{
	struct perf_event *own;

	list_for_each_entry_rcu(own, &ctx->event_list, event_entry) {
		if ((own->parent ?: own) == event)
			return true;
	}
	return false;
}

/* Would @event receive the record if @task delivered it on the event's CPU? */
static bool monitors_task(struct perf_event *event, struct task_struct *task)
{
	struct perf_event_context *ctx, *searched = NULL;
	int tries;

	guard(rcu)();
	if (!(event->attach_state & PERF_ATTACH_TASK))
		return in_cgroup_of(event, task);

	for (tries = 0; tries < UNWIND_PERF_MAX_RETRIES; tries++) {
		/* Pairs with the RCU_INIT_POINTER()s in core.c. The field has no __rcu. */
		ctx = READ_ONCE(task->perf_event_ctxp);
		if (!ctx || ctx == searched)
			break;
		if (has_event_or_child(ctx, event))
			return true;
		searched = ctx;
		/* Pairs with ctx->lock, in case @ctx was swapped to a task that has exited. */
		smp_rmb();
	}
	return false;
}

/* Was @task sampled on @event's CPU? Only that one of the per-CPU events delivers. */
static bool sampled_for(struct perf_event *event, struct task_struct *task)
{
	/* Pairs with request_stack() through the IPI that disabled, and with the callback. */
	unsigned long cpus = smp_load_acquire(&task->perf_unwind_cpus);

	return event->cpu < 0 ? cpus : cpus & perf_unwind_cpu_bit(event->cpu);
}

static void deliver_task(struct remote_walk *r, struct task_struct *task)
{
	/* After a signal or the deadline, the remaining tasks are walked without waiting. */
	if (signal_pending(current) && time_before(jiffies, r->deadline))
		r->deadline = jiffies;

	r->task = task;
	r->cookie = unwind_deferred_pending(&perf_unwind_work, task);

	/* Check the event second: a set-user-ID exec drops it before the next cookie. */
	if (!r->cookie || !monitors_task(r->event, task) ||
	    unwind_deferred_remote(&perf_unwind_work, task, r->cookie, &r->trace, r->depth,
				   r->deadline))
		return;

	task_lock(task);
	if (r->trace.is_private && !perf_unwind_may_read(r->event, task))
		r->trace.nr = 1;
	task_unlock(task);
	output_remote(r);
}

/* The first thread from number *@nr on that @event has sampled, with a reference. */
static struct task_struct *next_sampled(struct perf_event *event, int *nr)
{
	struct task_struct *task;
	struct pid *pid;

	do {
		cond_resched();
		guard(rcu)();
		pid = find_ge_pid(*nr, &init_pid_ns);
		*nr = pid_nr(pid) + 1;
		task = pid_task(pid, PIDTYPE_PID);
		if (task && sampled_for(event, task))
			return get_task_struct(task);
	} while (pid);
	return NULL;
}

/* The one task that @event is on, with a reference; NULL if it may be on many. */
static struct task_struct *only_task(struct perf_event *event)
{
	struct task_struct *task;

	if (!(event->attach_state & PERF_ATTACH_TASK))
		return NULL;

	/* A context moves to another task only by a swap with a clone, which has children. */
	guard(mutex)(&event->child_mutex);
	if (!list_empty(&event->child_list))
		return NULL;
	guard(rcu)();
	/* Pairs with perf_event_exit_task_context(), which leaves the tombstone. */
	task = READ_ONCE(READ_ONCE(event->ctx)->task);
	return task == TASK_TOMBSTONE || !task ? NULL : get_task_struct(task);
}

static void deliver_all(struct perf_event *event, unsigned long deadline)
{
	unsigned int depth = clamp_t(u32, event->attr.sample_max_stack, 1, UNWIND_USER_MAX_ENTRIES);
	struct remote_walk r = { .event = event, .depth = depth, .deadline = deadline };
	struct task_struct *task;
	int nr = 1;

	r.trace.entries = kvmalloc_array(depth, sizeof(*r.trace.entries), GFP_KERNEL_ACCOUNT);
	if (!r.trace.entries)
		return;

	task = only_task(event);
	if (task) {
		if (sampled_for(event, task))
			deliver_task(&r, task);
		put_task_struct(task);
	} else {
		while (!fatal_signal_pending(current) && (task = next_sampled(event, &nr))) {
			deliver_task(&r, task);
			put_task_struct(task);
		}
	}
	kvfree(r.trace.entries);
}

static bool may_have_pending(struct perf_event *event)
{
	/* The read of the state pairs with perf_event_set_state(). */
	if (atomic_read(&event->unwind_receiving) & 1 ||
	    READ_ONCE(event->state) >= PERF_EVENT_STATE_INACTIVE)
		return true;
	/* A CPU-wide event that was turned off, and detached, as its CPU went offline. */
	if (!(event->attach_state & (PERF_ATTACH_TASK | PERF_ATTACH_CONTEXT)))
		return true;
	/* An exec can enable inherited events while their parent is off. */
	guard(mutex)(&event->child_mutex);
	return !list_empty(&event->child_list);
}

static void add_event(struct list_head *stopping, struct perf_event *event)
{
	struct stopping *s;

	if (!event->attr.defer_output || !may_have_pending(event))
		return;
	/* This is a small allocation, and without it the event would never stop receiving. */
	s = kmalloc(sizeof(*s), GFP_KERNEL | __GFP_NOFAIL);
	if (!atomic_long_inc_not_zero(&event->refcount)) {
		kfree(s);
		return;
	}
	s->event = event;
	perf_unwind_receive(event);
	s->receiving = atomic_read(&event->unwind_receiving) | 1;
	list_add_tail(&s->node, stopping);
}

/**
 * perf_unwind_stop_begin - note the events that are about to be disabled
 * @stopping: the list to add them to, for perf_unwind_stop()
 * @event: the event, with its context's mutex held
 * @group: its whole group is to be disabled
 */
void perf_unwind_stop_begin(struct list_head *stopping, struct perf_event *event, bool group)
{
	struct perf_event *sibling;

	if (group)
		event = event->group_leader;
	add_event(stopping, event);
	/* A group stops with its leader. */
	for_each_sibling_event(sibling, event)
		add_event(stopping, sibling);
}

/**
 * perf_unwind_stop - deliver the pending stacks of events that were just disabled
 * @stopping: the list from perf_unwind_stop_begin(), whose entries are freed
 *
 * Context: Without the context's mutex, because this may take mmap_lock and wait
 * for files.
 */
void perf_unwind_stop(struct list_head *stopping)
{
	struct stopping *s, *next;
	unsigned long deadline;

	if (list_empty(stopping))
		return;
	deadline = unwind_wait_begin(current->unwind_info.buffer.backoff_until);
	list_for_each_entry(s, stopping, node)
		deliver_all(s->event, deadline);

	/* Until here, a task may have woken up on the CPU of any of them. */
	list_for_each_entry_safe(s, next, stopping, node) {
		/*
		 * A sibling stays enabled when its leader is disabled. The read pairs with
		 * perf_event_set_state(), and the exchange is fully ordered after the walks.
		 */
		if (READ_ONCE(s->event->state) < PERF_EVENT_STATE_INACTIVE)
			atomic_cmpxchg(&s->event->unwind_receiving, s->receiving, s->receiving + 1);
		put_event(s->event);
		kfree(s);
	}
	unwind_wait_end(deadline, &current->unwind_info.buffer.backoff_until);
}
