// SPDX-License-Identifier: GPL-2.0
/*
 * Turning the call frame instructions of one function into rows.
 *
 * The instructions are a delta-encoded table. Each is read once, in order, and
 * none branches. DWARF expressions are programs, and are never run. The few
 * that toolchains emit are recognized by their form.
 */
#include <linux/minmax.h>
#include <linux/string.h>

#include "cfi.h"
#include "encoding.h"

/* These three have an operand in their low six bits. */
#define DW_CFA_advance_loc		0x40
#define DW_CFA_offset			0x80
#define DW_CFA_restore			0xc0

#define DW_CFA_nop			0x00
#define DW_CFA_set_loc			0x01
#define DW_CFA_advance_loc1		0x02
#define DW_CFA_advance_loc2		0x03
#define DW_CFA_advance_loc4		0x04
#define DW_CFA_offset_extended		0x05
#define DW_CFA_restore_extended		0x06
#define DW_CFA_undefined		0x07
#define DW_CFA_same_value		0x08
#define DW_CFA_register			0x09
#define DW_CFA_remember_state		0x0a
#define DW_CFA_restore_state		0x0b
#define DW_CFA_def_cfa			0x0c
#define DW_CFA_def_cfa_register		0x0d
#define DW_CFA_def_cfa_offset		0x0e
#define DW_CFA_def_cfa_expression	0x0f
#define DW_CFA_expression		0x10
#define DW_CFA_offset_extended_sf	0x11
#define DW_CFA_def_cfa_sf		0x12
#define DW_CFA_def_cfa_offset_sf	0x13
#define DW_CFA_val_offset		0x14
#define DW_CFA_val_offset_sf		0x15
#define DW_CFA_val_expression		0x16
#define DW_CFA_AARCH64_set_ra_state	0x2b
#define DW_CFA_AARCH64_negate_ra_state_with_pc 0x2c
#define DW_CFA_AARCH64_negate_ra_state	0x2d
#define DW_CFA_GNU_args_size		0x2e

#define DW_OP_deref			0x06
#define DW_OP_and			0x1a
#define DW_OP_mul			0x1e
#define DW_OP_plus			0x22
#define DW_OP_plus_uconst		0x23
#define DW_OP_shl			0x24
#define DW_OP_ge			0x2a
#define DW_OP_lit0			0x30
#define DW_OP_reg0			0x50
#define DW_OP_breg0			0x70

/* Bases that only a row has: the register is unchanged, or no rule can express it. */
#define BASE_SAME			0x7e
#define BASE_UNSUPPORTED		0x7f

/**
 * struct decoder - the state while the instructions of one function are decoded
 * @cie: the CIE of the function
 * @abi: the meaning of the register numbers
 * @rows: where finished rows go
 * @pc: the address at which @row starts
 * @end: the address from which no more rows are wanted
 * @pushed: the bytes of the frame that the table leaves out of the CFA
 * @open: the row before @row has been begun in @rows, but not ended
 * @row: the current row
 * @nr_remembered: the number of @remembered
 * @remembered: the stack of DW_CFA_remember_state
 */
struct decoder {
	const struct unwind_cie		*cie;
	const struct unwind_user_abi	*abi;
	struct unwind_rows		*rows;
	u64				pc;
	u64				end;
	u8				pushed;
	bool				open;
	struct cfi_row			row;
	unsigned int			nr_remembered;
	struct cfi_row			remembered[UNWIND_MAX_REMEMBERED];
};

static const struct cfi_value unsupported = { .base = BASE_UNSUPPORTED };

static struct cfi_value make_value(u8 base, u64 offset)
{
	return (s64)offset == (s32)offset ? (struct cfi_value) { .base = base, .offset = offset } :
					    unsupported;
}

static struct cfi_value register_value(const struct decoder *d, u64 reg, u64 offset)
{
	u8 base = unwind_reg_base(d->abi, reg);

	return base == UNWIND_BASE_NONE ? unsupported : make_value(base, offset);
}

static struct cfi_value loaded(struct cfi_value address)
{
	if (address.base == BASE_UNSUPPORTED || address.base & UNWIND_LOAD)
		return unsupported;
	address.base |= UNWIND_LOAD;
	return address;
}

static unsigned int column_of(const struct decoder *d, u64 reg)
{
	if (reg < sizeof(d->cie->column))
		return d->cie->column[reg];
	return reg == d->cie->ra ? CFI_RA : CFI_OTHER;
}

