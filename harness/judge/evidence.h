/* SPDX-License-Identifier: GPL-2.0 */
/* What the code at an address says about a frame there, without any stack. */
#ifndef JUDGE_EVIDENCE_H
#define JUDGE_EVIDENCE_H

#include "process.h"

enum role {
	ORDINARY,
	OUTERMOST,	/* nothing calls it, so any further frame is stale */
	MAY_BE_LAST,	/* a whole stack can end here, or go on to true callers */
	SWITCHES_STACK,	/* its unwind entry does not describe the switch */
	INTERRUPTS,	/* the next frame is at any instruction, and not after a call */
};

/* @returned_to is false for an instruction that was interrupted, as in the first frame. */
enum role role_of(struct mapping *mappings, uint64_t ip, bool returned_to);

/* Is @ip in code, and either after a call or put there by a kernel or a runtime? */
bool can_be_returned_to(struct mapping *mappings, uint64_t ip);

#endif /* JUDGE_EVIDENCE_H */
