/* SPDX-License-Identifier: GPL-2.0 */
/* The ioctls of <debugfs>/test_unwind, for the selftests. They are not a stable ABI. */
#ifndef _TEST_UNWIND_H
#define _TEST_UNWIND_H

#include <linux/ioctl.h>
#include <linux/types.h>

/* The works of one open file. There are more than can be registered. */
#define TEST_UNWIND_WORKS	64
#define TEST_UNWIND_ENTRIES	192

/* Where a request is made. */
enum test_unwind_context {
	TEST_UNWIND_TASK,
	TEST_UNWIND_IRQS_OFF,
	TEST_UNWIND_IRQ,
	TEST_UNWIND_NMI,
	TEST_UNWIND_KTHREAD,
	/* In the task; and by the next work at a store to the word at test_unwind_call::offset. */
	TEST_UNWIND_NESTED,
	/* In an NMI on the CPU test_unwind_call::cpu, for whichever task runs there. */
	TEST_UNWIND_OTHER_CPU,
};

/**
 * struct test_unwind_call - the argument of every ioctl
 * @works: a bit for each work to act on
 * @context: an &enum test_unwind_context
 * @cpu: for TEST_UNWIND_OTHER_CPU
 * @repeat: how many more times to ask in the same kernel entry
 * @hold: after the request, sleep until TEST_UNWIND_RELEASE
 * @offset: for TEST_UNWIND_NESTED, where the word is in struct unwind_task_info; for
 *	TEST_UNWIND_WATCH, where the register is in struct pt_regs
 * @skip: for TEST_UNWIND_WATCH, how many accesses to let pass
 * @syscall: likewise, the system call in which they count
 * @address: where TEST_UNWIND_WHERE finds the task's struct pt_regs
 * @slow_ms: make the callback take this long
 * @ret: what the last call to the unwinder returned
 * @cookie: the cookie of the work's last request
 * @delivered: the cookie of its last callback
 * @tid: the thread that this ran in
 * @calls: the number of its callbacks that have begun
 * @finished: the number that have ended
 * @end: why the last stack ended
 * @nr: its depth
 * @nr_certain: as in &struct unwind_stacktrace
 * @reason: likewise
 * @entries: its first frames
 */
struct test_unwind_call {
	__u64	works;
	__u32	context;
	__u32	cpu;
	__u32	repeat;
	__u32	hold;
	__u16	offset;
	__u16	skip;
	__u32	syscall;
	__u64	address;
	__u32	slow_ms;
	__s32	ret;
	__u64	cookie;
	__u64	delivered;
	__u64	tid;
	__u32	calls;
	__u32	finished;
	__u32	end;
	__u32	nr;
	__u32	nr_certain;
	__u32	reason;
	__u64	entries[TEST_UNWIND_ENTRIES];
};

#define TEST_UNWIND_IOCTL(nr)	_IOWR('U', nr, struct test_unwind_call)
#define TEST_UNWIND_INIT	TEST_UNWIND_IOCTL(0)
#define TEST_UNWIND_CANCEL	TEST_UNWIND_IOCTL(1)
#define TEST_UNWIND_REQUEST	TEST_UNWIND_IOCTL(2)
#define TEST_UNWIND_RELEASE	TEST_UNWIND_IOCTL(3)
#define TEST_UNWIND_RESULT	TEST_UNWIND_IOCTL(4)	/* of the lowest of the works */
#define TEST_UNWIND_FAULTABLE	TEST_UNWIND_IOCTL(5)
#define TEST_UNWIND_NOW		TEST_UNWIND_IOCTL(6)	/* in the task, or with IRQs off */
#define TEST_UNWIND_WATCH	TEST_UNWIND_IOCTL(7)	/* sample when entry code gets there */
#define TEST_UNWIND_WHERE	TEST_UNWIND_IOCTL(8)

#endif /* _TEST_UNWIND_H */
