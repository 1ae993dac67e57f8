// SPDX-License-Identifier: GPL-2.0
/*
 * Deferred user call chains. Each sample carries a cookie, and one
 * PERF_RECORD_CALLCHAIN_DEFERRED carries the frames when the task returns to
 * user mode.
 *
 * A reader holds a thread's samples until its next such record. The record must
 * therefore follow every sample with its cookie, and precede every sample with a
 * later cookie.
 */
#include <linux/perf_event.h>
#include <linux/pid_namespace.h>
#include <linux/unwind_base.h>

#include "internal.h"
#include "unwind.h"

/* One work serves all events, and is never cancelled. */
struct unwind_work perf_unwind_work __read_mostly;

struct deferred_record {
	struct perf_event_header	header;
	u64				cookie;
	u64				nr;
	/* u64 ips[nr], struct sample_id */
};

/* The frames go into the buffer in one copy. */
static_assert(sizeof(unsigned long) == sizeof(u64));

/**
 * perf_unwind_event_init - set up a new event
 * @event: the event, in the context of the task that opens or inherits it
 */
void perf_unwind_event_init(struct perf_event *event)
{
	if (event->parent) {
		event->unwind_allow_kernel = event->parent->unwind_allow_kernel;
		event->unwind_may_read = true;
		return;
	}

	/* An event of a task needs ptrace's permission. An exec that revokes that removes it. */
	event->unwind_may_read = event->hw.target || has_capability_noaudit(current, CAP_PERFMON) ||
				 has_capability_noaudit(current, CAP_SYS_ADMIN);
	event->unwind_owner = current_uid();

	/* The limit cannot change while an event samples call chains. */
	if (event->attr.defer_callchain && event->attr.sample_type & PERF_SAMPLE_CALLCHAIN)
		unwind_deferred_limit(&perf_unwind_work, sysctl_perf_event_max_stack);

	/*
	 * Do not rely on exclude_kernel alone: the perf tool's tracking event
	 * sets it even if the sampling events do not.
	 */
	if (event->attr.defer_output)
		event->unwind_allow_kernel = !event->attr.exclude_kernel ||
					     !unwind_perf_allow_kernel(&event->attr);
}

/**
 * perf_unwind_same_user - could the owner of an event trace a task without any privilege?
 * @event: the event
 * @task: the current task, or one whose task_lock() is held
 *
 * Context: Any.
 * Return: true if the task has only the owner's user and group, has no capability, and is
 * dumpable. It is not dumpable if that user cannot read its program.
 */
bool perf_unwind_same_user(const struct perf_event *event, struct task_struct *task)
{
	const struct task_struct *owner;
	const struct cred *cred;
	kuid_t uid = event->unwind_owner;
	kgid_t gid;

	guard(rcu)();
	/* Pairs with perf_event_exit_task(), which clears it before the owner can be freed. */
	owner = READ_ONCE(event->owner);
	if (!owner || !task->mm || !unwind_is_dumpable(task))
		return false;
	gid = __task_cred(owner)->gid;
	cred = __task_cred(task);
	return uid_eq(uid, cred->uid) && uid_eq(uid, cred->euid) && uid_eq(uid, cred->suid) &&
	       gid_eq(gid, cred->gid) && gid_eq(gid, cred->egid) && gid_eq(gid, cred->sgid) &&
	       cap_isclear(cred->cap_permitted);
}

/**
 * struct walk_budget - the time of a CPU's deferred walks that exceeds their share
 * @debt: that time, in nanoseconds
 * @counted: the value of unwind_deferred_time() that it includes
 * @tick: the value of jiffies until which it includes the share
 *
 * A nested sample can disturb an update. That only changes when an event is throttled.
 */
struct walk_budget {
	u64		debt;
	u64		counted;
	unsigned long	tick;
};

static DEFINE_PER_CPU(struct walk_budget, walk_budget);

/**
 * perf_unwind_over_budget - should an event be throttled until the next tick?
 * @event: an event that has overflowed
 *
 * A deferred walk runs after the interrupt, so perf_sample_event_took() never sees it.
 *
 * Context: The overflow handler.
 * Return: true if walks have taken more than perf_cpu_time_max_percent of this CPU.
 */
