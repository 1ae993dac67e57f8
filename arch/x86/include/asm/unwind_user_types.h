/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _ASM_X86_UNWIND_USER_TYPES_H
#define _ASM_X86_UNWIND_USER_TYPES_H

/* The number of general registers, which DWARF numbers from 0. */
#define ARCH_UNWIND_USER_NR_REGS	16

#endif /* _ASM_X86_UNWIND_USER_TYPES_H */
