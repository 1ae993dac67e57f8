// SPDX-License-Identifier: GPL-2.0
/*
 * Finding an address's row among the call frame instructions of one function.
 *
 * The instructions are a table written as differences: each is read once, in
 * order, and there is no branch. DWARF expressions are programs, and are not
 * run. The few that toolchains emit are recognised by their shape.
 */
#include "cfi.h"

/* These three have an operand in their low six bits. */
#define DW_CFA_advance_loc		0x40
#define DW_CFA_offset			0x80
#define DW_CFA_restore			0xc0

#define DW_CFA_nop			0x00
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
#define DW_CFA_GNU_args_size		0x2e

#define DW_OP_deref			0x06
#define DW_OP_and			0x1a
#define DW_OP_plus			0x22
#define DW_OP_plus_uconst		0x23
#define DW_OP_shl			0x24
#define DW_OP_ge			0x2a
#define DW_OP_lit0			0x30
#define DW_OP_breg0			0x70

/* Bases that only a row has: no instruction set the column, or none that a rule can say. */
#define BASE_SAME			0x7e
#define BASE_UNSUPPORTED		0x7f

/* As in a rule: a base plus an offset, perhaps loaded, and then plus an addend. */
struct value {
	s32	offset;
	s16	addend;
	u8	base;
};

/* The columns that matter. Instructions for any other go to COLUMN_OTHER. */
enum { COLUMN_RA, COLUMN_FP, COLUMN_SP, COLUMN_AUX, COLUMN_OTHER, NR_COLUMNS };

/**
 * struct row - one row of the table
 * @cfa: the frame address
 * @by_register: the last register and offset that defined @cfa. An expression
 *	leaves them alone, and an instruction that sets one brings back the other.
 * @columns: the caller's registers
 */
struct row {
	struct value	cfa;
	struct value	by_register;
	struct value	columns[NR_COLUMNS];
};

/**
 * struct decoder - the search for a row
 * @cie: what the function has in common with others
 * @abi: the meaning of the register numbers
 * @pc: the address whose row is wanted
 * @ahead: how far that is behind the start of @row
 * @row: the row so far
 * @initial: the row that @cie describes
 * @nr_remembered: the number of @remembered
 * @remembered: rows that were put aside
 */
struct decoder {
	const struct unwind_cie		*cie;
	const struct unwind_user_abi	*abi;
	u64				pc;
	u64				ahead;
	struct row			row;
	struct row			initial;
	unsigned int			nr_remembered;
	struct row			remembered[UNWIND_MAX_REMEMBERED];
};

static const struct value unsupported = { .base = BASE_UNSUPPORTED };

static struct value make_value(u8 base, u64 offset)
{
	return (s64)offset == (s32)offset ? (struct value) { .base = base, .offset = offset } :
					    unsupported;
}

static struct value register_value(const struct decoder *d, u64 reg, u64 offset)
{
	u8 base = unwind_reg_base(d->abi, reg);

	return base == UNWIND_BASE_NONE ? unsupported : make_value(base, offset);
}

static struct value loaded(struct value address)
{
	if (address.base == BASE_UNSUPPORTED || address.base & UNWIND_LOAD)
		return unsupported;
	address.base |= UNWIND_LOAD;
	return address;
}

static unsigned int column_of(const struct decoder *d, u64 reg)
{
	if (reg == d->cie->ra)
		return COLUMN_RA;
	if (reg == d->abi->fp)
		return COLUMN_FP;
	if (reg == d->abi->sp)
		return COLUMN_SP;
	return reg == d->abi->aux ? COLUMN_AUX : COLUMN_OTHER;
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

/* The rest of "sp + n + (((ip & mask) >= push) << shift)", with which linkers describe a PLT. */
static struct value get_plt_shape(const struct decoder *d, struct unwind_cursor *c,
				  struct value sum)
{
	u8 mask, push, shift;

	expect(c, 0);
	mask = get_literal(c);
	expect(c, DW_OP_and);
	push = get_literal(c);
	expect(c, DW_OP_ge);
	shift = get_literal(c);
	expect(c, DW_OP_shl);
	expect(c, DW_OP_plus);
	return make_value(sum.base, (s64)sum.offset + ((u64)((d->pc & mask) >= push) << shift));
}

/* Recognise "reg + n", "*(reg + n)", "*(reg + n) + m" and the PLT's shape. */
static struct value get_expression(const struct decoder *d, struct unwind_cursor *outer)
{
	u64 size = unwind_get_leb(outer, false), addend;
	struct unwind_cursor c = *outer;
	struct value value;
	u8 op;

	unwind_narrow(&c, size);
	outer->failed |= c.failed;
	outer->pos += size;

	op = unwind_get_u8(&c) - DW_OP_breg0;
	if (op >= 32)
		return unsupported;
	value = register_value(d, op, unwind_get_leb(&c, true));

	if (c.pos < c.end) {
		op = unwind_get_u8(&c);
		if (op == DW_OP_breg0 + d->abi->ip)
			value = get_plt_shape(d, &c, value);
		else
			value = op == DW_OP_deref ? loaded(value) : unsupported;
	}
	if (c.pos < c.end && value.base & UNWIND_LOAD) {
		expect(&c, DW_OP_plus_uconst);
		addend = unwind_get_leb(&c, false);
		c.failed |= addend > S16_MAX;
		value.addend = addend & S16_MAX;
	}
	return c.failed || c.pos != c.end ? unsupported : value;
}

static u64 get_scaled(const struct decoder *d, struct unwind_cursor *c, bool is_signed)
{
	return unwind_get_leb(c, is_signed) * (u64)d->cie->data_scale;
}

/* Apply an instruction that sets the column of @reg. Returns false if @op is none. */
static bool set_column(struct decoder *d, struct unwind_cursor *c, u8 op, u64 reg)
{
	unsigned int column = column_of(d, reg);
	struct value *value = &d->row.columns[column];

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
		*value = d->initial.columns[column];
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
		*value = loaded(get_expression(d, c));
		return true;
	case DW_CFA_val_expression:
		*value = get_expression(d, c);
		return true;
	}
	return false;
}

