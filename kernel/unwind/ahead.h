/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _UNWIND_AHEAD_H
#define _UNWIND_AHEAD_H

void unwind_ahead_after_miss(unsigned long addr, unsigned long deadline);

#endif /* _UNWIND_AHEAD_H */
