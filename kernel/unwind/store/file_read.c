// SPDX-License-Identifier: GPL-2.0
/*
 * Reading a mapped file on behalf of a traced task.
 *
 * A read from FUSE or a network file system can block indefinitely. So the task
 * itself only looks in the page cache. A worker reads missing pages, and the
 * task waits for it with a timeout.
 */
#include <linux/file.h>
#include <linux/hash.h>
#include <linux/memcontrol.h>
#include <linux/page_peek.h>
#include <linux/pagemap.h>
#include <linux/sched/mm.h>
#include <linux/secretmem.h>
#include <linux/shmem_fs.h>
#include <linux/slab.h>
#include <linux/unwind_tables.h>
#include <linux/unwind_user.h>
#include <linux/workqueue.h>

#include "../stats.h"
#include "../wait.h"
#include "file_read.h"

/**
 * struct fetch - a page that is being read
 * @work: runs fetch_page()
 * @node: in @fetches until the read has ended
 * @refs: one for the worker, and one for each task that waits
 * @done: the read has succeeded or failed
 * @file: the file, pinned until then
 * @index: the page
 * @ahead: read the following pages too
 * @user: the user who opened @file, as unwind_cred_user() counts them
 * @memcg: the cgroup to charge, pinned until then
 * @overdue: when the file system counts as unresponsive, in jiffies
 */
struct fetch {
	struct work_struct	work;
	struct list_head	node;
	refcount_t		refs;
	struct completion	done;
	struct file		*file;
	pgoff_t			index;
	bool			ahead;
	kuid_t			user;
	struct mem_cgroup	*memcg;
	unsigned long		overdue;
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

static void put_fetch(struct fetch *fetch)
{
	if (refcount_dec_and_test(&fetch->refs))
		kfree(fetch);
}

/* Do not fill a hole, because the program may do that through userfaultfd. */
static int swap_in(struct address_space *mapping, pgoff_t index)
{
	struct folio *folio = shmem_peek_swap_in(mapping, index);

	if (!folio)
		return xa_load(&mapping->i_pages, index) ? -ENOMEM : -ENODATA;
	folio_put(folio);
	return 0;
}

/* The waits are killable, so that the hung task detector ignores them. */
static int read_in(struct file *file, pgoff_t index, bool ahead)
{
	struct address_space *mapping = file->f_mapping;
	struct folio *folio = filemap_get_folio(mapping, index), *empty;
	int err;

	if (!IS_ERR(folio)) {
		folio_wait_locked_killable(folio);
		folio_put(folio);
	} else if (ahead) {
		struct file_ra_state state = {};
		DEFINE_READAHEAD(control, file, &state, mapping, index);
		long left = DIV_ROUND_UP(i_size_read(mapping->host), PAGE_SIZE) - index;

		page_cache_ra_unbounded(&control, clamp(left, 0, UNWIND_READAHEAD_PAGES), 0);
	}
	err = down_read_killable(&mapping->invalidate_lock);
	if (err)
		return err;
	/* Allocate the page here, so that a full cgroup fails without an OOM kill. */
	empty = __filemap_get_folio(mapping, index, FGP_CREAT | FGP_FOR_MMAP,
				    mapping_gfp_mask(mapping) | __GFP_NORETRY | __GFP_NOWARN);
	err = PTR_ERR_OR_ZERO(empty);
	if (!err) {
		folio = read_mapping_folio(mapping, index, file);
		err = PTR_ERR_OR_ZERO(folio);
		if (!err)
			folio_put(folio);
		folio_put(empty);
	}
	filemap_invalidate_unlock_shared(mapping);
	return err;
}

static void fetch_page(struct work_struct *work)
{
	struct fetch *fetch = container_of(work, struct fetch, work);
	struct backoff *backoff = backoff_slot(file_inode(fetch->file));
	struct mem_cgroup *old_memcg = set_active_memcg(fetch->memcg);
	/* A container's FUSE mount or a network file system may deny root. */
	const struct cred *old_cred = override_creds(fetch->file->f_cred);
	int err;

	if (shmem_mapping(fetch->file->f_mapping))
		err = swap_in(fetch->file->f_mapping, fetch->index);
	else
		err = read_in(fetch->file, fetch->index, fetch->ahead);
	revert_creds(old_cred);
	set_active_memcg(old_memcg);

	spin_lock(&fetches_lock);
	list_del(&fetch->node);
	/* -ENOMEM is specific to one cgroup, so it must not block reads for others. */
	if (err && err != -ENOMEM) {
		/* Pairs with unwind_file_forget(). */
		WRITE_ONCE(backoff->inode, file_inode(fetch->file));
		backoff->opener = fetch->file->f_cred->fsuid;
		backoff->until = jiffies + UNWIND_READ_BACKOFF;
	}
	spin_unlock(&fetches_lock);
	mem_cgroup_put(fetch->memcg);
	/* The task has a reference of its own while it waits, so this delays no unmount. */
	fput(fetch->file);
	complete_all(&fetch->done);
	put_fetch(fetch);
}

/*
 * Returns the fetch to wait for, with a reference. That is @new, which is then
 * listed; one for the same page; or, with *@again set, one that must end before
 * there is room. Returns NULL if the file is in back-off, or if its file system is
 * unresponsive.
 */
static struct fetch *admit(struct fetch *new, bool *again)
{
	struct inode *inode = file_inode(new->file);
	const struct backoff *backoff = backoff_slot(inode);
	struct fetch *other, *same = NULL, *on_this_sb = NULL;
	unsigned int total = 0, on_sb = 0;

