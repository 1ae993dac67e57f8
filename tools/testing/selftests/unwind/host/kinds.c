// SPDX-License-Identifier: GPL-2.0
/*
 * A function for each kind of control flow from which rules are hard to derive. This is built
 * by several compilers, and never run. Its tables tell what the derived rules must be.
 */
#include <alloca.h>

#define CLEANUP(function)	__attribute__((__cleanup__(function)))

/* None of these is defined, so that the compiler knows nothing else about them. */
long work(long value);
void use(void *pointer);
_Noreturn void die(long a);
_Noreturn void die_with_arguments(long a, long b, long c, long d, long e, long f, long g, long h);

/* With -Os, the next function directly follows the last call. Neither returns or is called. */
void ends_in_a_call(long a)
{
	char buffer[40];

	use(buffer);
	die(a);
}

void follows_without_padding(long a)
{
	while (work(a))
		work(a + 1);
	die(a);
}

long leaves_arguments(long a, long b)
{
	work(b);
	if (work(a))
		die_with_arguments(a, b, 3, 4, 5, 6, a, b);
	return work(b) + a;
}

static void release(long *value)
{
	work(*value);
}

long has_a_landing_pad(long a)
{
	long guard CLEANUP(release) = a;

	return work(guard) + work(a);
}

long tail_calls(long a, long (*next)(long))
{
	if (a < 0)
		return work(-a);
	return next(work(a) + a);
}

long jump_table(long a, long b)
{
	switch (work(a)) {
	case 0:
		return work(b) + a;
	case 1:
		die(work(b));
	case 2:
		return work(work(a) + b);
	case 3:
		b += work(3);
		break;
	case 4:
		b -= work(4);
		break;
	case 5:
		die(work(a));
	}
	return a * b;
}

long computed_gotos(const unsigned char *code, long a)
{
	static const void * const labels[] = { &&add, &&subtract, &&end };

	goto *labels[*code++];
add:
	a += work(a);
	goto *labels[*code++];
subtract:
	a -= work(-a);
	goto *labels[*code++];
end:
	return a;
}

/* The chunks in its middle have neither its prologue nor its epilogue. */
long larger_than_two_chunks(long a, long b)
{
#pragma GCC unroll 64
	for (int i = 0; i < 64; i++) {
		/* 1,280 bytes of instructions that do not use the stack */
		asm volatile(".rept 128; movabs $1 << 40, %%rcx; .endr" ::: "rcx");
		a += work(b);
		if (a == b)
			return work(a) + b;
	}
	return a * b;
}

long realigns(long size)
{
	_Alignas(64) char aligned[64];

	use(aligned);
	use(alloca(size));
	return work(size) + size;
}
