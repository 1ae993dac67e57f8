/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The cache of decoded rules, which all tasks share.
 *
 * Each version of a file is given a range of keys, one for each of its bytes.
 * A key is not given out again, so nothing has to be invalidated.
 */
#ifndef _UNWIND_RULE_CACHE_H
#define _UNWIND_RULE_CACHE_H

#include <linux/hash.h>
#include <asm/barrier.h>

#include "../rule.h"

#define UNWIND_CACHE_BITS	12
#define UNWIND_CACHE_WAYS	4

/* Code that is further into its file is not cached. */
#define UNWIND_CACHE_MAX_SIZE	BIT_ULL(32)

/**
 * struct unwind_cached_rule - one place in the cache
 * @key: the byte of code that @rule is for; 0 while there is none
 * @version: counts the times that @rule was replaced
 * @rule: the rule
 */
struct unwind_cached_rule {
	u64			key;
	u32			version;
	struct unwind_rule	rule;
};

struct unwind_cache_set {
	struct unwind_cached_rule ways[UNWIND_CACHE_WAYS];
};

/**
 * struct unwind_file_id - one version of one file, or the vDSO, for one ABI
 * @object: its unwind_file_number(), or the address of the vDSO's image
 * @size: its size
 * @ctime: when it last changed, in nanoseconds
 * @word_size: the ABI
 */
struct unwind_file_id {
	u64	object;
	u64	size;
	u64	ctime;
	u64	word_size;
};

/* Set once, before the first key is given out. */
extern struct unwind_cache_set *unwind_rule_cache;

bool unwind_cache_allocate(void);
u64 unwind_cache_file_key(const struct unwind_file_id *id);
void unwind_cache_insert(u64 key, const struct unwind_rule *rule);

/**
 * unwind_cache_find - look a rule up, without writing to shared memory
 * @cache: unwind_rule_cache
 * @key: the byte of code
 * @rule: where to put the rule
 *
 * Context: Any, also inside a user access window.
 * Return: true if it is there.
 */
static __always_inline bool unwind_cache_find(const struct unwind_cache_set *cache, u64 key,
					      struct unwind_rule *rule)
{
	const struct unwind_cached_rule *way = cache[hash_64(key, UNWIND_CACHE_BITS)].ways;
	unsigned int i;

#if __GNUC__ >= 8
#pragma GCC unroll 4
#endif
	for (i = 0; i < UNWIND_CACHE_WAYS; i++, way++) {
		/* These three pair with the barriers in replace(). */
		u32 version = READ_ONCE(way->version);

		smp_rmb();	/* as above */
		if (READ_ONCE(way->key) != key)
			continue;
		smp_rmb();	/* as above */
		rule->cfa_offset = READ_ONCE(way->rule.cfa_offset);
		rule->fp_offset = READ_ONCE(way->rule.fp_offset);
		rule->aux_offset = READ_ONCE(way->rule.aux_offset);
		rule->cfa_base = READ_ONCE(way->rule.cfa_base);
		rule->flags = READ_ONCE(way->rule.flags);
		/* A caller that takes only plain rules has no use for the rest, nor its loads. */
		rule->ra_offset = data_race(way->rule.ra_offset);
		rule->cfa_addend = data_race(way->rule.cfa_addend);	/* likewise */
		rule->ra_base = data_race(way->rule.ra_base);		/* likewise */
		rule->fp_base = data_race(way->rule.fp_base);		/* likewise */
		smp_rmb();	/* as above */
		return READ_ONCE(way->version) == version;
	}
	return false;
}

#endif /* _UNWIND_RULE_CACHE_H */
