/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _UNWIND_LOAD_H
#define _UNWIND_LOAD_H

#include "source.h"

enum unwind_answer unwind_table_load(const struct unwind_source *src, u64 offset,
				     const struct unwind_user_abi *abi, int *budget,
				     struct unwind_rule *rule);
bool unwind_table_compile(const struct unwind_source *src, unsigned int nr);

#endif /* _UNWIND_LOAD_H */
