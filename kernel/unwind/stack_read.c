// SPDX-License-Identifier: GPL-2.0
/*
 * Reading a word of a user stack without side effects.
 *
 * A frame pointer can point anywhere. An ordinary page fault there might wait
 * for a userfaultfd handler, read a file or allocate a page, and an ordinary
 * load might access a device. So this code reads only mappings of normal memory,
 * and faults in only pages that exist already.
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

/* Put the mapping at @addr in the VMA cache, if it can hold a stack. */
static bool cache_stack_mapping(struct unwind_walk *w, unsigned long addr)
{
	struct unwind_vma held;
	bool memory;

	if (w->atomic || !unwind_vma_lock(&held, w->mm, addr, w->deadline))
		return false;
	memory = is_memory(held.vma);
	if (memory) {
		w->vmas->stack_start = held.vma->vm_start;
		w->vmas->stack_size = held.vma->vm_end - held.vma->vm_start;
	}
	unwind_vma_unlock(&held);
	return memory;
}

/* The state of a page table entry. walk_page_range_vma() returns 0 if there is none. */
enum { ENTRY_NONE, ENTRY_PRESENT, ENTRY_SWAPPED, ENTRY_MIGRATING, ENTRY_GONE };

static int probe_pmd(pmd_t *pmdp, unsigned long addr, unsigned long next, struct mm_walk *walk)
{
	pmd_t pmd = pmdp_get_lockless(pmdp);

	/* Stop at a huge page. Descending to the PTE level would split it. */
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

/* Get the page for @addr from the page cache. Faulting it in would start readahead. */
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
 * If our own load failed on a present page, NUMA balancing has made it PROT_NONE.
 * Take the hinting fault here. The task may never touch an outer frame itself,
 * and every walk would then need this slow path.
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
	 * If the entry of a file mapping is cleared before the fault, the fault
	 * reads the file, which can block indefinitely. Only the program itself
	 * can discard a swap entry, so its own walk takes that risk. A remote
	 * walk does not.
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

static bool read_through_page(struct unwind_walk *w, unsigned long addr, unsigned long *word)
{
	struct page *page;
	void *mapped;

	if (w->atomic || !unwind_mmap_lock(w->mm, w->deadline))
		return false;
	page = existing_page(w, addr & PAGE_MASK);
	mmap_read_unlock(w->mm);
	/* That may have slept for long. */
	unwind_vma_cache_check(w->vmas, w->mm);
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
 * Return: UNWIND_CONTINUE, or the reason to end the walk.
 */
enum unwind_user_end unwind_stack_read(struct unwind_walk *w, unsigned long addr,
				       unsigned long *word)
{
	if (!IS_ALIGNED(addr, w->regs->word_size) || addr >= TASK_SIZE_MAX)
		return UNWIND_END_BAD_FRAME;

	if (!w->remote) {
		if (addr - w->vmas->stack_start >= w->vmas->stack_size &&
		    !cache_stack_mapping(w, addr))
			return UNWIND_END_UNREADABLE;
		if (read_present(w, addr, word))
			return UNWIND_CONTINUE;
	}
	return read_through_page(w, addr, word) ? UNWIND_CONTINUE : UNWIND_END_UNREADABLE;
}
