/* SPDX-License-Identifier: GPL-2.0 */
/* What the tests expect of this kernel, where kernel versions differ. */
#ifndef BASE_H
#define BASE_H

/* A request saves the user registers, so it is refused until the entry code has saved them. */
#define REQUEST_IN_ENTRY_CODE	(-EAGAIN)

/* x86 refuses a uprobe on a nop of ten bytes. */
#define PROBES_LONG_NOP		0

#endif /* BASE_H */
