/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _UNWIND_LOAD_H
#define _UNWIND_LOAD_H

#include "source.h"

struct unwind_loader;

enum unwind_answer unwind_load_rule(struct unwind_loader **loader, const struct unwind_source *src,
				    u64 offset, const struct unwind_user_abi *abi,
				    struct unwind_rule *rule);
void unwind_loader_close(struct unwind_loader *l);
bool unwind_load_ahead(const struct unwind_source *src, u64 start, u64 end, bool once);

#endif /* _UNWIND_LOAD_H */
