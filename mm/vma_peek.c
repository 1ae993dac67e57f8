// SPDX-License-Identifier: GPL-2.0
/* Looking at executable mappings without a lock, from any context. */
#include <linux/fs.h>
#include <linux/mm.h>
#include <linux/vma_peek.h>

/**
 * vma_peek_exec - copy the executable VMA at an address
 * @mm: the address space, on which the caller has a user reference
 * @addr: the address
 * @peek: where to put the copy
 *
 * This takes no lock, writes to no shared memory and does not wait for writers.
 *
 * Context: Any, including NMI, inside an RCU read-side section.
 * Return: 0; -ENOENT if no executable VMA is there; or -EAGAIN if executable
 * mappings are being changed, or without CONFIG_VMA_PEEK.
 */
int vma_peek_exec(struct mm_struct *mm, unsigned long addr, struct vma_peek *peek)
{
	unsigned long seq = mm_exec_seq_read(mm);
	const struct inode *user_inode = NULL;
	struct vm_area_struct *vma;
	struct file *file;

	/* A change is in progress. */
	if (!mm_exec_seq_unchanged(mm, seq))
		return -EAGAIN;

	/* All reads of the VMA and its file race with writers, and @seq validates them. */
	vma = mtree_load(&mm->mm_mt, addr);
	peek->flags = vma ? data_race(vma->vm_flags) : 0;	/* see above */
	if (!(peek->flags & VM_EXEC))
		return mm_exec_seq_unchanged(mm, seq) ? -ENOENT : -EAGAIN;

	peek->start = READ_ONCE(vma->vm_start);
	peek->end = READ_ONCE(vma->vm_end);
	peek->pgoff = READ_ONCE(vma->vm_pgoff);
	file = READ_ONCE(vma->vm_file);
	peek->special = !file && READ_ONCE(vma->vm_ops);
	peek->inode = NULL;
	if (file) {
		/* The file may be freed or reused, but its memory stays a file under RCU. */
		peek->inode = READ_ONCE(file->f_inode);
		user_inode = data_race(file_user_inode(file));	/* likewise */
	}
	if (!mm_exec_seq_unchanged(mm, seq))
		return -EAGAIN;

	/* The VMA pinned the inodes until now, and they are freed through RCU. */
	peek->mode = user_inode ? READ_ONCE(user_inode->i_mode) : 0;
	return 0;
}
