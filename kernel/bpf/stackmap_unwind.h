/* SPDX-License-Identifier: GPL-2.0 */
/* User stacks for the helpers of sleepable programs. */
#ifndef _BPF_STACKMAP_UNWIND_H
#define _BPF_STACKMAP_UNWIND_H

#include <linux/bpf.h>
#include <linux/perf_event.h>
#include <linux/slab.h>
#include <linux/unwind_immediate.h>

/**
 * stack_map_walk_sleeping - store the current task's user stack, by a walk that may sleep
 * @buf: the helper's buffer, of addresses or of &struct bpf_stack_build_id. The rest of it
 *	is zeroed.
 * @size: its size
 * @elem_size: the size of an element
 * @skip: the number of frames to leave out
 * @may_wait: as for unwind_immediate_sleeping()
 *
 * Return: The number of elements, or a negative errno if the ordinary walk must do.
 */
static inline int stack_map_walk_sleeping(void *buf, u32 size, u32 elem_size, u32 skip,
					  bool may_wait)
{
	u32 depth = min_t(u32, size / elem_size + skip, READ_ONCE(sysctl_perf_event_max_stack));
	struct bpf_stack_build_id *ids = buf;
	unsigned long *entries;
	int nr, i;

	nr = unwind_immediate_sleeping(&entries, depth, may_wait);
	if (nr < 0)
		return nr;
	memset(buf, 0, size);
	for (i = skip; i < nr; i++) {
		if (elem_size == sizeof(*ids))
			ids[i - skip].ip = entries[i];
		else
			memcpy(buf + (i - skip) * elem_size, &entries[i], sizeof(*entries));
	}
	kfree(entries);
	return nr < skip ? -EFAULT : nr - skip;
}

#endif /* _BPF_STACKMAP_UNWIND_H */
