// SPDX-License-Identifier: GPL-2.0
/*
 * Reading a mapped file on behalf of a traced task.
 *
 * A read from FUSE or a network file system can block indefinitely. So the task itself only
 * looks in the page cache. A worker reads any other page as read() would, and the task waits
 * for it with a timeout. The file system thus takes its cluster locks, revalidates its cache
 * and gives zeroes for a hole.
 */
#include <linux/cgroup.h>
#include <linux/fadvise.h>
#include <linux/file.h>
#include <linux/hash.h>
#include <linux/kthread.h>
#include <linux/memcontrol.h>
#include <linux/pagemap.h>
#include <linux/sched/mm.h>
#include <linux/slab.h>
#include <linux/uio.h>
#include <linux/unwind_tables.h>
#include <linux/unwind_user.h>
#include <linux/workqueue.h>

#include "../../workqueue_internal.h"
#include "../stats.h"
#include "file_read.h"

/**
 * struct fetch - a page that is being read
 * @work: runs fetch_page()
 * @node: in @fetches until the read has ended
 * @refs: one for the worker, and one for each task that waits
 * @done: the read has succeeded or failed
 * @file: the file, pinned until then
 * @index: the page
 * @copy: receives its contents
 * @err: 0, or why it has not
 * @ahead: read the following pages too
 * @user: who has opened @file. A tracer that counted instead could be given stuck reads by anyone.
 * @memcg: the cgroup to charge for memory, pinned until then
 * @blkcg: likewise for I/O, or NULL
 * @overdue: when the file system counts as unresponsive, in jiffies
 */
struct fetch {
	struct work_struct		work;
	struct list_head		node;
	refcount_t			refs;
	struct completion		done;
	struct file			*file;
	pgoff_t				index;
	struct folio			*copy;
	int				err;
	bool				ahead;
	kuid_t				user;
	struct mem_cgroup		*memcg;
	struct cgroup_subsys_state	*blkcg;
	unsigned long			overdue;
};

/**
 * struct backoff - a file that is not read for a while, because a read has failed
 * @inode: its inode, or NULL. No reference is held.
 * @opener: the user that it was read as. The read may succeed for another.
 * @until: when to try again, in jiffies
 */
struct backoff {
	struct inode	*inode;
	kuid_t		opener;
	unsigned long	until;
};

static struct workqueue_struct *fetch_wq __ro_after_init;
static LIST_HEAD(fetches);
static struct backoff backoffs[BIT(UNWIND_READ_BACKOFF_BITS)];
static DEFINE_SPINLOCK(fetches_lock);	/* protects these two */

static struct backoff *backoff_slot(const struct inode *inode)
{
	return &backoffs[hash_ptr(inode, UNWIND_READ_BACKOFF_BITS)];
}

/**
 * unwind_file_forget - end the back-off of an inode
 * @inode: an inode that is being destroyed, and whose address may be reused
 */
void unwind_file_forget(struct inode *inode)
{
	struct backoff *backoff = backoff_slot(inode);

	/* Pairs with fetch_page(), which then still had a reference on the inode. */
	if (READ_ONCE(backoff->inode) == inode)
		cmpxchg(&backoff->inode, inode, NULL);
}

#ifdef CONFIG_BLK_CGROUP
static struct cgroup_subsys_state *get_blkcg(void)
{
	return task_get_css(current, io_cgrp_id);
}
#else
static struct cgroup_subsys_state *get_blkcg(void)
{
	return NULL;
}
#endif

static void put_fetch(struct fetch *fetch)
{
	if (!refcount_dec_and_test(&fetch->refs))
		return;
	mem_cgroup_put(fetch->memcg);
	if (fetch->blkcg)
		css_put(fetch->blkcg);
	folio_put(fetch->copy);
	kfree(fetch);
}

static struct fetch *new_fetch(struct file *file, pgoff_t index, unsigned int flags)
{
	struct fetch *fetch = fetch_wq ? kmalloc(sizeof(*fetch), UNWIND_GFP) : NULL;
	struct folio *copy = fetch ? folio_alloc(UNWIND_GFP | __GFP_ZERO, 0) : NULL;

	if (!copy) {
		kfree(fetch);
		return NULL;
	}
	*fetch = (struct fetch) {
		.refs = REFCOUNT_INIT(1), .file = file, .index = index, .copy = copy,
		.ahead = flags & UNWIND_READ_AHEAD, .user = unwind_user_of(file->f_cred),
		.memcg = get_mem_cgroup_from_mm(current->mm), .blkcg = get_blkcg(),
		.overdue = jiffies + UNWIND_READ_TIMEOUT,
	};
	init_completion(&fetch->done);
	return fetch;
}

