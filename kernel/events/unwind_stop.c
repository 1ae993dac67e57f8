// SPDX-License-Identifier: GPL-2.0
/*
 * Deferred user call chains for tasks that are still in the kernel when
 * recording stops. Their own answer would come when nobody listens, and the hang
 * that an off-CPU profile was taken for would have no stack.
 *
 * So PERF_EVENT_IOC_DISABLE answers for them. Meanwhile the event drains: it
 * takes no samples, but still gets the records of tasks that answer themselves.
 */
#include <linux/cpu.h>
#include <linux/perf_event.h>
#include <linux/pid_namespace.h>
#include <linux/sched/signal.h>
#include <linux/slab.h>

#include "internal.h"
#include "unwind.h"
#include "unwind_stop.h"

/* How often to chase a running task from CPU to CPU, or from context to context. */
#define MAX_CHASES	16

/* Walks that take longer than the first have waited. Together they may wait for the second. */
#define QUICK_WALK	(HZ / 20)
#define PATIENCE	HZ

/* In perf_event::unwind_draining, above the count of ioctls: see perf_unwind_linger(). */
#define LINGERING	BIT(30)

/**
 * struct perf_unwind_stop - the events with defer_output that one ioctl disables
 * @nr: their number
 * @events: the events, each draining and with a reference
 */
struct perf_unwind_stop {
	unsigned int		nr;
	struct perf_event	*events[];
};

struct remote_answer {
	struct perf_event		*event;
	struct task_struct		*task;
	struct unwind_stacktrace	trace;
	u64				cookie;
	unsigned int			depth;
	unsigned long			patience;
	bool				written;
};

static void write_answer(void *data)
{
	struct remote_answer *a = data;

	perf_unwind_output(a->event, a->task, a->cookie, &a->trace, true);
	a->written = true;
}

static int write_if_off_cpu(struct task_struct *task, void *data)
{
	if (!task_curr(task))
		write_answer(data);
	return 0;
}

static void write_if_current(void *data)
{
	struct remote_answer *a = data;

	if (a->task == current)
		write_answer(a);
}

/* The buffers of an offline CPU have no writers but other such ioctls. */
static void write_for_cpu(struct remote_answer *a)
{
	static DEFINE_MUTEX(offline_mutex);

	cpus_read_lock();
	if (smp_call_function_single(a->event->cpu, write_answer, a, 1)) {
		guard(mutex)(&offline_mutex);
		guard(preempt)();
		write_answer(a);
	}
	cpus_read_unlock();
}

