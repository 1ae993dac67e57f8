// SPDX-License-Identifier: GPL-2.0
/* /proc/PID/task/TID/user_stack: the user stack of a thread that is blocked. */
#include <linux/ptrace.h>
#include <linux/sched/mm.h>
#include <linux/seq_file.h>
#include <linux/slab.h>
#include <linux/unwind_blocked.h>

#include "internal.h"

static int print_stack(struct seq_file *m, struct task_struct *task, struct mm_struct *mm)
{
	unsigned long *entries __free(kvfree) =
		kvmalloc_array(UNWIND_USER_MAX_ENTRIES, sizeof(*entries), GFP_KERNEL_ACCOUNT);
	struct unwind_stacktrace trace = { .entries = entries };
	unsigned int i;
	int err;

	if (!entries)
		return -ENOMEM;
	err = unwind_blocked(task, mm, &trace, UNWIND_USER_MAX_ENTRIES, true);
	if (err)
		return err;

	for (i = 0; i < trace.nr; i++)
		seq_printf(m, "0x%lx\n", entries[i]);
	seq_printf(m, "end=%s reason=%s\n", unwind_user_end_name(trace.end),
		   unwind_user_reason_name(trace.reason));
	return 0;
}

/* Both the opener and the reader must be allowed to attach, and to the same program. */
static int user_stack_show(struct seq_file *m, void *unused)
{
	struct task_struct *task = get_proc_task(file_inode(m->file));
	struct mm_struct *mm;
	int err;

	if (!task)
		return -ESRCH;
	mm = mm_access(task, PTRACE_MODE_ATTACH_FSCREDS);
	if (IS_ERR_OR_NULL(mm)) {
		err = PTR_ERR(mm) ?: -ESRCH;
	} else {
		err = mm == m->private ? print_stack(m, task, mm) : -ESRCH;
		mmput(mm);
	}
	put_task_struct(task);
	return err;
}

static int user_stack_open(struct inode *inode, struct file *file)
{
	struct mm_struct *mm = proc_mem_open(inode, PTRACE_MODE_ATTACH);
	int err;

	if (IS_ERR_OR_NULL(mm))
		return PTR_ERR(mm) ?: -ESRCH;
	err = single_open(file, user_stack_show, mm);
	if (err)
		mmdrop(mm);
	return err;
}

static int user_stack_release(struct inode *inode, struct file *file)
{
	struct seq_file *m = file->private_data;

	mmdrop(m->private);
	return single_release(inode, file);
}

const struct file_operations proc_pid_user_stack_operations = {
	.open		= user_stack_open,
	.read		= seq_read,
	.llseek		= seq_lseek,
	.release	= user_stack_release,
};
