// SPDX-License-Identifier: GPL-2.0
/* Rows from SFrame, versions 2 and 3, as specified in "The SFrame Format" of GNU binutils. */
#include <linux/minmax.h>

#include "formats.h"
#include "plt.h"

#define SFRAME_MAGIC		0xdee2
#define SFRAME_F_SORTED		0x01
#define SFRAME_F_PCREL		0x04	/* a function's start is relative to that field */
#define SFRAME_F_KNOWN		0x07

#define FUNC_ADDRESS_TYPE(info)	((info) & 0x0f)	/* log2 of the size of a row's start */
#define FUNC_REPEATS		0x10		/* the rows repeat, as in a PLT */
#define FUNC_SIGNAL		0x80
#define FUNC_TYPE(info2)	((info2) & 0x1f)
#define FUNC_TYPE_FLEX		1

#define ROW_FROM_SP		0x01
#define ROW_NR_WORDS(info)	((info) >> 1 & 0x0f)
#define ROW_WORD_TYPE(info)	((info) >> 5 & 0x03)	/* log2 of their size */

#define FLEX_REGISTER		0x01
#define FLEX_LOAD		0x02
#define FLEX_NUMBER(control)	((control) >> 3)

/**
 * struct section - the header of an SFrame section
 * @version: 2 or 3
 * @flags: SFRAME_F_*
 * @fp_offset: the offset of the saved frame pointer if all frames agree, or 0
 * @ra_offset: the offset of the return address if all frames agree, or 0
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
 * @size: its size
 * @rows: a cursor at its first row
 * @nr_rows: the number of its rows
 * @info: FUNC_* and FUNC_ADDRESS_TYPE()
 * @type: FUNC_TYPE_FLEX, or 0
 * @period: with FUNC_REPEATS, the number of bytes after which the rows repeat
 */
struct function {
	u64			start;
	u32			size;
	struct unwind_cursor	rows;
	u32			nr_rows;
	u8			info;
	u8			type;
	u8			period;
};

static const struct unwind_rule outermost = { .ra_base = UNWIND_BASE_NONE };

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

/* The number of the last function that starts at or before @pc, or else 0. */
static u32 search_functions(struct unwind_cursor *c, const struct section *s, u64 pc)
{
	u32 low = 0, high = s->nr_functions;

	while (low < high && unwind_spend(c->image, 2)) {
		u32 middle = low + (high - low) / 2;

		if (function_start(c, s, middle) <= pc)
			low = middle + 1;
		else
			high = middle;
	}
	return low - !!low;
}

/* Read the rest of the entry at @entry. Returns false if the function is invalid. */
static bool read_function(struct unwind_cursor *entry, const struct section *s,
			  struct function *f)
{
	struct unwind_cursor *c = &f->rows;
	u32 rows;

	f->size = unwind_get_uint(entry, 4);
	rows = unwind_get_uint(entry, 4);
	*c = *entry;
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

/* Turn the row at @row, after its start address, into a rule, and move @row past it. */
static bool read_rule(struct unwind_cursor *row, const struct section *s,
		      const struct function *f, struct unwind_rule *rule)
{
	const struct unwind_user_abi *abi = row->image->abi;
	u8 info = unwind_get_u8(row);
	unsigned int size = 1 << ROW_WORD_TYPE(info);
	s32 ra_offset = s->ra_offset, fp_offset = s->fp_offset;
	struct unwind_cursor c;

	row->failed |= size > 4;
	c = *row;
	unwind_narrow(&c, ROW_NR_WORDS(info) * size);
	row->pos = c.end;
	if (c.failed)
		return false;

	/* A row without words marks the outermost frame. */
	*rule = outermost;
	if (!ROW_NR_WORDS(info))
		return true;

	rule->cfa_base = UNWIND_BASE_NONE;
	if (ra_offset)
		rule->ra_base = UNWIND_BASE_CFA | UNWIND_LOAD;
	else if (!abi->call_size)
		rule->ra_base = abi->link;
	rule->fp_base = fp_offset ? UNWIND_BASE_CFA | UNWIND_LOAD : UNWIND_BASE_FP;
	if (f->type == FUNC_TYPE_FLEX) {
		read_flex(&c, size, &rule->cfa_base, &rule->cfa_offset);
		read_flex(&c, size, &rule->ra_base, &ra_offset);
		read_flex(&c, size, &rule->fp_base, &fp_offset);
	} else {
		rule->cfa_base = info & ROW_FROM_SP ? UNWIND_BASE_SP : UNWIND_BASE_FP;
		rule->cfa_offset = unwind_get_int(&c, size);
		/* Before 2.45, gas emits such a row where the return address has been popped. */
		if (info & ROW_FROM_SP && rule->cfa_offset < -s->ra_offset)
			return false;
		if (!s->ra_offset)
			read_saved(&c, size, &rule->ra_base, &ra_offset);
		read_saved(&c, size, &rule->fp_base, &fp_offset);
	}
	unwind_bring_within_reach(&rule->ra_base, &ra_offset, rule->cfa_base, rule->cfa_offset);
	unwind_bring_within_reach(&rule->fp_base, &fp_offset, rule->cfa_base, rule->cfa_offset);
	rule->ra_offset = ra_offset;
	rule->fp_offset = fp_offset;
	rule->aux_offset = UNWIND_AUX_LOST;
	if (f->info & FUNC_SIGNAL)
		unwind_mark_signal(rule);

	return !c.failed && rule->ra_offset == ra_offset && rule->fp_offset == fp_offset &&
	       rule->ra_base != UNWIND_BASE_NONE && rule->cfa_base != UNWIND_BASE_NONE &&
	       (rule->cfa_base & ~UNWIND_LOAD) != UNWIND_BASE_CFA;
}

/* Add the rows of @f once, for the code from @start to @end. */
static void add_rows(const struct section *s, const struct function *f, u64 start, u64 end,
		     struct unwind_rows *rows)
{
	unsigned int size = 1 << FUNC_ADDRESS_TYPE(f->info);
	struct unwind_cursor c = f->rows;
	u64 pc = start + unwind_get_uint(&c, size), next;
	struct unwind_rule rule;
	u32 left;

