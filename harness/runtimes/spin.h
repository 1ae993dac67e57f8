/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SPIN_H
#define SPIN_H

/* The function keeps its name and its own frame. */
#define noinline __attribute__((__noipa__))

/* Use CPU time in a leaf function. */
static noinline unsigned long spin(unsigned long x, int rounds)
{
	while (rounds--)
		x = x * 6364136223846793005UL + 1;
	return x;
}

#endif
