// SPDX-License-Identifier: GPL-2.0
/*
 * Compiling whole mappings in the background, for walks that cannot do it themselves.
 *
 * One worker serves all files, so this takes at most one CPU. It compiles one chunk
 * of each file in turn, so a huge file does not hold up the others. Files in which
 * a walk has missed come first. Those that are merely mapped never evict a table.
 */
#include <linux/file.h>
#include <linux/memcontrol.h>
#include <linux/sched/mm.h>
#include <linux/slab.h>
#include <linux/unwind_user.h>
#include <linux/workqueue.h>

#include "../stats.h"
#include "file_read.h"
#include "load.h"
#include "queue.h"
#include "table.h"

/**
 * struct job - a mapping whose chunks are to be compiled
 * @node: in one of @queues. Only the worker removes a job.
 * @src: the file, with a reference
 * @memcg: the cgroup to charge for the pages that are read, with a reference
 * @start: the first chunk of the mapping
 * @nr: the number of its chunks
 * @left: how many more may be compiled. Evictions could otherwise keep it going forever.
 * @next: the chunk to look at first, relative to @start
 * @expires: when the job is dropped, in jiffies
 * @missed: a walk has missed in the file
 */
struct job {
	struct list_head	node;
	struct unwind_source	src;
	struct mem_cgroup	*memcg;
	unsigned int		start;
	unsigned int		nr;
	unsigned int		left;
	unsigned int		next;
	unsigned long		expires;
	bool			missed;
};

/* By job::missed. The mutex protects the lists, and the jobs' last three fields. */
static struct list_head queues[2] = { LIST_HEAD_INIT(queues[0]), LIST_HEAD_INIT(queues[1]) };
static DEFINE_MUTEX(queues_mutex);

/* The first chunk from @next on that is not compiled, wrapping around; or -1. */
static int missing_chunk(const struct job *job, unsigned int next)
{
	struct unwind_table *table;
	unsigned int i;

	guard(rcu)();
	table = unwind_table_find(unwind_source_key(&job->src), job->src.user);
	for (i = 0; i < job->nr; i++) {
		unsigned int nr = job->start + (next + i) % job->nr;

		if (!table || (nr < table->nr_chunks && !rcu_access_pointer(table->chunks[nr])))
			return nr;
	}
	return -1;
}

/* Compile one chunk. Returns false if the job is over. */
static bool advance(struct job *job, unsigned int next, bool missed)
{
	int nr = missing_chunk(job, next);
	struct mem_cgroup *old_memcg;
	bool compiled;

	if (nr < 0 || !job->left-- || (!missed && unwind_table_room() < UNWIND_QUEUE_MIN_ROOM))
		return false;
	job->src.deadline = jiffies + UNWIND_QUEUE_READ_TIMEOUT;
	old_memcg = set_active_memcg(job->memcg);
	compiled = unwind_table_compile(&job->src, nr);
	set_active_memcg(old_memcg);
	return compiled;
}

static void free_job(struct job *job)
{
	if (job->src.file)
		fput(job->src.file);
	mem_cgroup_put(job->memcg);
	kfree(job);
}

static struct job *next_job(void)
{
	struct job *mapped = list_first_entry_or_null(&queues[false], struct job, node);

	if (mapped && time_after_eq(jiffies, mapped->expires))
		return mapped;
	return list_first_entry_or_null(&queues[true], struct job, node) ?: mapped;
}

static void run_jobs(struct work_struct *unused)
{
	struct job *job;

	mutex_lock(&queues_mutex);
	while ((job = next_job())) {
		bool missed = job->missed, more = time_before(jiffies, job->expires);
		unsigned int next = job->next;

		mutex_unlock(&queues_mutex);
		more = more && advance(job, next, missed);
		cond_resched();
		mutex_lock(&queues_mutex);

		if (more || missed != job->missed) {
			list_move_tail(&job->node, &queues[job->missed]);
		} else {
			list_del(&job->node);
			free_job(job);
			unwind_count_add(UNWIND_STAT_TABLE_QUEUED, -1);
		}
	}
	mutex_unlock(&queues_mutex);
}

static DECLARE_WORK(jobs_work, run_jobs);

/* Returns the job that stands for @new, which may be @new itself; or NULL at the limit. */
static struct job *find_or_add(struct job *new)
{
	unsigned int missed, queued[2] = {};
	struct job *job;

	for (missed = 0; missed < ARRAY_SIZE(queues); missed++) {
		list_for_each_entry(job, &queues[missed], node) {
			if (unwind_source_key(&job->src) == unwind_source_key(&new->src) &&
			    job->start == new->start && job->nr == new->nr)
				return job;
			queued[missed] += uid_eq(job->src.user, new->src.user);
		}
	}
	if (queued[new->missed] >= UNWIND_MAX_QUEUED_FILES)
		return NULL;
	list_add_tail(&new->node, &queues[new->missed]);
	unwind_count_add(UNWIND_STAT_TABLE_QUEUED, 1);
	queue_work(system_unbound_wq, &jobs_work);
	return new;
}

/**
 * unwind_queue_file - have a mapping of the current task compiled
 * @src: its source. This takes over the reference on the file.
 * @start: the file offset at which the mapping starts
 * @end: the offset at which it ends
 * @first: an offset in between, whose chunk is to be compiled first
 * @missed: a walk has missed at @first
 *
 * Context: Process context; it waits for no file.
 */
void unwind_queue_file(const struct unwind_source *src, u64 start, u64 end, u64 first, bool missed)
{
	struct job *new = first < UNWIND_MAX_LOAD_SIZE ? kmalloc(sizeof(*new), UNWIND_GFP) : NULL;
	struct job *job;

	if (!new) {
		if (src->file)
			fput(src->file);
		return;
	}
	new->src = *src;
	new->src.read_flags = UNWIND_READ_AHEAD;
	new->memcg = get_mem_cgroup_from_mm(current->mm);
	new->start = start / UNWIND_CHUNK_SIZE;
	new->nr = DIV_ROUND_UP(min(end, UNWIND_MAX_LOAD_SIZE), UNWIND_CHUNK_SIZE) - new->start;
	new->left = new->nr;
	new->next = first / UNWIND_CHUNK_SIZE - new->start;
	new->expires = jiffies + UNWIND_QUEUE_EXPIRY;
	new->missed = missed;

	mutex_lock(&queues_mutex);
	job = find_or_add(new);
	if (job && missed) {
		job->next = new->next;
		job->expires = new->expires;
		if (!job->missed)
			list_move_tail(&job->node, &queues[true]);
		job->missed = true;
	}
	mutex_unlock(&queues_mutex);
	if (job != new)
		free_job(new);
}
