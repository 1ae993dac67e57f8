/* SPDX-License-Identifier: GPL-2.0 */
/* The parts of a guess, for the heuristics. */
#ifndef _UNWIND_CALLER_H
#define _UNWIND_CALLER_H

#include "walk.h"

bool unwind_registers_are_known(const struct unwind_frame *frame, const struct unwind_rule *rule);
enum unwind_user_end unwind_step_to(struct unwind_walk *w, const struct unwind_rule *rule,
				    struct unwind_frame *caller);
enum unwind_user_end unwind_take_guess(struct unwind_walk *w, struct unwind_frame *caller,
				       bool certain);
enum unwind_user_end unwind_guess_by_fp(struct unwind_walk *w, struct unwind_frame *caller,
					bool refuted);

#endif /* _UNWIND_CALLER_H */
