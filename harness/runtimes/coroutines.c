// SPDX-License-Identifier: GPL-2.0
/* A coroutine and the main context take turns, and much of the time is in swapcontext(). */
#include <ucontext.h>

#include "spin.h"

static ucontext_t main_context, coroutine_context;
static char stack[65536];

static noinline int suspend(void)
{
	return !swapcontext(&coroutine_context, &main_context);
}

static noinline int resume(void)
{
	return !swapcontext(&main_context, &coroutine_context);
}

static noinline int inner(void)
{
	return spin(1, 1000) && suspend();
}

static noinline void coroutine(void)
{
	while (inner())
		;
}

int main(void)
{
	if (getcontext(&coroutine_context))
		return 1;
	coroutine_context.uc_stack.ss_sp = stack;
	coroutine_context.uc_stack.ss_size = sizeof(stack);
	makecontext(&coroutine_context, coroutine, 0);
	while (resume())
		;
	return 1;
}
