// SPDX-License-Identifier: GPL-2.0
/* A module that lets the selftests drive the deferred unwinder from every context. */
#include <linux/debugfs.h>
#include <linux/delay.h>
#include <linux/hw_breakpoint.h>
#include <linux/irq_work.h>
#include <linux/module.h>
#include <linux/nmi.h>
#include <linux/sched/task_stack.h>
#include <linux/slab.h>
#include <linux/unwind_deferred.h>
#include <asm/syscall.h>
#ifdef CONFIG_X86
#include <asm/apic.h>
#endif

#include "test_unwind.h"

/* The tests do not ask for a result while it is being written. */
struct tracer {
	struct unwind_work	work;
	struct test_unwind_call	result;
};

/* A breakpoint on one of the task's saved registers, for the first work. */
struct watch {
	struct perf_event	*event;
	unsigned int		syscall;
	int			skip;
};

struct client {
	struct completion	released;
	struct watch		watch;
	struct tracer		tracers[TEST_UNWIND_WORKS];
};

/* One round of requests, in whatever context runs it. */
struct job {
	struct client		*client;
	u64			works;
	unsigned int		repeat;
	bool			in_nmi;
	bool			done;
	struct irq_work		irq_work;
	struct work_struct	kthread_work;
};

static void keep_stack(struct test_unwind_call *result, const struct unwind_stacktrace *trace)
{
	unsigned int i;

	result->nr = trace->nr;
	result->end = trace->end;
	result->nr_certain = trace->nr_certain;
	result->reason = trace->reason;
	for (i = 0; i < min(trace->nr, TEST_UNWIND_ENTRIES); i++)
		result->entries[i] = trace->entries[i];
}

static void callback(struct unwind_work *work, struct unwind_stacktrace *trace, u64 cookie)
{
	struct test_unwind_call *result = &container_of(work, struct tracer, work)->result;

	result->calls++;
	if (result->slow_ms)
		msleep(result->slow_ms);
	result->delivered = cookie;
	result->tid = task_pid_vnr(current);
	keep_stack(result, trace);
	result->finished++;
}

static void run_job(struct job *job)
{
	unsigned int round, i;

	for (round = 0; round <= job->repeat; round++) {
		for (i = 0; i < TEST_UNWIND_WORKS; i++) {
			struct tracer *t = &job->client->tracers[i];

			if (job->works & BIT_ULL(i))
				t->result.ret = unwind_deferred_request(&t->work,
									&t->result.cookie);
		}
	}
	job->in_nmi = in_nmi();
	/* Pairs with wait_for_job(). */
	smp_store_release(&job->done, true);
}

static void wait_for_job(struct job *job)
{
	/* Pairs with run_job(). */
	while (!smp_load_acquire(&job->done))
		cpu_relax();
}

static void job_in_irq(struct irq_work *work)
{
	run_job(container_of(work, struct job, irq_work));
}

static void job_in_kthread(struct work_struct *work)
{
	run_job(container_of(work, struct job, kthread_work));
}

static void job_in_overflow(struct perf_event *event, struct perf_sample_data *data,
			    struct pt_regs *regs)
{
	struct job *job = event->overflow_handler_context;

	/* Only the first request says whether it queued. */
	if (!job->done)
		run_job(job);
}

#ifdef CONFIG_X86
static DEFINE_PER_CPU(struct job *, nmi_job);

static int job_in_nmi(unsigned int type, struct pt_regs *regs)
{
	struct job *job = this_cpu_xchg(nmi_job, NULL);

	if (!job)
		return NMI_DONE;
	run_job(job);
	return NMI_HANDLED;
}

