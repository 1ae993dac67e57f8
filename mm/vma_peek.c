// SPDX-License-Identifier: GPL-2.0
/* Looking at mappings without a lock, from any context. */
#include <linux/fs.h>
#include <linux/mm.h>
#include <linux/vma_peek.h>

/* Is @vma unlocked, if its vm_lock_seq is still @lock_seq? Pairs with vma_end_write_all(). */
static bool unlocked_at(struct mm_struct *mm, unsigned int lock_seq)
{
	/* Orders the read of @lock_seq before that of the mm's count, as vma_start_read() does. */
	smp_rmb();
	return lock_seq != raw_read_seqcount(&mm->mm_lock_seq);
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
	unsigned long seq = mm_exec_seq_read(mm);
	const struct inode *user_inode;
	struct vm_area_struct *vma;
	struct ma_state mas;
	unsigned int lock_seq;
	bool stable;

	mas_init(&mas, &mm->mm_mt, addr);
	vma = mas_walk(&mas);
	if (!vma)
		return -ENOENT;

	/* All reads of the VMA and its file race with writers. Either count validates them. */
	lock_seq = READ_ONCE(vma->vm_lock_seq);
	stable = unlocked_at(mm, lock_seq) && !READ_ONCE(vma->detached);
	user_inode = data_race(vma_peek_fill(vma, peek));	/* see above */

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

	/* The VMA pinned the inodes until now, and they are freed through RCU. */
	peek->mode = user_inode ? READ_ONCE(user_inode->i_mode) : 0;
	return 0;
}
