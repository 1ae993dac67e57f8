/* SPDX-License-Identifier: GPL-2.0 */
/* The samples of a perf.data file. */
#ifndef JUDGE_RECORDING_H
#define JUDGE_RECORDING_H

#include "arch.h"
#include "process.h"
#include "verdict.h"

/* By DWARF's numbers. */
struct registers {
	uint64_t	value[NR_REGS];
	uint64_t	known;		/* a bit for each */
};

/* A thread's user registers, and the bytes from its stack pointer up. */
struct snapshot {
	struct mapping		*mappings;
	uint64_t		time;
	struct registers	regs;
	const uint8_t		*stack;
	uint64_t		size;
};

enum walk { IMMEDIATE, DEFERRED, LISTED, NR_WALKS };

struct sample {
	enum walk	walk;
	const char	*comm;
	struct snapshot	copy;		/* its stack is NULL if the event takes no copies */
	bool		has_chain;
	bool		after_exit;	/* of its thread */
	struct frames	got;		/* the user frames that the kernel reported */
	unsigned int	limit;
	uint64_t	cookie;
};

struct recording {
	struct sample	*samples;	/* in the order of time */
	size_t		nr;
	unsigned long	lost;
};

void read_recording(struct recording *recording, const char *path);

#endif /* JUDGE_RECORDING_H */
