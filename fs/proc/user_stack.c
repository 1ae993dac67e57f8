// SPDX-License-Identifier: GPL-2.0
/* /proc/PID/task/TID/user_stack: the user stack of a thread that is blocked. */
#include <linux/ptrace.h>
#include <linux/sched/mm.h>
#include <linux/seq_file.h>
#include <linux/slab.h>
#include <linux/unwind_blocked.h>

#include "internal.h"

/**
 * struct reader - the state of an open file
 * @mm: the address space that the opener was allowed to read, with mmgrab()
 * @again: @trace has not fitted the buffer, and is to be printed into a larger one
 * @trace: the last stack
 * @entries: its frames
 */
struct reader {
	struct mm_struct		*mm;
	bool				again;
	struct unwind_stacktrace	trace;
	unsigned long			entries[UNWIND_USER_MAX_ENTRIES];
};

static int print_stack(struct seq_file *m, struct task_struct *task)
{
	struct reader *r = m->private;
	unsigned int i;
	int err;

	err = r->again ? 0 : unwind_blocked(task, r->mm, &r->trace, ARRAY_SIZE(r->entries), true);
	if (err)
		return err;

	for (i = 0; i < r->trace.nr; i++)
		seq_printf(m, "0x%lx\n", r->entries[i]);
	seq_printf(m, "end=%s reason=%s\n", unwind_user_end_name(r->trace.end),
		   unwind_user_reason_name(r->trace.reason));
	r->again = seq_has_overflowed(m);
	return 0;
}

/* Both the opener and the reader must be allowed to attach, and to the same program. */
static int user_stack_show(struct seq_file *m, void *unused)
{
	struct task_struct *task = get_proc_task(file_inode(m->file));
	const struct reader *r = m->private;
	struct mm_struct *mm;
	int err;

	if (!task)
		return -ESRCH;
	mm = mm_access(task, PTRACE_MODE_ATTACH_FSCREDS);
	if (IS_ERR_OR_NULL(mm)) {
		err = PTR_ERR(mm) ?: -ESRCH;
	} else {
		err = mm == r->mm ? print_stack(m, task) : -ESRCH;
		mmput(mm);
	}
	put_task_struct(task);
	return err;
}

static int user_stack_open(struct inode *inode, struct file *file)
{
	struct mm_struct *mm = proc_mem_open(inode, PTRACE_MODE_ATTACH);
	struct reader *r;

	if (IS_ERR_OR_NULL(mm))
		return PTR_ERR(mm) ?: -ESRCH;
	r = kvmalloc(sizeof(*r), GFP_KERNEL_ACCOUNT);
	if (!r || single_open(file, user_stack_show, r)) {
		kvfree(r);
		mmdrop(mm);
		return -ENOMEM;
	}
	r->mm = mm;
	r->again = false;
	r->trace.entries = r->entries;
	return 0;
}

static int user_stack_release(struct inode *inode, struct file *file)
{
	struct seq_file *m = file->private_data;
	struct reader *r = m->private;

	mmdrop(r->mm);
	kvfree(r);
	return single_release(inode, file);
}

const struct file_operations proc_pid_user_stack_operations = {
	.open		= user_stack_open,
	.read		= seq_read,
	.llseek		= seq_lseek,
	.release	= user_stack_release,
};
