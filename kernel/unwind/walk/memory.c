// SPDX-License-Identifier: GPL-2.0
/*
 * Reading a user stack, and the code that it refers to, without side effects.
 *
 * A frame pointer can point anywhere. An ordinary page fault there might wait
 * for a userfaultfd handler, read a file or allocate a page, and an ordinary
 * load might access a device. So this code loads only from mappings of normal
 * memory, with page faults disabled, and leaves absent pages to page_peek().
 */
#include <linux/uaccess.h>
#include <asm/unwind_walk.h>

#include "walk.h"

/**
 * unwind_memory_at - find a mapping that the walk may read
 * @w: the walk
 * @addr: an address in it
 * @vma: where to put its range and its flags
 *
 * Return: 0; -ENOENT if there is no ordinary memory at @addr; or -EAGAIN if that is not known.
 */
int unwind_memory_at(struct unwind_walk *w, unsigned long addr, struct vma_peek *vma)
{
	int err;

	guard(rcu)();
	err = unwind_vma_copy(w->mm, addr, unwind_walk_locking(w), vma);
	return err || vma_flags_are_memory(vma->flags) ? err : -ENOENT;
}

/**
 * unwind_stack_cache - put the mapping of an address in the cache, if it can hold a stack
 * @w: the walk
 * @addr: the address
 *
 * Return: true if the walk may load from there, with page faults disabled.
 */
bool unwind_stack_cache(struct unwind_walk *w, unsigned long addr)
{
	struct vma_peek vma __uninitialized;

	if (w->context != UNWIND_SLEEPING)
		return w->context == UNWIND_ATOMIC;
	if (addr - w->cache->stack_start < w->cache->stack_size)
		return true;
	if (unwind_memory_at(w, addr, &vma))
		return false;
	w->cache->stack_start = vma.start;
	w->cache->stack_size = vma.end - vma.start;
	return true;
}

static noinline bool change_page(struct unwind_walk *w, unsigned long addr)
{
	unsigned int flags = 0;

	if (w->page)
		put_page(w->page);

	/* A traced task must not queue for mmap_lock just because its frame pointer is invalid. */
	if (unwind_may_wait(w->deadline))
		flags = PAGE_PEEK_WAIT_PAGE | (unwind_walk_is_remote(w) ? 0 : PAGE_PEEK_MAP) |
			(w->context == UNWIND_REMOTE_LOCKING ? PAGE_PEEK_WAIT_LOCK : 0);
	w->page = page_peek(w->mm, addr, flags);
	w->page_addr = addr & PAGE_MASK;
	cond_resched();
	/* That may have slept for long. */
	unwind_cache_check(w->cache, w->mm);
	return w->page;
}

/* Make @w->page the page at @addr. The next frames are likely to be there too. */
static bool hold_page(struct unwind_walk *w, unsigned long addr)
{
	return (w->page && w->page_addr == (addr & PAGE_MASK)) || change_page(w, addr);
}

static bool read_through_page(struct unwind_walk *w, unsigned long addr, unsigned long *word)
{
	void *mapped;

	if (w->context == UNWIND_ATOMIC || !hold_page(w, addr))
		return false;
	/* Other threads may be writing it. */
	mapped = page_address(w->page) + offset_in_page(addr);
	*word = w->regs->word_size == 8 ? READ_ONCE(*(u64 *)mapped) : READ_ONCE(*(u32 *)mapped);
	return true;
}

static bool read_present(struct unwind_walk *w, unsigned long addr, unsigned long *word)
{
	bool tags;
	int err;

	if (unwind_walk_is_remote(w) || !unwind_stack_cache(w, addr))
		return false;

	pagefault_disable();
	tags = arch_unwind_user_ignore_tags();
	if (w->regs->word_size == 8)
		err = get_user(*word, (u64 __user *)addr);
	else
		err = get_user(*word, (u32 __user *)addr);
	arch_unwind_user_restore_tags(tags);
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
	addr = unwind_untag(addr);
	if (!IS_ALIGNED(addr, w->regs->word_size) || addr >= TASK_SIZE_MAX)
		return UNWIND_END_BAD_FRAME;
	if (read_present(w, addr, word) || read_through_page(w, addr, word))
		return UNWIND_CONTINUE;
	w->unread_at = addr;
	return UNWIND_END_UNREADABLE;
}

/**
 * unwind_copy_from_user - read a few bytes of the address space that is being walked
 * @w: the walk
 * @addr: their address. The caller has found ordinary memory there.
 * @to: where to put them
 * @size: how many
 *
 * Return: false if they cannot be read without a side effect.
 */
bool unwind_copy_from_user(struct unwind_walk *w, unsigned long addr, void *to, unsigned int size)
{
	if (!unwind_walk_is_remote(w) && !copy_from_user_nofault(to, (void __user *)addr, size))
		return true;

	for (; size; size--, addr++, to++) {
		if (w->context == UNWIND_ATOMIC || !hold_page(w, addr))
			return false;
		/* Other threads may be writing it. */
		*(u8 *)to = READ_ONCE(*((u8 *)page_address(w->page) + offset_in_page(addr)));
	}
	return true;
}
