/* SPDX-License-Identifier: GPL-2.0 */
/* From a code address to its rule, through the VMA cache. These parts call nothing. */
#ifndef _UNWIND_CODE_H
#define _UNWIND_CODE_H

#include <linux/nospec.h>

#include "../store/table.h"
#include "walk.h"

extern int sysctl_unwind_user_tables;

/* The frame pointer rules of the compat and the native ABI. */
extern struct unwind_rule unwind_fallback_rules[2];

/*
 * Drop the cached code mappings if any table has been removed since they were
 * looked up. The tables of those that remain are valid until the caller's RCU
 * read-side section ends.
 */
static __always_inline void unwind_code_check(struct unwind_vma_cache *vmas)
{
	/* Pairs with the release in remove_table(). */
	unsigned long generation = smp_load_acquire(&unwind_table_generation);

	if (unlikely(vmas->generation != generation)) {
		vmas->generation = generation;
		unwind_vma_cache_drop_code(vmas);
	}
}

/* At the start of a walk, drop what is cached if a mapping, a file or the ABI has changed. */
static __always_inline void unwind_code_revalidate(struct unwind_vma_cache *vmas,
						   struct mm_struct *mm, u8 word_size)
{
	const struct unwind_code *code;

	if (unlikely(vmas->word_size != word_size)) {
		vmas->word_size = word_size;
		unwind_vma_cache_drop_code(vmas);
	}

	/* If the mappings are unchanged inside RCU, their inodes are valid until it ends. */
	guard(rcu)();
	unwind_vma_cache_check(vmas, mm);
	unwind_code_check(vmas);
	for (code = vmas->codes + vmas->nr_codes; code-- > vmas->codes;) {
		if (code->table && unlikely(!unwind_table_use(code->table)))
			unwind_vma_cache_drop_code(vmas);
	}
}

static __always_inline const struct unwind_code *
unwind_code_find(const struct unwind_vma_cache *vmas, unsigned long addr)
{
	const struct unwind_code *code, *end = vmas->codes + vmas->nr_codes;

	for (code = vmas->codes; code < end; code++) {
		if (addr - code->start < code->size)
			return code;
	}
	return NULL;
}

/* Find the rule for @addr in @code, valid under RCU. Returns false if it is not compiled. */
static __always_inline bool unwind_code_lookup(const struct unwind_code *code, unsigned long addr,
					       const struct unwind_user_abi *abi,
					       const struct unwind_rule **rule)
{
	unsigned long offset = addr - code->bias, i = offset / UNWIND_CHUNK_SIZE;
	const struct unwind_chunk *chunk;

	if (unlikely(i >= code->nr_chunks)) {
		*rule = &unwind_fallback_rules[abi->word_size == 8];
		return true;
	}
	/* The caller is under RCU. The lockdep check would be a call in a user access window. */
	chunk = rcu_dereference_raw(code->table->chunks[array_index_nospec(i, code->nr_chunks)]);
	if (unlikely(!chunk))
		return false;
	*rule = unwind_chunk_lookup(chunk, offset);
	return true;
}

/*
 * The address whose rule applies to the current frame. For a return address it
 * is a byte of the call instruction. If the call never returns, the byte after
 * it belongs to another function.
 */
static __always_inline unsigned long unwind_code_address(const struct unwind_walk *w)
{
	if (w->nr == 1)
		return w->frame.ip - w->regs->in_syscall;
	return w->frame.ip - (w->nr != w->signal_nr);
}

/* walk_fast.c */
bool unwind_tables_fast_path(struct unwind_walk *w, struct unwind_rule *rule);

/* code.c */
bool unwind_code_rule(struct unwind_walk *w, unsigned long addr, struct unwind_rule *rule);
bool unwind_code_read(struct unwind_walk *w, unsigned long addr, void *to, unsigned int size);

#endif /* _UNWIND_CODE_H */
