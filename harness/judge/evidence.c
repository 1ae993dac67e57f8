// SPDX-License-Identifier: GPL-2.0
#include "arch.h"
#include "evidence.h"
#include "util.h"

struct function {
	const char	*name;
	enum role	interrupted, returned_to;
	bool		uncalled;	/* its address gets on a stack without a call */
};

/*
 * Where threads and coroutines start in glibc and musl, and what Go's own traceback knows of its
 * runtime. Go's scheduler starts again from the base of its stack in mcall() and morestack().
 */
static const struct function functions[] = {
	{ "clone",			MAY_BE_LAST,	OUTERMOST },
	{ "__clone",			MAY_BE_LAST,	OUTERMOST },
	{ "clone3",			MAY_BE_LAST,	OUTERMOST },
	{ "__clone3",			MAY_BE_LAST,	OUTERMOST },
	{ "__start_context",		OUTERMOST,	OUTERMOST,	true },
	{ "runtime.goexit",		OUTERMOST,	OUTERMOST,	true },
	{ "runtime.rt0_go",		OUTERMOST,	OUTERMOST },
	{ "runtime.clone",		MAY_BE_LAST,	OUTERMOST },
	{ "runtime.mstart",		MAY_BE_LAST,	MAY_BE_LAST },
	{ "runtime.mcall",		SWITCHES_STACK,	OUTERMOST },
	{ "runtime.morestack",		SWITCHES_STACK,	OUTERMOST },
	{ "runtime.systemstack",	SWITCHES_STACK,	SWITCHES_STACK },
	{ "runtime.systemstack_switch",	SWITCHES_STACK,	SWITCHES_STACK,	true },
	{ "runtime.asmcgocall",		SWITCHES_STACK,	SWITCHES_STACK },
	{ "runtime.cgocallback",	SWITCHES_STACK,	SWITCHES_STACK },
	{ "runtime.nanotime1",		SWITCHES_STACK,	SWITCHES_STACK },
	{ "time.now",			SWITCHES_STACK,	SWITCHES_STACK },
	{ "gogo",			SWITCHES_STACK,	SWITCHES_STACK },
	{ "runtime.asyncPreempt",	INTERRUPTS,	INTERRUPTS },
};

static const struct function *function_at(struct place place)
{
	const struct symbol *symbol = file_symbol(place.file, place.offset);

	for (size_t i = 0; symbol && i < ARRAY_SIZE(functions); i++) {
		const char *name = functions[i].name, *rest;

		if (name[0] != symbol->name[0] || strncmp(symbol->name, name, strlen(name)))
			continue;
		rest = symbol->name + strlen(name);
		if (!*rest || *rest == '@' || !strcmp(rest, ".abi0"))
			return &functions[i];
	}
	return NULL;
}

/* A call can be the last instruction of its function, and an uncalled address the first. */
static const struct function *function_returned_to(struct place place)
{
	const struct function *function = function_at(place);

	if (function && function->uncalled)
		return function;
	place.offset--;
	return function_at(place);
}

static bool is_signal_trampoline(struct place place)
{
	const uint8_t *code = file_bytes(place.file, place.offset, sizeof(SIGRETURN_CODE) - 1);

	return code && !memcmp(code, SIGRETURN_CODE, sizeof(SIGRETURN_CODE) - 1);
}

static bool is_in_sigreturn(struct place place)
{
	place.offset -= sizeof(SIGRETURN_CODE) - 1;
	return is_signal_trampoline(place);
}

static enum role role_by_rule(Dwarf_Frame *rule)
{
	Dwarf_Op buffer[3], *ops;
	bool signal;
	size_t nr;
	int column = dwarf_frame_info(rule, NULL, NULL, &signal);

	if (signal)
		return INTERRUPTS;
	/* libdw reports an undefined register as an expression without operations. */
	if (!dwarf_frame_register(rule, column, buffer, &ops, &nr) && !nr && ops)
		return OUTERMOST;
	return ORDINARY;
}

enum role role_of(struct mapping *mappings, uint64_t ip, bool returned_to)
{
	struct place place = place_of(mappings, ip);
	const struct function *function;
	Dwarf_Frame *rule;

	if (!place.file)
		return ORDINARY;
	if (is_signal_trampoline(place) || (!returned_to && is_in_sigreturn(place)))
		return INTERRUPTS;
	function = returned_to ? function_returned_to(place) : function_at(place);
	if (function)
		return returned_to ? function->returned_to : function->interrupted;
	rule = file_rule(place.file, place.offset - returned_to);
	if (rule)
		return role_by_rule(rule);
	if (file_starts_near(place.file, place.offset))
		return returned_to ? OUTERMOST : MAY_BE_LAST;
	return ORDINARY;
}

bool can_be_returned_to(struct mapping *mappings, uint64_t ip)
{
	struct place place = place_of(mappings, ip);
	const struct function *function;
	const uint8_t *code;

	/* A recording does not have the bytes of generated code. */
	if (!place.file || !place.file->elf)
		return place.file;
	code = file_bytes(place.file, place.offset - LONGEST_CALL, LONGEST_CALL);
	if ((code && ends_in_call(code)) || is_signal_trampoline(place))
		return true;
	function = function_returned_to(place);
	return function && function->uncalled;
}
