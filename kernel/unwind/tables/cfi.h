/* SPDX-License-Identifier: GPL-2.0 */
/* What finding a function in .eh_frame hands to finding its row. */
#ifndef _UNWIND_EH_FRAME_H
#define _UNWIND_EH_FRAME_H

#include "image.h"

/**
 * struct unwind_cie - a common information entry
 * @address: where it is; 0 if none has been read
 * @rows: the rows that each of its functions starts with
 * @code_scale: the unit of an advance
 * @data_scale: the unit of an offset
 * @ra: the column of the return address
 * @encoding: how its functions write addresses
 * @augmented: its functions have augmentation data
 * @signal: its functions are signal trampolines
 */
struct unwind_cie {
	u64			address;
	struct unwind_cursor	rows;
	u64			code_scale;
	s64			data_scale;
	u64			ra;
	u8			encoding;
	bool			augmented;
	bool			signal;
};

u64 unwind_get_leb(struct unwind_cursor *c, bool is_signed);
bool unwind_eh_frame_row(const struct unwind_cie *cie, struct unwind_cursor rows, u64 start,
			 u64 pc, struct unwind_rule *rule);

#endif /* _UNWIND_EH_FRAME_H */
