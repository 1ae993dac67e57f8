// SPDX-License-Identifier: GPL-2.0
/* The memory of a thread's cache. */
#include <linux/slab.h>
#include <linux/unwind_user.h>

#include "cache.h"

/**
 * unwind_cache_alloc - allocate an empty cache for the current task
 *
 * Context: Process context; it may sleep.
 * Return: The cache, or NULL.
 */
struct unwind_cache *unwind_cache_alloc(void)
{
	struct unwind_cache *cache = kmalloc(sizeof(*cache), UNWIND_GFP);

	if (!cache)
		return NULL;
	unwind_cache_init(cache);
	if (IS_ENABLED(CONFIG_UNWIND_USER_TABLES))
		cache->rules = kmalloc_array(UNWIND_CACHED_RULES, sizeof(*cache->rules),
					     UNWIND_GFP);
	return cache;
}

static void free_codes(struct unwind_cache *cache)
{
	if (cache->codes != cache->first_codes)
		kfree(cache->codes);
}

/**
 * unwind_cache_grow - make room for more mappings
 * @cache: a cache from unwind_cache_alloc() that is too small, and that no walk is using
 *
 * Context: Process context; it may sleep.
 * Return: false if there is no memory. The cache then stays as it is.
 */
bool unwind_cache_grow(struct unwind_cache *cache)
{
	unsigned int capacity = min(4U * cache->capacity, UNWIND_MAX_CACHED_CODE);
	struct unwind_code *codes = kmalloc_array(capacity, sizeof(*codes), UNWIND_GFP);

	cache->too_small = false;
	if (!codes)
		return false;
	memcpy(codes, cache->codes, cache->nr_codes * sizeof(*codes));
	free_codes(cache);
	cache->codes = codes;
	cache->capacity = capacity;
	return true;
}

/**
 * unwind_cache_destroy - free a cache
 * @cache: a cache from unwind_cache_alloc(), or NULL
 */
void unwind_cache_destroy(struct unwind_cache *cache)
{
	if (!cache)
		return;
	free_codes(cache);
	kfree(cache->rules);
	kfree(cache);
}