/* The operand of a DW_OP_lit, which is below 32. */
static u8 get_literal(struct unwind_cursor *c)
{
	u8 literal = unwind_get_u8(c) - DW_OP_lit0;

	c->failed |= literal >= 32;
	return literal % 32;
}

static void expect(struct unwind_cursor *c, u8 op)
{
	if (unwind_get_u8(c) != op)
		c->failed = true;
}

/* Read the rest of "sp + n + (((ip & mask) >= push) << shift)", which describes a PLT. */
static void get_plt(struct unwind_cursor *c, struct cfi_shape *plt)
{
	expect(c, 0);
	plt->mask = get_literal(c);
	expect(c, DW_OP_and);
	plt->push = get_literal(c);
	expect(c, DW_OP_ge);
	plt->shift = get_literal(c);
	expect(c, DW_OP_shl);
	expect(c, DW_OP_plus);
	c->failed |= plt->mask & (plt->mask + 1) || plt->push > plt->mask;
}

/* Skip the next operation if it is @op. */
static bool skip_op(struct unwind_cursor *c, u8 op)
{
	if (c->pos >= c->end)
		return false;
	if (unwind_get_u8(c) == op)
		return true;
	c->pos--;
	return false;
}

/* Read an optional "+ m", where m is at most @max. */
static u64 get_addend(struct unwind_cursor *c, u64 max)
{
	u64 addend = skip_op(c, DW_OP_plus_uconst) ? unwind_get_leb(c, false) : 0;

	c->failed |= addend > max;
	return min_t(u64, addend, max);
}

/* Read "+ reg * word" if it is there. OpenSSL's bignum code keeps its sp behind an array. */
static void get_index(const struct decoder *d, struct unwind_cursor *c, struct cfi_shape *shape)
{
	u8 reg = unwind_get_u8(c) - DW_OP_breg0;

	if (reg >= d->abi->nr_regs) {
		c->pos--;
		return;
	}
	expect(c, 0);
	expect(c, DW_OP_lit0 + d->abi->word_size);
	expect(c, DW_OP_mul);
	expect(c, DW_OP_plus);
	shape->flags = UNWIND_RULE_INDEXED;
	shape->operand = unwind_reg_base(d->abi, reg);
}

/*
 * Recognize "reg + n", "*(reg + n)" and "*(reg + n) + m". If @shape is given, also
 * recognize a PLT, "*(reg + n + reg * word) + m" and "*(*(reg + n) + k) + m".
 */
static struct cfi_value get_expression(const struct decoder *d, struct unwind_cursor *outer,
				       struct cfi_shape *shape)
{
	u64 size = unwind_get_leb(outer, false);
	struct unwind_cursor c = *outer;
	struct cfi_value value;
	u8 op;

	unwind_narrow(&c, size);
	outer->failed |= c.failed;
	outer->pos += size;

	/* DWARF allows no DW_OP_reg here, but libgcc takes it for the register's value. */
	op = unwind_get_u8(&c);
	if (op >= DW_OP_reg0 && op < DW_OP_reg0 + 32)
		value = register_value(d, op - DW_OP_reg0, 0);
	else if (op >= DW_OP_breg0 && op < DW_OP_breg0 + 32)
		value = register_value(d, op - DW_OP_breg0, unwind_get_leb(&c, true));
	else
		return unsupported;
	if (value.base != BASE_UNSUPPORTED)
		value = make_value(value.base, value.offset + get_addend(&c, S32_MAX));

	if (shape && skip_op(&c, DW_OP_breg0 + d->abi->ip)) {
		get_plt(&c, shape);
	} else if (c.pos < c.end) {
		if (shape)
			get_index(d, &c, shape);
		expect(&c, DW_OP_deref);
		value = loaded(value);
		value.addend = get_addend(&c, S16_MAX);
		if (shape && !shape->flags && value.addend <= U8_MAX && skip_op(&c, DW_OP_deref)) {
			shape->flags = UNWIND_RULE_RELOAD;
			shape->operand = value.addend;
			value.addend = get_addend(&c, S16_MAX);
		}
	}
	return c.failed || c.pos != c.end ? unsupported : value;
}

static __always_inline u64 get_scaled(const struct decoder *d, struct unwind_cursor *c,
				      bool is_signed)
{
	return unwind_get_leb(c, is_signed) * (u64)d->cie->data_scale;
}