bool perf_unwind_over_budget(struct perf_event *event)
{
	/* Pairs with perf_cpu_time_max_percent_handler(). */
	u64 share = READ_ONCE(sysctl_perf_cpu_time_max_percent) % 100 * (TICK_NSEC / 100);
	struct walk_budget *b = this_cpu_ptr(&walk_budget);
	unsigned long now = jiffies;
	u64 time;

	if (!event->attr.defer_callchain || !share)
		return false;
	time = unwind_deferred_time();
	b->debt += time - b->counted;
	b->debt -= min(b->debt, (now - b->tick) * share);
	b->counted = time;
	b->tick = now;
	/* Other tracers' walks count too, so limit for how long they can throttle this event. */
	b->debt = min(b->debt, HZ * share);
	return b->debt > share;
}

/*
 * Returns the cookie for a sample, or 0. In that case @trace is set if the stack
 * has been delivered already. Otherwise the caller must walk it now.
 */
static u64 request_stack(struct perf_event *event, struct pt_regs *regs,
			 struct unwind_stacktrace *trace)
{
	unsigned long cpu;
	u64 cookie;
	int ret;

	/*
	 * After a private stack, the next is private too. The event would get only its innermost
	 * frame, and a frame pointer walk gives more.
	 */
	if (unlikely(current->unwind_info.buffer.trace.is_private) &&
	    !perf_unwind_may_read(event, current))
		return 0;
	/* A BPF program would take the marker and the cookie for kernel frames. */
	if (event->prog || perf_guest_state() || !unwind_deferred_can_sample(regs))
		return 0;
	/* A breakpoint in the exit path would hit again after each delivery, forever. */
	if (event->attr.type == PERF_TYPE_BREAKPOINT && regs_irqs_disabled(regs))
		return 0;

	ret = unwind_deferred_request(&perf_unwind_work, &cookie);
	if (ret < 0 || (ret && unwind_deferred_cached(&perf_unwind_work, trace) != -EINPROGRESS))
		return 0;

	/* Both stores pair with perf_unwind_stop(). A nested NMI stores the same values. */
	cpu = perf_unwind_cpu_bit(smp_processor_id());
	WRITE_ONCE(current->perf_unwind_cpus, current->perf_unwind_cpus | cpu);
	if (event->attr.exclude_kernel)
		WRITE_ONCE(current->perf_unwind_user_cookie, cookie);

	/*
	 * The IPI that disables the event can interrupt a software sample. If it
	 * came before this, perf_unwind_stop() may have missed the request.
	 */
	barrier();
	return READ_ONCE(event->state) == PERF_EVENT_STATE_ACTIVE ? cookie : 0;
}

/**
 * perf_unwind_callchain - make a sample's call chain without walking the user stack
 * @event: an event with defer_callchain, which samples the current task's user frames
 * @regs: the registers of the sample
 *
 * Context: As get_perf_callchain().
 * Return: The call chain, or NULL if the caller must walk the user stack now.
 */
struct perf_callchain_entry *perf_unwind_callchain(struct perf_event *event, struct pt_regs *regs)
{
	struct perf_callchain_entry_ctx ctx = { .max_stack = event->attr.sample_max_stack };
	struct unwind_stacktrace trace = {};
	u64 cookie = request_stack(event, regs, &trace);
	unsigned int i;
	int rctx;

	/* If the deferred walk failed, a walk now finds more than it has cached. */
	if (!cookie && (!trace.nr || trace.end == UNWIND_END_NO_MEMORY ||
			trace.end == UNWIND_END_MOVED))
		return NULL;

	ctx.entry = get_callchain_entry(&rctx);
	if (!ctx.entry)
		return NULL;
	ctx.entry->nr = 0;

	if (!event->attr.exclude_callchain_kernel && !user_mode(regs)) {
		perf_callchain_store_context(&ctx, PERF_CONTEXT_KERNEL);
		perf_callchain_kernel(&ctx, regs);
	}

	if (cookie) {
		perf_callchain_store_cookie(ctx.entry, cookie);
	} else {
		perf_callchain_store_context(&ctx, PERF_CONTEXT_USER);
		for (i = 0; i < trace.nr; i++) {
			if (perf_callchain_store(&ctx, trace.entries[i]))
				break;
		}
	}

	put_callchain_entry(rctx);
	return ctx.entry;
}

