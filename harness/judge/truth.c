// SPDX-License-Identifier: GPL-2.0
/*
 * libdw interprets the tables, and this applies its rules. dwfl_thread_getframes() would too, but
 * where there is no rule it follows frame pointers without saying so, and a guess is no truth.
 */
#include <dwarf.h>

#include "evidence.h"
#include "hotspot.h"
#include "truth.h"
#include "util.h"

struct frame {
	const struct snapshot	*snapshot;
	const struct registers	*regs;
	uint64_t		cfa;
	bool			not_copied;	/* a read has failed */
};

struct operands {
	uint64_t	values[16];
	unsigned int	nr;
};

bool read_word(const struct snapshot *snapshot, uint64_t address, uint64_t *word)
{
	uint64_t offset = address - snapshot->regs.value[DWARF_SP];

	if (snapshot->size < sizeof(*word) || offset > snapshot->size - sizeof(*word))
		return false;
	memcpy(word, snapshot->stack + offset, sizeof(*word));
	return true;
}

static bool load(struct frame *frame, uint64_t *value)
{
	bool copied = read_word(frame->snapshot, *value, value);

	frame->not_copied |= !copied;
	return copied;
}

static bool push(struct operands *stack, uint64_t value)
{
	if (stack->nr == ARRAY_SIZE(stack->values))
		return false;
	stack->values[stack->nr++] = value;
	return true;
}

static bool push_register(struct operands *stack, const struct registers *regs, uint64_t number,
			  uint64_t offset)
{
	return number < NR_REGS && regs->known >> number & 1 &&
	       push(stack, regs->value[number] + offset);
}

static bool combine(uint8_t atom, uint64_t *a, uint64_t b)
{
	switch (atom) {
	case DW_OP_plus:
		*a += b;
		return true;
	case DW_OP_minus:
		*a -= b;
		return true;
	case DW_OP_mul:
		*a *= b;
		return true;
	case DW_OP_and:
		*a &= b;
		return true;
	case DW_OP_shl:
		*a <<= b & 63;
		return true;
	case DW_OP_ge:
		*a = (int64_t)*a >= (int64_t)b;
		return true;
	}
	return false;
}

static bool execute(struct frame *frame, struct operands *stack, const Dwarf_Op *op)
{
	uint64_t *top;

	switch (op->atom) {
	case DW_OP_lit0 ... DW_OP_lit31:
		return push(stack, op->atom - DW_OP_lit0);
	case DW_OP_const1u ... DW_OP_consts:
		return push(stack, op->number);
	case DW_OP_breg0 ... DW_OP_breg31:
		return push_register(stack, frame->regs, op->atom - DW_OP_breg0, op->number);
	case DW_OP_bregx:
		return push_register(stack, frame->regs, op->number, op->number2);
	case DW_OP_regx:
		return push_register(stack, frame->regs, op->number, 0);
	case DW_OP_call_frame_cfa:
		return push(stack, frame->cfa);
	}
	if (!stack->nr)
		return false;
	top = &stack->values[stack->nr - 1];
	switch (op->atom) {
	case DW_OP_stack_value:
		return true;
	case DW_OP_plus_uconst:
		*top += op->number;
		return true;
	case DW_OP_deref:
		return load(frame, top);
	}
	return --stack->nr && combine(op->atom, top - 1, *top);
}

static bool evaluate(struct frame *frame, const Dwarf_Op *ops, size_t nr, uint64_t *result)
{
	struct operands stack = {};

	for (size_t i = 0; i < nr; i++) {
		if (!execute(frame, &stack, &ops[i]))
			return false;
	}
	if (stack.nr)
		*result = stack.values[stack.nr - 1];
	return stack.nr;
}

/* Find the value that a register has in the caller. */
static bool restore(struct frame *frame, Dwarf_Frame *rule, int number, uint64_t *value)
{
	bool unchanged = frame->regs->known >> number & 1;
	Dwarf_Op buffer[3], *ops;
	size_t nr;

	if (dwarf_frame_register(rule, number, buffer, &ops, &nr))
		return false;
	/* As in libgcc, a register without a rule keeps its value. */
	if (!nr) {
		*value = frame->regs->value[number];
		return unchanged;
	}
	if (!evaluate(frame, ops, nr, value))
		return false;
	if (ops[nr - 1].atom == DW_OP_stack_value || ops[nr - 1].atom == DW_OP_regx)
		return true;
	/* gcc keeps the rule of a register that an epilogue has popped already. */
	if (*value < frame->snapshot->regs.value[DWARF_SP] && number != DWARF_IP) {
		*value = frame->regs->value[number];
		return unchanged;
	}
	return load(frame, value);
}

