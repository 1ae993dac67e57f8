// SPDX-License-Identifier: GPL-2.0
/*
 * Getting a user page only if it exists already.
 *
 * A stack walker follows pointers that can point anywhere. get_user_pages() or a
 * page fault there might wait for userfaultfd, read a file, allocate a page or
 * invoke the OOM killer. The former also needs mmap_lock, which another thread
 * can hold for as long as it likes.
 */
#include <linux/hugetlb.h>
#include <linux/mmu_context.h>
#include <linux/page_peek.h>
#include <linux/pagemap.h>
#include <linux/pagewalk.h>
#include <linux/secretmem.h>
#include <linux/shmem_fs.h>
#include <linux/swap.h>
#include <linux/userfaultfd_k.h>

#include "internal.h"
#include "peek.h"

/* A page may be found in swap, then being migrated, then hidden, and at last mapped. */
#define MAX_LOOKUPS	4

#define SWAP_IN_GFP	(GFP_HIGHUSER_MOVABLE | __GFP_NORETRY | __GFP_NOWARN)

/**
 * vma_lock_at - find the VMA at an address, and lock it for reading
 * @held: where to put it, for vma_unlock_at()
 * @mm: the address space
 * @addr: the address
 * @wait: if that very VMA is being changed, wait killably for mmap_lock
 *
 * Without CONFIG_PER_VMA_LOCK, @wait applies whenever mmap_lock is busy.
 *
 * Context: Process context. It sleeps only if @wait is set.
 * Return: false if nothing is mapped there, or if it could not be locked.
 */
bool vma_lock_at(struct locked_vma *held, struct mm_struct *mm, unsigned long addr, bool wait)
{
	held->vma = lock_vma_under_rcu(mm, addr);
	held->mmap_locked = !held->vma;
	if (held->vma)
		return true;
	if (!mtree_load(&mm->mm_mt, addr))
		return false;
	if (!mmap_read_trylock(mm) && (!wait || mmap_read_lock_killable(mm)))
		return false;
	held->vma = vma_lookup(mm, addr);
	if (!held->vma)
		mmap_read_unlock(mm);
	return held->vma;
}

/**
 * vma_unlock_at - unlock a VMA
 * @held: what vma_lock_at() found
 */
void vma_unlock_at(struct locked_vma *held)
{
	if (held->mmap_locked)
		mmap_read_unlock(held->vma->vm_mm);
	else
		vma_end_read(held->vma);
}

/**
 * struct swapped - a page that is to be read from swap once the VMA is unlocked
 * @entry: the swap entry of an anonymous page, which may be stale by then; or 0
 * @file: the file of a shmem page, with a reference; or NULL
 * @index: its index in @file
 */
struct swapped {
	swp_entry_t	entry;
	struct file	*file;
	pgoff_t		index;
};

/* Consumes the reference on @folio unless it returns its page. */
static struct page *page_if_valid(struct folio *folio, pgoff_t index)
{
	if (IS_ERR_OR_NULL(folio))
		return NULL;
	if (folio_test_uptodate(folio) && !is_page_hwpoison(folio_file_page(folio, index)))
		return folio_file_page(folio, index);
	folio_put(folio);
	return NULL;
}

#ifdef CONFIG_SWAP
/* The caller's page table lock keeps @entry from being reused. */
static struct page *swap_cache_page(swp_entry_t entry)
{
	return page_if_valid(peek_swap_cache(entry), swp_offset(entry));
}

/* Read a page into the swap cache. The caller's reference then keeps it there. */
static struct folio *swap_in(swp_entry_t entry)
{
	struct folio *folio = peek_read_swap(entry, SWAP_IN_GFP);

	if (!folio)
		return NULL;
	if (!folio_wait_locked_killable(folio))
		return folio;
	folio_put(folio);
	return NULL;
}
#else
static struct page *swap_cache_page(swp_entry_t entry)
{
	return NULL;
}

static struct folio *swap_in(swp_entry_t entry)
{
	return NULL;
}
#endif

/* Unlike shmem_get_folio() alone, this waits killably and does not invoke the OOM killer. */
static struct folio *shmem_swap_in(struct address_space *mapping, pgoff_t index)
{
	struct folio *folio = filemap_get_entry(mapping, index), *read;
	swp_entry_t entry = radix_to_swp_entry(folio);

	if (!xa_is_value(folio))
		return folio;
	if (!IS_ENABLED(CONFIG_SHMEM) || !peek_is_swap(entry))
		return NULL;
	/* A large folio has one entry, which is that of its first page. */
	entry.val += index & (BIT(xa_get_order(&mapping->i_pages, index)) - 1);
	read = swap_in(entry);
	if (!read)
		return NULL;
	if (shmem_get_folio(mapping->host, index, 0, &folio, SGP_READ))
		folio = NULL;
	if (folio)
		folio_unlock(folio);
	folio_put(read);
	return folio;
}

/* The lookups return a page with a reference, NULL if there is none, or this. */
#define LOOK_AGAIN	ERR_PTR(-EAGAIN)

static struct page *lookup_in_file(struct vm_area_struct *vma, unsigned long addr,
				   struct swapped *s)
{
	struct file *file = vma->vm_file;
	pgoff_t index = linear_page_index(vma, addr);
	struct folio *folio;

	/* The page cache of guest_memfd also holds the pages that only its guest may touch. */
	if (!file || !S_ISREG(file_inode(file)->i_mode) || userfaultfd_armed(vma) ||
	    mapping_inaccessible(file->f_mapping))
		return NULL;
	folio = filemap_get_entry(file->f_mapping, index);
	if (!xa_is_value(folio))
		return page_if_valid(folio, index);
	if (!shmem_mapping(file->f_mapping))
		return NULL;
	s->file = get_file(file);
	s->index = index;
	return LOOK_AGAIN;
}