static int run_in_nmi(struct job *job, int cpu)
{
	static DEFINE_MUTEX(one_at_a_time);
	int err;

	guard(mutex)(&one_at_a_time);
	err = register_nmi_handler(NMI_LOCAL, job_in_nmi, 0, KBUILD_MODNAME);
	if (err)
		return err;
	scoped_guard(preempt) {
		/* Pairs with job_in_nmi(). */
		smp_store_mb(per_cpu(nmi_job, cpu), job);
		__apic_send_IPI_mask(cpumask_of(cpu), NMI_VECTOR);
		wait_for_job(job);
	}
	unregister_nmi_handler(NMI_LOCAL, KBUILD_MODNAME);
	return 0;
}
#else
/* An overflow of the cycle counter is an NMI, if the interrupt controller has those. */
static int run_in_nmi(struct job *job, int cpu)
{
	struct perf_event_attr attr = {
		.type = PERF_TYPE_HARDWARE, .config = PERF_COUNT_HW_CPU_CYCLES,
		.size = sizeof(attr), .sample_period = 2000000, .disabled = 1, .pinned = 1,
	};
	struct perf_event *event;

	event = perf_event_create_kernel_counter(&attr, cpu, NULL, job_in_overflow, job);
	if (IS_ERR(event))
		return PTR_ERR(event);
	/* The overflow must find this task on its CPU. */
	sched_set_fifo_low(current);
	perf_event_enable(event);
	wait_for_job(job);
	sched_set_normal(current, 0);
	perf_event_release_kernel(event);
	return job->in_nmi ? 0 : -EOPNOTSUPP;
}
#endif

static int send_nmi(struct job *job, int cpu)
{
	int err = -ENODEV;

	migrate_disable();
	if (cpu < 0)
		cpu = smp_processor_id();
	if (cpu < nr_cpu_ids && cpu_online(cpu))
		err = run_in_nmi(job, cpu);
	migrate_enable();
	return err;
}

/* On x86, a data breakpoint in the kernel is an NMI, right after the instruction that hits it. */
static struct perf_event *set_breakpoint(void *watched, unsigned int type,
					 perf_overflow_handler_t handler, void *context)
{
	struct perf_event_attr attr;

	hw_breakpoint_init(&attr);
	attr.bp_addr = (unsigned long)watched;
	attr.bp_len = HW_BREAKPOINT_LEN_8;
	attr.bp_type = type;
	return perf_event_create_kernel_counter(&attr, -1, current, handler, context);
}

static void sample_entry_code(struct perf_event *event, struct perf_sample_data *data,
			      struct pt_regs *regs)
{
	struct client *client = event->overflow_handler_context;
	struct tracer *t = client->tracers;

	if (syscall_get_nr(current, task_pt_regs(current)) != client->watch.syscall ||
	    client->watch.skip--)
		return;
	t->result.ret = unwind_deferred_can_sample(regs) ?
			unwind_deferred_request(&t->work, &t->result.cookie) : -EAGAIN;
}

static int watch(struct client *client, const struct test_unwind_call *call)
{
	struct perf_event *event;

	if (client->watch.event || call->offset >= sizeof(struct pt_regs))
		return -EINVAL;
	client->watch.syscall = call->syscall;
	client->watch.skip = call->skip;
	event = set_breakpoint((void *)task_pt_regs(current) + call->offset, HW_BREAKPOINT_RW,
			       sample_entry_code, client);
	if (IS_ERR(event))
		return PTR_ERR(event);
	client->watch.event = event;
	return 0;
}

static int run_nested(struct job *outer, void *watched)
{
	struct job inner = { .client = outer->client, .works = outer->works << 1 };
	struct perf_event *event;

	event = set_breakpoint(watched, HW_BREAKPOINT_W, job_in_overflow, &inner);
	if (IS_ERR(event))
		return PTR_ERR(event);
	run_job(outer);
	perf_event_release_kernel(event);
	return inner.done ? 0 : -ENOENT;
}

static int request(struct client *client, const struct test_unwind_call *call)
{
	struct job job = { .client = client, .works = call->works, .repeat = call->repeat % 1024 };
	struct unwind_task_info *info = &current->unwind_info;

	switch (call->context) {
	case TEST_UNWIND_TASK:
		run_job(&job);
		return 0;
	case TEST_UNWIND_IRQS_OFF:
		scoped_guard(irqsave)
			run_job(&job);
		return 0;
	case TEST_UNWIND_IRQ:
		job.irq_work = IRQ_WORK_INIT_HARD(job_in_irq);
		scoped_guard(preempt) {
			irq_work_queue(&job.irq_work);
			wait_for_job(&job);
		}
		irq_work_sync(&job.irq_work);
		return 0;
	case TEST_UNWIND_NMI:
		return send_nmi(&job, -1);
	case TEST_UNWIND_OTHER_CPU:
		return send_nmi(&job, call->cpu);
	case TEST_UNWIND_KTHREAD:
		INIT_WORK_ONSTACK(&job.kthread_work, job_in_kthread);
		schedule_work(&job.kthread_work);
		flush_work(&job.kthread_work);
		destroy_work_on_stack(&job.kthread_work);
		return 0;
	case TEST_UNWIND_NESTED:
		if (call->offset >= sizeof(*info))
			return -ERANGE;
		return run_nested(&job, (void *)info + call->offset);
	}
	return -EINVAL;
}

