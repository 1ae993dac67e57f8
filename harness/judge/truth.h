/* SPDX-License-Identifier: GPL-2.0 */
/* Stacks that are found in a stack copy, without any code of the kernel's unwinder. */
#ifndef JUDGE_TRUTH_H
#define JUDGE_TRUTH_H

#include "recording.h"

#define MAX_DEPTH	2048

enum ending {
	COMPLETE,
	NO_RULE,	/* or a rule that leads to no return address */
	NOT_COPIED,	/* the rest is on another stack, or beyond the copy */
};

struct truth {
	uint64_t	ips[MAX_DEPTH];
	uint64_t	fps[MAX_DEPTH];	/* the frame pointer register in each frame */
	unsigned int	nr;
	enum ending	ending;
	uint64_t	sp;		/* in the last frame */
};

static inline struct frames frames_of(const struct truth *truth)
{
	return (struct frames){ truth->ips, truth->nr };
}

bool read_word(const struct snapshot *snapshot, uint64_t address, uint64_t *word);

/* Unwind from @regs by the rules that libdw reads from .eh_frame and .debug_frame. */
void unwind_by_tables(struct truth *truth, const struct snapshot *snapshot, struct registers regs,
		      bool returned_to);

/* The same, after the frames that @truth has. */
void continue_by_tables(struct truth *truth, const struct snapshot *snapshot, struct registers regs,
			bool returned_to);

/* The stock walk. If it ends as NOT_COPIED, its last frame pointer is outside the copy. */
void unwind_by_frame_pointers(struct truth *stock, const struct snapshot *snapshot);

#endif /* JUDGE_TRUTH_H */