/* Apply an instruction that sets the column of @reg. Returns false for any other @op. */
static bool set_column(struct decoder *d, struct unwind_cursor *c, u8 op, u64 reg)
{
	unsigned int column = column_of(d, reg);
	struct cfi_value other, *value = &other;

	if (column != CFI_OTHER) {
		value = &d->row.columns[column];
		d->row.plain = false;
	}
	switch (op) {
	case DW_CFA_offset_extended:
	case DW_CFA_offset_extended_sf:
		*value = loaded(make_value(UNWIND_BASE_CFA,
					   get_scaled(d, c, op == DW_CFA_offset_extended_sf)));
		return true;
	case DW_CFA_val_offset:
	case DW_CFA_val_offset_sf:
		*value = make_value(UNWIND_BASE_CFA, get_scaled(d, c, op == DW_CFA_val_offset_sf));
		return true;
	case DW_CFA_restore_extended:
		if (column != CFI_OTHER)
			*value = d->cie->initial.columns[column];
		return true;
	case DW_CFA_undefined:
		*value = make_value(UNWIND_BASE_NONE, 0);
		return true;
	case DW_CFA_same_value:
		*value = make_value(BASE_SAME, 0);
		return true;
	case DW_CFA_register:
		*value = register_value(d, unwind_get_leb(c, false), 0);
		return true;
	case DW_CFA_expression:
		*value = loaded(get_expression(d, c, NULL));
		return true;
	case DW_CFA_val_expression:
		*value = get_expression(d, c, NULL);
		return true;
	}
	return false;
}

/* Apply an instruction that sets the register of the CFA, its offset, or both. */
static void set_cfa(struct decoder *d, struct unwind_cursor *c, u8 op)
{
	struct cfi_value *by_register = &d->row.by_register;
	bool sets_register = op != DW_CFA_def_cfa_offset && op != DW_CFA_def_cfa_offset_sf;
	u64 offset = (s64)by_register->offset;

	if (sets_register)
		by_register->base = register_value(d, unwind_get_leb(c, false), 0).base;
	if (op == DW_CFA_def_cfa || op == DW_CFA_def_cfa_offset)
		offset = unwind_get_leb(c, false);
	else if (op != DW_CFA_def_cfa_register)
		offset = get_scaled(d, c, true);

	c->failed |= (s64)offset != (s32)offset;
	by_register->offset = offset;
	/* A new offset alone does not end an expression. */
	if (sets_register ||
	    !(d->row.cfa.base & UNWIND_LOAD || d->row.cfa.base == BASE_UNSUPPORTED)) {
		d->row.cfa = *by_register;
		d->row.shape = (struct cfi_shape) {};
	}
	d->row.rule.cfa_base = by_register->base;
	d->row.rule.cfa_offset = offset;
	d->row.plain &= by_register->base != BASE_UNSUPPORTED;
}

/* On arm64 the registers are saved next to the return address, which may be far from the CFA. */
static __always_inline s8 aux_offset(const struct cfi_row *row)
{
	struct cfi_value aux = row->columns[CFI_AUX], from = row->columns[CFI_RA];
	s64 offset;

	if (aux.base == BASE_SAME)
		return UNWIND_AUX_SAME;
	if (!(from.base & UNWIND_LOAD))
		from = loaded(make_value(UNWIND_BASE_CFA, 0));
	offset = (s64)aux.offset - from.offset;
	if (aux.base != from.base || aux.addend || !offset || offset != (s8)offset)
		return UNWIND_AUX_LOST;
	return offset;
}

static void make_relative_to_sp(struct cfi_value *slot, const struct cfi_value *cfa)
{
	if (slot->base != (UNWIND_BASE_CFA | UNWIND_LOAD))
		return;
	slot->base = UNWIND_BASE_SP | UNWIND_LOAD;
	slot->offset = (u32)slot->offset + cfa->offset;
}

