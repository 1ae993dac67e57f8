// SPDX-License-Identifier: GPL-2.0
/* The counters in debugfs, which tell a user why stacks are short and what tables cost. */
#include <linux/debugfs.h>
#include <linux/seq_file.h>
#include <linux/unwind_user.h>

#include "stats.h"

DEFINE_PER_CPU(unsigned long, unwind_stats[UNWIND_NR_STATS]);

static const char * const stat_names[UNWIND_NR_STATS] = {
	[UNWIND_END_OUTERMOST]		= "outermost",
	[UNWIND_END_DEPTH]		= "depth",
	[UNWIND_END_BAD_FRAME]		= "bad_frame",
	[UNWIND_END_LOOP]		= "loop",
	[UNWIND_END_UNREADABLE]		= "unreadable",
	[UNWIND_END_NO_MEMORY]		= "no_memory",
	[UNWIND_END_MOVED]		= "moved",
	[UNWIND_STAT_REQUESTS]		= "requests",
	[UNWIND_STAT_REFUSALS]		= "refusals",
	[UNWIND_STAT_RULES_DECODED]	= "rules_decoded",
	[UNWIND_STAT_RULES_MISSING]	= "rules_missing",
	[UNWIND_STAT_READS_FAILED]	= "reads_failed",
	[UNWIND_STAT_TABLE_BYTES]	= "table_bytes",
	[UNWIND_STAT_TABLE_FILES]	= "table_files",
	[UNWIND_STAT_TABLE_MISSES]	= "table_misses",
	[UNWIND_STAT_TABLE_UNCOMPILED]	= "table_uncompiled",
	[UNWIND_STAT_TABLE_EVICTIONS]	= "table_evictions",
	[UNWIND_STAT_TABLE_TOO_LARGE]	= "table_too_large",
	[UNWIND_STAT_TABLE_QUEUED]	= "table_queued",
	[UNWIND_STAT_IMMEDIATE_WALKS]	= "immediate_walks",
	[UNWIND_STAT_IMMEDIATE_MISSES]	= "immediate_misses",
	[UNWIND_STAT_HEURISTIC_WALKS]	= "heuristic_walks",
	[UNWIND_STAT_HEURISTIC_DISCARDS] = "heuristic_discards",
};

/**
 * unwind_user_end_name - name the reason why a walk ended
 * @end: the reason
 *
 * Return: A static string of one word.
 */
const char *unwind_user_end_name(enum unwind_user_end end)
{
	return end < UNWIND_NR_ENDS ? stat_names[end] : "unknown";
}

static unsigned long stat_sum(unsigned int stat)
{
	unsigned long sum = 0;
	int cpu;

	for_each_possible_cpu(cpu) {
		/* Races with unwind_count(), so the sum may be slightly stale. */
		sum += data_race(per_cpu(unwind_stats[stat], cpu));
	}
	return sum;
}

static int unwind_stats_show(struct seq_file *m, void *unused)
{
	unsigned long walks = 0;
	unsigned int stat;

	for (stat = UNWIND_NR_ENDS; stat < UNWIND_STAT_TABLE_BYTES; stat++)
		seq_printf(m, "%s %lu\n", stat_names[stat], stat_sum(stat));

	for (stat = 0; stat < UNWIND_NR_ENDS; stat++) {
		unsigned long sum = stat_sum(stat);

		seq_printf(m, "end_%s %lu\n", stat_names[stat], sum);
		walks += sum;
	}
	seq_printf(m, "walks %lu\n", walks);

	for (stat = UNWIND_STAT_TABLE_BYTES; stat < UNWIND_NR_STATS; stat++)
		seq_printf(m, "%s %lu\n", stat_names[stat], stat_sum(stat));
	return 0;
}
DEFINE_SHOW_ATTRIBUTE(unwind_stats);

static int __init unwind_stats_init(void)
{
	debugfs_create_file("unwind_stats", 0400, NULL, NULL, &unwind_stats_fops);
	return 0;
}
late_initcall(unwind_stats_init);
