// SPDX-License-Identifier: GPL-2.0
/*
 * From a code address to the file whose unwind tables describe it.
 *
 * That is the mapped file, with one exception. A program that wants its code on huge
 * pages copies the aligned middle of its text segment, and maps the copy in its place.
 * So anonymous code that adjoins the code of a file counts as a continuation of that.
 * If it is not, it lies outside the file's code segments, where no table has a rule.
 */
#include <linux/mm.h>
#include <asm/unwind_walk.h>

#include "mapping.h"

/* Describe the mapping at @addr by itself. Returns 1 if it is anonymous, 0 if not, or an errno. */
static int describe(struct mm_struct *mm, unsigned long addr, enum unwind_locking how,
		    struct unwind_mapping *map)
{
	struct unwind_source *src = &map->src;
	struct vma_peek vma __uninitialized;
	bool anonymous, refused;
	struct file *file;
	int err;

	err = unwind_vma_copy(mm, addr, how, &vma);
	if (err || !(vma.flags & VM_EXEC))
		return err ?: -ENOENT;
	file = how >= UNWIND_PIN_FILE ? vma.file : NULL;
	anonymous = (!vma.inode && !vma.special) || vma.flags & VM_HUGETLB;
	refused = vma.inode && !anonymous && !S_ISREG(vma.mode);

	map->start = vma.start;
	map->end = vma.end;
	map->bias = vma.start;
	map->readable = !refused && vma_flags_are_memory(vma.flags);
	map->is_private = vma.inode && !anonymous && !(vma.mode & 0004 && vma.flags & VM_READ);
	*src = (struct unwind_source) {};
	if (vma.special) {
		src->vdso = arch_unwind_user_vdso(mm, vma.start, &src->vdso_size);
	} else if (!anonymous && !refused && vma.pgoff < UNWIND_MAX_LOAD_SIZE >> PAGE_SHIFT) {
		/* mremap() can raise pgoff until the offset in bytes would overflow. */
		map->bias -= vma.pgoff << PAGE_SHIFT;
		src->inode = vma.inode;
		swap(src->file, file);
	}
	if (file)
		fput(file);
	return anonymous;
}

/* Let @map, which is anonymous, continue the file at @addr if it can. Returns 0 or -EAGAIN. */
static int adopt(struct mm_struct *mm, unsigned long addr, enum unwind_locking how,
		 struct unwind_mapping *map)
{
	struct unwind_mapping neighbour;
	int ret = describe(mm, addr, how, &neighbour);

	if (ret || !neighbour.src.inode)
		return ret == -EAGAIN ? ret : 0;
	if ((long)(map->start - neighbour.bias) >= 0) {
		map->bias = neighbour.bias;
		map->src = neighbour.src;
		map->is_private = neighbour.is_private;
	} else if (neighbour.src.file) {
		fput(neighbour.src.file);
	}
	return 0;
}

/**
 * unwind_mapping_find - describe the code at an address
 * @mm: the address space
 * @addr: the address
 * @how: how to look up VMAs. If that pins the file, the caller must put @map->src.file
 *	after a success, unless it is NULL. Otherwise the inode is valid under RCU.
 * @map: where to put the description
 *
 * Context: As @how says.
 * Return: 0; -ENOENT if @addr is not in an executable mapping; or -EAGAIN if a VMA is
 * being changed.
 */
int unwind_mapping_find(struct mm_struct *mm, unsigned long addr, enum unwind_locking how,
			struct unwind_mapping *map)
{
	int ret = describe(mm, addr, how, map);

	if (ret > 0) {
		ret = adopt(mm, map->start - 1, how, map);
		if (!ret && !map->src.inode)
			ret = adopt(mm, map->end, how, map);
	}
	return ret;
}
