/* SPDX-License-Identifier: GPL-2.0 */
/* Calling through code that cannot return. */
#ifndef NO_RETURN_H
#define NO_RETURN_H

#include <setjmp.h>

#include "plugins.h"

static jmp_buf back;

static opaque long getppid_and_leave(void *unused)
{
	FRAME();

	SYSCALL_AT(3, SYS_getppid);
	longjmp(back, 1);
}

/* As call_plugin(), for a function that cannot return. */
static opaque long call_for_good(void *through)
{
	FRAME();
	unsigned int slot = enter_frame(NULL);

	if (!setjmp(back))
		((through_t)through)(getppid_and_leave, NULL, (void **)&callers.ips[slot]);
	return 0;
}

#endif /* NO_RETURN_H */
