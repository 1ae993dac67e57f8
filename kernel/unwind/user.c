// SPDX-License-Identifier: GPL-2.0
/* A synchronous walk of the current task's user stack, into the caller's buffer. */
#include <linux/export.h>
#include <linux/mm.h>
#include <linux/unwind_base.h>
#include <linux/unwind_user.h>

#include "walk/regs.h"
#include "walk/report.h"

/**
 * unwind_user - walk the current task's user stack now, without the cache
 * @trace: @trace->entries is the caller's buffer; the other fields are set
 * @max_entries: how many entries fit
 *
 * Context: Process context without mmap_lock held; it may sleep as a page fault
 * would. With page faults or interrupts disabled it does not sleep, and uses only
 * present pages and tables that are compiled already. It then cannot avoid device
 * mappings.
 *
 * Return: 0, with at least one entry; -EINVAL if @max_entries is 0 or the task
 * has no user stack that can be walked; or -ENOSYS without CONFIG_UNWIND_USER.
 */
int unwind_user(struct unwind_stacktrace *trace, unsigned int max_entries)
{
	bool atomic = faulthandler_disabled() || irqs_disabled() || rcu_preempt_depth();
	struct pt_regs *user = unwind_user_pt_regs();
	struct unwind_user_regs regs;
	struct unwind_cache cache;
	enum unwind_user_end end;
	struct unwind_walk w;

	trace->nr = 0;
	if (!max_entries || !user)
		return -EINVAL;
	/* The registers are those of the old program, but the address space may not be. */
	if (unwind_is_between_programs())
		return -EINVAL;

	unwind_regs_save(&regs, user, current);
	if (atomic && !arch_unwind_user_mm_is_loaded())
		max_entries = 1;
	unwind_cache_init(&cache);
	unwind_walk_start(&w, current, current->mm, &regs, &cache,
			  atomic ? UNWIND_ATOMIC : UNWIND_SLEEPING);
	end = unwind_walk_run(&w, trace->entries, min(max_entries, UNWIND_USER_MAX_ENTRIES));
	unwind_walk_describe(&w, unwind_walk_finish(&w, end), trace);
	return 0;
}
EXPORT_SYMBOL_GPL(unwind_user);
