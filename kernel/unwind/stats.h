/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _UNWIND_STATS_H
#define _UNWIND_STATS_H

#include <linux/percpu.h>
#include <linux/unwind_user_types.h>

/* The first UNWIND_NR_ENDS counters count walks, by their enum unwind_user_end. */
enum unwind_stat {
	UNWIND_STAT_REQUESTS = UNWIND_NR_ENDS,
	UNWIND_STAT_REFUSALS,
	UNWIND_STAT_RULES_DECODED,
	UNWIND_STAT_RULES_MISSING,
	UNWIND_STAT_READS_FAILED,
	UNWIND_STAT_TABLE_BYTES,
	UNWIND_STAT_TABLE_FILES,
	UNWIND_STAT_TABLE_MISSES,
	UNWIND_STAT_TABLE_UNCOMPILED,
	UNWIND_STAT_TABLE_EVICTIONS,
	UNWIND_STAT_TABLE_TOO_LARGE,
	UNWIND_STAT_TABLE_QUEUED,
	UNWIND_STAT_IMMEDIATE_WALKS,
	UNWIND_STAT_IMMEDIATE_MISSES,
	UNWIND_STAT_HEURISTIC_WALKS,
	UNWIND_STAT_HEURISTIC_DISCARDS,
	UNWIND_NR_STATS
};

DECLARE_PER_CPU(unsigned long, unwind_stats[UNWIND_NR_STATS]);

static __always_inline void unwind_count(unsigned int stat)
{
	this_cpu_inc(unwind_stats[stat]);
}

static __always_inline void unwind_count_add(unsigned int stat, long delta)
{
	this_cpu_add(unwind_stats[stat], delta);
}

#endif /* _UNWIND_STATS_H */
