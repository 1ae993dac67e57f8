/* SPDX-License-Identifier: GPL-2.0 */
/* Decoding the call frame instructions of a CIE and an FDE. */
#ifndef _UNWIND_CFI_H
#define _UNWIND_CFI_H

#include "image.h"
#include "rows.h"

/* A base plus an offset, loaded if the base has UNWIND_LOAD, plus an addend. */
struct cfi_value {
	s32	offset;
	s16	addend;
	u8	base;
};

/* The columns that rules need. Instructions for any other register are skipped. */
enum { CFI_RA, CFI_FP, CFI_SP, CFI_AUX, CFI_NR_COLUMNS, CFI_OTHER };

/**
 * struct cfi_shape - what only an expression for the CFA may have; all zero for most
 * @mask: in a PLT, the CFA is higher by 1 << @shift where (ip & @mask) >= @push
 * @push: see @mask
 * @shift: see @mask
 * @flags: UNWIND_RULE_INDEXED or UNWIND_RULE_RELOAD
 * @operand: see unwind_rule::cfa_operand
 */
struct cfi_shape {
	u8	mask;
	u8	push;
	u8	shift;
	u8	flags;
	u8	operand;
};

/**
 * struct cfi_row - one row of the DWARF table
 * @cfa: the CFA
 * @by_register: the register and offset that last defined @cfa. An expression
 *	does not change them, and an instruction that sets one restores the other.
 * @columns: the caller's registers
 * @shape: what else @cfa depends on
 * @plain: @rule is up to date, and has the CFA, the return address and the frame pointer
 *	just as the row does. The common instructions can then change both alike. They
 *	leave the offsets in @cfa and @by_register to be copied from @rule when needed.
 * @rule: the rule for the row
 */
struct cfi_row {
	struct cfi_value	cfa;
	struct cfi_value	by_register;
	struct cfi_value	columns[CFI_NR_COLUMNS];
	struct cfi_shape	shape;
	bool			plain;
	struct unwind_rule	rule;
} __aligned(8);

/**
 * struct unwind_cie - a common information entry
 * @address: its address; 0 if none has been read
 * @instructions: its initial instructions
 * @code_scale: the unit of an advance
 * @data_scale: the unit of an offset
 * @ra: the column of the return address
 * @encoding: how its FDEs encode addresses
 * @augmented: its FDEs have augmentation data
 * @usual: its FDEs have such data, and four-byte relative addresses
 * @signal: it has the augmentation "S"; see unwind_mark_signal()
 * @decoded: @column and @initial are set
 * @column: the column of each register that fits into an opcode
 * @initial: the row that @instructions describe
 */
struct unwind_cie {
	u64			address;
	struct unwind_cursor	instructions;
	u64			code_scale;
	s64			data_scale;
	u64			ra;
	u8			encoding;
	bool			augmented;
	bool			usual;
	bool			signal;
	bool			decoded;
	u8			column[64];
	struct cfi_row		initial;
};

void unwind_cfi_rows(struct unwind_cie *cie, struct unwind_cursor *instructions, u64 start,
		     u64 end, struct unwind_rows *rows);

#endif /* _UNWIND_CFI_H */
