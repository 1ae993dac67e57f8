/* SPDX-License-Identifier: GPL-2.0 */
/* What page_peek() and vma_peek() ask of mm, where kernel versions differ. This is for 6.12. */
#ifndef __MM_PEEK_H
#define __MM_PEEK_H

#include <linux/mempolicy.h>
#include <linux/pagemap.h>
#include <linux/swap.h>
#include <linux/swapops.h>

#include "swap.h"

/* The entry in a PTE that is neither present nor empty. */
static inline swp_entry_t peek_entry_of(pte_t pte)
{
	return pte_to_swp_entry(pte);
}

static inline bool peek_is_swap(swp_entry_t entry)
{
	return !non_swap_entry(entry);
}

static inline bool peek_is_migration(swp_entry_t entry)
{
	return is_migration_entry(entry);
}

#ifdef CONFIG_SWAP
/* Returns a reference, or an error pointer. The caller's page table lock keeps the entry. */
static inline struct folio *peek_swap_cache(swp_entry_t entry)
{
	return filemap_get_folio(swap_address_space(entry), swap_cache_index(entry));
}

/* Find or start to read the folio of an entry, which may be stale. Returns a reference, or NULL. */
static inline struct folio *peek_read_swap(swp_entry_t entry, gfp_t gfp)
{
	struct folio *folio;
	bool allocated;

	folio = __read_swap_cache_async(entry, gfp, get_task_policy(current), NO_INTERLEAVE_INDEX,
					&allocated, false);
	if (folio && allocated)
		swap_read_folio(folio, NULL);
	return folio;
}
#endif /* CONFIG_SWAP */

#ifdef CONFIG_VMA_PEEK
/* A count of the VMAs that may have been reused. None is, until an RCU grace period has passed. */
static inline unsigned int peek_freed_vmas(struct mm_struct *mm)
{
	return 0;
}

/* This races with writers. */
static inline bool peek_is_attached(struct vm_area_struct *vma)
{
	return !READ_ONCE(vma->detached);
}
#endif /* CONFIG_VMA_PEEK */

#endif /* __MM_PEEK_H */
