/* SPDX-License-Identifier: GPL-2.0 */
/* What the tests expect of this kernel, where kernel versions differ. */
#ifndef BASE_H
#define BASE_H

/* The registers are read at the time of the walk, so the entry code may make a request. */
#define REQUEST_IN_ENTRY_CODE	0

/* x86 replaces a probed nop of ten bytes with the call of a trampoline. */
#define PROBES_LONG_NOP		1

#endif /* BASE_H */
