// SPDX-License-Identifier: GPL-2.0
/* Rules from SFrame, versions 2 and 3, as "The SFrame Format" of GNU binutils has them. */
#include "image.h"

#define SFRAME_MAGIC		0xdee2
#define SFRAME_F_SORTED		0x01
#define SFRAME_F_PCREL		0x04	/* a function's start counts from its own field */
#define SFRAME_F_KNOWN		0x07

#define FUNC_ADDRESS_TYPE(info)	((info) & 0x0f)	/* log2 of the size of a row's start */
#define FUNC_REPEATS		0x10		/* the rows repeat, as in a PLT */
#define FUNC_SIGNAL		0x80
#define FUNC_TYPE(info2)	((info2) & 0x1f)
#define FUNC_TYPE_FLEX		1

#define ROW_FROM_SP		0x01
#define ROW_NR_WORDS(info)	((info) >> 1 & 0x0f)
#define ROW_WORD_TYPE(info)	((info) >> 5 & 0x03)	/* log2 of their size */
#define ROW_SIGNED_RA		0x80

#define FLEX_REGISTER		0x01
#define FLEX_LOAD		0x02
#define FLEX_NUMBER(control)	((control) >> 3)

/**
 * struct section - the header of an SFrame section
 * @version: 2 or 3
 * @flags: SFRAME_F_*
 * @fp_offset: where every frame has the frame pointer, or 0
 * @ra_offset: where every frame has the return address, or 0
 * @nr_functions: the number of entries in the index
 * @functions: the address of the index
 * @rows: the address of the rows
 * @rows_size: their size
 */
struct section {
	u8	version;
	u8	flags;
	s8	fp_offset;
	s8	ra_offset;
	u32	nr_functions;
	u64	functions;
	u64	rows;
	u32	rows_size;
};

/**
 * struct function - a function descriptor
 * @start: the function's address
 * @nr_rows: the number of its rows
 * @info: FUNC_* and FUNC_ADDRESS_TYPE()
 * @type: FUNC_TYPE_FLEX, or 0
 * @period: with FUNC_REPEATS, after how many bytes
 */
struct function {
	u64	start;
	u32	nr_rows;
	u8	info;
	u8	type;
	u8	period;
};

static bool read_header(struct unwind_cursor *c, struct section *s)
{
	u8 abi = c->image->abi->sframe_abi, aux_size;

	if (unwind_get_uint(c, 2) != SFRAME_MAGIC)
		return false;
	s->version = unwind_get_u8(c);
	s->flags = unwind_get_u8(c);
	if ((s->version != 2 && s->version != 3) || s->flags & ~SFRAME_F_KNOWN ||
	    !(s->flags & SFRAME_F_SORTED) || !abi || unwind_get_u8(c) != abi)
		return false;

	s->fp_offset = unwind_get_int(c, 1);
	s->ra_offset = unwind_get_int(c, 1);
	aux_size = unwind_get_u8(c);
	s->nr_functions = unwind_get_uint(c, 4);
	c->pos += 4;	/* the number of all rows */
	s->rows_size = unwind_get_uint(c, 4);
	s->functions = unwind_get_uint(c, 4);
	s->rows = unwind_get_uint(c, 4);
	s->functions += c->pos + aux_size;
	s->rows += c->pos + aux_size;
	return !c->failed;
}

/* The address of function number @i. Leaves @c at the rest of its entry. */
static u64 function_start(struct unwind_cursor *c, const struct section *s, u32 i)
{
	u64 base;

	c->pos = s->functions + (u64)i * (s->version == 2 ? 20 : 16);
	base = s->flags & SFRAME_F_PCREL ? c->pos : c->start;
	return base + unwind_get_int(c, s->version == 2 ? 4 : 8);
}

/* Find the function that holds @pc, and leave @c at its first row. */
static bool find_function(struct unwind_cursor *c, const struct section *s, u64 pc,
			  struct function *f)
{
	u32 low = 0, high = s->nr_functions, rows;

	while (low < high) {
		u32 middle = low + (high - low) / 2;

		if (function_start(c, s, middle) <= pc)
			low = middle + 1;
		else
			high = middle;
	}
	if (!low)
		return false;

	f->start = function_start(c, s, low - 1);
	if (pc - f->start >= unwind_get_uint(c, 4))
		return false;
	rows = unwind_get_uint(c, 4);
	if (s->version == 2) {
		f->nr_rows = unwind_get_uint(c, 4);
		f->info = unwind_get_u8(c) & ~FUNC_SIGNAL;
		f->type = 0;
		f->period = unwind_get_u8(c);
	}

	c->pos = s->rows;
	unwind_narrow(c, s->rows_size);
	c->pos += rows;
	if (s->version != 2) {
		f->nr_rows = unwind_get_uint(c, 2);
		f->info = unwind_get_u8(c);
		f->type = FUNC_TYPE(unwind_get_u8(c));
		f->period = unwind_get_u8(c);
	}
	return !c->failed && f->nr_rows <= UNWIND_MAX_SFRAME_ROWS && f->type <= FUNC_TYPE_FLEX &&
	       FUNC_ADDRESS_TYPE(f->info) <= 2 && (f->period || !(f->info & FUNC_REPEATS));
}