static bool make_rule(const struct decoder *d, struct unwind_rule *rule)
{
	const struct cfi_row *row = &d->row;
	struct cfi_value ra = row->columns[CFI_RA], fp = row->columns[CFI_FP];
	const struct cfi_value *sp = &row->columns[CFI_SP], *cfa = &row->cfa;
	struct cfi_value saved_sp;

	/* A signal frame's CFA may be the address of the sigcontext, in which sp is saved. */
	if (unlikely(d->cie->signal) && sp->base == (UNWIND_BASE_CFA | UNWIND_LOAD) &&
	    cfa->base == UNWIND_BASE_SP && !cfa->addend && !row->shape.mask && !row->shape.flags) {
		saved_sp = *sp;
		make_relative_to_sp(&saved_sp, cfa);
		make_relative_to_sp(&ra, cfa);
		make_relative_to_sp(&fp, cfa);
		sp = &saved_sp;
		cfa = &saved_sp;
	}

	if (!row->shape.mask) {
		unwind_bring_within_reach(&ra.base, &ra.offset, cfa->base, cfa->offset);
		unwind_bring_within_reach(&fp.base, &fp.offset, cfa->base, cfa->offset);
	}

	/* An unchanged return address is still in the link register, if there is one. */
	if (ra.base == BASE_SAME)
		ra = register_value(d, d->cie->ra, 0);
	if (ra.base == UNWIND_BASE_NONE) {
		*rule = (struct unwind_rule) { .ra_base = UNWIND_BASE_NONE };
		return true;
	}
	if (cfa->base == BASE_UNSUPPORTED || ra.base == BASE_UNSUPPORTED || ra.addend ||
	    ra.offset != (s16)ra.offset)
		return false;

	if (fp.base == BASE_SAME)
		fp = make_value(UNWIND_BASE_FP, 0);
	else if (fp.base == BASE_UNSUPPORTED || fp.addend || fp.offset != (s16)fp.offset)
		fp = make_value(UNWIND_BASE_NONE, 0);

	*rule = (struct unwind_rule) {
		.cfa_base = cfa->base, .cfa_offset = cfa->offset, .cfa_addend = cfa->addend,
		.ra_base = ra.base, .ra_offset = ra.offset,
		.fp_base = fp.base, .fp_offset = fp.offset,
		.aux_offset = aux_offset(row),
		.cfa_operand = row->shape.operand,
		.flags = row->shape.flags,
	};
	if (d->cie->signal)
		unwind_mark_signal(rule);

	/* A rule takes the CFA for the caller's stack pointer. In longjmp() it is not. */
	return sp->base == BASE_SAME || (sp->base == UNWIND_BASE_CFA && !sp->offset) ||
	       (sp->base == cfa->base && sp->offset == cfa->offset && sp->addend == cfa->addend &&
		!row->shape.flags);
}

/* One row of a PLT becomes two for each slot: before the push, and after it. */
static void add_plt_rows(struct decoder *d, struct unwind_image *image, u64 end,
			 const struct unwind_rule *before)
{
	const struct cfi_shape *plt = &d->row.shape;
	u64 slot = max_t(u64, d->pc, d->rows->start) & ~(u64)plt->mask;
	struct unwind_rule after = *before;

	after.cfa_offset = (u32)after.cfa_offset + (1U << plt->shift);
	for (; slot < end && unwind_spend(image, 4); slot += plt->mask + 1) {
		u64 push = min_t(u64, max_t(u64, slot + plt->push, d->pc), end);

		unwind_rows_add(d->rows, max_t(u64, slot, d->pc), push, before);
		unwind_rows_add(d->rows, push, min_t(u64, slot + plt->mask + 1, end), &after);
	}
}

/*
 * The header of an AArch64 PLT pushes the link register and jumps to the dynamic loader.
 * glibc's table for that function starts by placing the return address above the CFA, so
 * its CFA is not the caller's sp. Returns the difference, or 0 for any other function.
 */
static u8 pushed_before_entry(const struct decoder *d, struct unwind_cursor c)
{
	u64 offset;
	u8 op;

	op = unwind_get_u8(&c);
	if ((op & 0xc0) == DW_CFA_advance_loc)
		op = unwind_get_u8(&c);
	if (op != DW_CFA_offset_extended_sf || unwind_get_leb(&c, false) != d->cie->ra)
		return 0;
	offset = get_scaled(d, &c, true);
	return !c.failed && offset == d->abi->word_size ? 2 * offset : 0;
}

static void add_pushed(struct unwind_rule *rule, u8 pushed)
{
	rule->cfa_offset = (u32)rule->cfa_offset + pushed;
	if (rule->ra_base == (UNWIND_BASE_CFA | UNWIND_LOAD))
		rule->ra_offset -= pushed;
	if (rule->fp_base == (UNWIND_BASE_CFA | UNWIND_LOAD))
		rule->fp_offset -= pushed;
	rule->aux_offset = UNWIND_AUX_LOST;
}

