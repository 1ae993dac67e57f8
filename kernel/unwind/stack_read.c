// SPDX-License-Identifier: GPL-2.0
/*
 * Reading a word of a user stack without harm.
 *
 * A frame pointer can point anywhere, so an ordinary page fault will not do: it
 * might wait for a userfaultfd handler, read a file or allocate a page. Nor will
 * an ordinary load, which might touch a device. Only memory is read, and only
 * pages that exist already are brought back.
 */
#include <linux/highmem.h>
#include <linux/hugetlb.h>
#include <linux/mm.h>
#include <linux/mmu_context.h>
#include <linux/pagemap.h>
#include <linux/pagewalk.h>
#include <linux/secretmem.h>
#include <linux/shmem_fs.h>
#include <linux/swapops.h>
#include <linux/userfaultfd_k.h>

#include "walk.h"

static bool is_memory(struct vm_area_struct *vma)
{
	return (vma->vm_flags & (VM_READ | VM_IO | VM_PFNMAP | VM_MIXEDMAP)) == VM_READ;
}

/* Let the memo know the mapping at @addr, if that may hold a stack. */
static bool enter_mapping(struct unwind_walk *w, unsigned long addr)
{
	struct unwind_vma held;
	bool memory;

	if (w->atomic || !unwind_vma_lock(&held, w->mm, addr, w->deadline))
		return false;
	memory = is_memory(held.vma);
	if (memory) {
		w->memo->stack_start = held.vma->vm_start;
		w->memo->stack_size = held.vma->vm_end - held.vma->vm_start;
	}
	unwind_vma_unlock(&held);
	return memory;
}

/* What the page table says. The walk over it returns 0 where there is no entry. */
enum { ENTRY_NONE, ENTRY_PRESENT, ENTRY_SWAPPED, ENTRY_MIGRATING, ENTRY_GONE };

static int probe_pmd(pmd_t *pmdp, unsigned long addr, unsigned long next, struct mm_walk *walk)
{
	pmd_t pmd = pmdp_get_lockless(pmdp);

	/* Answer here for a huge page, which going on would split. */
	if (!pmd_present(pmd))
		return pmd_none(pmd) ? ENTRY_GONE : ENTRY_MIGRATING;
	return pmd_leaf(pmd) ? ENTRY_PRESENT : ENTRY_NONE;
}

static int probe_pte(pte_t *ptep, unsigned long addr, unsigned long next, struct mm_walk *walk)
{
	pte_t pte = ptep_get(ptep);
	swp_entry_t entry;

	if (pte_present(pte))
		return ENTRY_PRESENT;
	if (pte_none(pte))
		return ENTRY_NONE;
	entry = pte_to_swp_entry(pte);
	if (!non_swap_entry(entry))
		return ENTRY_SWAPPED;
	return is_migration_entry(entry) ? ENTRY_MIGRATING : ENTRY_GONE;
}

static int probe_hugetlb(pte_t *ptep, unsigned long hmask, unsigned long addr,
			 unsigned long next, struct mm_walk *walk)
{
#ifdef CONFIG_HUGETLB_PAGE
	if (pte_present(huge_ptep_get(walk->mm, addr, ptep)))
		return ENTRY_PRESENT;
#endif
	return ENTRY_GONE;
}

static const struct mm_walk_ops probe_ops = {
	.pmd_entry	= probe_pmd,
	.pte_entry	= probe_pte,
	.hugetlb_entry	= probe_hugetlb,
	.walk_lock	= PGWALK_RDLOCK,
};

static struct page *mapped_page(struct mm_struct *mm, unsigned long addr, unsigned int flags)
{
	struct page *page;

	if (!(flags & FOLL_NOFAULT) && !unwind_may_wait())
		return NULL;
	return get_user_pages_remote(mm, addr, 1, flags, &page, NULL) == 1 ? page : NULL;
}

/* The page that @vma's file has for @addr. It is not mapped, so nothing is read ahead. */
static struct page *file_page(struct vm_area_struct *vma, unsigned long addr)
{
	struct address_space *mapping = vma->vm_file->f_mapping;
	pgoff_t index = linear_page_index(vma, addr);
	struct folio *folio = filemap_get_entry(mapping, index);

