/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _UNWIND_CHECKS_H
#define _UNWIND_CHECKS_H

#include "walk.h"

bool unwind_is_in_code(struct unwind_walk *w, const struct unwind_frame *frame);
int unwind_is_return_address(struct unwind_walk *w, const struct unwind_frame *frame);
bool unwind_in_writable_code(struct unwind_walk *w, struct unwind_frame *caller);
bool unwind_starts_coroutine(struct unwind_walk *w);
bool unwind_at_signal_record(struct unwind_walk *w);
bool unwind_table_omits_fp(struct unwind_walk *w);
bool unwind_fp_is_on_chain(struct unwind_walk *w);

#endif /* _UNWIND_CHECKS_H */
