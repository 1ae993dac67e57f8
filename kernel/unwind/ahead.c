// SPDX-License-Identifier: GPL-2.0
/*
 * Compiling tables before the immediate walk needs them, because it cannot wait for one.
 *
 * Whoever has the need does the work. A tracer compiles what its tasks have mapped when it
 * starts, and from then on each of those tasks compiles what it maps.
 */
#include <linux/oom.h>
#include <linux/pid_namespace.h>
#include <linux/sched/cputime.h>
#include <linux/sched/mm.h>
#include <linux/slab.h>
#include <linux/task_work.h>
#include <linux/unwind_ahead.h>
#include <linux/unwind_immediate.h>
#include <linux/unwind_user.h>

#include "ahead.h"
#include "store/file_read.h"
#include "store/load.h"
#include "store/version.h"
#include "walk/mapping.h"

DEFINE_STATIC_KEY_DEFERRED_FALSE(unwind_tracers_key, HZ);

/* The tracers that cover all tasks. */
static atomic_t nr_global;

/**
 * struct pass - one round of compiling ahead
 * @deadline: when it ends, in jiffies
 * @flags: UNWIND_READ_*
 * @once: as for unwind_load_ahead()
 * @only_local: leave out the files of servers
 * @left_out: there was such a file
 */
struct pass {
	unsigned long	deadline;
	unsigned int	flags;
	bool		once;
	bool		only_local;
	bool		left_out;
};

/* This consumes the reference on the file of @map. Returns as unwind_load_ahead(). */
static bool compile_mapping(struct unwind_mapping *map, struct pass *pass)
{
	struct unwind_source *src = &map->src;
	bool compiled = false;

	src->deadline = pass->deadline;
	src->read_flags = pass->flags | UNWIND_READ_AHEAD;
	if (pass->only_local && src->file && unwind_file_is_remote(src->file))
		pass->left_out = true;
	else if (unwind_source_key(src))
		compiled = unwind_load_ahead(src, map->start - map->bias, map->end - map->bias,
					     pass->once);
	if (src->file)
		fput(src->file);
	return compiled;
}

static bool compile_at(unsigned long addr, struct pass *pass)
{
	struct unwind_mapping map;

	return !unwind_mapping_find(current->mm, addr, UNWIND_PIN_FILE, &map) &&
	       compile_mapping(&map, pass);
}

/* Find the first VMA from *@next on that seems to be code from a file, and move past it. */
static bool next_code(struct mm_struct *mm, unsigned long *next, unsigned long *addr)
{
	struct vm_area_struct *vma;
	struct ma_state mas;

	guard(rcu)();
	mas_init(&mas, &mm->mm_mt, *next);
	mas_for_each(&mas, vma, ULONG_MAX) {
		/* These race with changes of the VMA. The caller looks it up again. */
		if (READ_ONCE(vma->vm_flags) & VM_EXEC && READ_ONCE(vma->vm_ops)) {
			*addr = mas.index;
			*next = mas.last + 1;
			return true;
		}
	}
	return false;
}

/* The address space of any live thread in the process of @task, with a reference; or NULL. */
static struct mm_struct *process_mm(struct task_struct *task)
{
	struct mm_struct *mm;

	task = task->flags & PF_KTHREAD ? NULL : find_lock_task_mm(task);
	if (!task)
		return NULL;
	__acquire(&task->alloc_lock);
	mm = task->mm;
	mmget(mm);
	task_unlock(task);
	return mm;
}

/* While a file is compiled, nothing else is held. So the process can go meanwhile. */
static void compile_process(struct task_struct *task, struct pass *pass)
{
	unsigned long next = 0, addr;
	struct unwind_mapping map;
	struct mm_struct *mm;
	bool more = true;
	int err;

	while (more && unwind_may_go_on(pass->deadline, pass->flags) && (mm = process_mm(task))) {
		more = next_code(mm, &next, &addr);
		err = more ? unwind_mapping_find(mm, addr, UNWIND_PIN_FILE, &map) : -ENOENT;
		mmput(mm);
		if (!err)
			compile_mapping(&map, pass);
		cond_resched();
	}
}

/* The first process from number *@nr on, with a reference; or NULL. */
static struct task_struct *next_process(int *nr)
{
	struct task_struct *task;
	struct pid *pid;

	guard(rcu)();
	while ((pid = find_ge_pid(*nr, &init_pid_ns))) {
		*nr = pid_nr(pid) + 1;
		task = pid_task(pid, PIDTYPE_TGID);
		if (task)
			return get_task_struct(task);
	}
	return NULL;
}

/**
 * __unwind_ahead_mapped - compile what the current task has just mapped, if a tracer covers it
 * @addr: the address of the mapping, or 0 for all that an exec has mapped
 */
