/* SPDX-License-Identifier: GPL-2.0 */
/* The frames of a JVM, by the account that hotspot_agent.c has written. */
#ifndef JUDGE_HOTSPOT_H
#define JUDGE_HOTSPOT_H

#include "truth.h"

void read_hotspot_account(const char *path);

/* Is @ip in the generated code of a JVM that has given its account? */
bool is_in_hotspot(const struct snapshot *snapshot, uint64_t ip);

/* Replace @regs, which are those at a call in such code, with those of the caller. */
bool hotspot_step(const struct snapshot *snapshot, struct registers *regs);

/* As unwind_by_tables(), for a sample of such a JVM. */
void unwind_hotspot(struct truth *truth, const struct sample *sample);

#endif /* JUDGE_HOTSPOT_H */
