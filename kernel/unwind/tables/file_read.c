// SPDX-License-Identifier: GPL-2.0
/*
 * Reading a mapped file on behalf of a traced task.
 *
 * A read from FUSE or a network file system can block indefinitely. So the task
 * itself only looks in the page cache. A worker reads missing pages, and the
 * task waits for it with a timeout.
 */
#include <linux/cred.h>
#include <linux/file.h>
#include <linux/hash.h>
#include <linux/memcontrol.h>
#include <linux/pagemap.h>
#include <linux/sched/mm.h>
#include <linux/secretmem.h>
#include <linux/shmem_fs.h>
#include <linux/slab.h>
#include <linux/unwind_user.h>
#include <linux/workqueue.h>

#include "../stats.h"
#include "../vma.h"
#include "file_read.h"

/**
 * struct fetch - a page that is being read
 * @work: runs fetch_page()
 * @node: in @fetches until the read has ended
 * @refs: one for the worker, and one for each task that waits
 * @done: the read has succeeded or failed
 * @file: the file, pinned until then
 * @index: the page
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
	struct mem_cgroup	*memcg;
	unsigned long		overdue;
};

/**
 * struct backoff - a file that is not read for a while, because a read has failed
 * @id: its inode_id()
 * @opener: the user that it was read as. The read may succeed for another.
 * @until: when to try again, in jiffies
 */
struct backoff {
	u64		id;
	kuid_t		opener;
	unsigned long	until;
};

static struct workqueue_struct *fetch_wq __ro_after_init;
static LIST_HEAD(fetches);
static struct backoff backoffs[BIT(UNWIND_READ_BACKOFF_BITS)];
static DEFINE_SPINLOCK(fetches_lock);	/* protects these two */

/*
 * Identify an inode without pinning it. The device, the inode number and even the
 * address of the inode can repeat when one image is mounted in place of another.
 * Futexes use i_sequence for the same purpose, and the first user sets it. Their
 * values count from 1 and never reach ours.
 */
static u64 inode_id(struct inode *inode)
{
	static atomic64_t last = ATOMIC64_INIT(BIT_ULL(62));
	s64 id = atomic64_read(&inode->i_sequence), next;

	if (id)
		return id;
	next = atomic64_inc_return(&last);
	/* Races with itself and get_inode_sequence_number(). It publishes nothing else. */
	return atomic64_cmpxchg_relaxed(&inode->i_sequence, 0, next) ?: next;
}

static struct backoff *backoff_slot(u64 id)
{
	return &backoffs[hash_64(id, UNWIND_READ_BACKOFF_BITS)];
}

static void put_fetch(struct fetch *fetch)
{
	if (refcount_dec_and_test(&fetch->refs))
		kfree(fetch);
}

/* Do not fill a hole, because the program may do that through userfaultfd. */
static int swap_in(struct inode *inode, pgoff_t index)
{
	struct folio *folio;
	int err = shmem_get_folio(inode, index, 0, &folio, SGP_READ);

	if (err || !folio)
		return err ?: -ENODATA;
	folio_unlock(folio);
	folio_put(folio);
	return 0;
}

/* The waits are killable, so that the hung task detector ignores them. */
static int read_in(struct file *file, pgoff_t index)
{
	struct address_space *mapping = file->f_mapping;
	struct folio *folio = filemap_get_folio(mapping, index), *empty;
	int err;

	if (!IS_ERR(folio)) {
		folio_wait_locked_killable(folio);
		folio_put(folio);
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
	u64 id = inode_id(file_inode(fetch->file));
	struct mem_cgroup *old_memcg = set_active_memcg(fetch->memcg);
	/* A container's FUSE mount or a network file system may deny root. */
	const struct cred *old_cred = override_creds(fetch->file->f_cred);
	int err;

	if (shmem_mapping(fetch->file->f_mapping))
		err = swap_in(fetch->file->f_mapping->host, fetch->index);
	else
		err = read_in(fetch->file, fetch->index);
	revert_creds(old_cred);
	set_active_memcg(old_memcg);

	spin_lock(&fetches_lock);
	list_del(&fetch->node);
	/* -ENOMEM is specific to one cgroup, so it must not block reads for others. */
	if (err && err != -ENOMEM)
		*backoff_slot(id) = (struct backoff) {
			.id = id,
			.opener = fetch->file->f_cred->fsuid,
			.until = jiffies + UNWIND_READ_BACKOFF,
		};
	spin_unlock(&fetches_lock);
	mem_cgroup_put(fetch->memcg);
	/* The task has a reference of its own while it waits, so this delays no unmount. */
	fput(fetch->file);
	complete_all(&fetch->done);
	put_fetch(fetch);
}

/*
 * Returns the fetch to wait for, with a reference: @new, which is then listed, or
 * one for the same page. Returns NULL if the file is in back-off, if its file
 * system is unresponsive, or if too many reads are in flight.
 */
static struct fetch *admit(struct fetch *new)
{
	u64 id = inode_id(file_inode(new->file));
	const struct backoff *backoff = backoff_slot(id);
	struct fetch *other, *same = NULL;
	unsigned int total = 0, on_sb = 0;

	lockdep_assert_held(&fetches_lock);
	if (backoff->id == id && uid_eq(backoff->opener, new->file->f_cred->fsuid) &&
	    time_before(jiffies, backoff->until))
		return NULL;
	list_for_each_entry(other, &fetches, node) {
		total++;
		if (file_inode(other->file)->i_sb != file_inode(new->file)->i_sb)
			continue;
		if (time_after_eq(jiffies, other->overdue))
			return NULL;
		on_sb++;
		if (other->file->f_mapping == new->file->f_mapping && other->index == new->index)
			same = other;
	}
	if (same) {
		refcount_inc(&same->refs);
		return same;
	}
	if (total >= UNWIND_MAX_READS || on_sb >= UNWIND_MAX_READS_PER_SB)
		return NULL;
	list_add(&new->node, &fetches);
	return new;
}

static void fetch_and_wait(struct file *file, pgoff_t index, unsigned long deadline)
{
	long timeout = deadline - jiffies;
	struct fetch *new, *fetch;

	if (timeout <= 0 || !fetch_wq || !unwind_may_wait())
		return;
	new = kmalloc(sizeof(*new), UNWIND_GFP);
	if (!new)
		return;

	new->file = file;
	new->index = index;
	new->overdue = jiffies + UNWIND_WALK_TIMEOUT;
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
		wait_for_completion_killable_timeout(&fetch->done, timeout);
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
 * unwind_file_folio - get a page of a file, with a timeout
 * @file: a mapped file, on which the caller has a reference
 * @index: the page
 * @deadline: when to give up, in jiffies
 *
 * Context: Process context; it may sleep killably.
 * Return: An up-to-date folio for the caller to put; ERR_PTR(-ENOENT) if the page
 * does not exist or can never be read this way; or ERR_PTR(-EAGAIN) if a later
 * attempt may succeed.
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
	fetch_wq = alloc_workqueue("unwind_fetch", WQ_UNBOUND, UNWIND_MAX_READS);
	return fetch_wq ? 0 : -ENOMEM;
}
subsys_initcall(unwind_file_init);