/* Apply an instruction that sets the frame address's register, its offset, or both. */
static void set_cfa(struct decoder *d, struct unwind_cursor *c, u8 op)
{
	struct value *by_register = &d->row.by_register;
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
	    !(d->row.cfa.base & UNWIND_LOAD || d->row.cfa.base == BASE_UNSUPPORTED))
		d->row.cfa = *by_register;
}

/* Move on to the next row, unless the wanted address is in this one. */
static bool advance(struct decoder *d, u32 delta)
{
	u64 bytes = delta * d->cie->code_scale;

	if (bytes > d->ahead)
		return false;
	d->ahead -= bytes;
	return true;
}

/* Apply the next instruction. Returns false if @d->row is the wanted one. */
static bool decode_one(struct decoder *d, struct unwind_cursor *c)
{
	u8 op = unwind_get_u8(c);

	switch (op & 0xc0) {
	case DW_CFA_advance_loc:
		return advance(d, op & 0x3f);
	case DW_CFA_offset:
		return set_column(d, c, DW_CFA_offset_extended, op & 0x3f);
	case DW_CFA_restore:
		return set_column(d, c, DW_CFA_restore_extended, op & 0x3f);
	}

	switch (op) {
	case DW_CFA_nop:
		break;
	case DW_CFA_advance_loc1:
	case DW_CFA_advance_loc2:
	case DW_CFA_advance_loc4:
		return advance(d, unwind_get_uint(c, 1 << (op - DW_CFA_advance_loc1)));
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
		d->row.cfa = get_expression(d, c);
		break;
	case DW_CFA_GNU_args_size:
		unwind_get_leb(c, false);
		break;
	default:
		if (!set_column(d, c, op, unwind_get_leb(c, false)))
			c->failed = true;
	}
	return true;
}

/* Each instruction takes a byte or more of a record, whose size is limited. */
static bool decode(struct decoder *d, struct unwind_cursor c)
{
	while (!c.failed && c.pos < c.end && decode_one(d, &c))
		;
	return !c.failed;
}

static s16 aux_offset(struct value aux)
{
	if (aux.base == BASE_SAME)
		return UNWIND_AUX_SAME;
	if (aux.base == (UNWIND_BASE_CFA | UNWIND_LOAD) && aux.offset &&
	    aux.offset == (s16)aux.offset)
		return aux.offset;
	return UNWIND_AUX_LOST;
}

static bool make_rule(const struct row *row, struct unwind_rule *rule)
{
	struct value ra = row->columns[COLUMN_RA], fp = row->columns[COLUMN_FP];
	struct value sp = row->columns[COLUMN_SP], cfa = row->cfa;

	if (fp.base == BASE_SAME)
		fp = make_value(UNWIND_BASE_FP, 0);
	else if (fp.base == BASE_UNSUPPORTED || fp.addend)
		fp = make_value(UNWIND_BASE_NONE, 0);

	*rule = (struct unwind_rule) {
		.cfa_base = cfa.base, .cfa_offset = cfa.offset, .cfa_addend = cfa.addend,
		.ra_base = ra.base, .ra_offset = ra.offset,
		.fp_base = fp.base, .fp_offset = fp.offset,
		.aux_offset = aux_offset(row->columns[COLUMN_AUX]),
	};

	if (ra.base == UNWIND_BASE_NONE)
		return true;
	if (cfa.base == BASE_UNSUPPORTED || ra.base == BASE_UNSUPPORTED || ra.base == BASE_SAME ||
	    ra.addend)
		return false;
	/* A rule takes the frame address for the caller's stack pointer. In longjmp() it is not. */
	return sp.base == BASE_SAME || (sp.base == UNWIND_BASE_CFA && !sp.offset) ||
	       (sp.base == cfa.base && sp.offset == cfa.offset && sp.addend == cfa.addend);
}

/**
 * unwind_eh_frame_row - find the rule for an address in one function
 * @cie: the function's common information
 * @rows: a cursor on its instructions
 * @start: its address
 * @pc: the address in it
 * @rule: where to put the rule
 *
 * Return: true if the instructions are sound, and a rule can say what they say.
 */
bool unwind_eh_frame_row(const struct unwind_cie *cie, struct unwind_cursor rows, u64 start,
			 u64 pc, struct unwind_rule *rule)
{
	struct decoder d = { .cie = cie, .abi = rows.image->abi, .pc = pc, .ahead = pc - start };
	unsigned int i;

	d.row.cfa = unsupported;
	d.row.by_register = unsupported;
	for (i = 0; i < NR_COLUMNS; i++)
		d.row.columns[i].base = BASE_SAME;
	d.initial = d.row;

	if (!decode(&d, cie->rows))
		return false;
	d.initial = d.row;
	if (!decode(&d, rows) || !make_rule(&d.row, rule))
		return false;
	if (cie->signal)
		rule->flags |= UNWIND_RULE_SIGNAL;
	return true;
}