static int read_page(struct fetch *fetch)
{
	struct kvec vec = { folio_address(fetch->copy), PAGE_SIZE };
	struct page *room = alloc_pages(UNWIND_GFP, 1);
	struct file *file = fetch->file;
	struct iov_iter iter;
	struct kiocb iocb;
	ssize_t ret;

	/* In a full cgroup, the file system's own allocation would invoke the OOM killer. */
	if (!room)
		return -ENOMEM;
	__free_pages(room, 1);

	init_sync_kiocb(&iocb, file);
	iocb.ki_flags &= ~IOCB_DIRECT;
	iocb.ki_pos = (loff_t)fetch->index << PAGE_SHIFT;
	if (fetch->ahead)
		vfs_fadvise(file, iocb.ki_pos, UNWIND_READAHEAD_SIZE, POSIX_FADV_WILLNEED);
	iov_iter_kvec(&iter, ITER_DEST, &vec, 1, PAGE_SIZE);
	/* Unlike kernel_read(), this tells no watcher of the file that it was read. */
	do {
		/* A file that exists only to share its page cache between mounts has no method. */
		ret = file->f_op->read_iter ? file->f_op->read_iter(&iocb, &iter) :
					      filemap_read(&iocb, &iter, 0);
	} while (ret > 0 && iov_iter_count(&iter));
	return min(ret, 0);
}

static void fetch_page(struct work_struct *work)
{
	struct fetch *fetch = container_of(work, struct fetch, work);
	struct backoff *backoff = backoff_slot(file_inode(fetch->file));
	struct mem_cgroup *old_memcg = set_active_memcg(fetch->memcg);
	/* A container's FUSE mount or a network file system may deny root. */
	const struct cred *old_cred = override_creds(fetch->file->f_cred);

	kthread_associate_blkcg(fetch->blkcg);
	fetch->err = read_page(fetch);
	kthread_associate_blkcg(NULL);
	revert_creds(old_cred);
	set_active_memcg(old_memcg);

	spin_lock(&fetches_lock);
	list_del(&fetch->node);
	/* -ENOMEM is specific to one cgroup, so it must not block reads for others. */
	if (fetch->err && fetch->err != -ENOMEM) {
		/* Pairs with unwind_file_forget(). */
		WRITE_ONCE(backoff->inode, file_inode(fetch->file));
		backoff->opener = fetch->file->f_cred->fsuid;
		backoff->until = jiffies + UNWIND_READ_BACKOFF;
	}
	spin_unlock(&fetches_lock);
	/* The task has a reference of its own while it waits, so this delays no unmount. */
	fput(fetch->file);
	complete_all(&fetch->done);
	put_fetch(fetch);
}

/**
 * unwind_file_is_reader - is the current task reading a file for the unwinder?
 *
 * Return: true if so. That is no access of the file, so it must not change its atime.
 */
bool unwind_file_is_reader(void)
{
	/* Another worker may have freed its work item by now. */
	struct worker *worker = current_wq_worker();

	return worker && worker->current_func == fetch_page;
}

/*
 * Returns the fetch to wait for, with a further reference. That is @new, which is then
 * listed, or one for the same page. Returns NULL if the file is in back-off, or if its file
 * system is unresponsive. Only reads for the same user and cgroup tell that, because
 * another's may be throttled. Root's reads are also counted for each cgroup: root has opened
 * the files of every overlay that it has mounted.
 */
static struct fetch *admit(struct fetch *new)
{
	struct inode *inode = file_inode(new->file);
	const struct backoff *backoff = backoff_slot(inode);
	struct fetch *other, *same = NULL;
	unsigned int total = 0;

	lockdep_assert_held(&fetches_lock);
	/* Pairs with unwind_file_forget(). */
	if (READ_ONCE(backoff->inode) == inode && time_before(jiffies, backoff->until) &&
	    uid_eq(backoff->opener, new->file->f_cred->fsuid))
		return NULL;
	list_for_each_entry(other, &fetches, node) {
		if (!uid_eq(other->user, new->user))
			continue;
		total += other->blkcg == new->blkcg || !uid_eq(new->user, GLOBAL_ROOT_UID);
		if (other->blkcg != new->blkcg || file_inode(other->file)->i_sb != inode->i_sb)
			continue;
		if (time_after_eq(jiffies, other->overdue))
			return NULL;
		if (other->file->f_mapping == new->file->f_mapping && other->index == new->index)
			same = other;
	}

	if (!same && total >= UNWIND_MAX_READS_PER_USER)
		return NULL;
	if (!same)
		list_add(&new->node, &fetches);
	refcount_inc(&(same ?: new)->refs);
	return same ?: new;
}

