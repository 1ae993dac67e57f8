// SPDX-License-Identifier: GPL-2.0
/*
 * Reading a mapped file on behalf of a task that did not ask for it.
 *
 * Any read can wait for ever on FUSE or a network. So the task only looks in
 * the page cache. A worker fills that, and the task waits for it for a while.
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

#include "file_read.h"
#include "../vma.h"
#include "../stats.h"

/* So many workers can be stuck: in all, and on one file system. */
#define MAX_FETCHES		256
#define MAX_FETCHES_PER_SB	16

/* After an error a file is left alone for so long, or each frame would ask a bad disk again. */
#define REST_TIME		(10 * HZ)
#define RESTING_BITS		4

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

/**
 * struct resting - a file that a read has failed on
 * @number: its unwind_file_number()
 * @opener: who it was read as; another user may have more luck
 * @until: when to try again, in jiffies
 */
struct resting {
	u64		number;
	kuid_t		opener;
	unsigned long	until;
};

static struct workqueue_struct *fetch_wq __ro_after_init;
static LIST_HEAD(fetches);
static struct resting resting[BIT(RESTING_BITS)];
static DEFINE_SPINLOCK(fetches_lock);	/* protects these two */

/**
 * unwind_file_number - name an inode without pinning it
 * @inode: the inode
 *
 * Device, inode number, times and even the address of the inode can all come
 * again with other contents, when one image is mounted in place of another.
 * Futexes have that problem too, and share &inode.i_sequence: whoever is first
 * sets it. Their numbers count from 1, and will not reach these.
 *
 * Return: A number that no other inode has had or will have.
 */
u64 unwind_file_number(struct inode *inode)
{
	static atomic64_t last = ATOMIC64_INIT(BIT_ULL(62));
	s64 number = atomic64_read(&inode->i_sequence), next;

	if (number)
		return number;
	next = atomic64_inc_return(&last);
	/* Races with itself and get_inode_sequence_number(). It publishes nothing else. */
	return atomic64_cmpxchg_relaxed(&inode->i_sequence, 0, next) ?: next;
}

static struct resting *resting_place(u64 number)
{
	return &resting[hash_64(number, RESTING_BITS)];
}

static void put_fetch(struct fetch *fetch)
{
	if (refcount_dec_and_test(&fetch->refs))
		kfree(fetch);
}

/* A hole stays a hole: the program may be filling it through userfaultfd. */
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

/* The waits are killable, so that the hung task detector does not complain of them. */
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
	/* Make the page here, where a full cgroup means failure and not the OOM killer. */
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
	u64 number = unwind_file_number(file_inode(fetch->file));
	struct mem_cgroup *old_memcg = set_active_memcg(fetch->memcg);
	/* Root has no name in a container's FUSE, and no rights on some networks. */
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
	/* One cgroup's lack of memory is nothing to another that maps the file. */
	if (err && err != -ENOMEM)
		*resting_place(number) = (struct resting) {
			.number = number,
			.opener = fetch->file->f_cred->fsuid,
			.until = jiffies + REST_TIME,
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
 * one for the same page. NULL if the file is resting, its file system does not
 * answer, or too much is under way.
 */
static struct fetch *admit(struct fetch *new)
{
	u64 number = unwind_file_number(file_inode(new->file));
	const struct resting *rest = resting_place(number);
	struct fetch *other, *same = NULL;
	unsigned int total = 0, alike = 0;

	lockdep_assert_held(&fetches_lock);
	if (rest->number == number && uid_eq(rest->opener, new->file->f_cred->fsuid) &&
	    time_before(jiffies, rest->until))
		return NULL;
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
