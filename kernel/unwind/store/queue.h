/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _UNWIND_QUEUE_H
#define _UNWIND_QUEUE_H

#include "source.h"

void unwind_queue_file(const struct unwind_source *src, u64 start, u64 end, u64 first,
		       bool missed);

#endif /* _UNWIND_QUEUE_H */
