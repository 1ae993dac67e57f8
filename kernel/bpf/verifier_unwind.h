/* SPDX-License-Identifier: GPL-2.0 */
/* Having unwind tables compiled for the programs that take user stacks. */
#ifndef _BPF_VERIFIER_UNWIND_H
#define _BPF_VERIFIER_UNWIND_H

#include <linux/bpf_verifier.h>
#include <linux/unwind_ahead.h>

/**
 * bpf_unwind_note_call - count a program as a tracer of all tasks if it may take a user stack
 * @aux: the program that is being verified. Freeing it undoes this.
 * @func_id: the helper that it calls
 * @regs: the registers at the call, whose types have been checked
 */
static inline void bpf_unwind_note_call(struct bpf_prog_aux *aux, int func_id,
					const struct bpf_reg_state *regs)
{
	struct tnum flags = regs[func_id == BPF_FUNC_get_stackid ? BPF_REG_3 : BPF_REG_4].var_off;

	if (func_id != BPF_FUNC_get_stackid && func_id != BPF_FUNC_get_stack &&
	    func_id != BPF_FUNC_get_task_stack)
		return;
	if (aux->takes_user_stacks || !((flags.value | flags.mask) & BPF_F_USER_STACK))
		return;
	aux->takes_user_stacks = true;
	unwind_tracer_switch(true);
}

#endif /* _BPF_VERIFIER_UNWIND_H */
