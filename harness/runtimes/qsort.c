// SPDX-License-Identifier: GPL-2.0
/* The C library's qsort() calls back into the program. musl's has no unwind tables. */
#include <stdlib.h>

#include "spin.h"

#define COUNT 2000

static noinline int compare(const void *a, const void *b)
{
	unsigned long x = spin(*(const unsigned long *)a, 8);
	unsigned long y = spin(*(const unsigned long *)b, 8);

	return (x > y) - (x < y);
}

static noinline int inner(void)
{
	static unsigned long numbers[COUNT];
	int i;

	for (i = 0; i < COUNT; i++)
		numbers[i] = rand();
	qsort(numbers, COUNT, sizeof(*numbers), compare);
	return compare(numbers, numbers + 1);
}

static noinline int outer(void)
{
	return inner() <= 0;
}

int main(void)
{
	while (outer())
		;
	return 1;
}