void __unwind_ahead_mapped(unsigned long addr)
{
	long left = UNWIND_AHEAD_CPU_TIME;
	struct pass pass = {};
	unsigned int round;
	u64 start;

	/* An exec compiles its mappings at its end. */
	if (!unwind_immediate_enabled() || (addr && current->in_execve) ||
	    current->flags & PF_KTHREAD)
		return;
	if (!atomic_read(&nr_global) &&
	    !(IS_ENABLED(CONFIG_PERF_EVENTS) && perf_event_covers_current()))
		return;

	/* On a busy CPU the deadline can pass before the task has used that much CPU time. */
	start = task_sched_runtime(current);
	for (round = 0; round < UNWIND_AHEAD_ROUNDS && left > 0; round++) {
		pass.deadline = jiffies + min(left, UNWIND_WALK_TIMEOUT);
		if (addr)
			compile_at(addr, &pass);
		else
			compile_process(current, &pass);
		if (time_before(jiffies, pass.deadline) || unwind_current_is_killed())
			break;
		left = UNWIND_AHEAD_CPU_TIME -
		       nsecs_to_jiffies(task_sched_runtime(current) - start);
		pass.only_local = true;
	}
}

/**
 * unwind_ahead_after_miss - compile the current task's files, if a miss shows that none was
 * @addr: the address of the miss
 * @deadline: when to stop, in jiffies
 *
 * That is so once the tables have been evicted, after mprotect(), and if the time has run out.
 *
 * Context: Process context; it may sleep killably.
 */
void unwind_ahead_after_miss(unsigned long addr, unsigned long deadline)
{
	struct pass pass = { .deadline = deadline, .once = true };

	if (compile_at(addr, &pass))
		compile_process(current, &pass);
}

/*
 * The last process that a tracer has compiled, or 0 for all. perf opens an event for each
 * CPU and thread, and one pass serves them all. It is out of date once any tracer has stopped.
 */
static struct {
	pid_t		tgid;
	unsigned long	expires;
	bool		valid;
} last_pass;
static DEFINE_SPINLOCK(last_pass_lock);

/* Is a pass for @tgid a repeat? If so, or if it is @done, remember it from now on. */
static bool is_repeat(pid_t tgid, bool done)
{
	spin_lock(&last_pass_lock);
	done |= last_pass.valid && last_pass.tgid == tgid &&
		time_before(jiffies, last_pass.expires);
	if (done)
		last_pass = (typeof(last_pass)) { tgid, jiffies + UNWIND_AHEAD_REPEAT, true };
	spin_unlock(&last_pass_lock);
	return done;
}

/**
 * struct start - the request of a tracer that is starting
 * @work: the tracer's task work
 * @task: as for unwind_ahead_running(), with a reference
 */
struct start {
	struct callback_head	work;
	struct task_struct	*task;
};

/* Compile the process of @task, or all if that is NULL. */
static void compile_processes(struct task_struct *task, struct pass *pass)
{
	int nr = 1;

	if (task) {
		compile_process(task, pass);
		return;
	}
	while (unwind_may_go_on(pass->deadline, pass->flags) && (task = next_process(&nr))) {
		compile_process(task, pass);
		put_task_struct(task);
	}
}

static void compile_running(struct task_struct *task)
{
	struct pass pass = {
		.deadline = jiffies + UNWIND_AHEAD_TIMEOUT, .flags = UNWIND_READ_INTERRUPTIBLE,
		.only_local = true,
	};
	pid_t tgid = task ? task->tgid : 0;

	if (!unwind_immediate_enabled() || current->flags & PF_EXITING || is_repeat(tgid, false))
		return;
	/* Local files come first, because any user's slow server could take all of the time. */
	compile_processes(task, &pass);
	pass.only_local = false;
	if (pass.left_out)
		compile_processes(task, &pass);
	if (!signal_pending(current))
		is_repeat(tgid, true);
}

static void start_work(struct callback_head *work)
{
	struct start *start = container_of(work, struct start, work);

	compile_running(start->task);
	if (start->task)
		put_task_struct(start->task);
	kfree(start);
}

/**
 * unwind_ahead_running - compile what running tasks have mapped, for a tracer that is starting
 * @task: a task whose process the caller may trace, or NULL for all
 *
 * The current task does that before it returns to user mode, where it holds no lock. It
 * takes at most UNWIND_AHEAD_TIMEOUT, and any signal ends it.
 *
 * Context: Process context, after unwind_tracer_get().
 */
void unwind_ahead_running(struct task_struct *task)
{
	struct start *start;

	if (!current->mm || current->flags & (PF_KTHREAD | PF_EXITING))
		return;
	start = kmalloc(sizeof(*start), UNWIND_GFP);
	if (!start)
		return;
	start->task = task ? get_task_struct(task) : NULL;
	init_task_work(&start->work, start_work);
	/* This fails only for a task that is exiting. */
	task_work_add(current, &start->work, TWA_RESUME);
}

/**
 * unwind_tracer_get - note a new tracer that takes user stacks by the immediate walk
 * @all_tasks: it covers every task. Otherwise it is a perf event of one task.
 *
 * Context: Process context; it may sleep.
 */
void unwind_tracer_get(bool all_tasks)
{
	static_branch_deferred_inc(&unwind_tracers_key);
	atomic_add(all_tasks, &nr_global);
}

/**
 * unwind_tracer_put - undo unwind_tracer_get()
 * @all_tasks: as there
 *
 * Context: Process context.
 */
void unwind_tracer_put(bool all_tasks)
{
	atomic_sub(all_tasks, &nr_global);
	scoped_guard(spinlock, &last_pass_lock)
		last_pass.valid = false;
	static_branch_slow_dec_deferred(&unwind_tracers_key);
}