static void set_thread(struct perf_sample_data *sample, struct perf_event *event,
		       struct task_struct *task)
{
	/* The namespace lookups cost as much as walking a short stack, so avoid them. */
	if ((event->parent ?: event)->ns == &init_pid_ns) {
		sample->tid_entry.pid = task_tgid_nr(task);
		sample->tid_entry.tid = task_pid_nr(task);
	} else {
		sample->tid_entry.pid = perf_event_pid(event, task);
		sample->tid_entry.tid = perf_event_tid(event, task);
	}
}

static void put_record(struct perf_output_handle *handle, const struct deferred_record *record,
		       const unsigned long *ips)
{
	size_t size = record->nr * sizeof(*ips);

	/* Most records do not cross a page of the buffer. */
	if (likely(sizeof(*record) + size < handle->size)) {
		*(struct deferred_record *)handle->addr = *record;
		memcpy(handle->addr + sizeof(*record), ips, size);
		handle->addr += sizeof(*record) + size;
		handle->size -= sizeof(*record) + size;
	} else {
		perf_output_put(handle, *record);
		perf_output_copy(handle, ips, size);
	}
}

/**
 * perf_unwind_output - write a PERF_RECORD_CALLCHAIN_DEFERRED
 * @event: an event with defer_output
 * @task: whose stack this is
 * @cookie: the cookie of the stack
 * @trace: the stack
 * @remote: this is not @task's own callback, so @task may deliver @cookie concurrently.
 *	The caller has then cut a private stack that @event may not see.
 *
 * Context: Where @event's buffer may be written, with preemption disabled.
 */
void perf_unwind_output(struct perf_event *event, struct task_struct *task, u64 cookie,
			const struct unwind_stacktrace *trace, bool remote)
{
	unsigned int size = sizeof(struct deferred_record);
	struct perf_sample_data sample __uninitialized;
	struct perf_output_handle handle __uninitialized;
	struct deferred_record record;
	u64 time;

	/*
	 * An unprivileged event must not learn of kernel samples that a
	 * privileged one took. Pairs with request_stack().
	 */
	if (!event->unwind_allow_kernel && READ_ONCE(task->perf_unwind_user_cookie) != cookie)
		return;

	sample.time = 0;
	if (event->attr.sample_id_all) {
		sample.sample_flags = 0;
		__perf_event_header__init_id(&sample, event,
					     event->attr.sample_type & ~PERF_SAMPLE_TID);
		size += event->id_header_size;
	}
	time = sample.time;
	/*
	 * If the task has delivered this cookie meanwhile, our timestamp may be
	 * later than its next sample. Drop the record.
	 */
	if (remote && unwind_deferred_pending(&perf_unwind_work, task) != cookie)
		return;

	record.cookie = cookie;
	record.nr = min3(trace->nr, (unsigned int)event->attr.sample_max_stack,
			 (U16_MAX - size) / (unsigned int)sizeof(u64));
	if (unlikely(trace->is_private) && !remote && !perf_unwind_may_read(event, task))
		record.nr = min(record.nr, 1);
	record.header = (struct perf_event_header) {
		.type = PERF_RECORD_CALLCHAIN_DEFERRED,
		.misc = PERF_RECORD_MISC_USER,
		.size = size + record.nr * sizeof(u64),
	};

	if (perf_output_begin(&handle, &sample, event, record.header.size))
		return;
	/* perf_output_begin() overwrites @sample if it reports lost records. */
	sample.time = time;
	set_thread(&sample, event, task);

	put_record(&handle, &record, trace->entries);
	perf_event__output_id_sample(event, &handle, &sample);
	perf_output_end(&handle);
}

struct delivery {
	const struct unwind_stacktrace	*trace;
	u64				cookie;
};

static void output_deferred(struct perf_event *event, void *data)
{
	struct delivery *d = data;

	if (event->attr.defer_output)
		perf_unwind_output(event, current, d->cookie, d->trace, false);
}

static void perf_unwind_callback(struct unwind_work *work, struct unwind_stacktrace *trace,
				 u64 cookie)
{
	struct delivery d = { .trace = trace, .cookie = cookie };

	perf_iterate_sb(output_deferred, &d, NULL);
	/* Pairs with perf_unwind_stop(). No sample can take a cookie during a callback. */
	smp_store_release(&current->perf_unwind_cpus, 0);
}

static int __init perf_unwind_init(void)
{
	int err = unwind_deferred_init(&perf_unwind_work, perf_unwind_callback);

	if (!err)
		unwind_deferred_pin(&perf_unwind_work);
	return err;
}
core_initcall(perf_unwind_init);