/*
 * Is the rule a copy of the row's fields? The scales must also be so small that the
 * operands that decode_common() takes cannot overflow a position or the offset of a slot.
 */
static bool is_plain(const struct decoder *d, const struct cfi_row *row)
{
	s32 ra = row->columns[CFI_RA].offset, fp = row->columns[CFI_FP].offset;
	const struct unwind_cie *cie = d->cie;

	return !d->pushed && !row->rule.flags && row->rule.ra_base != UNWIND_BASE_NONE &&
	       !row->shape.mask && row->cfa.base == row->by_register.base &&
	       row->cfa.offset == row->by_register.offset && !row->cfa.addend &&
	       row->columns[CFI_SP].base == BASE_SAME && ra == (s16)ra && fp == (s16)fp &&
	       cie->code_scale && cie->code_scale <= U8_MAX &&
	       cie->data_scale == (s8)cie->data_scale;
}

/* Bring the rule of the current row up to date. Returns false if no rule can express the row. */
static bool update_rule(struct decoder *d)
{
	if (!make_rule(d, &d->row.rule))
		return false;
	if (unlikely(d->pushed))
		add_pushed(&d->row.rule, d->pushed);
	d->row.plain = is_plain(d, &d->row);
	return true;
}

static __always_inline void end_open_row(struct decoder *d)
{
	if (d->open)
		unwind_rows_split(d->rows, d->pc - d->rows->base);
	d->open = false;
}

/* The current row ends at @end, which is at most @d->end. */
static noinline void finish_row(struct decoder *d, u64 end)
{
	end_open_row(d);
	if (end > d->rows->start && end > d->pc && unwind_spend(d->rows->image, 2) &&
	    (d->row.plain || update_rule(d))) {
		if (unlikely(d->row.shape.mask))
			add_plt_rows(d, d->rows->image, end, &d->row.rule);
		else
			unwind_rows_add(d->rows, d->pc, end, &d->row.rule);
	}
	d->pc = end;
}

/* Apply any instruction. Returns false if the current row is the last that is wanted. */
static noinline bool decode_any(struct decoder *d, struct unwind_cursor *c)
{
	u8 op = unwind_get_u8(c);
	u64 size;

	c->failed |= !unwind_spend(c->image, 1);
	if (d->row.plain) {
		d->row.cfa.offset = d->row.rule.cfa_offset;
		d->row.by_register = d->row.cfa;
	}
	switch (op & 0xc0) {
	case DW_CFA_advance_loc:
		size = (op & 0x3f) * d->cie->code_scale;
		goto advance;
	case DW_CFA_offset:
		return set_column(d, c, DW_CFA_offset_extended, op & 0x3f);
	case DW_CFA_restore:
		return set_column(d, c, DW_CFA_restore_extended, op & 0x3f);
	}

	switch (op) {
	case DW_CFA_nop:
	/* The walker strips every return address, whether it is signed or not. */
	case DW_CFA_AARCH64_negate_ra_state:
	case DW_CFA_AARCH64_negate_ra_state_with_pc:
		break;
	case DW_CFA_AARCH64_set_ra_state:
		unwind_get_leb(c, false);
		unwind_get_leb(c, true);
		break;
	case DW_CFA_set_loc:
		size = unwind_get_address(c, d->cie->encoding);
		c->failed |= size < d->pc;
		size -= d->pc;
		goto advance;
	case DW_CFA_advance_loc1:
	case DW_CFA_advance_loc2:
	case DW_CFA_advance_loc4:
		size = unwind_get_uint(c, 1 << (op - DW_CFA_advance_loc1)) * d->cie->code_scale;
		goto advance;
	case DW_CFA_remember_state:
		c->failed |= d->nr_remembered == UNWIND_MAX_REMEMBERED;
		if (!c->failed)
			d->remembered[d->nr_remembered++] = d->row;
		break;
	case DW_CFA_restore_state:
		c->failed |= !d->nr_remembered;
		if (!c->failed)
			d->row = d->remembered[--d->nr_remembered];
		break;
	case DW_CFA_def_cfa:
	case DW_CFA_def_cfa_sf:
	case DW_CFA_def_cfa_register:
	case DW_CFA_def_cfa_offset:
	case DW_CFA_def_cfa_offset_sf:
		set_cfa(d, c, op);
		break;
	case DW_CFA_def_cfa_expression:
		d->row.shape = (struct cfi_shape) {};
		d->row.plain = false;
		d->row.cfa = get_expression(d, c, &d->row.shape);
		break;
	case DW_CFA_GNU_args_size:
		unwind_get_leb(c, false);
		break;
	default:
		if (!set_column(d, c, op, unwind_get_leb(c, false)))
			c->failed = true;
	}
	return true;
advance:
	if (c->failed || size >= d->end - d->pc)
		return false;
	finish_row(d, d->pc + size);
	return true;
}

