/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _UNWIND_LOAD_H
#define _UNWIND_LOAD_H

#include <linux/uidgid.h>

#include "source.h"

void unwind_table_load(const struct unwind_source *src, u64 offset,
		       const struct unwind_user_abi *abi, kuid_t user, int *budget,
		       struct unwind_rule *rule);

#endif /* _UNWIND_LOAD_H */
