/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _UNWIND_PLT_H
#define _UNWIND_PLT_H

#include "image.h"
#include "rows.h"

bool unwind_plt_is_stub(struct unwind_cursor code, u64 address);
void unwind_plt_rows(struct unwind_cursor code, struct unwind_rows *rows);
void unwind_plt_last_byte(struct unwind_cursor code, u64 end, struct unwind_rows *rows);

#endif /* _UNWIND_PLT_H */