static void walk_now(struct test_unwind_call *call)
{
	/* The stack goes where it is returned. */
	struct unwind_stacktrace trace = { .entries = (unsigned long *)call->entries };
	unsigned int max = min(call->nr, TEST_UNWIND_ENTRIES);

	if (call->context == TEST_UNWIND_IRQS_OFF) {
		guard(irqsave)();
		call->ret = unwind_user(&trace, max);
	} else {
		call->ret = unwind_user(&trace, max);
	}
	call->nr = trace.nr;
	call->end = trace.end;
}

static int act(struct client *client, unsigned int command, struct test_unwind_call *call)
{
	struct tracer *first = &client->tracers[call->works ? __ffs64(call->works) : 0];
	struct unwind_stacktrace trace = {};
	unsigned int round;
	int err;

	switch (command) {
	case TEST_UNWIND_INIT:
		unwind_deferred_cancel(&first->work);
		memset(&first->result, 0, sizeof(first->result));
		first->result.slow_ms = call->slow_ms;
		call->ret = unwind_deferred_init(&first->work, callback);
		return 0;
	case TEST_UNWIND_CANCEL:
		unwind_deferred_cancel(&first->work);
		fallthrough;
	case TEST_UNWIND_RESULT:
		/* Tests poll this while a callback runs. */
		data_race(memcpy(call, &first->result, sizeof(*call)));
		return 0;
	case TEST_UNWIND_REQUEST:
		err = request(client, call);
		if (!err && call->hold)
			err = wait_for_completion_killable(&client->released);
		call->ret = first->result.ret;
		call->cookie = first->result.cookie;
		return err;
	case TEST_UNWIND_RELEASE:
		complete_all(&client->released);
		return 0;
	case TEST_UNWIND_FAULTABLE:
		for (round = 0; round <= call->repeat % 1024; round++)
			call->ret = unwind_user_faultable(&trace);
		keep_stack(call, &trace);
		return request(client, call);
	case TEST_UNWIND_NOW:
		walk_now(call);
		return 0;
	case TEST_UNWIND_WATCH:
		return watch(client, call);
	case TEST_UNWIND_WHERE:
		call->address = (unsigned long)task_pt_regs(current);
		return 0;
	}
	return -ENOTTY;
}

static long test_ioctl(struct file *file, unsigned int command, unsigned long arg)
{
	struct test_unwind_call *call = memdup_user((void __user *)arg, sizeof(*call));
	int err;

	if (IS_ERR(call))
		return PTR_ERR(call);
	err = act(file->private_data, command, call);
	if (!err && copy_to_user((void __user *)arg, call, sizeof(*call)))
		err = -EFAULT;
	kfree(call);
	return err;
}

static int test_open(struct inode *inode, struct file *file)
{
	struct client *client = kvzalloc(sizeof(*client), GFP_KERNEL);

	if (!client)
		return -ENOMEM;
	init_completion(&client->released);
	file->private_data = client;
	return 0;
}

static int test_release(struct inode *inode, struct file *file)
{
	struct client *client = file->private_data;
	unsigned int i;

	if (client->watch.event)
		perf_event_release_kernel(client->watch.event);
	for (i = 0; i < TEST_UNWIND_WORKS; i++)
		unwind_deferred_cancel(&client->tracers[i].work);
	kvfree(client);
	return 0;
}

static const struct file_operations test_fops = {
	.owner		= THIS_MODULE,
	.open		= test_open,
	.release	= test_release,
	.unlocked_ioctl	= test_ioctl,
	.compat_ioctl	= compat_ptr_ioctl,
};

static struct dentry *test_file;

static int __init test_unwind_init(void)
{
	test_file = debugfs_create_file_unsafe(KBUILD_MODNAME, 0600, NULL, NULL, &test_fops);
	return 0;
}
module_init(test_unwind_init);

static void __exit test_unwind_exit(void)
{
	debugfs_remove(test_file);
}
module_exit(test_unwind_exit);

MODULE_DESCRIPTION("Drives the deferred unwinder for its selftests");
MODULE_LICENSE("GPL");