/* Find the last row that starts at or before @pc, and narrow @c to its words. */
static bool find_row(struct unwind_cursor *c, const struct function *f, u64 pc, u8 *row_info)
{
	u32 at = pc - f->start, i;
	u64 words = 0;

	if (f->info & FUNC_REPEATS)
		at %= f->period;

	for (i = 0; i < f->nr_rows && !c->failed; i++) {
		if (unwind_get_uint(c, 1 << FUNC_ADDRESS_TYPE(f->info)) > at)
			break;
		*row_info = unwind_get_u8(c);
		if (ROW_WORD_TYPE(*row_info) > 2)
			return false;
		words = c->pos;
		c->pos += ROW_NR_WORDS(*row_info) << ROW_WORD_TYPE(*row_info);
	}
	if (!i)
		return false;

	c->pos = words;
	unwind_narrow(c, ROW_NR_WORDS(*row_info) << ROW_WORD_TYPE(*row_info));
	return !c->failed;
}

/* Read one value of a flexible row. If the row does not have it, the default stays. */
static void read_flex(struct unwind_cursor *c, unsigned int size, u8 *base, s32 *offset)
{
	u32 control = c->pos < c->end ? unwind_get_uint(c, size) : 0;

	if (!control)
		return;
	*base = control & FLEX_REGISTER ? unwind_reg_base(c->image->abi, FLEX_NUMBER(control)) :
					  UNWIND_BASE_CFA;
	if (*base == UNWIND_BASE_NONE)
		c->failed = true;
	if (control & FLEX_LOAD)
		*base |= UNWIND_LOAD;
	*offset = unwind_get_int(c, size);
}

/* Read the offset of one saved value from a default row, if the row has it. */
static void read_saved(struct unwind_cursor *c, unsigned int size, u8 *base, s32 *offset)
{
	if (c->pos >= c->end)
		return;
	*base = UNWIND_BASE_CFA | UNWIND_LOAD;
	*offset = unwind_get_int(c, size);
}

/**
 * unwind_sframe_rule - find the rule for an address in an SFrame section
 * @c: a cursor on the section, and perhaps on more behind it
 * @pc: the address, as the linker saw it
 * @rule: where to put the rule
 *
 * Return: true if there is a rule.
 */
bool unwind_sframe_rule(struct unwind_cursor c, u64 pc, struct unwind_rule *rule)
{
	struct function f = {};
	struct section s;
	unsigned int size;
	u8 info = 0;

	if (!read_header(&c, &s) || !find_function(&c, &s, pc, &f))
		return false;

	*rule = (struct unwind_rule) {
		.cfa_base = UNWIND_BASE_NONE,
		.ra_base = UNWIND_BASE_NONE,
		.fp_base = s.fp_offset ? UNWIND_BASE_CFA | UNWIND_LOAD : UNWIND_BASE_FP,
		.fp_offset = s.fp_offset,
		.aux_offset = UNWIND_AUX_LOST,
		.flags = f.info & FUNC_SIGNAL ? UNWIND_RULE_SIGNAL : 0,
	};

	/* No rows, or a row of no words, is the outermost frame; but not of a signal frame. */
	if (!f.nr_rows)
		return s.version == 3 && !f.type && !(f.info & FUNC_SIGNAL);
	if (!find_row(&c, &f, pc, &info) || info & ROW_SIGNED_RA)
		return false;
	if (!ROW_NR_WORDS(info))
		return true;

	size = 1 << ROW_WORD_TYPE(info);
	if (s.ra_offset) {
		rule->ra_base = UNWIND_BASE_CFA | UNWIND_LOAD;
		rule->ra_offset = s.ra_offset;
	}
	if (f.type == FUNC_TYPE_FLEX) {
		read_flex(&c, size, &rule->cfa_base, &rule->cfa_offset);
		read_flex(&c, size, &rule->ra_base, &rule->ra_offset);
		read_flex(&c, size, &rule->fp_base, &rule->fp_offset);
	} else {
		rule->cfa_base = info & ROW_FROM_SP ? UNWIND_BASE_SP : UNWIND_BASE_FP;
		rule->cfa_offset = unwind_get_int(&c, size);
		/* Before 2.45, gas writes this for a return address that was popped. */
		if (info & ROW_FROM_SP && rule->cfa_offset < -s.ra_offset)
			return false;
		if (!s.ra_offset)
			read_saved(&c, size, &rule->ra_base, &rule->ra_offset);
		read_saved(&c, size, &rule->fp_base, &rule->fp_offset);
	}

	return !c.failed && rule->ra_base != UNWIND_BASE_NONE &&
	       rule->cfa_base != UNWIND_BASE_NONE &&
	       (rule->cfa_base & ~UNWIND_LOAD) != UNWIND_BASE_CFA;
}
