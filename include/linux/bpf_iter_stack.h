/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _LINUX_BPF_ITER_STACK_H
#define _LINUX_BPF_ITER_STACK_H

#include <linux/bpf.h>

/* bpf_get_task_stack() for a sleepable iterator. It needs CONFIG_UNWIND_USER_IMMEDIATE. */
extern const struct bpf_func_proto bpf_get_task_stack_iter_proto;

#endif /* _LINUX_BPF_ITER_STACK_H */
