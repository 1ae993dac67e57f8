// SPDX-License-Identifier: GPL-2.0
/*
 * Deferred user call chains for tasks that are still in the kernel when
 * recording stops. They would deliver their stacks after the event is disabled,
 * and an off-CPU profile would lack the stacks of its longest sleeps.
 *
 * So PERF_EVENT_IOC_DISABLE walks these stacks itself. Meanwhile the event
 * drains: it takes no samples, but still receives the records that tasks write
 * themselves.
 */
#include <linux/cpu.h>
#include <linux/perf_event.h>
#include <linux/pid_namespace.h>
#include <linux/sched/signal.h>
#include <linux/slab.h>

#include "../unwind/limits.h"
#include "internal.h"
#include "unwind.h"
#include "unwind_stop.h"

/* A flag in perf_event::unwind_draining, whose low bits count the ioctls in progress. */
#define LIMIT_REACHED	BIT(30)

/**
 * struct perf_unwind_stop - the events with defer_output that one ioctl disables
 * @nr: their number
 * @events: the events, each draining and with a reference
 */
struct perf_unwind_stop {
	unsigned int		nr;
	struct perf_event	*events[];
};

struct remote_walk {
	struct perf_event		*event;
	struct task_struct		*task;
	struct unwind_stacktrace	trace;
	u64				cookie;
	unsigned int			depth;
	unsigned long			timeout;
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
 * perf_unwind_filter_match - event_filter_match() for an event that is off
 * @event: the event
 *
 * event_filter_match() cannot be used, because a CPU stops tracking its cgroup when
 * its last cgroup event is disabled.
 *
 * Context: Under RCU, with preemption disabled.
 * Return: true if @event is for this CPU and the current task's cgroup.
 */
bool perf_unwind_filter_match(struct perf_event *event)
{
	return (event->cpu < 0 || event->cpu == smp_processor_id()) && in_cgroup_of(event, current);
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
	unsigned long start = jiffies;

	r->task = task;
	r->cookie = unwind_deferred_pending(&perf_unwind_work, task);

	/* Check the event second: a set-user-ID exec drops it before the next cookie. */
	if (r->cookie && monitors_task(r->event, task) &&
	    !unwind_deferred_remote(&perf_unwind_work, task, r->cookie, &r->trace, r->depth,
				    start + r->timeout))
		output_remote(r);

	if (jiffies - start > UNWIND_PERF_QUICK_WALK)
		r->timeout -= min(r->timeout, jiffies - start);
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

static void deliver_all(struct perf_event *event)
{
	unsigned int depth = clamp_t(u32, event->attr.sample_max_stack, 1, UNWIND_USER_MAX_ENTRIES);
	struct remote_walk r = { .event = event, .depth = depth, .timeout = UNWIND_PERF_TIMEOUT };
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

/**
 * perf_unwind_limit_reached - keep an event draining until an ioctl disables it
 * @event: an event that has reached the limit on its overflows
 *
 * The event disables itself now, before the stack of its last sample is delivered.
 *
 * Context: Any.
 */
void perf_unwind_limit_reached(struct perf_event *event)
{
	if (event->attr.defer_output)
		atomic_or(LIMIT_REACHED, &event->unwind_draining);
}

static bool may_have_pending(struct perf_event *event)
{
	/* A CPU-wide event that was turned off, and detached, as its CPU went offline. */
	if (!(event->attach_state & (PERF_ATTACH_TASK | PERF_ATTACH_CONTEXT)))
		return true;

	/*
	 * Inherited events can be enabled while their parent is off or has
	 * exited. The read of the state pairs with perf_event_set_state().
	 */
	guard(mutex)(&event->child_mutex);
	return READ_ONCE(event->state) >= PERF_EVENT_STATE_INACTIVE ||
	       !list_empty(&event->child_list) || perf_unwind_draining(event);
}

static void add_event(struct perf_unwind_stop *stop, struct perf_event *event)
{
	if (!event->attr.defer_output || !may_have_pending(event) ||
	    !atomic_long_inc_not_zero(&event->refcount))
		return;
	atomic_inc(&event->unwind_draining);
	stop->events[stop->nr++] = event;
}

/**
 * perf_unwind_stop_begin - start draining the events that an ioctl is about to disable
 * @event: the event, with its context's mutex held
 * @group: its whole group is to be disabled
 *
 * Return: The argument for perf_unwind_stop(), which may be NULL.
 */
struct perf_unwind_stop *perf_unwind_stop_begin(struct perf_event *event, bool group)
{
	struct perf_event *leader = event->group_leader, *sibling;
	struct perf_unwind_stop *stop;
	unsigned int nr = event->attr.defer_output;

	/* A group stops with its leader. */
	group |= event == leader;
	if (group) {
		nr = leader->attr.defer_output;
		for_each_sibling_event(sibling, leader)
			nr += sibling->attr.defer_output;
	}
	stop = nr ? kzalloc(struct_size(stop, events, nr), GFP_KERNEL_ACCOUNT) : NULL;
	if (!stop)
		return NULL;

	add_event(stop, group ? leader : event);
	if (group) {
		for_each_sibling_event(sibling, leader)
			add_event(stop, sibling);
	}
	return stop;
}

/**
 * perf_unwind_stop - deliver the pending stacks of events that were just disabled
 * @stop: what perf_unwind_stop_begin() returned, which is freed
 *
 * Context: Without the context's mutex, because this takes mmap_lock and waits
 * for files.
 */
void perf_unwind_stop(struct perf_unwind_stop *stop)
{
	unsigned int i;

	for (i = 0; stop && i < stop->nr; i++) {
		atomic_andnot(LIMIT_REACHED, &stop->events[i]->unwind_draining);
		deliver_all(stop->events[i]);
		/* Release: the event drains until every task's state has been checked. */
		atomic_dec_return_release(&stop->events[i]->unwind_draining);
		put_event(stop->events[i]);
	}
	kfree(stop);
}