	lockdep_assert_held(&fetches_lock);
	/* Pairs with unwind_file_forget(). */
	if (READ_ONCE(backoff->inode) == inode && time_before(jiffies, backoff->until) &&
	    uid_eq(backoff->opener, new->file->f_cred->fsuid))
		return NULL;
	list_for_each_entry(other, &fetches, node) {
		bool mine = uid_eq(other->user, new->user);

		total += mine;
		if (file_inode(other->file)->i_sb != inode->i_sb)
			continue;
		if (time_after_eq(jiffies, other->overdue))
			return NULL;
		if (other->file->f_mapping == new->file->f_mapping && other->index == new->index)
			same = other;
		if (mine && ++on_sb >= UNWIND_MAX_READS_PER_SB)
			on_this_sb = other;
	}

	other = same ?: on_this_sb;
	if (other) {
		refcount_inc(&other->refs);
		*again = !same;
		return other;
	}
	if (total >= UNWIND_MAX_READS_PER_USER)
		return NULL;
	list_add(&new->node, &fetches);
	return new;
}

/* Returns true if it has only waited for its turn, and there is time left to try again. */
static bool fetch_and_wait(struct file *file, pgoff_t index, unsigned long deadline,
			   unsigned int flags)
{
	struct fetch *new = fetch_wq ? kmalloc(sizeof(*new), UNWIND_GFP) : NULL, *fetch;
	bool again = false;
	long left;

	if (!new)
		return false;
	new->file = file;
	new->index = index;
	new->ahead = flags & UNWIND_READ_AHEAD;
	new->user = unwind_cred_user(file->f_cred);
	new->overdue = jiffies + UNWIND_WALK_TIMEOUT;
	refcount_set(&new->refs, 2);
	init_completion(&new->done);

	spin_lock(&fetches_lock);
	fetch = admit(new, &again);
	spin_unlock(&fetches_lock);
	if (fetch == new) {
		get_file(file);
		new->memcg = get_mem_cgroup_from_mm(current->mm);
		INIT_WORK(&new->work, fetch_page);
		queue_work(fetch_wq, &new->work);
	} else {
		kfree(new);
	}
	if (!fetch)
		return false;

	left = deadline - jiffies;
	if (left <= 0 || !unwind_may_wait(deadline))
		left = 0;
	else if (flags & UNWIND_READ_INTERRUPTIBLE)
		left = wait_for_completion_interruptible_timeout(&fetch->done, left);
	else
		left = wait_for_completion_killable_timeout(&fetch->done, left);
	put_fetch(fetch);
	return again && left > 0;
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
 * unwind_file_folio - get a page of a file, with a timeout
 * @file: a mapped file, on which the caller has a reference
 * @index: the page
 * @deadline: when to stop waiting, in jiffies. A read is started even after that.
 * @flags: UNWIND_READ_*
 *
 * Context: Process context; it may sleep killably.
 * Return: An up-to-date folio for the caller to put; ERR_PTR(-ENOENT) if the page
 * does not exist or can never be read this way; or ERR_PTR(-EAGAIN) if a later
 * attempt may succeed.
 */
struct folio *unwind_file_folio(struct file *file, pgoff_t index, unsigned long deadline,
				unsigned int flags)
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

	while (fetch_and_wait(file, index, deadline, flags))
		;
	folio = cached_folio(mapping, index);
	if (folio)
		return folio;
	unwind_count(UNWIND_STAT_READS_FAILED);
	return ERR_PTR(-EAGAIN);
}

static int __init unwind_file_init(void)
{
	fetch_wq = alloc_workqueue("unwind_fetch", WQ_UNBOUND, WQ_MAX_ACTIVE);
	return fetch_wq ? 0 : -ENOMEM;
}
subsys_initcall(unwind_file_init);
