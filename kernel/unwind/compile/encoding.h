/* SPDX-License-Identifier: GPL-2.0 */
/* The encodings of numbers and addresses in .eh_frame and .eh_frame_hdr. */
#ifndef _UNWIND_ENCODING_H
#define _UNWIND_ENCODING_H

#include "image.h"

#define DW_EH_PE_absptr		0x00
#define DW_EH_PE_uleb128	0x01
#define DW_EH_PE_udata2		0x02
#define DW_EH_PE_udata4		0x03
#define DW_EH_PE_udata8		0x04
#define DW_EH_PE_signed		0x08
#define DW_EH_PE_pcrel		0x10
#define DW_EH_PE_datarel	0x30
#define DW_EH_PE_omit		0xff
#define ENCODING_FORMAT		0x0f

/* Read a number in the format of @encoding. */
static inline u64 unwind_get_number(struct unwind_cursor *c, u8 encoding)
{
	bool is_signed = encoding & DW_EH_PE_signed;
	unsigned int size;

	switch (encoding & ENCODING_FORMAT & ~DW_EH_PE_signed) {
	case DW_EH_PE_absptr:
		size = c->image->address_size;
		break;
	case DW_EH_PE_uleb128:
		return unwind_get_leb(c, is_signed);
	case DW_EH_PE_udata2:
		size = 2;
		break;
	case DW_EH_PE_udata4:
		size = 4;
		break;
	case DW_EH_PE_udata8:
		size = 8;
		break;
	default:
		c->failed = true;
		return 0;
	}
	return is_signed ? unwind_get_int(c, size) : unwind_get_uint(c, size);
}

/* Read an address, which is absolute or relative to its own position. */
static inline u64 unwind_get_address(struct unwind_cursor *c, u8 encoding)
{
	u64 address = encoding & DW_EH_PE_pcrel ? c->pos : 0;

	if (encoding & ~(ENCODING_FORMAT | DW_EH_PE_pcrel))
		c->failed = true;
	address += unwind_get_number(c, encoding);
	return c->image->address_size == 4 ? (u32)address : address;
}

#endif /* _UNWIND_ENCODING_H */
