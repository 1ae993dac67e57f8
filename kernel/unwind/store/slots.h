/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _UNWIND_SLOTS_H
#define _UNWIND_SLOTS_H

struct unwind_slots;

struct unwind_slots *unwind_slot_get(unsigned long deadline, unsigned int flags);
void unwind_slot_put(struct unwind_slots *slots);

#endif /* _UNWIND_SLOTS_H */