/*
 * Change a column of a plain row. @base and @offset are what its rule has for @value.
 * Returns false, and changes nothing, if the row would not stay plain.
 */
static __always_inline bool set_plain(struct cfi_row *row, unsigned int column,
				      struct cfi_value value, u8 base, s16 offset)
{
	if (column == CFI_FP) {
		row->columns[CFI_FP] = value;
		row->rule.fp_base = base;
		row->rule.fp_offset = offset;
	} else if (column == CFI_RA) {
		row->columns[CFI_RA] = value;
		row->rule.ra_base = base;
		row->rule.ra_offset = offset;
		row->rule.aux_offset = aux_offset(row);
	} else if (column == CFI_AUX) {
		row->columns[CFI_AUX] = value;
		row->rule.aux_offset = aux_offset(row);
	} else {
		return false;
	}
	return true;
}

static __always_inline bool save_plain(struct cfi_row *row, unsigned int column, s16 offset)
{
	struct cfi_value slot = { .base = UNWIND_BASE_CFA | UNWIND_LOAD, .offset = offset };

	return set_plain(row, column, slot, slot.base, offset);
}

static __always_inline bool restore_plain(struct cfi_row *row, unsigned int column,
					  const struct cfi_row *initial)
{
	const struct unwind_rule *rule = &initial->rule;

	return initial->plain &&
	       set_plain(row, column, initial->columns[column],
			 column == CFI_FP ? rule->fp_base : rule->ra_base,
			 column == CFI_FP ? rule->fp_offset : rule->ra_offset);
}

/*
 * Apply the instructions that compilers emit for nearly every function to a plain row,
 * straight from the window. They start at @p and before @end, after which two more bytes
 * can be read. Returns the first that is left to decode_any(), which reads it afresh;
 * or NULL if the current row is the last that is wanted.
 */
static noinline const u8 *decode_common(struct decoder *d, const u8 *p, const u8 *end)
{
	const struct unwind_cie *cie = d->cie;
	struct unwind_rows *rows = d->rows;
	struct cfi_row *row = &d->row;
	/* These are positions in the chunk. A function may start before it. */
	s64 pos = d->pc - rows->base, first = rows->start - rows->base, last = d->end - rows->base;

	if (unlikely(d->end - d->pc > S32_MAX))
		return p;
	do {
		u64 op = READ_ONCE(*p), n;

		if (op == DW_CFA_def_cfa_offset) {
			n = READ_ONCE(p[1]);
			if (unlikely(n & 0x80)) {
				n += (READ_ONCE(p[2]) << 7) - 0x80;
				if (n >> 14)
					break;
				p++;
			}
			row->rule.cfa_offset = n;
			p += 2;
		} else if (likely(op - DW_CFA_advance_loc - 1 < 0x3f)) {
			n = op - DW_CFA_advance_loc;
			p++;
advance:
			n *= cie->code_scale;
			if (unlikely(pos + (s64)n >= last)) {
				p = NULL;
				break;
			}
			if (likely(pos >= first))
				unwind_rows_begin(rows, pos, &row->rule);
			else if (pos + (s64)n > first)
				unwind_rows_begin(rows, first, &row->rule);
			pos += n;
		} else if (op >= DW_CFA_restore) {
			unsigned int i = cie->column[op - DW_CFA_restore];

			if (i != CFI_OTHER && !restore_plain(row, i, &cie->initial))
				break;
			p++;
		} else if (op >= DW_CFA_offset) {
			unsigned int i = cie->column[op - DW_CFA_offset];

			n = READ_ONCE(p[1]);
			if (unlikely(n & 0x80) ||
			    (i != CFI_OTHER && !save_plain(row, i, n * cie->data_scale)))
				break;
			p += 2;
		} else if (op == DW_CFA_nop || op == DW_CFA_AARCH64_negate_ra_state) {
			p++;
		} else if (op == DW_CFA_remember_state &&
			   d->nr_remembered < UNWIND_MAX_REMEMBERED) {
			d->remembered[d->nr_remembered++] = *row;
			p++;
		} else if (op == DW_CFA_restore_state && d->nr_remembered &&
			   d->remembered[d->nr_remembered - 1].plain) {
			*row = d->remembered[--d->nr_remembered];
			p++;
		} else if (op == DW_CFA_advance_loc1 || op == DW_CFA_advance_loc2) {
			n = READ_ONCE(p[1]);
			if (op == DW_CFA_advance_loc2)
				n |= READ_ONCE(p[2]) << 8;
			/* These opcodes equal the sizes of their instructions. */
			if (!n || p + op > end)
				break;
			p += op;
			goto advance;
		} else {
			break;
		}
	} while (p < end);

	d->open |= pos > first && rows->base + pos != d->pc;
	d->pc = rows->base + pos;
	return p;
}

