// SPDX-License-Identifier: GPL-2.0
/* The file, offset and build ID of an address, which stay meaningful after exit. */
#include <linux/export.h>
#include <linux/file.h>
#include <linux/fs.h>
#include <linux/hugetlb.h>
#include <linux/mm.h>
#include <linux/page_peek.h>
#include <linux/shmem_fs.h>
#include <linux/unwind_locate.h>

#include "store/file_read.h"
#include "wait.h"

/* Fill in all but the path. Returns the file, with a reference, or NULL. */
static struct file *describe(unsigned long addr, struct unwind_location *loc,
			     unsigned long deadline)
{
	struct locked_vma held;
	struct file *file;

	if (!vma_lock_at(&held, current->mm, addr, unwind_may_wait(deadline)))
		return NULL;

	file = held.vma->vm_file;
	if (file) {
		get_file(file);
		loc->start = held.vma->vm_start;
		loc->end = held.vma->vm_end;
		loc->offset = (u64)held.vma->vm_pgoff << PAGE_SHIFT;
		loc->executable = held.vma->vm_flags & VM_EXEC;
		if (!loc->executable ||
		    build_id_parse_nofault(held.vma, loc->build_id, &loc->build_id_size))
			loc->build_id_size = 0;
	}
	vma_unlock_at(&held);
	return file;
}

/* A memfd, shared anonymous memory or /dev/zero has no path that a tool could open. */
static bool is_unnamed_memory(struct file *file)
{
	struct inode *inode = file_inode(file);

	return !S_ISREG(inode->i_mode) ||
	       (!inode->i_nlink && (shmem_file(file) || is_file_hugepages(file)));
}

/**
 * unwind_user_locate - find out which file the current task has at an address
 * @addr: a user address, such as a frame of a stack
 * @loc: where to describe the mapping
 * @buf: room for the path, which @loc then points into
 * @size: the size of @buf
 * @deadline: when to stop waiting, in jiffies. A callback passes
 *	unwind_deferred_deadline().
 *
 * Context: Process context, such as a callback. It may wait for the file until
 * @deadline. If the mapping is being changed, it waits killably for mmap_lock, as a
 * page fault there would.
 * Return: 0; -ENOENT if no file is mapped there, if the file has neither a name
 * nor a build ID, or if the mapping is being changed and @deadline has passed;
 * -ENAMETOOLONG; or -ENOSYS without CONFIG_UNWIND_USER.
 */
int unwind_user_locate(unsigned long addr, struct unwind_location *loc, char *buf, int size,
		       unsigned long deadline)
{
	struct file *file = current->mm ? describe(addr, loc, deadline) : NULL;

	/* The build ID is in the first page, which may have left the page cache. */
	if (file && !loc->build_id_size && loc->executable) {
		struct folio *folio = unwind_file_folio(file, 0, deadline, 0);

		if (!IS_ERR(folio)) {
			fput(file);
			file = describe(addr, loc, deadline);
			folio_put(folio);
		}
	}
	if (!file)
		return -ENOENT;

	if (!loc->build_id_size && is_unnamed_memory(file))
		loc->path = ERR_PTR(-ENOENT);
	else
		loc->path = d_path(file_user_path(file), buf, size);
	fput(file);
	return PTR_ERR_OR_ZERO(loc->path);
}
EXPORT_SYMBOL_GPL(unwind_user_locate);