	for (left = f->nr_rows; left && pc < rows->end && unwind_spend(c.image, 8); pc = next) {
		bool valid = read_rule(&c, s, f, &rule);

		next = --left ? start + unwind_get_uint(&c, size) : end;
		if (c.failed)
			return;
		if (valid)
			unwind_rows_add(rows, pc, min_t(u64, next, end), &rule);
	}
}

/*
 * ld describes some PLTs wrongly: 2.43 those with IBT, and 2.45 and 2.46 .plt.got.
 * Leave them to unwind_plt_rows(). To avoid reading the code of other functions,
 * look only at those that repeat, or that start with a word already pushed.
 */
static bool is_plt(const struct section *s, const struct function *f, struct unwind_cursor code)
{
	const struct unwind_user_abi *abi = code.image->abi;
	struct unwind_cursor c = f->rows;
	struct unwind_rule rule;

	c.pos += 1 << FUNC_ADDRESS_TYPE(f->info);
	if (!(f->info & FUNC_REPEATS) &&
	    !(read_rule(&c, s, f, &rule) && rule.cfa_offset == abi->call_size + abi->word_size))
		return false;
	return unwind_plt_is_stub(code, f->start);
}

static void add_function(const struct section *s, const struct function *f,
			 struct unwind_cursor code, struct unwind_rows *rows)
{
	u64 pc = f->start, end = f->start + f->size;

	if (end <= rows->start)
		return;
	/* In version 3, an ordinary function without rows is the outermost frame. */
	if (!f->nr_rows) {
		if (s->version == 3 && !f->type && !(f->info & FUNC_SIGNAL))
			unwind_rows_add(rows, pc, end, &outermost);
		return;
	}
	if (is_plt(s, f, code))
		return;
	if (!(f->info & FUNC_REPEATS)) {
		add_rows(s, f, pc, end, rows);
		return;
	}

	if (pc < rows->start)
		pc = rows->start - (u32)(rows->start - pc) % f->period;
	for (; pc < end && pc < rows->end && unwind_spend(code.image, 1); pc += f->period)
		add_rows(s, f, pc, min_t(u64, pc + f->period, end), rows);
}

/**
 * unwind_sframe_rows - add the rows that an SFrame section has for a range of code
 * @section: a cursor at the start of the section, which may extend past its end
 * @code: a cursor on the segment that holds the code
 * @rows: the range of code, and where to add the rows
 */
void unwind_sframe_rows(struct unwind_cursor section, struct unwind_cursor code,
			struct unwind_rows *rows)
{
	struct function f;
	struct section s;
	u32 i;

	if (!unwind_spend(section.image, 8) || !read_header(&section, &s))
		return;

	for (i = search_functions(&section, &s, rows->start); i < s.nr_functions; i++) {
		f.start = function_start(&section, &s, i);
		if (section.failed || f.start >= rows->end || !unwind_spend(section.image, 16))
			return;
		if (read_function(&section, &s, &f))
			add_function(&s, &f, code, rows);
	}
}

/**
 * unwind_sframe_span - find the first and the last code that an SFrame section describes
 * @section: a cursor at the start of the section
 * @span: link-time addresses, which are widened to include that code
 */
void unwind_sframe_span(struct unwind_cursor section, struct unwind_span *span)
{
	struct section s;
	u64 start, end;

	if (!read_header(&section, &s) || !s.nr_functions)
		return;
	start = function_start(&section, &s, 0);
	end = function_start(&section, &s, s.nr_functions - 1);
	end += unwind_get_uint(&section, 4);
	if (!section.failed)
		unwind_span_add(span, start, end);
}
