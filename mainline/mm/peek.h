/* SPDX-License-Identifier: GPL-2.0 */
/* What page_peek() and vma_peek() ask of mm, where kernel versions differ. */
#ifndef __MM_PEEK_H
#define __MM_PEEK_H

#include <linux/leafops.h>
#include <linux/mempolicy.h>
#include <linux/mm.h>
#include <linux/swap.h>

#include "swap.h"

/* The entry in a PTE that is neither present nor empty. */
static inline swp_entry_t peek_entry_of(pte_t pte)
{
	return softleaf_from_pte(pte);
}

static inline bool peek_is_swap(swp_entry_t entry)
{
	return softleaf_is_swap(entry);
}

static inline bool peek_is_migration(swp_entry_t entry)
{
	return softleaf_is_migration(entry);
}

#ifdef CONFIG_SWAP
/* Returns a reference, or NULL. The caller's page table lock keeps the entry. */
static inline struct folio *peek_swap_cache(swp_entry_t entry)
{
	return swap_cache_get_folio(entry);
}

/* Find or start to read the folio of an entry, which may be stale. Returns a reference, or NULL. */
static inline struct folio *peek_read_swap(swp_entry_t entry, gfp_t gfp)
{
	struct swap_info_struct *device = get_swap_device(entry);
	struct folio *folio;

	if (!device)
		return NULL;
	folio = swapin_sync(entry, gfp, BIT(0), NULL, get_task_policy(current),
			    NO_INTERLEAVE_INDEX);
	put_swap_device(device);
	return IS_ERR(folio) ? NULL : folio;
}
#endif /* CONFIG_SWAP */

#ifdef CONFIG_VMA_PEEK
/*
 * A count of the VMAs that may have been reused. That happens without a grace period, also for
 * another mm. But a VMA that was in the tree keeps its identity while this count is unchanged.
 */
static inline unsigned int peek_freed_vmas(struct mm_struct *mm)
{
	/* Pairs with mm_note_freed_vma(), so that a VMA that is counted is not in the tree. */
	return atomic_read_acquire(&mm->freed_vmas);
}

/* This races with writers. */
static inline bool peek_is_attached(struct vm_area_struct *vma)
{
	return vma_is_attached(vma);
}
#endif /* CONFIG_VMA_PEEK */

#endif /* __MM_PEEK_H */
