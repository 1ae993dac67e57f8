/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What more of the kernel the walker and the rule cache use, for timing them on
 * the host in one thread. The fences stay; stac and clac cannot run in user mode.
 */
#ifndef WALKER_SHIM_H
#define WALKER_SHIM_H

#include <stdlib.h>

#include "shim.h"

#define CONFIG_UNWIND_USER_TABLES	1
#define CONFIG_PER_VMA_LOCK		1
#define CONFIG_COMPAT			1

#define __user
#define __read_mostly
#define PAGE_SIZE		4096
#define HZ			250
#define time_before(a, b)	((a) < (b))
#define jiffies			0UL
#define current			NULL
#define BIT(n)			(1UL << (n))
#define BIT_ULL(n)		(1ULL << (n))
#define likely(x)		__builtin_expect(!!(x), 1)
#define unlikely(x)		__builtin_expect(!!(x), 0)
#define IS_ALIGNED(x, a)	(!((x) % (a)))
#define min(a, b)		min_t(u64, a, b)
#define container_of(p, t, m)	((t *)(p))

#define NOTHING(...)		do { } while (0)
#define guard(kind)		NOTHING
#define DEFINE_MUTEX(name)	int name __attribute__((__unused__))
#define DEFINE_SPINLOCK(name)	DEFINE_MUTEX(name)
#define DEFINE_SEQLOCK(name)	DEFINE_MUTEX(name)
#define spin_lock(lock)		((void)(lock))
#define spin_unlock(lock)	((void)(lock))
#define write_seqlock		NOTHING
#define write_sequnlock		NOTHING
#define read_seqbegin(lock)	0
#define read_seqretry(lock, s)	(s)
#define rwsem_is_locked(lock)	false
#define pagefault_disable	NOTHING
#define pagefault_enable	NOTHING
#define user_read_access_end	NOTHING
#define __vmalloc(size, gfp)	calloc(1, size)

#define data_race(x)		(x)
#define WRITE_ONCE(x, v)	__atomic_store_n(&(x), v, __ATOMIC_RELAXED)
#define smp_load_acquire(p)	__atomic_load_n(p, __ATOMIC_ACQUIRE)	/* as the kernel's */
#define smp_store_release(p, v)	__atomic_store_n(p, v, __ATOMIC_RELEASE)	/* likewise */
#define smp_rmb()		__atomic_signal_fence(__ATOMIC_SEQ_CST)	/* likewise */
#define smp_wmb()		smp_rmb()	/* likewise */

struct task_struct;

struct mm_struct {
	unsigned int mm_lock_seq;
};

struct inode {
	u64	i_size;
	void	*i_mapping;
};

#define inode_is_open_for_write(inode)		false
#define mapping_writably_mapped(mapping)	false
#define inode_get_ctime_nsec(inode)		0
#define inode_get_ctime_sec(inode)		0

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

static inline u32 hash_64(u64 value, unsigned int bits)
{
	return value * 0x61c8864680b583ebULL >> (64 - bits);
}

static inline bool is_power_of_2(unsigned long n)
{
	return __builtin_popcountl(n) == 1;
}

static inline unsigned long arch_unwind_user_peek(const void *slot, unsigned int word_size)
{
	return word_size == 8 ? READ_ONCE(*(u64 *)slot) : READ_ONCE(*(u32 *)slot);
}

/* The stack that is timed has no signal frame. */
static inline int arch_unwind_user_signal_reg(unsigned int word_size, unsigned int reg)
{
	abort();
}

#endif /* WALKER_SHIM_H */