	if (xa_is_value(folio))
		return shmem_mapping(mapping) ? mapped_page(vma->vm_mm, addr, 0) : NULL;
	if (!folio)
		return NULL;
	if (folio_test_uptodate(folio) && !is_page_hwpoison(folio_file_page(folio, index)))
		return folio_file_page(folio, index);
	folio_put(folio);
	return NULL;
}

/*
 * If our own load has failed on a page that is present, NUMA balancing hides it. The
 * task may never touch an outer frame, so take its fault, or every walk would be slow.
 */
static unsigned int present_flags(struct unwind_walk *w, struct vm_area_struct *vma)
{
	if (w->remote || !vma_is_anonymous(vma) || userfaultfd_armed(vma) || !unwind_may_wait())
		return FOLL_NOFAULT;
	return FOLL_HONOR_NUMA_FAULT;
}

/* Get the page at @addr if it exists: mapped, in swap or in the page cache. */
static struct page *existing_page(struct unwind_walk *w, unsigned long addr)
{
	struct vm_area_struct *vma = vma_lookup(w->mm, addr);
	int state;

	if (!vma || !is_memory(vma) || !arch_vma_access_permitted(vma, false, false, w->remote))
		return NULL;

	state = walk_page_range_vma(vma, addr, addr + PAGE_SIZE, &probe_ops, NULL);
	if (state == ENTRY_PRESENT)
		return mapped_page(w->mm, addr, present_flags(w, vma));
	if (userfaultfd_armed(vma))
		return NULL;
	/*
	 * If the entry goes before the fault, the fault reads the file, and may
	 * never end. An entry in swap goes only if the program discards it, so
	 * the program may run that risk; but nobody else does for it.
	 */
	if (state == ENTRY_SWAPPED || state == ENTRY_MIGRATING) {
		if (vma_is_anonymous(vma) || vma_is_shmem(vma) ||
		    (state == ENTRY_SWAPPED && !w->remote))
			return mapped_page(w->mm, addr, 0);
		return NULL;
	}
	if (state != ENTRY_NONE || !vma->vm_file)
		return NULL;
	if (!S_ISREG(file_inode(vma->vm_file)->i_mode) || is_vm_hugetlb_page(vma) ||
	    vma_is_secretmem(vma))
		return NULL;
	return file_page(vma, addr);
}

static bool read_slowly(struct unwind_walk *w, unsigned long addr, unsigned long *word)
{
	struct page *page;
	void *mapped;

	if (w->atomic || !unwind_mmap_lock(w->mm, w->deadline))
		return false;
	page = existing_page(w, addr & PAGE_MASK);
	mmap_read_unlock(w->mm);
	if (!page)
		return false;

	/* Other threads may be writing it. */
	mapped = kmap_local_page(page) + offset_in_page(addr);
	*word = w->regs->word_size == 8 ? READ_ONCE(*(u64 *)mapped) : READ_ONCE(*(u32 *)mapped);
	kunmap_local(mapped);
	put_page(page);
	cond_resched();
	return true;
}

static bool read_present(struct unwind_walk *w, unsigned long addr, unsigned long *word)
{
	int err;

	pagefault_disable();
	if (w->regs->word_size == 8)
		err = get_user(*word, (u64 __user *)addr);
	else
		err = get_user(*word, (u32 __user *)addr);
	pagefault_enable();
	return !err;
}

/**
 * unwind_stack_read - read one word of the stack that is being walked
 * @w: the walk
 * @addr: the word's address, which can be anything
 * @word: where to put it
 *
 * Return: UNWIND_GO_ON, or the reason to end the walk.
 */
enum unwind_user_end unwind_stack_read(struct unwind_walk *w, unsigned long addr,
				       unsigned long *word)
{
	if (!IS_ALIGNED(addr, w->regs->word_size) || addr >= TASK_SIZE_MAX)
		return UNWIND_END_BAD_FRAME;

	if (!w->remote) {
		if (addr - w->memo->stack_start >= w->memo->stack_size && !enter_mapping(w, addr))
			return UNWIND_END_UNREADABLE;
		if (read_present(w, addr, word))
			return UNWIND_GO_ON;
	}
	return read_slowly(w, addr, word) ? UNWIND_GO_ON : UNWIND_END_UNREADABLE;
}
