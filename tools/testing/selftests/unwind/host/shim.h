/* SPDX-License-Identifier: GPL-2.0 */
/* The kernel definitions that the table parsers use, for building them on the host. */
#ifndef SHIM_H
#define SHIM_H

#include <limits.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include <linux/types.h>

#define CONFIG_UNWIND_USER		1
#define CONFIG_UNWIND_USER_SFRAME	1
#define CONFIG_UNWIND_USER_EH_FRAME	1
#define CONFIG_UNWIND_USER_HEURISTICS	1
#ifndef WITHOUT_DERIVED_TABLES
#define CONFIG_UNWIND_USER_DERIVED_TABLES 1
#else
enum { CONFIG_UNWIND_USER_DERIVED_TABLES };
#endif
#define IS_ENABLED(option)		(option)

#define u8	__u8
#define u16	__u16
#define u32	__u32
#define u64	__u64
#define s8	__s8
#define s16	__s16
#define s32	__s32
#define s64	__s64

#define U8_MAX	UINT8_MAX
#define U16_MAX	UINT16_MAX
#define S16_MAX	INT16_MAX
#define S32_MIN	INT32_MIN
#define S32_MAX	INT32_MAX
#define U32_MAX	UINT32_MAX
#define U64_MAX	UINT64_MAX

#undef __always_inline
#define __always_inline		inline __attribute__((__always_inline__))
#define __uninitialized
#define __aligned(n)		__attribute__((__aligned__(n)))
#define noinline		__attribute__((__noinline__))
#define fallthrough		__attribute__((__fallthrough__))
#undef static_assert
#define static_assert(x)	_Static_assert(x, #x)
#define BUILD_BUG_ON(x)		static_assert(!(x))
#define kvfree			free
#define kvmalloc(size, gfp)	malloc(size)
#define kvzalloc(size, gfp)	calloc(1, size)
#define struct_size(p, array, n) offsetof(typeof(*(p)), array[n])
#define likely(x)		__builtin_expect(!!(x), 1)
#define unlikely(x)		__builtin_expect(!!(x), 0)
#define BIT(n)			(1UL << (n))
#define BIT_ULL(n)		(1ULL << (n))
#define __ffs64(x)		((unsigned int)__builtin_ctzll(x))
#define round_up(x, step)	((((x) - 1) | ((step) - 1)) + 1)
#define roundup_pow_of_two(x)	BIT(64 - __builtin_clzl((x) - 1))
#define data_race(x)		(x)
#define READ_ONCE(x)		__atomic_load_n(&(x), __ATOMIC_RELAXED)
#define OPTIMIZER_HIDE_VAR(x)	asm("" : "+r" (x))
#define sizeof_field(type, m)	sizeof(((type *)0)->m)
#define min_t(type, a, b)	({ type _a = (a), _b = (b); _a < _b ? _a : _b; })
#define max_t(type, a, b)	({ type _c = (a), _d = (b); _c > _d ? _c : _d; })

static inline void put_unaligned_le32(u32 value, void *p)
{
	memcpy(p, &value, sizeof(value));
}

static inline u32 get_unaligned_le32(const void *p)
{
	u32 value;

	memcpy(&value, p, sizeof(value));
	return value;
}

static inline u64 get_unaligned_le64(const void *p)
{
	u64 value;

	memcpy(&value, p, sizeof(value));
	return value;
}

static inline u64 rol64(u64 word, unsigned int shift)
{
	return word << shift | word >> (64 - shift);
}

static inline s64 sign_extend64(u64 value, int index)
{
	return (s64)(value << (63 - index)) >> (63 - index);
}

#endif /* SHIM_H */
