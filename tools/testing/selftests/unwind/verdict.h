/* SPDX-License-Identifier: GPL-2.0 */
/* The one rule by which a stack is judged against the true one. Both start innermost. */
#ifndef VERDICT_H
#define VERDICT_H

#include <stdbool.h>
#include <stdint.h>

enum verdict {
	EXACT,		/* every true frame, or as many as the depth limit allows */
	SHORT,		/* the inner part of the true stack */
	FALSE_FRAME,	/* some frame is not the caller of the one before it */
	NR_VERDICTS
};

struct frames {
	const uint64_t	*ips;
	unsigned int	nr;
};

static inline enum verdict verdict_of(struct frames got, struct frames truth, unsigned int limit)
{
	for (unsigned int i = 0; i < got.nr; i++) {
		if (i >= truth.nr || got.ips[i] != truth.ips[i])
			return FALSE_FRAME;
	}
	return got.nr == truth.nr || got.nr == limit ? EXACT : SHORT;
}

/*
 * The index of the first frame of @got that @all does not have, in that order; or @got.nr. This
 * tells a frame that is invented from a caller that is skipped, as a frame pointer may do.
 */
static inline unsigned int first_frame_outside(struct frames got, struct frames all)
{
	unsigned int i, at = 0;

	for (i = 0; i < got.nr; i++, at++) {
		while (i && at < all.nr && all.ips[at] != got.ips[i])
			at++;
		if (at >= all.nr || all.ips[at] != got.ips[i])
			break;
	}
	return i;
}

#endif /* VERDICT_H */
