// SPDX-License-Identifier: GPL-2.0
/* Looking at mappings without a lock, from any context. */
#include <linux/file.h>
#include <linux/fs.h>
#include <linux/mm.h>
#include <linux/vma_peek.h>

#include "peek.h"

/* A lookup is much shorter than an munmap(), so few in a row will race with one. */
#define MAX_LOOKUPS	4

/* Is @vma unlocked, if its vm_lock_seq is still @lock_seq? Pairs with vma_end_write_all(). */
static bool unlocked_at(struct mm_struct *mm, unsigned int lock_seq)
{
	/* Orders the read of @lock_seq before that of the mm's count, as vma_start_read() does. */
	smp_rmb();
	return lock_seq != raw_read_seqcount(&mm->mm_lock_seq);
}

/* Was none of the VMAs that have been read reused, since peek_freed_vmas() returned @freed? */
static bool none_reused(struct mm_struct *mm, unsigned int freed)
{
	/* Orders those reads before the count. Pairs with whatever raises that. */
	smp_rmb();
	return peek_freed_vmas(mm) == freed;
}

/* file_user_inode(). The file may have been freed or reused, but it stays a file under RCU. */
static const struct inode *user_inode_of(struct file *file)
{
	const struct dentry *dentry;

	if (likely(!(READ_ONCE(file->f_mode) & FMODE_BACKING)))
		return READ_ONCE(file->f_inode);
	dentry = READ_ONCE(backing_file_user_path(file)->dentry);
	return dentry ? READ_ONCE(dentry->d_inode) : NULL;
}

/* As vma_peek(), but the result holds only if none_reused() is true afterwards. */
static int copy_vma_at(struct mm_struct *mm, unsigned long addr, unsigned int freed,
		       struct vma_peek *peek)
{
	unsigned long seq = mm_exec_seq_read(mm);
	const struct inode *user_inode;
	struct vm_area_struct *vma;
	struct ma_state mas;
	unsigned int lock_seq;
	struct file *file;
	bool stable;

	mas_init(&mas, &mm->mm_mt, addr);
	vma = mas_walk(&mas);
	if (!vma)
		return -ENOENT;

	/* All reads of the VMA and its file race with writers. Either count validates them. */
	lock_seq = READ_ONCE(vma->vm_lock_seq);
	stable = unlocked_at(mm, lock_seq) && peek_is_attached(vma);
	vma_peek_fields(vma, peek);
	file = peek->file;
	/* A pointer in a VMA that is being cleared for its next user may be torn. */
	if (!none_reused(mm, freed))
		return -EAGAIN;
	peek->inode = file ? READ_ONCE(file->f_inode) : NULL;
	user_inode = file ? user_inode_of(file) : NULL;

	/* The read barrier in this pairs with mm_exec_seq_write_begin() for both counts. */
	if (!mm_exec_seq_unchanged(mm, seq) &&
	    !(stable && peek->flags & VM_EXEC && READ_ONCE(vma->vm_lock_seq) == lock_seq))
		return -EAGAIN;
	/* A split changes the range of a VMA before the tree has the other half. */
	if (!(peek->flags & VM_EXEC)) {
		peek->start = mas.index;
		peek->end = mas.last + 1;
	}
	if (addr < peek->start || addr >= peek->end)
		return -EAGAIN;

	/* A file has pinned the inode during this RCU section, and inodes are freed through RCU. */
	peek->mode = user_inode ? READ_ONCE(user_inode->i_mode) : 0;
	return 0;
}

/**
 * vma_peek - copy the VMA at an address
 * @mm: the address space, on which the caller has a user reference
 * @addr: the address
 * @peek: where to put the copy
 *
 * This takes no lock, writes to no shared memory and does not wait for writers. It
 * may interrupt one, because the maple tree publishes a node before it marks the
 * old one as dead.
 *
 * Only the copy of an executable VMA is consistent. Of any other, only the range
 * and the flags are set, and all that they show is whether a device is mapped there.
 *
 * Context: Any, including NMI, inside an RCU read-side section.
 * Return: 0; -ENOENT if nothing is mapped there; or -EAGAIN if the VMA may be
 * changing, or without CONFIG_VMA_PEEK.
 */
int vma_peek(struct mm_struct *mm, unsigned long addr, struct vma_peek *peek)
{
	unsigned int tries;

	for (tries = 0; tries < MAX_LOOKUPS; tries++) {
		unsigned int freed = peek_freed_vmas(mm);
		int err = copy_vma_at(mm, addr, freed, peek);

		if (likely(none_reused(mm, freed)))
			return err;
	}
	return -EAGAIN;
}

/**
 * vma_peek_get_file - copy the VMA at an address, and get a reference on its file
 * @mm: the address space, on which the caller has a user reference
 * @addr: the address
 * @peek: where to put the copy. After a success the caller must put @peek->file, if any.
 *
 * Unlike a VMA lock, this is available during a fork(), which write-locks every VMA.
 *
 * Context: Process context.
 * Return: As vma_peek(). For a VMA with a file, it is also -EAGAIN while any other
 * executable or device mapping is changing.
 */
int vma_peek_get_file(struct mm_struct *mm, unsigned long addr, struct vma_peek *peek)
{
	unsigned long seq = mm_exec_seq_read(mm);
	int err;

	guard(rcu)();
	err = vma_peek(mm, addr, peek);
	if (err || !peek->file)
		return err;
	if (!get_file_active(&peek->file))
		return -EAGAIN;
	/* If the VMA has held the file all along, that has not been freed and reused. */
	if (mm_exec_seq_unchanged(mm, seq))
		return 0;
	fput(peek->file);
	return -EAGAIN;
}
