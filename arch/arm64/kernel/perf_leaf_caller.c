// SPDX-License-Identifier: GPL-2.0
/*
 * Keep the perf tool from showing the caller of a leaf function twice.
 *
 * A frame pointer walk misses a caller whose return address is still in x30. So
 * "perf record -g" samples that one register. If the file's unwind table says that
 * it holds the return address, perf inserts x30 - 1 as the second frame, unless
 * the call chain has exactly that value there.
 */
#include <linux/perf_event.h>
#include <linux/perf_regs.h>
#include <linux/sched/task_stack.h>
#include <linux/unwind_immediate.h>
#include <asm/unwind_walk.h>

/**
 * perf_callchain_adjust - give the caller in x30 the address that perf would insert
 * @event: the event, which samples user registers
 * @entry: the call chain of a sample in the current task
 *
 * Context: Any.
 */
void perf_callchain_adjust(struct perf_event *event, struct perf_callchain_entry *entry)
{
	unsigned long caller = arch_unwind_user_strip(task_pt_regs(current)->regs[30]);
	u64 i;

	if (event->attr.sample_regs_user != BIT(PERF_REG_ARM64_LR) || !unwind_immediate_enabled() ||
	    !arch_unwind_user_supported(task_pt_regs(current)))
		return;

	for (i = 0; i + 2 < entry->nr; i++) {
		if (entry->ip[i] != PERF_CONTEXT_USER)
			continue;
		if (entry->ip[i + 2] == caller)
			entry->ip[i + 2]--;
		return;
	}
}
