// SPDX-License-Identifier: GPL-2.0
/* A library of one function. With another PADDING, it has the same layout but other rules. */
#include "util.h"

/* Keeps the tables in pages that running the code does not bring in. */
const char filler[64 * PAGE] = { 1 };

long through(long (*leaf)(void *), void *arg, void **return_address)
{
	char padding[PADDING];
	long ret;

	*return_address = __builtin_return_address(0);
	ret = leaf(arg);
	asm volatile("" : "+r"(ret) : "r"(padding) : "memory");
	return ret;
}
