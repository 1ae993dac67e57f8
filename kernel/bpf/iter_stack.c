// SPDX-License-Identifier: GPL-2.0
/*
 * bpf_get_task_stack() in a sleepable iterator, where it also gives the user stacks of other
 * tasks. Other sleepable programs can run in the middle of I/O, and must not wait for swap.
 */
#include <linux/bpf_iter_stack.h>
#include <linux/btf_ids.h>
#include <linux/filter.h>
#include <linux/perf_event.h>
#include <linux/sched/mm.h>
#include <linux/slab.h>
#include <linux/unwind_base.h>
#include <linux/unwind_blocked.h>
#include <linux/unwind_immediate.h>

/* Returns the number of bytes, or a negative errno. */
static long copy_user_stack(struct task_struct *task, void *buf, u32 size, u32 skip)
{
	u32 depth = min_t(u32, size / sizeof(u64) + skip, READ_ONCE(sysctl_perf_event_max_stack));
	struct unwind_stacktrace trace;
	struct mm_struct *mm;
	long ret;

	mm = depth ? get_task_mm(task) : NULL;
	if (!mm)
		return -EFAULT;
	depth = min(depth, UNWIND_USER_MAX_ENTRIES);
	trace.entries = kmalloc_array(depth, sizeof(*trace.entries), UNWIND_GFP);
	/* An iterator over VMAs holds mmap_lock. Some kernels let it be sleepable. */
	ret = trace.entries ? unwind_blocked(task, mm, &trace, depth, false) : -ENOMEM;
	mmput_async(mm);

	if (ret == -ENODATA || (!ret && trace.nr < skip)) {
		ret = -EFAULT;
	} else if (!ret) {
		ret = (trace.nr - skip) * sizeof(u64);
		memcpy(buf, trace.entries + skip, ret);
	}
	kfree(trace.entries);
	return ret;
}

BPF_CALL_4(bpf_get_task_stack_iter, struct task_struct *, task, void *, buf, u32, size, u64, flags)
{
	long ret;

	/* Build IDs can be looked up only in the current task. */
	if (task == current || (flags & ~BPF_F_SKIP_FIELD_MASK) != BPF_F_USER_STACK ||
	    size % sizeof(u64) || !unwind_may_sleep())
		return bpf_get_task_stack_sleepable_proto.func((long)task, (long)buf, size, flags,
							       0);

	memset(buf, 0, size);
	/* The program may have found the task through a pointer that holds no reference. */
	if (!refcount_inc_not_zero(&task->usage))
		return -EFAULT;
	ret = copy_user_stack(task, buf, size, flags & BPF_F_SKIP_FIELD_MASK);
	put_task_struct(task);
	return ret;
}

const struct bpf_func_proto bpf_get_task_stack_iter_proto = {
	.func		= bpf_get_task_stack_iter,
	.might_sleep	= true,
	.ret_type	= RET_INTEGER,
	.arg1_type	= ARG_PTR_TO_BTF_ID,
	.arg1_btf_id	= &btf_tracing_ids[BTF_TRACING_TYPE_TASK],
	.arg2_type	= ARG_PTR_TO_UNINIT_MEM,
	.arg3_type	= UNWIND_BPF_ARG_SIZE,
	.arg4_type	= ARG_ANYTHING,
};
