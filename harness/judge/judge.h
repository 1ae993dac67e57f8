/* SPDX-License-Identifier: GPL-2.0 */
/* The verdict on one stack. docs/testing.md explains each word. */
#ifndef JUDGE_JUDGE_H
#define JUDGE_JUDGE_H

#include "truth.h"

struct judgement {
	enum verdict	verdict;
	bool		unproven;	/* some frame has only evidence, and no truth */
	unsigned int	frame;		/* the first that is false or missing */
	uint64_t	expected;	/* the true one in its place, or 0 */
	/* About a false frame: */
	bool		by_tables;	/* the truth contradicts it */
	bool		invented;	/* it is not just that a caller is skipped */
	bool		outside_code;
	bool		beyond_stock;	/* the stock walk lacks it */
	bool		stock_unseen;	/* the stock walk reads the same word outside the copy */
};

/* By the stack copy that belongs to the sample. */
struct judgement judge_by_copy(const struct sample *sample, const struct truth *truth);

/* By the code at its addresses alone. */
struct judgement judge_by_evidence(const struct sample *sample);

#endif /* JUDGE_JUDGE_H */