/**
 * unwind_wait_for - wait for a completion on behalf of a tracer
 * @done: the completion
 * @deadline: when to stop waiting, in jiffies. It may have passed.
 * @flags: UNWIND_READ_*
 *
 * Context: Process context; it may sleep killably.
 * Return: true if it has completed.
 */
bool unwind_wait_for(struct completion *done, unsigned long deadline, unsigned int flags)
{
	long left = deadline - jiffies;

	if (left <= 0 || !unwind_may_wait(deadline))
		return try_wait_for_completion(done);
	if (flags & UNWIND_READ_INTERRUPTIBLE)
		return wait_for_completion_interruptible_timeout(done, left) > 0;
	return wait_for_completion_killable_timeout(done, left) > 0;
}

/*
 * Have a worker read a page. Returns a copy of it, for the caller to put; or NULL.
 * @shared tells whether that read had been started by an earlier call.
 */
static struct folio *fetch_copy(struct file *file, pgoff_t index, unsigned long deadline,
				unsigned int flags, bool *shared)
{
	struct fetch *new = new_fetch(file, index, flags), *fetch;
	struct folio *copy = NULL;

	spin_lock(&fetches_lock);
	fetch = new ? admit(new) : NULL;
	spin_unlock(&fetches_lock);
	*shared = fetch != new;
	if (fetch && fetch == new) {
		get_file(file);
		INIT_WORK(&new->work, fetch_page);
		queue_work(fetch_wq, &new->work);
	} else if (new) {
		put_fetch(new);
	}
	if (fetch) {
		if (time_before(fetch->overdue, deadline))
			deadline = fetch->overdue;
		if (unwind_wait_for(&fetch->done, deadline, flags) && !fetch->err) {
			copy = fetch->copy;
			folio_get(copy);
		}
		put_fetch(fetch);
	}
	if (!copy)
		unwind_count(UNWIND_STAT_READS_FAILED);
	return copy;
}

static bool can_read(struct file *file)
{
	return S_ISREG(file_inode(file)->i_mode) &&
	       (file->f_op->read_iter || file->f_mapping->a_ops->read_folio);
}

static struct folio *cached_folio(struct file *file, pgoff_t index)
{
	struct folio *folio = filemap_get_folio(file->f_mapping, index);

	if (IS_ERR(folio))
		return NULL;
	if (folio_test_uptodate(folio) && !is_page_hwpoison(folio_file_page(folio, index)))
		return folio;
	folio_put(folio);
	return NULL;
}

/**
 * unwind_file_folio - get a page of a file, with a timeout
 * @file: a mapped file, on which the caller has a reference
 * @index: the page
 * @deadline: when to stop waiting, in jiffies. A read is started even after that.
 * @flags: UNWIND_READ_*
 *
 * Context: Process context; it may sleep killably.
 * Return: An up-to-date folio or a copy of the page, for the caller to put;
 * ERR_PTR(-ENOENT) if the page does not exist or can never be read this way; or
 * ERR_PTR(-EAGAIN) if a later attempt may succeed.
 */
struct folio *unwind_file_folio(struct file *file, pgoff_t index, unsigned long deadline,
				unsigned int flags)
{
	struct folio *folio;
	bool shared = false;

	if (!can_read(file) || index >= DIV_ROUND_UP((u64)i_size_read(file_inode(file)), PAGE_SIZE))
		return ERR_PTR(-ENOENT);

	folio = cached_folio(file, index) ?: fetch_copy(file, index, deadline, flags, &shared);
	/* A shared read may be older than the last write. The next one starts after this call. */
	if (folio && shared) {
		folio_put(folio);
		folio = cached_folio(file, index) ?:
			fetch_copy(file, index, deadline, flags, &shared);
	}
	return folio ?: ERR_PTR(-EAGAIN);
}

/**
 * unwind_file_revalidate - have the file system check the cached pages of a file
 * @file: as for unwind_file_folio()
 * @deadline: likewise
 * @flags: likewise
 *
 * Context: Process context; it may sleep killably.
 * Return: true if a read has succeeded.
 */
bool unwind_file_revalidate(struct file *file, unsigned long deadline, unsigned int flags)
{
	struct folio *copy;
	bool shared;

	if (!can_read(file))
		return true;
	copy = fetch_copy(file, 0, deadline, flags & ~UNWIND_READ_AHEAD, &shared);
	if (copy)
		folio_put(copy);
	return copy;
}

static int __init unwind_file_init(void)
{
	fetch_wq = alloc_workqueue("unwind_fetch", WQ_UNBOUND, WQ_MAX_ACTIVE);
	return fetch_wq ? 0 : -ENOMEM;
}
subsys_initcall(unwind_file_init);