static struct page *lookup_absent(struct vm_area_struct *vma, unsigned long addr, bool wait,
				  struct swapped *s)
{
	pmd_t *pmdp = mm_find_pmd(vma->vm_mm, addr);
	struct page *page = NULL;
	swp_entry_t entry;
	spinlock_t *ptl;	/* of the page table */
	pte_t *ptep, pte;

	if (!pmdp || pmd_none(pmdp_get_lockless(pmdp)))
		return lookup_in_file(vma, addr, s);
	ptep = pte_offset_map_lock(vma->vm_mm, pmdp, addr, &ptl);
	if (!ptep) {
		if (wait)
			pmd_migration_entry_wait(vma->vm_mm, pmdp);
		return LOOK_AGAIN;
	}

	pte = ptep_get(ptep);
	if (pte_none(pte) || pte_present(pte)) {
		pte_unmap_unlock(ptep, ptl);
		return pte_none(pte) ? lookup_in_file(vma, addr, s) : LOOK_AGAIN;
	}
	entry = peek_entry_of(pte);
	if (peek_is_swap(entry)) {
		page = swap_cache_page(entry) ?: LOOK_AGAIN;
		s->entry = entry;
	}
	pte_unmap_unlock(ptep, ptl);

	if (!wait || !peek_is_migration(entry))
		return page;
	migration_entry_wait(vma->vm_mm, pmdp, addr);
	return LOOK_AGAIN;
}

static struct page *lookup(struct vm_area_struct *vma, unsigned long addr, bool wait,
			   struct swapped *s)
{
	struct folio_walk fw;
	struct folio *folio;

	/* lookup_absent() cannot handle a leaf PUD, which only DAX and hugetlb then have. */
	if (!vma_flags_are_memory(vma->vm_flags) || vma_is_secretmem(vma) || vma_is_dax(vma) ||
	    !arch_vma_access_permitted(vma, false, false, vma->vm_mm != current->mm))
		return NULL;

	folio = folio_walk_start(&fw, vma, addr, FW_ZEROPAGE);
	if (!folio)
		return is_vm_hugetlb_page(vma) ? NULL : lookup_absent(vma, addr, wait, s);
	if (fw.page && is_page_hwpoison(fw.page))
		fw.page = NULL;
	if (fw.page)
		folio_get(folio);
	folio_walk_end(&fw, vma);
	return fw.page;
}

/*
 * Only in plain anonymous memory does a read fault on an existing page call no handler, and need
 * no memory whose lack is fatal. A page that KSM has merged may be copied when it leaves swap.
 */
static bool may_map(struct vm_area_struct *vma, const struct swapped *s)
{
	return vma_is_anonymous(vma) && !userfaultfd_armed(vma) &&
	       !(s->entry.val && vma->vm_flags & VM_MERGEABLE);
}

/*
 * Map @page, which is in the swap cache or is hidden by NUMA balancing, so that the task can load
 * from it next time. This unlocks the VMA, and returns as the lookups do.
 */
static struct page *map_and_unlock(struct locked_vma *held, unsigned long addr, struct page *page,
				   const struct swapped *s)
{
	unsigned int flags = FAULT_FLAG_ALLOW_RETRY | FAULT_FLAG_KILLABLE;
	vm_fault_t ret;

	/* The reference would make a migration fail, and NUMA balancing then scans less often. */
	if (!s->entry.val) {
		put_page(page);
		page = LOOK_AGAIN;
	}
	if (!held->mmap_locked)
		flags |= FAULT_FLAG_VMA_LOCK;
	ret = handle_mm_fault(held->vma, addr, flags, NULL);
	if (!(ret & (VM_FAULT_RETRY | VM_FAULT_COMPLETED)))
		vma_unlock_at(held);
	return page;
}

/**
 * page_peek - get a user page that is mapped, in swap or in the page cache
 * @mm: the address space, on which the caller has a user reference
 * @addr: any user address
 * @flags: PAGE_PEEK_*
 *
 * This never reads a file or a device mapping, fills a hole, waits for userfaultfd
 * or invokes the OOM killer. It reads swap with no lock held, and killably unless the
 * device is synchronous.
 * The page must only be read, and only briefly.
 *
 * Context: Process context; it may sleep.
 * Return: The page, for the caller to put; or NULL.
 */
struct page *page_peek(struct mm_struct *mm, unsigned long addr, unsigned int flags)
{
	bool wait = flags & PAGE_PEEK_WAIT_PAGE;
	struct page *page = LOOK_AGAIN;
	struct folio *pinned = NULL;
	struct locked_vma held;
	unsigned int i;

	addr &= PAGE_MASK;
	for (i = 0; i < MAX_LOOKUPS && IS_ERR(page); i++) {
		struct swapped s = {};

		if (!vma_lock_at(&held, mm, addr, flags & PAGE_PEEK_WAIT_LOCK))
			break;
		page = lookup(held.vma, addr, wait, &s);
		if (!IS_ERR_OR_NULL(page) && flags & PAGE_PEEK_MAP && may_map(held.vma, &s)) {
			page = map_and_unlock(&held, addr, page, &s);
			flags &= ~PAGE_PEEK_MAP;
		} else {
			vma_unlock_at(&held);
		}

		if (IS_ERR(page) && wait && !pinned) {
			if (s.file)
				pinned = shmem_swap_in(s.file->f_mapping, s.index);
			else if (s.entry.val)
				pinned = swap_in(s.entry);
		}
		if (s.file)
			fput(s.file);
	}
	if (pinned)
		folio_put(pinned);
	return IS_ERR(page) ? NULL : page;
}