/* A buffer has one writer at a time: its CPU, or wherever its task runs. */
static void deliver(struct remote_answer *a)
{
	int chases;

	if (a->event->cpu >= 0) {
		write_for_cpu(a);
		return;
	}

	a->written = false;
	for (chases = 0; chases < MAX_CHASES && !a->written; chases++) {
		task_call_func(a->task, write_if_off_cpu, a);
		if (!a->written)
			smp_call_function_single(task_cpu(a->task), write_if_current, a, 1);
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
 * With its last cgroup event off, a CPU no longer keeps track of its cgroup.
 *
 * Context: Under RCU, with preemption disabled.
 * Return: true if @event is for this CPU and the current task's cgroup.
 */
bool perf_unwind_filter_match(struct perf_event *event)
{
	return (event->cpu < 0 || event->cpu == smp_processor_id()) && in_cgroup_of(event, current);
}

/*
 * Whether the copy has been on says nothing. Tasks swap cloned contexts as they
 * switch, so another copy may have taken the sample.
 */
static bool has_copy(struct perf_event_context *ctx, struct perf_event *event)
{
	struct perf_event *own;

	list_for_each_entry_rcu(own, &ctx->event_list, event_entry) {
		if ((own->parent ?: own) == event)
			return true;
	}
	return false;
}

/* Would @event get the record if @task answered on the right CPU? */
static bool listens_to(struct perf_event *event, struct task_struct *task)
{
	struct perf_event_context *ctx, *searched = NULL;
	int chases;

	guard(rcu)();
	if (!(event->attach_state & PERF_ATTACH_TASK))
		return in_cgroup_of(event, task);

	for (chases = 0; chases < MAX_CHASES; chases++) {
		/* Pairs with the RCU_INIT_POINTER()s in core.c. The field has no __rcu. */
		ctx = READ_ONCE(task->perf_event_ctxp);
		if (!ctx || ctx == searched)
			break;
		if (has_copy(ctx, event))
			return true;
		searched = ctx;
		/* Pairs with ctx->lock, in a swap to a task that has since exited with it. */
		smp_rmb();
	}
	return false;
}

/* Was @task sampled where @event listens? Only that event answers, not one for each CPU. */
static bool sampled_for(struct perf_event *event, struct task_struct *task)
{
	/* Pairs with request_stack() through the IPI that disabled, and with the callback. */
	unsigned long cpus = smp_load_acquire(&task->perf_unwind_cpus);

	return event->cpu < 0 ? cpus : cpus & perf_unwind_cpu_bit(event->cpu);
}

static void answer_for(struct remote_answer *a, struct task_struct *task)
{
	unsigned long start = jiffies;

	a->task = task;
	a->cookie = unwind_deferred_owed(&perf_unwind_work, task);

	/* After the cookie: a set-user-ID exec drops the events before it takes another. */
	if (a->cookie && listens_to(a->event, task) &&
	    !unwind_deferred_remote(&perf_unwind_work, task, a->cookie, &a->trace, a->depth,
				    start + a->patience))
		deliver(a);

	if (jiffies - start > QUICK_WALK)
		a->patience -= min(a->patience, jiffies - start);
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

	/* Contexts change tasks only with their clones, which would be children. */
	guard(mutex)(&event->child_mutex);
	if (!list_empty(&event->child_list))
		return NULL;
	guard(rcu)();
	/* Pairs with perf_event_exit_task_context(), which leaves the tombstone. */
	task = READ_ONCE(READ_ONCE(event->ctx)->task);
	return task == TASK_TOMBSTONE || !task ? NULL : get_task_struct(task);
}

static void answer_for_all(struct perf_event *event)
{
	unsigned int depth = clamp_t(u32, event->attr.sample_max_stack, 1, UNWIND_USER_MAX_ENTRIES);
	struct remote_answer a = { .event = event, .depth = depth, .patience = PATIENCE };
	struct task_struct *task;
	int nr = 1;

	a.trace.entries = kvmalloc_array(depth, sizeof(*a.trace.entries), GFP_KERNEL_ACCOUNT);
	if (!a.trace.entries)
		return;

	task = only_task(event);
	if (task) {
		if (sampled_for(event, task))
			answer_for(&a, task);
		put_task_struct(task);
	} else {
		while (!fatal_signal_pending(current) && (task = next_sampled(event, &nr))) {
			answer_for(&a, task);
			put_task_struct(task);
		}
	}
	kvfree(a.trace.entries);
}

/**
 * perf_unwind_linger - let an event drain from when it disables itself, until an ioctl does
 * @event: an event that has reached the limit on its overflows
 *
 * The stack of its last sample comes after the limit has turned it off.
 *
 * Context: Any.
 */
void perf_unwind_linger(struct perf_event *event)
{
	if (event->attr.defer_output)
		atomic_or(LINGERING, &event->unwind_draining);
}

static bool may_be_owed(struct perf_event *event)
{
	/* A CPU-wide event that was turned off, and detached, as its CPU went offline. */
	if (!(event->attach_state & (PERF_ATTACH_TASK | PERF_ATTACH_CONTEXT)))
		return true;

	/*
	 * Its children can be on while it is off itself, or gone. The state pairs
	 * with perf_event_set_state().
	 */
	guard(mutex)(&event->child_mutex);
	return READ_ONCE(event->state) >= PERF_EVENT_STATE_INACTIVE ||
	       !list_empty(&event->child_list) || perf_unwind_draining(event);
}

static void add_event(struct perf_unwind_stop *stop, struct perf_event *event)
{
	if (!event->attr.defer_output || !may_be_owed(event) ||
	    !atomic_long_inc_not_zero(&event->refcount))
		return;
	atomic_inc(&event->unwind_draining);
	stop->events[stop->nr++] = event;
}

/**
 * perf_unwind_stop_begin - let events drain that are about to be disabled
 * @event: the event, with its context's mutex held
 * @group: its whole group is to be disabled
 *
 * Return: What to give to perf_unwind_stop() afterwards; it may be NULL.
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
 * perf_unwind_stop - answer all that events which were just disabled are owed
 * @stop: what perf_unwind_stop_begin() returned, which is freed
 *
 * Context: Without the context's mutex, because this takes mmap_lock and waits
 * for files.
 */
void perf_unwind_stop(struct perf_unwind_stop *stop)
{
	unsigned int i;

	for (i = 0; stop && i < stop->nr; i++) {
		atomic_andnot(LINGERING, &stop->events[i]->unwind_draining);
		answer_for_all(stop->events[i]);
		/* After the look at each task's state, which saw its own record written. */
		atomic_dec_return_release(&stop->events[i]->unwind_draining);
		put_event(stop->events[i]);
	}
	kfree(stop);
}
