// SPDX-License-Identifier: GPL-2.0
/* Filling the cache of decoded rules. It is allocated at the first use, and never grows. */
#include <linux/minmax.h>
#include <linux/mutex.h>
#include <linux/seqlock.h>
#include <linux/vmalloc.h>

#include "rule_cache.h"

#define FILE_BITS	8
#define NR_SETS		BIT(UNWIND_CACHE_BITS)

/**
 * struct known_file - a file that has keys
 * @id: which
 * @key: the key of its first byte
 */
struct known_file {
	struct unwind_file_id	id;
	u64			key;
};

struct cache {
	struct unwind_cache_set	sets[NR_SETS];
	struct known_file	files[BIT(FILE_BITS)][UNWIND_CACHE_WAYS];
};

struct unwind_cache_set *unwind_rule_cache __read_mostly;

/* Writers of rules hold rules_lock. files_lock covers the files and next_key. */
static DEFINE_SPINLOCK(rules_lock);
static DEFINE_SEQLOCK(files_lock);
static u64 next_key = 1;

/**
 * unwind_cache_allocate - make sure that there is a cache
 *
 * Return: false if there is no memory for it.
 */
bool unwind_cache_allocate(void)
{
	static DEFINE_MUTEX(allocating);
	struct cache *cache;

	/* Pairs with the release below. */
	if (smp_load_acquire(&unwind_rule_cache))
		return true;

	guard(mutex)(&allocating);
	if (unwind_rule_cache)
		return true;
	cache = __vmalloc(sizeof(*cache), GFP_KERNEL | __GFP_ZERO | __GFP_NOWARN);
	if (cache)
		smp_store_release(&unwind_rule_cache, cache->sets);	/* for the acquire above */
	return cache;
}

/* The barriers pair with those in unwind_cache_find(). */
static void replace(struct unwind_cached_rule *way, u64 key, const struct unwind_rule *rule)
{
	WRITE_ONCE(way->key, 0);
	smp_wmb();	/* whoever sees the new version does not see the old key */
	WRITE_ONCE(way->version, way->version + 1);
	smp_wmb();	/* whoever sees a part of the new rule sees the new version */
	data_race(way->rule = *rule);
	smp_wmb();	/* whoever sees the new key sees all of the new rule */
	WRITE_ONCE(way->key, key);
}

/**
 * unwind_cache_insert - keep a rule, in place of another if need be
 * @key: the byte of code
 * @rule: what the file itself says about it
 */
void unwind_cache_insert(u64 key, const struct unwind_rule *rule)
{
	struct unwind_cached_rule *ways = unwind_rule_cache[hash_64(key, UNWIND_CACHE_BITS)].ways;
	static unsigned int turn;
	unsigned int i;

	spin_lock(&rules_lock);
	for (i = 0; i < UNWIND_CACHE_WAYS; i++) {
		if (!ways[i].key || ways[i].key == key)
			break;
	}
	replace(&ways[i < UNWIND_CACHE_WAYS ? i : turn++ % UNWIND_CACHE_WAYS], key, rule);
	spin_unlock(&rules_lock);
}

static u64 find_file(const struct known_file *ways, const struct unwind_file_id *id)
{
	unsigned int i;

	for (i = 0; i < UNWIND_CACHE_WAYS; i++) {
		if (!memcmp(&ways[i].id, id, sizeof(*id)))
			return ways[i].key;
	}
	return 0;
}

/**
 * unwind_cache_file_key - get the keys of a file
 * @id: the file
 *
 * Context: After unwind_cache_allocate(). It does not sleep.
 * Return: The key of its first byte. The keys after it are the file's, up to its
 * size or UNWIND_CACHE_MAX_SIZE. 0 once four thousand million versions of the
 * biggest files have used the keys up.
 */
u64 unwind_cache_file_key(const struct unwind_file_id *id)
{
	struct cache *cache = container_of(unwind_rule_cache, struct cache, sets[0]);
	struct known_file *ways = cache->files[hash_64(id->object, FILE_BITS)], *oldest = ways;
	unsigned int i, seq;
	u64 key;

	do {
		seq = read_seqbegin(&files_lock);
		key = find_file(ways, id);
	} while (read_seqretry(&files_lock, seq));
	if (key)
		return key;

	write_seqlock(&files_lock);
	key = find_file(ways, id);
	if (!key && next_key < U64_MAX - 2 * UNWIND_CACHE_MAX_SIZE) {
		for (i = 1; i < UNWIND_CACHE_WAYS; i++) {
			if (ways[i].key < oldest->key)
				oldest = &ways[i];
		}
		key = next_key;
		next_key += min(id->size, UNWIND_CACHE_MAX_SIZE) + 1;
		*oldest = (struct known_file) { .id = *id, .key = key };
	}
	write_sequnlock(&files_lock);
	return key;
}
