// SPDX-License-Identifier: GPL-2.0
/*
 * Reading a mapped file on behalf of a task that did not ask for it.
 *
 * Any read can wait for ever on FUSE or a network. So the task only looks in
 * the page cache. A worker fills that, and the task waits for it for a while.
 */
#include <linux/file.h>
#include <linux/memcontrol.h>
#include <linux/pagemap.h>
#include <linux/sched/mm.h>
#include <linux/secretmem.h>
#include <linux/shmem_fs.h>
#include <linux/slab.h>
#include <linux/unwind_user.h>
#include <linux/workqueue.h>

#include "file.h"
#include "mapping.h"
#include "stats.h"

/* So many workers can be stuck: in all, and on one file system. */
#define MAX_FETCHES		256
#define MAX_FETCHES_PER_SB	16

/**
 * struct fetch - a page that is being read
 * @work: runs fetch_page()
 * @node: in @fetches until the read is over
 * @refs: one for the worker, and one for each task that waits
 * @done: the read is over, for better or worse
 * @file: the file, pinned until then
 * @index: the page
 * @memcg: who pays for it, pinned until then
 * @overdue: when the file system counts as not answering, in jiffies
 */
struct fetch {
	struct work_struct	work;
	struct list_head	node;
	refcount_t		refs;
	struct completion	done;
	struct file		*file;
	pgoff_t			index;
	struct mem_cgroup	*memcg;
	unsigned long		overdue;
};

static struct workqueue_struct *fetch_wq __ro_after_init;
static LIST_HEAD(fetches);
static DEFINE_SPINLOCK(fetches_lock);	/* protects the list */

static void put_fetch(struct fetch *fetch)
{
	if (refcount_dec_and_test(&fetch->refs))
		kfree(fetch);
}

/* A hole stays a hole: the program may be filling it through userfaultfd. */
static void swap_in(struct inode *inode, pgoff_t index)
{
	struct folio *folio;

	if (!shmem_get_folio(inode, index, 0, &folio, SGP_READ) && folio) {
		folio_unlock(folio);
		folio_put(folio);
	}
}

/* The waits are killable, so that the hung task detector does not complain of them. */
static void read_in(struct file *file, pgoff_t index)
{
	struct address_space *mapping = file->f_mapping;
	struct folio *folio = filemap_get_folio(mapping, index), *empty;

	if (!IS_ERR(folio)) {
		folio_wait_locked_killable(folio);
		folio_put(folio);
	}
	if (down_read_killable(&mapping->invalidate_lock))
		return;
	/* Make the page here, where a full cgroup means failure and not the OOM killer. */
	empty = __filemap_get_folio(mapping, index, FGP_CREAT | FGP_FOR_MMAP,
				    mapping_gfp_mask(mapping) | __GFP_NORETRY | __GFP_NOWARN);
	if (!IS_ERR(empty)) {
		folio = read_mapping_folio(mapping, index, file);
		if (!IS_ERR(folio))
			folio_put(folio);
		folio_put(empty);
	}
	filemap_invalidate_unlock_shared(mapping);
}

static void fetch_page(struct work_struct *work)
{
	struct fetch *fetch = container_of(work, struct fetch, work);
	struct mem_cgroup *old = set_active_memcg(fetch->memcg);

	if (shmem_mapping(fetch->file->f_mapping))
		swap_in(fetch->file->f_mapping->host, fetch->index);
	else
		read_in(fetch->file, fetch->index);
	set_active_memcg(old);

	scoped_guard(spinlock, &fetches_lock)
		list_del(&fetch->node);
	mem_cgroup_put(fetch->memcg);
	/* The task has a reference of its own while it waits, so this delays no unmount. */
	fput(fetch->file);
	complete_all(&fetch->done);
	put_fetch(fetch);
}

/*
 * Returns the fetch to wait for, with a reference: @new, which is then listed, or
 * one for the same page. NULL if the file system does not answer, or too much is
 * under way.
 */
