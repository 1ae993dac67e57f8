/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __ASM_UNWIND_USER_TYPES_H
#define __ASM_UNWIND_USER_TYPES_H

/* The number of general registers, which DWARF numbers from 0: x0 to x30, and sp. */
#define ARCH_UNWIND_USER_NR_REGS	32

#endif /* __ASM_UNWIND_USER_TYPES_H */
