/* SPDX-License-Identifier: GPL-2.0 */
/* Counting verdicts, and showing where stacks go wrong. */
#ifndef JUDGE_REPORT_H
#define JUDGE_REPORT_H

#include "judge.h"

/* If set, this gets a line for each stack: WALK VERDICT SYMBOL@FILE... */
extern FILE *named_stacks;

/* @complete says that the tables alone lead to the outermost frame. */
void count_stack(const struct sample *sample, struct judgement j, bool complete,
		 unsigned long times);
void count_stackless(const struct sample *sample);
void print_report(unsigned long lost);

#endif /* JUDGE_REPORT_H */
