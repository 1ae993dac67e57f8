// SPDX-License-Identifier: GPL-2.0
/*
 * Finding the file whose unwind tables describe an executable mapping.
 *
 * That is the mapped file, with one exception. A program that wants its code on huge
 * pages copies the aligned middle of its text segment, and maps the copy in its place.
 * So anonymous code that adjoins the code of a file counts as a continuation of that.
 * If it is not, it lies outside the file's code segments, where no table has a rule.
 */
#include <linux/file.h>
#include <linux/mm.h>
#include <linux/sched/coredump.h>
#include <asm/unwind_user.h>

#include "mapping.h"
#include "../store/file_read.h"

/* The user who is charged for tables. */
static kuid_t user_of(struct task_struct *task)
{
	guard(rcu)();
	return unwind_cred_user(__task_cred(task));
}

/* A stack must not reveal anything about code that the task may run but not read. */
static bool may_read(struct mm_struct *mm, const struct vma_peek *vma)
{
	if (!(vma->flags & VM_READ) || !S_ISREG(vma->mode))
		return false;
	return vma->mode & 0004 || get_dumpable(mm) == SUID_DUMP_USER;
}

static bool is_anonymous(const struct vma_peek *vma)
{
	return (!vma->inode && !vma->special) || vma->flags & VM_HUGETLB;
}

/* Describe @vma by itself. Returns false if it has no tables to read. */
static bool describe(struct task_struct *task, struct mm_struct *mm, const struct vma_peek *vma,
		     struct unwind_origin *origin)
{
	struct unwind_source *src = &origin->src;

	origin->start = vma->start;
	origin->end = vma->end;
	origin->bias = vma->start - (vma->inode ? vma->pgoff << PAGE_SHIFT : 0);
	origin->refused = vma->inode && !is_anonymous(vma) && !may_read(mm, vma);
	*src = (struct unwind_source) { .user = user_of(task) };
	if (!(vma->flags & VM_EXEC) || is_anonymous(vma))
		return false;
	if (vma->special)
		src->vdso = arch_unwind_user_vdso(mm, vma->start, &src->vdso_size);
	else if (!origin->refused)
		src->inode = vma->inode;
	return unwind_source_key(src);
}

/* Let @origin, which is anonymous, continue the file of its neighbour if it can. */
static bool adopt(struct unwind_origin *origin, const struct unwind_origin *neighbour)
{
	if (!neighbour->src.inode || (long)(origin->start - neighbour->bias) < 0)
		return false;
	origin->bias = neighbour->bias;
	origin->src = neighbour->src;
	return true;
}

/**
 * unwind_origin_peek - describe the code at an address, without a reference on its file
 * @task: a task that has the mapping
 * @mm: its address space
 * @addr: the address
 * @atomic: as for unwind_vma_peek()
 * @origin: where to put the description
 *
 * Context: Under RCU, which keeps the inode valid.
 * Return: 0; -ENOENT if @addr is not in an executable mapping; or -EAGAIN.
 */
int unwind_origin_peek(struct task_struct *task, struct mm_struct *mm, unsigned long addr,
		       bool atomic, struct unwind_origin *origin)
{
	struct unwind_origin neighbour;
	struct vma_peek vma;
	int err, after;

	err = unwind_vma_peek(mm, addr, atomic, &vma);
	if (err || !(vma.flags & VM_EXEC))
		return err ?: -ENOENT;
	if (describe(task, mm, &vma, origin) || !is_anonymous(&vma))
		return 0;

	for (after = 0; after < 2; after++) {
		err = unwind_vma_peek(mm, after ? origin->end : origin->start - 1, atomic, &vma);
		if (err == -EAGAIN)
			return err;
		if (!err && describe(task, mm, &vma, &neighbour) && adopt(origin, &neighbour))
			break;
	}
	return 0;
}

/**
 * unwind_origin_of - describe a mapping by itself, and get a reference on its file
 * @task: a task that has the mapping
 * @vma: the mapping, locked
 * @origin: where to put the description. The caller must put its file, if it has one.
 *
 * Return: false if @vma has no tables that may be read.
 */
bool unwind_origin_of(struct task_struct *task, struct vm_area_struct *vma,
		      struct unwind_origin *origin)
{
	struct vma_peek peek;

	vma_peek_locked(vma, &peek);
	if (!describe(task, vma->vm_mm, &peek, origin))
		return false;
	if (origin->src.inode)
		origin->src.file = get_file(vma->vm_file);
	return true;
}

/* Returns 1 if there are tables to read, 0 for anonymous code, and otherwise -ENOENT. */
static int get_at(struct task_struct *task, struct mm_struct *mm, unsigned long addr, bool wait,
		  struct unwind_origin *origin)
{
	struct locked_vma held;
	struct vma_peek peek;
	bool found;

	if (!vma_lock_at(&held, mm, addr, wait))
		return -ENOENT;
	vma_peek_locked(held.vma, &peek);
	found = unwind_origin_of(task, held.vma, origin);
	vma_unlock_at(&held);
	return found || (peek.flags & VM_EXEC && is_anonymous(&peek)) ? found : -ENOENT;
}

/**
 * unwind_origin_get - describe the code at an address, and get a reference on its file
 * @task: a task that has the mapping
 * @mm: its address space
 * @addr: the address
 * @wait: as for vma_lock_at()
 * @origin: as for unwind_origin_of()
 *
 * Context: Process context.
 * Return: false if there are no tables that may be read, or if the mapping is busy.
 */
bool unwind_origin_get(struct task_struct *task, struct mm_struct *mm, unsigned long addr,
		       bool wait, struct unwind_origin *origin)
{
	int ret = get_at(task, mm, addr, wait, origin), after;
	struct unwind_origin neighbour;

	for (after = 0; !ret && after < 2; after++) {
		addr = after ? origin->end : origin->start - 1;
		if (get_at(task, mm, addr, wait, &neighbour) <= 0)
			continue;
		ret = adopt(origin, &neighbour);
		if (!ret && neighbour.src.file)
			fput(neighbour.src.file);
	}
	return ret > 0;
}
