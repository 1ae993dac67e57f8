/* SPDX-License-Identifier: GPL-2.0 */
/* The stacks that a tool has printed, which come without registers or a stack copy. */
#ifndef JUDGE_LIST_H
#define JUDGE_LIST_H

#include "recording.h"

/*
 * Each line of @list has a count, and then frames from the innermost. A frame is a hexadecimal
 * address, FILE+OFFSET or FILE:SYMBOL. @recording has the mappings of one process, and stack copies
 * from which true stacks are found.
 */
void judge_list(FILE *list, const struct recording *recording, unsigned int limit);

#endif /* JUDGE_LIST_H */