static bool step(struct frame *frame, Dwarf_Frame *rule, struct registers *caller)
{
	int column = dwarf_frame_info(rule, NULL, NULL, NULL);
	Dwarf_Op *ops;
	uint64_t ip;
	size_t nr;

	if (column < 0 || column >= NR_REGS || dwarf_frame_cfa(rule, &ops, &nr) ||
	    !evaluate(frame, ops, nr, &frame->cfa) || !restore(frame, rule, column, &ip))
		return false;
	for (int number = 0; number < DWARF_IP; number++) {
		if (restore(frame, rule, number, &caller->value[number]))
			caller->known |= 1ULL << number;
	}
	if (!(caller->known >> DWARF_SP & 1) ||
	    caller->value[DWARF_SP] == frame->regs->value[DWARF_SP])
		caller->value[DWARF_SP] = frame->cfa;
	caller->value[DWARF_IP] = strip_signature(ip);
	caller->known |= 1ULL << DWARF_SP | 1ULL << DWARF_IP;
	return true;
}

/*
 * arm64's linkers write no unwind entry for the PLT. By the ABI, its stubs leave x30 and the stack
 * alone, except for the first, which serves lazy binding.
 */
static bool leave_plt(struct place place, struct registers *regs)
{
#ifdef __aarch64__
	const unsigned int first_stub = 32;

	if (place.file && place.offset >= place.file->plt + first_stub &&
	    place.offset < place.file->plt + place.file->plt_size) {
		regs->value[DWARF_IP] = strip_signature(regs->value[DWARF_RA]);
		return true;
	}
#endif
	return false;
}

/* Replace @regs with those of the caller. If that fails, the ending of @truth says why. */
static bool find_caller(struct truth *truth, const struct snapshot *snapshot,
			struct registers *regs, bool *returned_to)
{
	struct mapping *mappings = snapshot->mappings;
	uint64_t ip = regs->value[DWARF_IP];
	struct place place = place_of(mappings, ip);
	enum role role = role_of(mappings, ip, *returned_to);
	struct frame frame = { snapshot, regs };
	struct registers caller = {};
	Dwarf_Frame *rule;

	if (role == OUTERMOST || role == SWITCHES_STACK) {
		truth->ending = role == OUTERMOST ? COMPLETE : NOT_COPIED;
		return false;
	}
	rule = place.file ? file_rule(place.file, place.offset - *returned_to) : NULL;
	if (!rule && !*returned_to && leave_plt(place, regs)) {
		caller = *regs;
	} else if (is_in_hotspot(snapshot, ip)) {
		caller = *regs;
		if (!hotspot_step(snapshot, &caller)) {
			truth->ending = NO_RULE;
			return false;
		}
	} else if (!rule || !step(&frame, rule, &caller)) {
		truth->ending = frame.not_copied ? NOT_COPIED : NO_RULE;
		return false;
	}

	/* Some handwritten tables are wrong. */
	truth->ending = NO_RULE;
	*regs = caller;
	*returned_to = role != INTERRUPTS;
	if (role == INTERRUPTS)
		return place_of(mappings, caller.value[DWARF_IP]).file;
	if (caller.value[DWARF_IP] == ip && caller.value[DWARF_SP] == truth->sp)
		return false;
	return can_be_returned_to(mappings, caller.value[DWARF_IP]);
}

void continue_by_tables(struct truth *truth, const struct snapshot *snapshot, struct registers regs,
			bool returned_to)
{
	do {
		truth->sp = regs.value[DWARF_SP];
		truth->fps[truth->nr] = regs.value[DWARF_FP];
		truth->ips[truth->nr++] = regs.value[DWARF_IP];
	} while (find_caller(truth, snapshot, &regs, &returned_to) && truth->nr < MAX_DEPTH);
}

void unwind_by_tables(struct truth *truth, const struct snapshot *snapshot, struct registers regs,
		      bool returned_to)
{
	truth->nr = 0;
	continue_by_tables(truth, snapshot, regs, returned_to);
}

void unwind_by_frame_pointers(struct truth *stock, const struct snapshot *snapshot)
{
	uint64_t fp = snapshot->regs.value[DWARF_FP], ip = snapshot->regs.value[DWARF_IP];

	stock->ending = COMPLETE;
	for (stock->nr = 0; stock->nr < MAX_DEPTH;) {
		stock->fps[stock->nr] = fp;
		stock->ips[stock->nr++] = strip_signature(ip);
		if (!read_word(snapshot, fp + 8, &ip) || !read_word(snapshot, fp, &fp)) {
			/* Nothing is mapped in the first page, or above user space. */
			if (fp >= 4096 && fp < 1ULL << 48)
				stock->ending = NOT_COPIED;
			break;
		}
	}
}