static __always_inline void decode(struct decoder *d, struct unwind_cursor *c)
{
	if (c->pos > c->end || !unwind_spend(c->image, (c->end - c->pos) / 2))
		c->failed = true;
	while (!c->failed && c->pos < c->end) {
		const u8 *p, *next;
		u64 size = unwind_expose(c, &p);

		if (likely(size > 2 && d->row.plain)) {
			size = min_t(u64, size - 2, c->end - c->pos);
			next = decode_common(d, p, p + size);
			if (!next)
				return;
			c->pos += next - p;
			if (c->pos == c->end)
				return;
		}
		/* This also fails if the last operand has reached past the end. */
		if (!decode_any(d, c))
			return;
	}
}

static noinline void decode_cie(struct decoder *d, struct unwind_cie *cie)
{
	const struct unwind_user_abi *abi = d->abi;
	struct unwind_cursor *c = &cie->instructions;
	unsigned int i;

	memset(cie->column, CFI_OTHER, sizeof(cie->column));
	cie->column[abi->aux] = CFI_AUX;
	cie->column[abi->sp] = CFI_SP;
	cie->column[abi->fp] = CFI_FP;
	if (cie->ra < sizeof(cie->column))
		cie->column[cie->ra] = CFI_RA;
	d->row = (struct cfi_row) { .cfa = unsupported, .by_register = unsupported };
	for (i = 0; i < CFI_NR_COLUMNS; i++)
		d->row.columns[i].base = BASE_SAME;
	cie->initial = d->row;

	/* With an empty range, an advance ends the instructions and adds no row. */
	d->pc = 0;
	d->end = 0;
	d->nr_remembered = 0;
	d->pushed = 0;
	while (!c->failed && c->pos < c->end && decode_any(d, c))
		;
	c->failed |= c->pos > c->end;
	update_rule(d);
	cie->initial = d->row;
	cie->decoded = true;
}

/**
 * unwind_cfi_rows - add the rows of one function
 * @cie: its CIE
 * @instructions: a cursor on the instructions of its FDE
 * @start: its address
 * @end: the address after its last byte
 * @rows: where to add the rows
 *
 * A row that no rule can express is left out, and so are all rows after an
 * invalid instruction.
 */
void unwind_cfi_rows(struct unwind_cie *cie, struct unwind_cursor *instructions, u64 start,
		     u64 end, struct unwind_rows *rows)
{
	struct decoder d __uninitialized;

	d.cie = cie;
	d.abi = rows->abi;
	d.rows = rows;
	d.open = false;
	if (!cie->decoded)
		decode_cie(&d, cie);
	if (cie->instructions.failed)
		return;

	d.pc = start;
	d.end = min_t(u64, end, rows->end);
	d.row = cie->initial;
	d.nr_remembered = 0;
	d.pushed = d.abi->call_size ? 0 : pushed_before_entry(&d, *instructions);
	if (d.pushed)
		d.row.plain = false;
	decode(&d, instructions);

	if (instructions->failed) {
		end_open_row(&d);
	} else if (likely(d.row.plain && d.pc >= rows->start && d.pc < d.end)) {
		unwind_rows_begin(rows, d.pc - rows->base, &d.row.rule);
		unwind_rows_split(rows, d.end - rows->base);
	} else {
		finish_row(&d, d.end);
	}
	/* Trampolines are aligned, so an FDE that includes the byte before has an odd address. */
	if (unlikely(cie->signal) && !(start % 2))
		unwind_rows_extend_signal(rows, start);
}
