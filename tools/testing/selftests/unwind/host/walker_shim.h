/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The further kernel definitions that the walker uses, for timing it on the host
 * in one thread. The fences stay, but stac and clac cannot run in user mode.
 */
#ifndef WALKER_SHIM_H
#define WALKER_SHIM_H

#include <errno.h>
#include <time.h>

#include "shim.h"

#define CONFIG_UNWIND_USER_TABLES	1
#define CONFIG_COMPAT			1
#define CONFIG_KASAN			0
#define CONFIG_KCSAN			0

#define __rcu
#define __user
#define __read_mostly
#define noinline		__attribute__((__noinline__))
#define PAGE_SIZE		4096
#define HZ			250
#define jiffies			0UL
#define current			NULL
#define IS_ALIGNED(x, a)	(!((x) % (a)))
#define TASK_SIZE_MAX		0x7ffffffff000UL
#define barrier()		asm volatile("" : : : "memory")
#define ilog2(n)		__builtin_ctz(n)
#define refcount_t		int
#define kuid_t			u32
#define pgoff_t			unsigned long

#define ARRAY_SIZE(array)	(sizeof(array) / sizeof((array)[0]))
#define DECLARE_PER_CPU(type, name) extern type name

/* Nothing here waits or looks up a VMA, so these headers are left out. */
#define _UNWIND_WAIT_H
#define _UNWIND_VMA_H
enum unwind_locking { UNWIND_LOCKLESS, UNWIND_TRY_LOCK };

#define NOTHING(...)		do { } while (0)
#define guard(kind)		NOTHING
#define put_page		NOTHING
#define this_cpu_add		NOTHING
#define this_cpu_inc		NOTHING
#define pagefault_disable	NOTHING
#define pagefault_enable	NOTHING
#define user_read_access_end	NOTHING

#define WRITE_ONCE(x, v)	__atomic_store_n(&(x), v, __ATOMIC_RELAXED)
#define rcu_dereference_raw(p)	READ_ONCE(p)
#define smp_load_acquire(p)	__atomic_load_n(p, __ATOMIC_ACQUIRE)	/* as the kernel's */

struct file;
struct inode;
struct mm_struct;
struct task_struct;
struct vm_area_struct;
struct vma_peek { };
struct list_head { };
struct hlist_node { };
struct rcu_head { };
struct rhash_head { };

/* Files and mappings do not change here. */
#define timespec64			timespec
#define timespec64_equal(a, b)		((a)->tv_sec == (b)->tv_sec)
#define IS_NOCMTIME(inode)		false
#define inode_is_open_for_write(inode)	false
#define mapping_writably_mapped(data)	false
#define i_size_read(inode)		0
#define inode_get_ctime(inode)		((struct timespec) {})
#define mm_exec_seq_read(mm)		0
#define mm_exec_seq_unchanged(mm, seq)	true
#define arch_unwind_user_strip(ra)	(ra)
#define arch_unwind_user_ignore_tags()	false
#define arch_unwind_user_restore_tags	NOTHING

static inline bool user_read_access_begin(const void *start, size_t size)
{
	asm volatile("lfence");
	return true;
}

static inline unsigned long array_index_nospec(unsigned long index, unsigned long size)
{
	unsigned long mask;

	asm volatile("cmp %1, %2; sbb %0, %0" : "=r"(mask) : "g"(size), "r"(index) : "cc");
	return index & mask;
}

static inline bool is_power_of_2(unsigned long n)
{
	return __builtin_popcountl(n) == 1;
}

#define arch_unwind_user_load(slot, size, ra)	arch_unwind_user_load_ra(slot, size)

static inline unsigned long arch_unwind_user_load_ra(const void *slot, unsigned int word_size)
{
	return word_size == 8 ? READ_ONCE(*(u64 *)slot) : READ_ONCE(*(u32 *)slot);
}

/* The stack that is timed has no signal frame. */
static inline int arch_unwind_user_signal_reg(const void *abi, unsigned int reg)
{
	abort();
}

#endif /* WALKER_SHIM_H */