static struct fetch *admit(struct fetch *new)
{
	struct fetch *other, *same = NULL;
	unsigned int total = 0, alike = 0;

	lockdep_assert_held(&fetches_lock);
	list_for_each_entry(other, &fetches, node) {
		total++;
		if (file_inode(other->file)->i_sb != file_inode(new->file)->i_sb)
			continue;
		if (time_after_eq(jiffies, other->overdue))
			return NULL;
		alike++;
		if (other->file->f_mapping == new->file->f_mapping && other->index == new->index)
			same = other;
	}
	if (same) {
		refcount_inc(&same->refs);
		return same;
	}
	if (total >= MAX_FETCHES || alike >= MAX_FETCHES_PER_SB)
		return NULL;
	list_add(&new->node, &fetches);
	return new;
}

static void fetch_and_wait(struct file *file, pgoff_t index, unsigned long deadline)
{
	long patience = deadline - jiffies;
	struct fetch *new, *fetch;

	if (patience <= 0 || !fetch_wq || !unwind_may_wait())
		return;
	new = kmalloc(sizeof(*new), UNWIND_GFP);
	if (!new)
		return;

	new->file = file;
	new->index = index;
	new->overdue = jiffies + UNWIND_PATIENCE;
	refcount_set(&new->refs, 2);
	init_completion(&new->done);

	spin_lock(&fetches_lock);
	fetch = admit(new);
	spin_unlock(&fetches_lock);
	if (fetch == new) {
		get_file(file);
		new->memcg = get_mem_cgroup_from_mm(current->mm);
		INIT_WORK(&new->work, fetch_page);
		queue_work(fetch_wq, &new->work);
	} else {
		kfree(new);
	}
	if (fetch) {
		wait_for_completion_killable_timeout(&fetch->done, patience);
		put_fetch(fetch);
	}
}

static struct folio *cached_folio(struct address_space *mapping, pgoff_t index)
{
	struct folio *folio = filemap_get_folio(mapping, index);

	if (IS_ERR(folio))
		return NULL;
	if (folio_test_uptodate(folio) && !is_page_hwpoison(folio_file_page(folio, index)))
		return folio;
	folio_put(folio);
	return NULL;
}

/**
 * unwind_file_folio - get a page of a file, without waiting for ever
 * @file: a mapped file, on which the caller has a reference
 * @index: the page
 * @deadline: when to give up, in jiffies
 *
 * Context: Process context; it may sleep, but no signal other than a fatal one
 * ends the wait.
 * Return: An up-to-date folio for the caller to put; ERR_PTR(-ENOENT) if this
 * file has no such page to give; or ERR_PTR(-EAGAIN) if it has none now.
 */
struct folio *unwind_file_folio(struct file *file, pgoff_t index, unsigned long deadline)
{
	struct address_space *mapping = file->f_mapping;
	struct inode *inode = file_inode(file);
	struct folio *folio;

	if (!S_ISREG(inode->i_mode) || IS_DAX(inode) || secretmem_mapping(mapping) ||
	    (!mapping->a_ops->read_folio && !shmem_mapping(mapping)) ||
	    index >= DIV_ROUND_UP((u64)i_size_read(inode), PAGE_SIZE))
		return ERR_PTR(-ENOENT);

	folio = cached_folio(mapping, index);
	if (folio)
		return folio;

	fetch_and_wait(file, index, deadline);
	folio = cached_folio(mapping, index);
	if (folio)
		return folio;
	unwind_count(UNWIND_STAT_READS_FAILED);
	return ERR_PTR(-EAGAIN);
}

static int __init unwind_file_init(void)
{
	fetch_wq = alloc_workqueue("unwind_fetch", WQ_UNBOUND, MAX_FETCHES);
	return fetch_wq ? 0 : -ENOMEM;
}
subsys_initcall(unwind_file_init);
